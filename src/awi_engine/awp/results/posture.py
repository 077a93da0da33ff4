"""`awp audit MANIFEST`: which controls a manifest declares."""

from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

from msgspec import UNSET, UnsetType

from awi_engine.awp.diagnostics import Diagnostic, Exit, Refusal, count
from awi_engine.awp.manifest.digest import image_digest, own_mismatch
from awi_engine.awp.manifest.model import Attestation, Manifest
from awi_engine.awp.manifest.validate import Validated
from awi_engine.awp.manifest.vocabulary import SHORTHANDS
from awi_engine.awp.results.common import Envelope, Identity, Outcome, RefusedOutput, Sheet, refused, safe
from awi_engine.core.result import Result, or_unset
from awi_engine.core.wording import counted

_Status = Literal["present", "absent", "invalid"]
_HELD = {"present": True, "absent": None, "invalid": False}


class CheckValue(Result):
    id: str
    status: _Status
    detail: str | UnsetType = UNSET


class Counts(Result):
    errors: int
    warnings: int


class Posture(Result):
    mode: Literal["manifest"]
    workflow: Identity
    document: int
    checks: list[CheckValue]
    diagnostics: list[Diagnostic]
    summary: Counts


class PostureOutput(Envelope[Posture]):
    """What `awp audit MANIFEST` prints."""


Output = PostureOutput | RefusedOutput


class _Check(NamedTuple):
    name: str
    status: _Status
    detail: str | None = None
    absence: str = "not declared"


def posture(checked: Validated, *, strict: bool) -> Outcome:
    """`checked` has been linted."""
    if (manifest := checked.manifest) is None or not checked.valid:
        return refused(Refusal(Exit.CHECK_FAILED, checked.diagnostics))
    wrong = own_mismatch(manifest)
    found = checked.document.diagnostics([wrong] if wrong else []) + checked.diagnostics
    sections = {"Identity and supply chain:": list(_identity(manifest, digest_holds=wrong is None))}
    if manifest.kind != "Policy":
        sections["Governance:"] = list(_governance(manifest))
    if manifest.kind == "Workflow":
        sections["Audit:"] = [_audit(manifest)]
    checks = [
        CheckValue(check.name.replace(" ", "-"), check.status, or_unset(check.detail))
        for section in sections.values()
        for check in section
    ]
    counts = Counts(count(found, "error"), count(found, "warning"))
    identity = Identity(manifest.metadata.name, manifest.metadata.version)
    result = Posture("manifest", identity, checked.document.index, checks, found, counts)
    code = Exit.CHECK_FAILED if counts.errors or (strict and counts.warnings) else Exit.OK
    return Outcome(code, result, found, partial(_write, result, manifest, sections))


def _declared(name: str, present: object, *details: str | None) -> _Check:
    return _Check(name, "present", ", ".join(filter(None, details)) or None) if present else _Check(name, "absent")


def _attested(name: str, attestation: Attestation | None) -> _Check:
    if attestation is None:
        return _Check(name, "absent")
    signer = attestation.identity and f"signer {attestation.identity}"
    return _declared(name, True, attestation.format, signer, "not verified")


def _pinned(name: str, digests: list[str | None]) -> Iterator[_Check]:
    if digests:
        share = f"{sum(map(bool, digests))} of {len(digests)}"
        yield _Check(name, "present" if all(digests) else "absent", share, f"incomplete ({share})")


def _identity(manifest: Manifest, *, digest_holds: bool) -> Iterator[_Check]:
    metadata = manifest.metadata
    yield _declared("owner team", True, metadata.team)
    yield _declared("classification", metadata.classification, metadata.classification)
    if metadata.integrity and not digest_holds:
        yield _Check("manifest digest", "invalid", "it does not match the manifest")
    else:
        yield _declared(
            "manifest digest", metadata.integrity, metadata.integrity.digest if metadata.integrity else None
        )
    yield _attested("signature", metadata.signature)
    yield _attested("provenance", metadata.provenance)
    yield from _pinned("pinned images", [image_digest(image) for _, image in manifest.images()])
    yield from _pinned("pinned references", [reference.digest for _, _, reference in manifest.references()])


def _governance(manifest: Manifest) -> Iterator[_Check]:
    spec = manifest.spec
    if spec.permissions:
        yield _declared("permissions", True, f"default {spec.permissions.default}")
    else:
        own = len(manifest.permissions())
        yield _declared("permissions", own, f"on {own} of {counted(len(manifest.agents), 'agent')} only")
    if manifest.kind != "Workflow":
        return
    regions = spec.data_policy.residency.allowed if spec.data_policy else None
    yield _declared("data policy", spec.data_policy, f"residency: {', '.join(regions)}" if regions else None)
    yield _declared("model policy", spec.model_policy)
    gates = [
        *(spec.approval.required_for if spec.approval else ()),
        *(f"step {s.id}" for s in spec.steps if s.approval),
    ]
    yield _declared("human approval", gates or spec.approval, *gates)
    yield _declared("separation of duties", spec.approval and spec.approval.separation_of_duties.enabled)
    yield _declared("environment autonomy", spec.environments is not None)
    rules = [*(f"no {SHORTHANDS[each][1]}" for each in spec.shorthands()), *map(str, spec.includes())]
    yield _declared("policies", spec.policies is not None, *rules)


def _audit(manifest: Manifest) -> _Check:
    if (audit := manifest.spec.audit) is None or not audit.enabled:
        return _Check("audit", "absent", absence="switched off" if audit else "not declared")
    mode = manifest.value["spec"]["audit"].get("integrity", {}).get("mode")
    kept = audit.retention.duration
    return _declared(
        "audit", True, f"payload {audit.payload}", mode and f"integrity {mode}", kept and f"retention {kept}"
    )


def _line(check: _Check, sheet: Sheet) -> str:
    words, detail = check.name, check.detail
    if check.status == "absent":
        words, detail = f"{words} {check.absence}", None
    elif check.name in ("owner team", "classification"):  # the heading has them
        detail = None
    elif check.name == "audit":
        words = "audit enabled"
    elif check.name == "manifest digest" and check.status == "present" and detail:
        detail = detail[:15] + ("…" if sheet.look.unicode else "...")
    return f"{sheet.mark(_HELD[check.status])} {words}" + (f" ({safe(detail)})" if detail else "")


def _write(result: Posture, manifest: Manifest, sections: dict[str, list[_Check]], sheet: Sheet) -> None:
    metadata = manifest.metadata
    facts = {
        manifest.kind: f"{metadata.name} {metadata.version}",
        "owner": metadata.team,
        "classification": metadata.classification,
        "risk": metadata.risk_level,
    }
    sheet.add(sheet.paint("AWP Governance Audit", "bold"), "")
    sheet.add("   ".join(f"{name}: {safe(fact)}" for name, fact in facts.items() if fact), "")
    for title, checks in sections.items():
        sheet.section(title, (_line(check, sheet) for check in checks))
    sheet.section("Findings:", map(sheet.finding, result.diagnostics))
    sheet.add("", f"Result: {counted(result.summary.warnings, 'warning')}, {counted(result.summary.errors, 'error')}")
