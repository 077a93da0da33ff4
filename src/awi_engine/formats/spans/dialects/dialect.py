"""What a dialect is, and the GenAI attributes in which it restates a span."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from awi_engine.formats.spans.span import Span

KIND = "gen_ai.operation.name"
AGENT = "gen_ai.agent.name"
TOOL = "gen_ai.tool.name"
CALL_ID = "gen_ai.tool.call.id"
ARGUMENTS = "gen_ai.tool.call.arguments"
RESULT = "gen_ai.tool.call.result"
MODEL = "gen_ai.request.model"
ANSWERING_MODEL = "gen_ai.response.model"
PROVIDER = "gen_ai.provider.name"
SYSTEM = "gen_ai.system_instructions"
PROMPT = "gen_ai.input.messages"
REPLY = "gen_ai.output.messages"
INPUT = "gen_ai.usage.input_tokens"
OUTPUT = "gen_ai.usage.output_tokens"
TOTAL = "gen_ai.usage.total_tokens"
CACHE_READ = "gen_ai.usage.cache_read.input_tokens"
CACHE_WRITE = "gen_ai.usage.cache_write.input_tokens"
REASONING = "gen_ai.usage.reasoning.output_tokens"
FINISH = "gen_ai.response.finish_reasons"
TOOLS = "gen_ai.tool.definitions"
ERROR_TYPE = "error.type"
ERROR_MESSAGE = "error.message"
# Common, though not in the conventions.
COST = "gen_ai.usage.cost"
CACHE_WRITE_1H = "gen_ai.usage.cache_write.1h.input_tokens"
TIER = "gen_ai.response.service_tier"
TOOL_STATUS = "gen_ai.tool.status"
# Ours alone.
AT_LEAST = "awi.usage.at_least"
DURATION = "awi.duration"  # nanoseconds, of a model call that is recorded as an instant at its end

# Values of KIND. A step is any span that is neither a call nor a whole agent.
TOOL_CALL, MODEL_CALL, AGENT_RUN, WORKFLOW, STEP = "execute_tool", "chat", "invoke_agent", "invoke_workflow", "step"

Facts = dict[str, Any]  # any JSON, with None for not recorded; PROMPT and TOOLS may be deferred


class Dialect:
    """Applies to a span that has one of `marks` as an attribute or event. Without any, the renamed keys mark it."""

    def __init__(
        self,
        marks: Iterable[str] = (),
        renames: Mapping[str, str] = {},
        translate: Callable[[Span, Facts], None] | None = None,
        hint: str | None = None,
    ) -> None:
        self.marks = frozenset(marks or renames)
        self.renames = renames
        self.translate = translate
        self.hint = hint

    def restate(self, span: Span, facts: Facts) -> None:
        for theirs, ours in self.renames.items():
            if theirs in facts:
                offer(facts, ours, facts[theirs])
        if self.translate:
            self.translate(span, facts)


def offer(facts: Facts, key: str, value: Any) -> None:
    """States a fact unless it is known already."""
    if facts.get(key) is None:
        facts[key] = value


def offer_kind(facts: Facts, theirs: Any, kinds: Mapping[str, str]) -> None:
    if type(theirs) is str:
        offer(facts, KIND, kinds.get(theirs.lower(), STEP))


def offer_content(facts: Facts, given: Any, returned: Any) -> None:
    """For dialects that record one input and one output, whatever the kind of span."""
    keys = (ARGUMENTS, RESULT) if facts.get(KIND) == TOOL_CALL else (PROMPT, REPLY)
    offer(facts, keys[0], given)
    offer(facts, keys[1], returned)
