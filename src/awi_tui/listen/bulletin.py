"""Which findings of a growing trace are news."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from awi_engine.core.model import Trace
from awi_engine.rules.findings import Finding

_Key = tuple[str, str | None]  # a rule's id and an operation's


class _Told(Struct):
    finding: Finding
    keys: set[_Key]


class Bulletin:
    """A finding stays the same one while its rule names any of the same operations, so a loop is told once."""

    def __init__(self) -> None:
        self._told: list[_Told] = []

    def revise(self, trace: Trace, findings: list[Finding]) -> tuple[list[Finding], list[Finding]]:
        """The findings that are new, and the earlier ones that later spans have disproved."""
        before = self._told
        # One that only sums up others would come and go with each model call whose tool is still running.
        self._told = [_Told(finding, _keys(finding, trace)) for finding in findings if not finding.rule.sums_up]
        return list(_apart(self._told, before)), list(_apart(before, self._told))


def _keys(finding: Finding, trace: Trace) -> set[_Key]:
    return {(finding.rule_id, trace.operations[index].id) for index in finding.operations} or {(finding.rule_id, None)}


def _apart(these: Iterable[_Told], those: Iterable[_Told]) -> Iterator[Finding]:
    named = {key for each in those for key in each.keys}
    return (each.finding for each in these if named.isdisjoint(each.keys))
