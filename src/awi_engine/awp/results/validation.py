"""`awp validate` and `awp lint`."""

from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import UNSET, UnsetType

from awi_engine.awp.diagnostics import Diagnostic, Exit, Refusal, Severity, count
from awi_engine.awp.files import Files
from awi_engine.awp.manifest.validate import Validated, identity, validate_file
from awi_engine.awp.results.common import Envelope, Outcome, Sheet, safe
from awi_engine.core.result import Result, or_unset
from awi_engine.core.wording import counted

_FAILING: dict[Severity, tuple[Severity, ...]] = {
    "error": ("error",),
    "warning": ("error", "warning"),
    "info": ("error", "warning", "info"),
}


class DocumentValue(Result):
    """`document` counts from 0. Kind, name and version are left out where they cannot be read."""

    document: int
    valid: bool
    diagnostics: list[Diagnostic]
    kind: str | UnsetType = UNSET
    name: str | UnsetType = UNSET
    version: str | UnsetType = UNSET


class FileValue(Result):
    """`diagnostics` says why a file has no documents."""

    file: str
    documents: list[DocumentValue]
    diagnostics: list[Diagnostic] | UnsetType = UNSET


class Totals(Result):
    documents: int
    valid: int
    invalid: int
    errors: int
    warnings: int


class Validation(Result):
    profiles: list[str]
    files: list[FileValue]
    summary: Totals
    fail_on: Severity | UnsetType = UNSET


class ValidationOutput(Envelope[Validation]):
    """What `awp validate` and `awp lint` print."""


def validation(
    paths: Iterable[str], files: Files, profiles: Sequence[str], fail_on: Severity, *, lint: bool, verify_digest: bool
) -> Outcome:
    values, found = [], []
    for path in dict.fromkeys(paths):
        try:
            file = files.read(path)
        except Refusal as refusal:
            values.append(FileValue(path, [], refusal.diagnostics))
            found += refusal.diagnostics
            continue
        checked = validate_file(file, profiles, verify_digest=verify_digest, lint=lint)
        values.append(FileValue(file.name, [_value(each) for each in checked]))
        found += [diagnostic for each in checked for diagnostic in each.diagnostics]
    verdicts = [document.valid for file in values for document in file.documents]
    totals = Totals(len(verdicts), sum(verdicts), verdicts.count(False), count(found, "error"), count(found, "warning"))
    result = Validation(list(profiles), values, totals, fail_on if lint else UNSET)
    code = Exit.CHECK_FAILED if any(each.severity in _FAILING[fail_on] for each in found) else Exit.OK
    return Outcome(
        Exit.UNABLE if any(file.diagnostics for file in values) else code, result, found, partial(_write, result)
    )


def _value(checked: Validated) -> DocumentValue:
    kind, name, version = map(or_unset, identity(checked.document))
    return DocumentValue(checked.document.index, checked.valid, checked.diagnostics, kind, name, version)


def _write(result: Validation, sheet: Sheet) -> None:
    for file in result.files:
        sheet.diagnostics(file.diagnostics or ())
        for document in file.documents:
            if found := document.diagnostics:
                if sheet.lines:
                    sheet.add("")
                sheet.diagnostics(found)
                sheet.add("")
            name = " ".join(part for part in (document.kind, document.name, document.version) if part is not UNSET)
            counts = [counted(count(found, each), each) for each in _FAILING["warning"] if count(found, each)]
            verdict = sheet.paint("valid", "good") if document.valid else sheet.paint("invalid", "bad")
            sheet.add(safe(f"{file.file} ({name})" if name else file.file) + ": " + ", ".join([verdict, *counts]))
