"""An agent with no tracing library, recorded and guarded by `awi_engine.capture`. Its model is a script, and stubborn.

python examples/captured_agent.py && awi-tui support.jsonl
"""

from awi_engine import capture


@capture.tool
def get_order(order_id, api_key):
    raise ConnectionError("503 Service Unavailable")


@capture.tool
def open_ticket(subject):
    return {"ticket": 812}


def ask_model(history):
    with capture.model("gpt-4o") as call:
        call.usage(input=900 + 60 * len(history), output=40)
    if "ticket" in history[-1]:
        return None
    if "stopped this call" in history[-1]:
        return open_ticket, {"subject": "The order service is down"}
    return get_order, {"order_id": "A-1042", "api_key": "masked-before-the-disk"}


with capture.run("support", path="support.jsonl", guard=True):
    history = ["Where is order A-1042?"]
    while request := ask_model(history):
        tool, arguments = request
        try:
            history.append(str(tool(**arguments)))
        except (ConnectionError, capture.Stopped) as error:
            history.append(str(error))
        print(f"{tool.__name__}: {history[-1]}")
    capture.outcome("the customer was answered", passed=True)
