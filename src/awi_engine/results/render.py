"""Findings or verdicts in any of their forms. Each form is imported only when it is asked for."""

from typing import TYPE_CHECKING, Literal

from awi_engine.results.as_json import json_text
from awi_engine.results.report.build import Report, report_value

if TYPE_CHECKING:
    from awi_engine.results.check.build import Checked

Format = Literal["text", "json", "sarif", "junit", "markdown"]


def render(report: Report, format: Format = "text", *, color: bool = False, fail_on: str = "high") -> str:
    """`fail_on` is the least severity that a CI report shows as a failure."""
    if format == "json":
        return json_text(report_value(report))
    if format == "text":
        from awi_engine.results.report.text import report_text

        return report_text(report, color=color)
    from awi_engine.results.ci import write
    from awi_engine.results.ci.findings import findings_sheet

    return write(findings_sheet(report, fail_on, grouped=format != "sarif"), format)


def render_check(
    checked: "Checked", format: Format = "text", *, color: bool = False, strict: bool = False, verbose: bool = False
) -> str:
    """If `strict`, a rule that cannot be verified is shown as a failure."""
    from awi_engine.results.check.build import check_value
    from awi_engine.results.check.text import check_text

    if format == "json":
        return json_text(check_value(checked, strict=strict))
    if format == "text":
        return check_text(checked, strict=strict, color=color, verbose=verbose)
    from awi_engine.results.ci import write
    from awi_engine.results.ci.verdicts import verdicts_sheet

    return write(verdicts_sheet(checked, strict=strict), format)
