"""Runs by what they record of themselves. Attributes are content, so the files are read for them."""

from collections.abc import Sequence

from msgspec import Struct

from awi_engine.analysis.attributes import Where, attribute_keys, matches, unknown_key, value_of
from awi_engine.core.model import Trace
from awi_engine.history.reading import read_each
from awi_engine.history.summary import RunSummary
from awi_engine.loading.survey import Mapper
from awi_engine.privacy.names import safe_name
from awi_engine.privacy.redact import MASK, hidden_key


class Sifted(Struct):
    runs: list[RunSummary]  # in the order given
    values: dict[str, str | None]  # of the key to group by, by run id; safe to show
    warnings: list[str]


class _Job(Struct, frozen=True):
    conditions: tuple[Where, ...]
    group_by: str | None

    def __call__(self, trace: Trace) -> tuple[bool, str | None, set[str]]:
        wanted = all(matches(trace, where) for where in self.conditions)
        value = value_of(trace, self.group_by) if wanted and self.group_by else None
        return wanted, value, set() if wanted and (value or not self.group_by) else attribute_keys(trace)


def sifted(
    runs: Sequence[RunSummary], conditions: Sequence[Where], group_by: str | None = None, mapper: Mapper = map
) -> Sifted:
    """The runs that meet every condition."""
    values: dict[str, str | None] = {}
    keys: set[str] = set()
    errors: set[str] = set()
    for answer in read_each(runs, _Job(tuple(conditions), group_by), mapper):
        if answer.error:
            errors.add(answer.error)
        elif answer.value:
            wanted, value, recorded = answer.value
            keys |= recorded
            if wanted:
                values[answer.run.id] = value and (MASK if hidden_key(group_by or "", "strict") else safe_name(value))
    asked = [] if values else [where.key for where in conditions]
    asked += [group_by] if group_by and values and not any(values.values()) else []
    unknown = [unknown_key(key, keys) for key in asked if runs and key not in keys]
    return Sifted([run for run in runs if run.id in values], values, [*sorted(errors), *unknown])
