"""What a verb is: how its value is written, what it needs of a record, and how it looks for a breach."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from awi_engine.policy.attempt import Attempt
from awi_engine.policy.gaps import Gap
from awi_engine.policy.model import PolicyRule
from awi_engine.policy.values import Value
from awi_engine.privacy.sanitize import sanitize

if TYPE_CHECKING:
    from awi_engine.policy.sight import Sight

_MOST_QUOTED = 4


class Evidence(Struct):
    """What one rule finds among its subject's operations, before gaps in the record are weighed."""

    message: str  # what the hits did; with no hits, what held
    hits: list[int] = []
    doubts: list[Gap] = []  # operations that might be hits
    by_absence: bool = False  # the hits rest on something not being in the record, so they too need full sight
    proved: bool = False  # it holds whatever else is unseen
    faults: list[str] = []  # what a baseline tells apart where no call is to blame; by default, the message
    spent: float = 0  # of a budget, in the unit that a baseline stores


Need = Callable[[PolicyRule, "Sight"], Iterable[Gap]]  # yields what the record lacks of it


class Verb(Struct, frozen=True, kw_only=True):
    name: str
    summary: str  # when it is violated, for the schema
    value: Value
    examine: Callable[[PolicyRule, "Sight"], Evidence]
    needs: tuple[Need, ...]
    # How a call that breaks the rule by itself does so, as in `run "rm -rf"`. None if it does not.
    breach: Callable[[PolicyRule, Attempt], str | None] | None = None
    exceptions: Value | None = None  # how `except` is written, if the verb takes it
    faulty_exception: Callable[[PolicyRule, str], str | None] | None = None  # says why one can never apply
    # "hits": the calls that break it could have been stopped. "later": so could all calls after it is spent.
    stops: Literal["hits", "later"] | None = None
    blames_calls: bool = False  # a hit is the fault of that call, in whichever run it is made
    pools: bool = False  # the lists of rules with one subject add up, as in anatrace
    about_delegates: bool = True  # false if no delegate's record could change the answer
    in_totals: bool = False  # the run's own totals answer for a delegate whose record is missing


def quoted(values: Iterable[str], joiner: str = "or") -> str:
    """A policy's own values, for a sentence."""
    shown = [f'"{sanitize(value)}"' for value in dict.fromkeys(values)]
    if len(shown) > _MOST_QUOTED:
        shown[_MOST_QUOTED - 1 :] = [f"{len(shown) - _MOST_QUOTED + 1} more"]
    return f" {joiner} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
