"""Validation in three layers: YAML, structure, meaning. Each runs only if the one before it passed."""

from collections.abc import Collection
from functools import cache

from msgspec import Struct

from awi_engine.awp.diagnostics import Diagnostic, Problem, count
from awi_engine.awp.files import Document, File
from awi_engine.awp.manifest import semantics
from awi_engine.awp.manifest.digest import own_mismatch
from awi_engine.awp.manifest.lint import advice
from awi_engine.awp.manifest.model import Manifest
from awi_engine.awp.manifest.schema import manifest_schema
from awi_engine.awp.structure import Checker
from awi_engine.formats.fields import dig, text


class Validated(Struct):
    document: Document
    manifest: Manifest | None  # None unless its structure is right
    diagnostics: list[Diagnostic]

    @property
    def valid(self) -> bool:
        return not count(self.diagnostics, "error")


def identity(document: Document) -> tuple[str | None, str | None, str | None]:
    """Kind, name and version, as far as they can be read."""
    value = document.value
    return text(dig(value, "kind")), text(dig(value, "metadata", "name")), text(dig(value, "metadata", "version"))


def validate(
    document: Document, profiles: Collection[str], *, verify_digest: bool = False, lint: bool = False
) -> Validated:
    if faults := [document.fault] if document.fault else list(_checker().problems(document.value)):
        return Validated(document, None, document.diagnostics(faults))
    manifest = Manifest(document.value)
    found: list[Problem] = list(semantics.problems(manifest, profiles))
    if verify_digest and (wrong := own_mismatch(manifest)):
        found.append(wrong)
    if lint:
        found += advice(manifest, profiles)
    return Validated(document, manifest, document.diagnostics(found))


def validate_file(
    file: File, profiles: Collection[str], *, verify_digest: bool = False, lint: bool = False
) -> list[Validated]:
    return [validate(each, profiles, verify_digest=verify_digest, lint=lint) for each in file.documents]


@cache
def _checker() -> Checker:
    return Checker(manifest_schema())
