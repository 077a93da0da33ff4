"""`changes`: each trace's changed files, in aliases and counts unless content is asked for."""

from collections.abc import Iterator

from msgspec import UNSET, Struct, field

from awi_engine.analysis.changes import Change, ChangedFile, Sign, diff_rows, outcomes_unrecorded
from awi_engine.core.damage import Damage
from awi_engine.core.model import Trace, operation_alias, trace_alias
from awi_engine.effects.edits import Hunk
from awi_engine.loading.survey import Survey
from awi_engine.privacy.redact import Level, Redactor
from awi_engine.results.changes.shapes import ChangedFileValue, ChangesValue, ChangeValue, TraceChangesValue
from awi_engine.results.warnings import reading_warnings, some
from awi_engine.sources.inputs import shown
from awi_engine.trace_analysis import Analyzer, TraceAnalysis


class TraceChanges(Struct):
    file: str
    files: list[ChangedFileValue]
    damage: list[Damage]
    blind: bool  # a call's arguments are not recorded
    unconfirmed: bool  # nor is any call's outcome


class ChangesJob(Struct, frozen=True):
    analyzer: Analyzer = field(default_factory=Analyzer)
    content: Level | None = None

    def __call__(self, trace: Trace) -> TraceChanges:
        return self.of(self.analyzer(trace))

    def of(self, analysis: TraceAnalysis) -> TraceChanges:
        trace, redactor = analysis.trace, self.content and Redactor(self.content)
        files = [file_value(number, file, redactor) for number, file in enumerate(analysis.changes, 1)]
        blind = any(each.type == "tool" and each.arguments is UNSET for each in trace.operations)
        return TraceChanges(shown(trace.main_file), files, trace.damage, blind, outcomes_unrecorded(analysis.shape))


def file_value(number: int, file: ChangedFile, redactor: Redactor | None) -> ChangedFileValue:
    return ChangedFileValue(
        path=redactor.text(file.path) if redactor else f"path-{number}",
        added=file.added,
        removed=file.removed,
        counts_are_lower_bound=file.at_least,
        operation_ids=list(map(operation_alias, file.operations)),
        changes=[_change_value(change, redactor) for change in file.changes],
    )


def redacted_rows(hunk: Hunk, redactor: Redactor) -> Iterator[tuple[Sign, str]]:
    """Each side is masked whole before it is cut into rows, as a secret may span them."""
    return diff_rows(Hunk(str(redactor.value(hunk.before)), str(redactor.value(hunk.after))))


def _change_value(change: Change, redactor: Redactor | None) -> ChangeValue:
    value = ChangeValue(operation_alias(change.operation), change.action, change.added, change.removed, UNSET)
    if redactor:
        value.hunks = [
            "".join(f"{sign}{row}\n" for sign, row in redacted_rows(hunk, redactor)) for hunk in change.hunks
        ]
    return value


def changes_value(found: Survey[TraceChanges]) -> ChangesValue:
    traces = [TraceChangesValue(trace_alias(at), each.file, each.files) for at, each in enumerate(found.results)]
    warnings = reading_warnings(found, (each.damage for each in found.results))
    if unsure := [trace_alias(at) for at, each in enumerate(found.results) if each.unconfirmed and each.files]:
        warnings.append(f"{some(unsure)}: no call's outcome is recorded, so these are the changes that were asked for.")
    if blind := [trace_alias(number) for number, each in enumerate(found.results) if each.blind]:
        warnings.append(
            (f"{some(blind)}: some" if len(traces) > 1 else "Some")
            + " calls' arguments are not recorded, so what they changed is unknown. "
            "Switch on content capture in the agent's instrumentation."
        )
    return ChangesValue(1, found.complete, traces, warnings)
