"""A check's verdicts as a sheet."""

import os
from pathlib import Path

from awi_engine.policy import Verdict
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.check.build import Checked
from awi_engine.results.check.text import ANSWERS, conclusion, coverage_lines, overview
from awi_engine.results.ci.sheet import Row, Sheet, Topic


def verdicts_sheet(checked: Checked, *, strict: bool) -> Sheet:
    file = _in_project(checked.policy.path)
    topics = {
        rule.id: Topic(sanitize(rule.id), sanitize(f"{rule.verb}, for {rule.subject}"), place=(file, rule.line))
        for rule in checked.policy.rules
    }
    verdicts = sorted(checked.verdicts(), key=lambda pair: ANSWERS.index(pair[1].verdict))
    return Sheet(
        "verdicts",
        overview(checked),
        conclusion(checked, strict=strict),
        len(checked.traces),
        [_row(checked, number, verdict, topics[verdict.rule_id], strict) for number, verdict in verdicts],
        [f"Coverage of {line}." for line in coverage_lines(checked)],
        checked.warnings,
        checked.complete,
    )


def _row(checked: Checked, trace: int, verdict: Verdict, topic: Topic, strict: bool) -> Row:
    fails, unseen = checked.fails(trace, verdict, strict=strict), verdict.verdict == "unverifiable"
    return Row(
        topic,
        trace,
        verdict.verdict,
        "error" if fails else "warning" if unseen else "none",
        "failed" if fails else "skipped" if unseen else "passed",
        topic.id,
        f"{verdict.message} ({verdict.reason})" if unseen else verdict.message,
        verdict.operations,
        [" ".join(quote) for quote in checked.quotes(trace, verdict)],
        {"verdict": verdict.verdict, "reason": verdict.reason},
    )


def _in_project(path: str) -> str:
    """From the working directory, where code scanning looks for it. Of a file elsewhere, only the name."""
    file = Path(os.path.abspath(path))
    return file.relative_to(Path.cwd()).as_posix() if file.is_relative_to(Path.cwd()) else file.name
