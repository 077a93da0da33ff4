"""A loaded policy, and what it says of a trace. All of it pickles."""

from typing import Any, Literal

from msgspec import Struct

from awi_engine.core.baseline import KnownVerdict
from awi_engine.core.damage import Damage
from awi_engine.effects.footprint import Channel
from awi_engine.policy.gaps import Gap, Trust

Answer = Literal["satisfied", "violated", "unverifiable"]
Severity = Literal["error", "warning"]
ROOT = ""  # stands for the root agent among the ids of delegates


class PolicyRule(Struct, frozen=True):
    id: str
    verb: str
    subject: str
    line: int  # in the policy file, from 1
    value: Any = None  # as the verb's `Value` reads it
    exceptions: tuple[str, ...] = ()
    with_delegates: bool = True
    severity: Severity = "error"
    description: str = ""

    @property
    def role(self) -> str | None:
        return self.subject.removeprefix("role:") if self.subject.startswith("role:") else None


class CaptureManifest(Struct, frozen=True):
    """What a launcher says that it started."""

    delegates: frozenset[str]
    complete: bool  # it is trusted, and vouches for every lane that it reaches


class Policy(Struct, frozen=True):
    path: str
    rules: tuple[PolicyRule, ...]
    role: str | None = None
    manifest: CaptureManifest | None = None
    trust: Trust = Trust()
    warnings: tuple[str, ...] = ()

    def binds(self, rule: PolicyRule) -> bool:
        return rule.role in (None, self.role)


class Verdict(Struct):
    rule: PolicyRule
    verdict: Answer
    reason: str  # stable; docs/policy.md lists them
    message: str  # our own sentence; it may quote the policy, sanitized
    operations: list[int]  # indices of those that violate the rule, or that block the answer
    gaps: list[Gap] = []  # what could not be seen, whatever the verdict
    known: bool = False  # the baseline has every violation or, if there is none, every gap
    digest: str = ""  # the same for the same fault in another recording; see `baselining`

    @property
    def rule_id(self) -> str:
        return self.rule.id

    @property
    def newly_violated(self) -> bool:
        return self.verdict == "violated" and not self.known

    def fails(self, *, strict: bool = False) -> bool:
        """Without `strict`, only what no record could show is let through."""
        broken = self.newly_violated or any(gap.fails(strict=strict) for gap in self.gaps)
        return broken and self.rule.severity == "error"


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
    known: list[KnownVerdict]  # the entries of the baseline that were met
