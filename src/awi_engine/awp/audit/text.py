"""The audit for people, in AWP's layout."""

from awi_engine.awp.audit.log import CONTENT, ENVELOPE, ORDER, RECORD
from awi_engine.awp.audit.shapes import Diagnostic
from awi_engine.awp.audit.verify import Audit, Execution
from awi_engine.core.wording import counted
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.layout import Page
from awi_engine.results.warnings import some

_MOST_DIAGNOSTICS = 50
_MARKS = {True: ("✓", "[ok]", "good"), False: ("✗", "[x]", "bad"), None: ("-", "-", "dim")}


def audit_text(audit: Audit, *, color: bool = False, unicode: bool = False) -> str:
    page = Page(color=color)
    page.add(page.paint("AWP Audit Log Verification", "bold"))
    for execution in audit.executions:
        result = execution.result()
        workflow = "@".join(filter(None, (result["workflow"]["name"], result["workflow"]["version"]))) or "unknown"
        page.add("", f"Execution: {result['executionId']}   workflow: {workflow}   status: {result['status']}")
        page.add(f"Events: {result['events']}   Integrity: {result['integrity']}", "")
        for held, words in _checks(execution, audit.strays):
            glyph, plain, style = _MARKS[held]
            page.add(f"  {page.paint(glyph if unicode else plain, style)} {words}")
        page.add("Approvals: " + ", ".join(f"{number} {verb}" for verb, number in result["approvals"].items()))
        reasons = some([f"tool.denied reason={reason}" for reason in execution.denials])
        page.add(f"Denied actions: {result['deniedActions']}" + (f" ({reasons})" if reasons else ""))
    if diagnostics := audit.diagnostics():
        diagnostics.sort(key=lambda diagnostic: diagnostic["severity"])  # no warning crowds out an error
        page.add("", *map(_diagnostic, diagnostics[:_MOST_DIAGNOSTICS]))
        if len(diagnostics) > _MOST_DIAGNOSTICS:
            page.add(f"...and {len(diagnostics) - _MOST_DIAGNOSTICS:,} more, which --output json lists.")
    page.add("", page.paint("Result: verified", "good") if audit.ok else page.paint("Result: failed", "bad"))
    return page.text()


def errors_text(audit: Audit) -> str:
    return "".join(f"{_diagnostic(each)}\n" for each in audit.diagnostics() if each["severity"] == "error")


def _checks(execution: Execution, strays: list[Diagnostic]) -> list[tuple[bool | None, str]]:
    """None marks a check that was not made. A line that names no execution may have been this one's."""
    codes = [each["code"] for each in execution.diagnostics + strays if each["severity"] == "error"]

    def check(prefix: str, good: str, bad: str) -> tuple[bool, str]:
        errors = sum(code.startswith(prefix) for code in codes)
        return (False, f"{bad} ({counted(errors, 'error')})") if errors else (True, good)

    chain, payload = execution.chain, execution.expected.payload
    checks: list[tuple[bool | None, str]] = [
        check(ENVELOPE, "envelopes valid", "envelopes invalid"),
        check(ORDER, "causal order", "causal order broken"),
    ]
    if chain.present:
        intact = f"hash chain intact ({chain.events} of {chain.events} events)"
        checks.append(check("audit.chain-", intact, "hash chain broken"))
    else:
        checks.append((None if execution.expected.integrity == "none" else False, "no hash chain"))
    if chain.signed:
        checks.append((None, "signatures not checked: AWP fixes no format for them"))
    if payload == "metadata":
        checks.append(check(CONTENT, "no content under payload=metadata", "content under payload=metadata"))
    else:
        why = "payload=full allows it" if payload else "pass --payload metadata if the manifest says so"
        checks.append((None, f"content not checked: {why}"))
    if execution.has_record or RECORD in codes:
        checks.append(check(RECORD, "record matches", "record does not match"))
    return checks


def _diagnostic(diagnostic: Diagnostic) -> str:
    source = diagnostic["source"]
    where = sanitize(source["file"]) + (f":{source['line']}" if "line" in source else "")
    what = " ".join(filter(None, (diagnostic["severity"], diagnostic["code"], diagnostic["path"])))
    return f"{where}: {what}: {diagnostic['message']}"
