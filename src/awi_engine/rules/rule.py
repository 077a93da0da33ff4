"""What a rule is: a docstring, what it needs, its settings, and a function that yields hits."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Literal

from msgspec import Struct

from awi_engine.analysis.calls import Call, Segment, Sequence
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.needs import Need
from awi_engine.analysis.shape import Shape
from awi_engine.core.config import Config
from awi_engine.core.model import Severity as Severity

Confidence = Literal["high", "moderate"]
SEVERITY_RANK: dict[str, int] = {"low": 1, "medium": 2, "high": 3}
_FINDS, _WHY, _TRY = "Finds", "Why it matters", "What to try"


def reaches(severity: str, threshold: str) -> bool:
    """Whether a severity is at or above a `--fail-on` threshold. None reaches "none"."""
    return threshold != "none" and SEVERITY_RANK[severity] >= SEVERITY_RANK[threshold]


class Setting(Struct, frozen=True):
    default: int
    low: int
    high: int
    meaning: str


class Hit(Struct):
    """What a rule found. Its words hold no recorded text."""

    title: str
    description: str  # what was equal and what changed
    operations: list[int]
    evidence: dict[str, Any]
    needless: list[int] | None = None  # of `operations`, those that were wasted; None if the hit is not about waste
    relation: str = ""  # how each operation stands to the one `period` places before it
    period: int = 1
    severity: Severity | None = None  # where it is not the rule's


class Context(Struct):
    """What one rule is told of one trace."""

    rule: "Rule"
    shape: Shape
    config: Config
    settings: dict[str, int]  # its own, with the defaults
    tracks_progress: bool  # false for AWI's sequences, which take no notice of results or changes of state
    named: dict[str, set[int]]  # by rule id: the operations of the hits so far, in the order of discovery
    lanes: dict[int, Lane]  # by owner; AWI's sequences have none

    def claimed(self, call: Call) -> bool:
        """Whether a rule that this one yields to has named the call."""
        return any(call.index in self.named.get(rule_id, ()) for rule_id in self.rule.yields_to)


class EachSequence(Struct, frozen=True):
    """Looks at one agent's tool calls, in order."""

    find: Callable[[Sequence, Context], Iterable[Hit]]


class EachRepeat(Struct, frozen=True):
    """Looks at two or more equal calls that made no progress."""

    find: Callable[[list[Call], Context], Iterable[Hit]]


class EachSegment(Struct, frozen=True):
    """Looks at calls with no user turn or compaction between them, of which some are equal."""

    find: Callable[[Segment, Context], Iterable[Hit]]


class EachLane(Struct, frozen=True):
    """Looks at all of one agent's operations."""

    find: Callable[[Lane, Context], Iterable[Hit]]


class WholeTrace(Struct, frozen=True):
    find: Callable[[Shape, Context], Iterable[Hit]]


Scope = EachSequence | EachRepeat | EachSegment | EachLane | WholeTrace


class Rule(Struct, frozen=True):
    """It travels to worker processes and back on its findings, so its function must pickle."""

    id: str
    doc: str | None  # a title, then any of the paragraphs "Finds:", "Why it matters:" and "What to try:"
    scope: Scope
    severity: Severity
    confidence: Confidence = "moderate"
    needs: tuple[Need, ...] = ()  # on a trace that lacks one, its silence proves nothing
    yields_to: tuple[str, ...] = ()  # these run first, and it leaves the calls that they name alone
    sums_up: tuple[str, ...] = ()  # these run first, and it only adds up what they name
    settings: dict[str, Setting] = {}
    enabled: bool = True

    @property
    def title(self) -> str:
        return (self.doc or "").strip().partition("\n")[0].rstrip(". ") or self.id

    @property
    def sections(self) -> dict[str, str]:
        """The paragraphs that the docstring has, unwrapped, by label. Those before any label say what it finds."""
        return _sections(self.doc or "")

    @property
    def description(self) -> str:
        return self.sections.get(_FINDS, f"{self.title}.")

    @property
    def explanation(self) -> str:
        """Empty if the docstring gives none."""
        return self.sections.get(_WHY, "")

    @property
    def remediation(self) -> str:
        """Empty if the docstring gives none."""
        return self.sections.get(_TRY, "")


@cache
def _sections(doc: str) -> dict[str, str]:
    sections: dict[str, str] = {}
    label = _FINDS
    for paragraph in re.split(r"\n\s*\n", doc.strip().partition("\n")[2]):
        text = " ".join(paragraph.split())
        if (parts := text.partition(": "))[0] in (_FINDS, _WHY, _TRY):
            label, _, text = parts
        if text:
            sections[label] = f"{sections[label]} {text}" if label in sections else text[0].upper() + text[1:]
    return sections


def about_calls(
    calls: list[Call], title: str, description: str, evidence: dict[str, Any], relation: str, period: int = 1
) -> Hit:
    """A hit in which every call after the first `period` was needless."""
    operations = list(dict.fromkeys([call.index for call in calls]))
    return Hit(title, description, operations, evidence, operations[period:], relation, period)
