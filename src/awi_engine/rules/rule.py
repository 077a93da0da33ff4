"""What a rule is: a docstring, its settings, and a function from a sequence of calls to hits."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from msgspec import Struct

from awi_engine.analysis.calls import Call
from awi_engine.analysis.lanes import Lane
from awi_engine.analysis.shape import Shape
from awi_engine.core.config import Config
from awi_engine.core.profiles import Profile

Severity = Literal["low", "medium", "high"]
SEVERITY_RANK: dict[str, int] = {"low": 1, "medium": 2, "high": 3}
# What `find` is given: a Sequence, one of a segment's repeats, a Segment, a Lane, or the Shape of the trace.
Scope = Literal["sequence", "repeat", "segment", "lane", "trace"]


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
    shape: Shape
    profile: Profile
    config: Config
    settings: dict[str, dict[str, int]]  # of each rule that runs, with its defaults
    lanes: list[Lane] = []
    hits: list[tuple["Rule", Hit]] = []  # so far, in the order of discovery
    named: dict[str, set[int]] = {}  # the operations of those hits, by rule id

    def claimed(self, call: Call, *rule_ids: str) -> bool:
        return any(call.index in self.named.get(rule_id, ()) for rule_id in rule_ids)


class Rule(Struct, frozen=True):
    id: str
    doc: str | None  # a title, then the paragraphs "Finds:", "Why it matters:" and "What to try:"
    severity: Severity
    confidence: Literal["high", "moderate"]
    scope: Scope
    find: Callable[[Any, Context], Iterable[Hit]]
    settings: dict[str, Setting] = {}
    enabled: bool = True

    @property
    def title(self) -> str:
        return (self.doc or self.id).partition("\n")[0].rstrip(".")

    @property
    def sections(self) -> dict[str, str]:
        """The docstring's paragraphs, unwrapped, by their labels."""
        paragraphs = (" ".join(paragraph.split()).partition(": ") for paragraph in (self.doc or "").split("\n\n")[1:])
        return {label: text[0].upper() + text[1:] for label, _, text in paragraphs}


def about_calls(
    calls: list[Call], title: str, description: str, evidence: dict[str, Any], relation: str, period: int = 1
) -> Hit:
    """A hit in which every call after the first `period` was needless."""
    operations = list(dict.fromkeys([call.index for call in calls]))
    return Hit(title, description, operations, evidence, operations[period:], relation, period)
