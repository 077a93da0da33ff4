"""A loaded policy, and what it says of a trace. All of it pickles, and none of it holds recorded text."""

from typing import Literal

from msgspec import Struct

from awi_engine.core.damage import Damage
from awi_engine.effects.footprint import Channel

Answer = Literal["satisfied", "violated", "unverifiable"]
ROOT = ""  # stands for the root agent among the ids of delegates


class PolicyRule(Struct, frozen=True):
    id: str
    verb: str
    subject: str
    line: int  # in the policy file, from 1
    values: tuple[str, ...] = ()
    limit: float = 0  # of a budget; a duration is in nanoseconds
    with_delegates: bool = True

    @property
    def role(self) -> str | None:
        return self.subject.removeprefix("role:") if self.subject.startswith("role:") else None


class Manifest(Struct, frozen=True):
    """What a launcher says that it started."""

    delegates: frozenset[str]
    complete: bool  # it is trusted, and vouches for every lane that it reaches


class Policy(Struct, frozen=True):
    path: str
    rules: tuple[PolicyRule, ...]
    role: str | None = None
    manifest: Manifest | None = None
    trusted_tools: tuple[str, ...] = ()
    trusted_commands: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def binds(self, rule: PolicyRule) -> bool:
        return rule.role in (None, self.role)


class Verdict(Struct):
    rule_id: str
    verb: str
    subject: str
    line: int
    verdict: Answer
    reason: str  # stable; docs/ci.md lists them
    message: str  # our own sentence; it may quote the policy, sanitized
    operations: list[int]  # indices of those that violate the rule, or that block the answer

    def fails(self, *, strict: bool = False) -> bool:
        return self.verdict == "violated" or (strict and self.verdict == "unverifiable")


class Coverage(Struct):
    """How much of one channel could be seen, over all agents."""

    channel: Channel
    calls: int
    blind: list[int]  # indices of the calls that could not be followed on it
    complete: bool  # no such call, and nothing missing from the record


class Judgement(Struct):
    verdicts: list[Verdict]  # in the order of the policy file
    coverage: list[Coverage]
    damage: list[Damage]
