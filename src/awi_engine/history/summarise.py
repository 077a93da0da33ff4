"""A trace to its summary. This is the slow part of indexing, and runs in the workers."""

from array import array
from collections import defaultdict
from zlib import crc32

from msgspec import Raw, msgpack
from msgspec.structs import replace

from awi_engine.analysis.charges import Charge, added, charges_of, receipts_of, totals_of
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.stats import lacks_subagents, peak_context
from awi_engine.analysis.totals import Meter
from awi_engine.core.config import Config
from awi_engine.core.model import Trace
from awi_engine.core.run_ids import run_id
from awi_engine.history.summary import SLOT, RunSummary
from awi_engine.privacy.names import safe_name

_LAST_TIME = 2**63  # what the index can hold


def summarise(trace: Trace, config: Config, *, findings: bool = True) -> RunSummary:
    if not findings:
        meter = Meter(Shape(trace), priced=True, prices=config.prices)
        return _counted(meter.shape, charges_of(meter, by_tool=False))
    from awi_engine.analysis.recurring import failed_calls
    from awi_engine.analysis.tally import Tally
    from awi_engine.rules.findings import entries
    from awi_engine.trace_analysis import Analyzer

    analysis = Analyzer(config=config)(trace)
    shape, diagnosis, charges = analysis.shape, analysis.priced_diagnosis, charges_of(analysis.meter)
    found = entries(diagnosis.findings)
    tally = Tally.of(charges, len(trace.operations), peak_context(shape), len(found), diagnosis.waste)
    return replace(
        _counted(shape, charges),
        totals=tally.totals,
        diagnosed=True,
        ending=shape.ending.kind if shape.ending else None,
        closed=_is_closed(shape),
        findings=len(found),
        severity=found[0].lead.severity if found else None,
        rule_ids=sorted({finding.rule_id for finding in diagnosis.findings}),
        packed_failures=Raw(msgpack.encode(failed_calls(shape))),
        packed_tally=Raw(msgpack.encode(tally)),
    )


def _is_closed(shape: Shape) -> bool:
    """Of several roots, the last to end may not be the last to come."""
    if shape.trace.conversational or shape.ending is None:
        return False
    return shape.trace.ending is not None or sum(parent < 0 for parent in shape.parents) == 1


def _counted(shape: Shape, charges: list[Charge]) -> RunSummary:
    trace = shape.trace
    start, end = (each if each and 0 < each < _LAST_TIME else None for each in shape.span or (None, None))
    slots: dict[tuple[int | None, str | None], list[Charge]] = defaultdict(list)
    for charge in charges:
        if not (time := charge.time) or not 0 < time < _LAST_TIME:
            time = charge.time = start
        slots[time and time - time % SLOT, charge.model].append(charge)
    sums = [added(group, *key) for key, group in slots.items()]
    return RunSummary(
        id=run_id(trace.id),
        file=trace.main_file,
        format=trace.files[trace.main_file],
        agent=trace.agent,
        name=trace.name and safe_name(trace.name),
        project=trace.cwd,
        start=start,
        end=end,
        complete=trace.complete,
        totals=replace(totals_of(sums), operations=len(trace.operations)),
        slots=sums,
        packed_marks=array("I", [crc32(each.encode(errors="replace")) for each in receipts_of(charges)]).tobytes(),
        packed_charges=Raw(msgpack.encode(charges)),
        lacks_subagents=lacks_subagents(trace),
    )
