"""What the rules read in a run's text, in a form that gives none of it away."""

from awi_engine.analysis.outputs import ends_at_continuation_prompt, failure_digest, points_into_code
from awi_engine.analysis.replies import reply_digest
from awi_engine.core.model import Reading
from awi_engine.trace_analysis import TraceAnalysis

_ON_REWORDINGS = ("AWI111", "AWI113")


def readings_of(run: TraceAnalysis) -> dict[int, Reading]:
    """By operation. Digests become small numbers, in the order in which they first come."""
    numbers: dict[int, int] = {}

    def numbered(digest: int | None) -> int | None:
        return None if digest is None else numbers.setdefault(digest, len(numbers) + 1)

    operations, findings = run.trace.operations, run.diagnosis.findings
    reworded = {index for finding in findings if finding.rule_id in _ON_REWORDINGS for index in finding.operations}
    readings = {}
    for lane in run.calls.lanes:
        rejected = set(lane.rejected_replies)
        for index in lane.bare_replies:
            readings[index] = Reading(numbered(reply_digest(operations[index])), rejected=index in rejected)
        for call in lane.calls + lane.polls:
            if call.operation is operations[call.index]:
                readings[call.index] = Reading(
                    numbered(call.result()),
                    numbered(call.error()),
                    numbered(failure_digest(call)),
                    stuck=ends_at_continuation_prompt(call.operation),
                    located=call.operation.failed and points_into_code(call.operation),
                    reworded=call.index in reworded,
                )
    return readings
