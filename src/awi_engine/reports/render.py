"""Findings or verdicts in any of their forms. Each form is imported only when it is asked for."""

from typing import TYPE_CHECKING, Literal

from awi_engine.reports.report import Report, json_text, report_value

if TYPE_CHECKING:
    from awi_engine.reports.check import Checked

Format = Literal["text", "json"]


def render(report: Report, format: Format = "text", *, color: bool = False) -> str:
    if format == "json":
        return json_text(report_value(report))
    from awi_engine.reports.text import report_text

    return report_text(report, color=color)


def render_check(checked: "Checked", format: Format = "text", *, strict: bool = False, color: bool = False) -> str:
    from awi_engine.reports.check import check_value
    from awi_engine.reports.check_text import check_text

    return json_text(check_value(checked)) if format == "json" else check_text(checked, strict=strict, color=color)
