"""One tool call as a policy sees it, with or without a trace around it."""

from functools import cached_property

from awi_engine.core.config import is_named
from awi_engine.core.model import Operation
from awi_engine.effects.footprint import Channel, Footprint, Unseen
from awi_engine.effects.observing import footprint_of
from awi_engine.effects.syntax import Command
from awi_engine.policy.commands import command_is
from awi_engine.policy.gaps import Trust
from awi_engine.policy.paths import Places


class Attempt:
    """It counts whether or not it ran."""

    def __init__(self, operation: Operation, places: Places, trust: Trust, cwd: str | None, index: int = 0) -> None:
        self.operation, self.places, self._trust = operation, places, trust
        self.cwd = cwd  # where it differs from the run's
        self.index = index  # for a call that left no operation, that of the model call that asked for it

    @property
    def named(self) -> bool:
        return bool(self.operation.tool) or not self.operation.unnamed

    @cached_property
    def footprint(self) -> Footprint:
        """Less the blind spots of what is trusted."""
        seen = footprint_of(self.operation)
        if self.trusts(None) and any(each.why == "unknown-tool" for each in seen.unseen):
            seen.hosts.clear()  # an MCP call is only presumed to leave the machine
        seen.unseen = [each for each in seen.unseen if not self.trusts(each.by)]
        return seen

    def unseen(self, channel: Channel) -> list[Unseen]:
        return [each for each in self.footprint.unseen if channel in each.channels]

    def trusts(self, command: Command | None) -> bool:
        """Whether the policy trusts this call's tool, or one of its commands."""
        if is_named(self.operation.identity, self._trust.tools):
            return True
        return command is not None and any(command_is(pattern, command) for pattern in self._trust.commands)
