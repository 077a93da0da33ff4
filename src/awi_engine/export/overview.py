"""What the exports that people read say of a run as a whole, and of themselves."""

from msgspec.structs import replace

from awi_engine.core.wording import counted
from awi_engine.export.shapes import ExportValue
from awi_engine.rules.findings import describe_impact
from awi_engine.trace_analysis import TraceAnalysis

STRICT_NOTICE = (
    "Prompts, replies, results and error texts are masked. To include them, export with --redaction secrets."
)


def run_facts(run: TraceAnalysis) -> list[str]:
    totals = run.totals
    return [
        counted(totals.operations, "operation"),
        counted(totals.tool_calls, "tool call"),
        *([f"{totals.failed_tool_calls:,} failed"] if totals.failed_tool_calls else []),
        *describe_impact(replace(totals, duration=run.priced_diagnosis.summary.duration)),
    ]


def export_sentence(summary: ExportValue, output: str | None) -> str:
    masked = summary.masked
    parts = [
        counted(number, *nouns)
        for number, *nouns in (
            (masked.credentials, "credential"),
            (masked.content, "prompt, result or error text", "prompts, results and error texts"),
            (masked.email_addresses, "e-mail address", "e-mail addresses"),
            (masked.home_folders, "home folder's name", "home folders' names"),
        )
        if number
    ]
    written = f"Exported {counted(summary.traces, 'trace')}" + (f" to {output}" if output else "")
    return f"{written}. Masked: {'; '.join(parts) or 'nothing'}."
