"""A report in any of its forms."""

from typing import Literal

from awi_engine.reports.report import Report, json_text, report_value

Format = Literal["text", "json"]


def render(report: Report, format: Format = "text", *, color: bool = False) -> str:
    if format == "json":
        return json_text(report_value(report))
    from awi_engine.reports.text import report_text

    return report_text(report, color=color)
