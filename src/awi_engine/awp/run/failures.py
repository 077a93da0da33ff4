"""The ways in which a step or an execution ends early. No message holds content or a secret."""

from typing import Any

REJECTED, EXPIRED, INTERNAL = "approvalRejected", "approvalExpired", "internalError"


class Failure(Exception):
    def __init__(self, reason: str, message: str, **data: Any) -> None:
        super().__init__(message)
        self.reason = reason
        self.data = {"reason": reason, "message": message, **data}  # for the event that tells of it


class StepFailure(Failure):
    """The step may be tried again, and those that do not depend on it still run."""


class FinalFailure(StepFailure):
    """Another try would end the same way."""


class Halt(Failure):
    """The whole execution ends."""


class Waiting(Exception):
    """An approval is needed, and nobody is here to give it."""


def innermost(error: BaseException) -> BaseException:
    """Task groups wrap what went wrong."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
