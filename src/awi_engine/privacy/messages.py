"""Messages, masked as the reports mask them."""

from awi_engine.core.messages import Message
from awi_engine.core.model import UNSET, Request
from awi_engine.privacy.redact import Redactor


def redacted_message(message: Message, redactor: Redactor) -> Message:
    def words(text: str) -> str:
        return str(redactor.value({"message": text})["message"]) if text else ""

    calls = tuple(
        Request(redactor.text(call.tool), UNSET if call.arguments is UNSET else redactor.value(call.arguments))
        for call in message.calls
    )
    return Message(redactor.text(message.role), words(message.text), words(message.thinking), calls)
