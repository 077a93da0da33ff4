"""Sets aside the findings that a team has accepted: by `ignore` in the config, or in a baseline."""

from typing import TYPE_CHECKING

from awi_engine.analysis.shape import Shape
from awi_engine.core.baseline import Baseline, KnownFinding
from awi_engine.core.config import Ignore, is_named
from awi_engine.rules.findings import Finding, SetAside
from awi_engine.rules.rule import SEVERITY_RANK

if TYPE_CHECKING:
    from awi_engine.analysis.digests import Digests


def digest_of(finding: Finding, shape: Shape, digests: "Digests") -> str:
    """A loop is known by its first round, however long it goes on."""
    indices = finding.operations[: finding.period] if finding.relation else finding.operations
    return digests.of_calls(finding.rule_id, [shape.operations[index] for index in indices])


def set_aside(
    findings: list[Finding], shape: Shape, ignore: tuple[Ignore, ...], baseline: Baseline | None, digests: "Digests"
) -> tuple[list[Finding], SetAside]:
    """The findings that stand, and what became of the others."""
    standing: list[Finding] = []
    aside = SetAside()
    for finding in sorted(findings, key=lambda each: bool(each.rule.sums_up)):
        if finding.rule.sums_up and not _adds_to(finding, standing):
            continue  # it only adds up what is set aside
        if places := [place for place, entry in enumerate(ignore) if _ignores(entry, finding, shape)]:
            aside.ignored.append(places)
        elif baseline and _knows(baseline, known := _entry(finding, shape, digests)):
            aside.known.append(known)
        else:
            standing.append(finding)
    kept = set(map(id, standing))
    return [finding for finding in findings if id(finding) in kept], aside


def _adds_to(total: Finding, standing: list[Finding]) -> bool:
    parts = (finding for finding in standing if finding.rule_id in total.rule.sums_up)
    return not {index for finding in parts for index in finding.operations}.isdisjoint(total.operations)


def _ignores(entry: Ignore, finding: Finding, shape: Shape) -> bool:
    """An entry with a tool covers a finding only if all its calls are of that tool."""
    if not is_named(finding.rule_id, [entry.rule]):
        return False
    tools = tools_of(finding, shape)
    return entry.tool is None or (bool(tools) and all(is_named(tool, [entry.tool]) for tool in tools))


def tools_of(finding: Finding, shape: Shape) -> list[str]:
    """As recorded. A call that left no operation is named by the model call that asked for it."""
    operations = [shape.operations[index] for index in finding.operations]
    tools = [each.identity for each in operations if each.type == "tool" or each.tool]
    return list(dict.fromkeys(tools or [request.tool for each in operations for request in each.requests]))


def _entry(finding: Finding, shape: Shape, digests: "Digests") -> KnownFinding:
    return KnownFinding(finding.rule_id, finding.severity, digest_of(finding, shape, digests))


def _knows(baseline: Baseline, found: KnownFinding) -> bool:
    known = found if baseline.updating else baseline.findings.get(found.digest)
    return known is not None and SEVERITY_RANK[found.severity] <= SEVERITY_RANK[known.severity]
