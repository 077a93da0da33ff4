"""A check's verdicts as a sheet."""

from awi_engine.policy import PolicyRule, Verdict
from awi_engine.policy.verbs import VERBS
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.check.build import Checked
from awi_engine.results.check.text import conclusion, coverage_lines, overview, trust_lines
from awi_engine.results.ci.sheet import Row, Sheet, Topic

_ANSWERS = ("violated", "unverifiable", "satisfied")


def verdicts_sheet(checked: Checked, *, strict: bool) -> Sheet:
    topics = {rule.id: _topic(rule, checked.policy.path) for rule in checked.policy.rules}
    verdicts = sorted(checked.verdicts(), key=lambda pair: _ANSWERS.index(pair[1].verdict))
    rows = [_row(checked, number, verdict, topics[verdict.rule_id], strict) for number, verdict in verdicts]
    unseen = [
        " ".join([f"{group.cause.heading}:", *lines])
        for group in checked.unseen(strict=strict)
        if (lines := trust_lines(group))
    ]
    accepted = checked.accepted.notes if checked.accepted else []
    return Sheet(
        "verdicts",
        overview(checked),
        conclusion(checked, strict=strict),
        [each.origins.file for each in checked.traces],
        sorted(rows, key=lambda row: row.state != "failed"),
        [*accepted, *unseen, *(f"Coverage of {line}." for line in coverage_lines(checked))],
        checked.warnings,
        checked.complete,
    )


def _topic(rule: PolicyRule, file: str) -> Topic:
    title, description = sanitize(f"{rule.verb}, for {rule.subject}"), sanitize(rule.description)
    explanation = f"{rule.verb} is violated when: {VERBS[rule.verb].summary}"
    return Topic(sanitize(rule.id), description or title, explanation, description, (file, rule.line))


def _row(checked: Checked, trace: int, verdict: Verdict, topic: Topic, strict: bool) -> Row:
    fails, origins = checked.fails(trace, verdict, strict=strict), checked.traces[trace].origins
    label, message, operations = str(verdict.verdict), verdict.message, verdict.operations
    if not verdict.newly_violated and (fails or (verdict.verdict == "unverifiable" and not verdict.known)):
        gaps = [gap for gap in verdict.gaps if gap.fails(strict=strict or not fails)]  # less what the baseline knows
        label, message = "unverifiable", f"{' '.join(gap.message for gap in gaps)} ({gaps[0].reason})"
        operations = list(dict.fromkeys(index for gap in gaps for index in gap.operations))
    elif verdict.known:
        label = "known"
    return Row(
        topic,
        trace,
        label,
        "error" if fails else "none" if label in ("known", "satisfied") else "warning",
        "failed" if fails else "skipped" if label == "unverifiable" else "passed",
        topic.id,
        message,
        operations,
        [" ".join(quote) for quote in checked.quotes(trace, operations)],
        {"verdict": verdict.verdict, "reason": verdict.reason},
        verdict.digest,
        origins,
    )
