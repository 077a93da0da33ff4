"""Everything known of one trace. Each part is worked out once, when it is first asked for."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct, field

from awi_engine.analysis.blind_spots import BlindSpot
from awi_engine.analysis.needs import Need
from awi_engine.analysis.shape import Shape
from awi_engine.analysis.strategy import Calls, strategy_of
from awi_engine.analysis.test_runs import latest_test_runs
from awi_engine.analysis.totals import Meter, Totals
from awi_engine.core.baseline import Baseline
from awi_engine.core.config import DEFAULTS, Config
from awi_engine.core.model import TestRun, Trace
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.rules.accepting import set_aside
from awi_engine.rules.findings import Diagnosis, SetAside
from awi_engine.rules.rule import Hit, Rule
from awi_engine.rules.ruleset import RuleSet, builtin_rules
from awi_engine.rules.running import findings_of, run_rules

if TYPE_CHECKING:
    from awi_engine.analysis.changes import ChangedFile
    from awi_engine.analysis.conversation import Conversation
    from awi_engine.analysis.cost.model import Costs
    from awi_engine.analysis.digests import Digests
    from awi_engine.analysis.timeline import Timeline

_SPOTS = list(BlindSpot)


class TraceAnalysis:
    """It pickles, with the parts that are done. A part that few commands need imports its code late."""

    def __init__(
        self,
        trace: Trace,
        rules: RuleSet,
        config: Config = DEFAULTS,
        profile: Profile = DEFAULT,
        baseline: Baseline | None = None,
    ) -> None:
        self.trace, self.rules, self.config, self.profile, self.baseline = trace, rules, config, profile, baseline
        self.shape = Shape(trace)
        self._strategy = strategy_of(profile)

    def __getstate__(self) -> dict[str, Any]:
        # Calls are compared by `hash`, which differs from one process to the next.
        return {name: part for name, part in vars(self).items() if name != "calls"}

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The findings, with tokens and time but no cost: the price list is slow to load."""
        return self._diagnosis(self.unpriced_meter)

    @cached_property
    def priced_diagnosis(self) -> Diagnosis:
        """The same findings, each with its cost."""
        return self._diagnosis(self.meter)

    @cached_property
    def meter(self) -> Meter:
        return Meter(self.shape, priced=True, prices=self.config.prices)

    @cached_property
    def unpriced_meter(self) -> Meter:
        return Meter(self.shape, priced=False, prices=self.config.prices)

    @cached_property
    def totals(self) -> Totals:
        return self.meter.totals()

    @cached_property
    def timeline(self) -> "Timeline | None":
        from awi_engine.analysis.timeline import timeline_of

        return timeline_of(self.shape)

    @cached_property
    def costs(self) -> "Costs":
        from awi_engine.analysis.cost.sources import costs_of

        return costs_of(self.meter)

    @cached_property
    def conversation(self) -> "Conversation":
        from awi_engine.analysis.conversation import Conversation

        return Conversation(self.shape)

    @cached_property
    def changes(self) -> "list[ChangedFile]":
        from awi_engine.analysis.changes import changed_files

        return changed_files(self.shape)

    @cached_property
    def test_runs(self) -> list[tuple[int, TestRun]]:
        """In order, with the call that ran each."""
        return list(latest_test_runs(self.shape))[::-1]

    @cached_property
    def calls(self) -> Calls:
        return self._strategy.calls(self.shape, self.config)

    @cached_property
    def digests(self) -> "Digests":
        from awi_engine.analysis.digests import Digests

        return Digests(self.shape, self.config)

    def unmet_needs(self, rule: Rule) -> list[Need]:
        """What the rule needs and this trace lacks. With any, that it found nothing proves nothing."""
        return [need for need in rule.needs if not need.is_met(self.shape, self.calls)]

    @cached_property
    def _hits(self) -> list[tuple[Rule, Hit]]:
        return run_rules(self.rules, self.shape, self.calls, self.config)

    @cached_property
    def _blind_spots(self) -> list[BlindSpot]:
        return sorted(self.calls.blind_spots, key=_SPOTS.index)

    def _diagnosis(self, meter: Meter) -> Diagnosis:
        strategy = self._strategy
        findings = findings_of(self._hits, self.shape, meter if strategy.measures_waste else None)
        aside = SetAside()
        if findings and (self.config.ignore or self.baseline):
            findings, aside = set_aside(findings, self.shape, self.config.ignore, self.baseline, self.digests)
        wasted = {index for finding in findings for index in finding.wasted}
        return Diagnosis(
            strategy.summary(self.shape),
            findings,
            meter.impact(wasted) if wasted else None,
            self._blind_spots,
            strategy.capture_hint(self.trace),
            strategy.damage(self.trace),
            aside,
        )


class Analyzer(Struct, frozen=True):
    """What a command was told to analyse by. Call it with a trace. It pickles, so a worker's job can hold it."""

    rules: RuleSet = field(default_factory=builtin_rules)
    config: Config = DEFAULTS
    profile: Profile = DEFAULT
    baseline: Baseline | None = None

    def __call__(self, trace: Trace) -> TraceAnalysis:
        return TraceAnalysis(trace, self.rules, self.config, self.profile, self.baseline)
