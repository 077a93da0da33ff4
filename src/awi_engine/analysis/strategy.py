"""The two ways to analyse a trace: ours, and AWI 2.0's. All that AWI does otherwise after reading is in this file."""

from collections.abc import Iterator

from msgspec import Struct

from awi_engine.analysis.blind_spots import BlindSpot
from awi_engine.analysis.calls import Sequence
from awi_engine.analysis.handoffs import handoff_sequences
from awi_engine.analysis.lanes import Lane, lanes_of
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.siblings import sibling_runs
from awi_engine.analysis.summary import Summary, summarise
from awi_engine.core.config import Config
from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Operation, Trace
from awi_engine.core.profiles import AWI, Profile

_GENERAL_HINT = "Switch on content capture in the agent's instrumentation."


class Calls(Struct):
    """A trace's calls as the rules look at them."""

    sequences: list[Sequence]
    lanes: list[Lane]
    blind_spots: set[BlindSpot]
    tracks_progress: bool
    defaults: dict[str, dict[str, int]] = {}  # by rule id: settings that differ from the rule's own


class Strategy:
    """Each agent's calls in a lane, with progress understood."""

    measures_waste = True
    names_sources = True  # warnings say which traces and files they are about
    config_keys: tuple[str, ...] | None = None  # None: every one

    def calls(self, shape: Shape, config: Config) -> Calls:
        blind: set[BlindSpot] = set()
        lanes, sequences = [], []
        for lane in lanes_of(shape, config, blind):  # while its operations are in the processor's cache
            lanes.append(lane)
            sequences.append(lane.sequence())
        sequences += handoff_sequences(shape, lanes)
        count = sum(len(lane.calls) + len(lane.polls) for lane in lanes)
        if not count:
            if not any(lane.rejected_replies for lane in lanes):  # then it is no gap in the record that none ran
                blind.add(BlindSpot.NO_CALLS)
        elif count > 1:
            if all(call.status == "unknown" for call in _operations(lanes)):
                blind.add(BlindSpot.NO_OUTCOMES)
            untimed = all(call.start is None for call in _operations(lanes))
            if untimed and sum(call.failed for call in _operations(lanes)) > 1:
                blind.add(BlindSpot.NO_TIMES)
        if not shape.trace.harness_known:
            blind.add(BlindSpot.UNKNOWN_HARNESS)
        return Calls(sequences, lanes, blind, tracks_progress=True)

    def summary(self, shape: Shape) -> Summary:
        return summarise(shape, shape.metered, shape.span)

    def damage(self, trace: Trace) -> list[Damage]:
        return trace.damage

    def capture_hint(self, trace: Trace) -> str:
        """What to switch on so that arguments are recorded."""
        return trace.capture_hint or _GENERAL_HINT


def _operations(lanes: list[Lane]) -> Iterator[Operation]:
    return (call.operation for lane in lanes for calls in (lane.calls, lane.polls) for call in calls)


class AwiStrategy(Strategy):
    """Runs of timed siblings, in windows."""

    measures_waste = False
    names_sources = False
    config_keys = ("version", "rules", "fingerprint")

    def calls(self, shape: Shape, config: Config) -> Calls:
        blind: set[BlindSpot] = set()
        runs = list(sibling_runs(shape.trace, config, blind))
        return Calls(runs, [], blind, tracks_progress=False, defaults={"AWI003": {"maxCycleLength": 6}})

    def summary(self, shape: Shape) -> Summary:
        """Usage counts on leaves, and there is a duration only if every operation has one."""
        leaves = set(range(len(shape.operations))) - set(shape.parents)
        timed = all(operation.duration is not None for operation in shape.operations)
        return summarise(shape, leaves, shape.span if timed else None)

    def damage(self, trace: Trace) -> list[Damage]:
        """AWI has a warning of its own for orphans."""
        return [each for each in trace.damage if each.kind is not DamageKind.ORPHAN]

    def capture_hint(self, trace: Trace) -> str:
        return ""


def strategy_of(profile: Profile) -> Strategy:
    return AwiStrategy() if profile.name == AWI.name else Strategy()
