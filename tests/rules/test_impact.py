import pytest
from build import EPOCH, agent, analysed, model, run, tool

from awi_engine.analysis.shape import Shape
from awi_engine.analysis.totals import Meter
from awi_engine.core.model import Cost, Usage
from awi_engine.core.times import SECOND
from awi_engine.rules.findings import entries

TIMEOUT = tool("fetch", {"id": 1}, error="timed out")


def totals(*steps):
    return Meter(Shape(run(*steps)), priced=True).totals()


def test_impact_is_all_but_the_first_call_and_the_model_calls_that_issued_them():
    (finding,) = analysed(run(*[model((1000, 100)), TIMEOUT] * 3, model((9000, 9)))).diagnosis.findings
    assert finding.wasted == [2, 3, 4, 5]
    assert (finding.impact.input_tokens, finding.impact.output_tokens) == (2000, 200)
    assert finding.impact.duration == 20 * SECOND


def test_a_response_that_issued_several_needless_calls_counts_once():
    (finding,) = analysed(run(model((1000, 100)), *[TIMEOUT] * 3)).diagnosis.findings
    assert finding.impact.input_tokens == 1000


def test_a_cycle_wastes_all_but_its_first_lap():
    (finding,) = analysed(run(*[tool("a", {}), tool("b", {})] * 3)).diagnosis.findings
    assert finding.wasted == [2, 3, 4, 5]


def test_what_is_unrecorded_is_absent_from_the_impact():
    (finding,) = analysed(run(*[TIMEOUT] * 3, timed=False)).priced_diagnosis.findings
    assert (finding.impact.tokens, finding.impact.duration, finding.impact.cost) == (None, None, None)


def test_findings_on_the_same_calls_are_one_entry_and_their_waste_counts_once():
    diagnosis = analysed(run(*[model((1000, 100)), TIMEOUT] * 5, gap=1)).diagnosis
    assert [entry.rule_ids for entry in entries(diagnosis.findings)] == [["AWI002", "AWI004"]]
    assert diagnosis.waste.input_tokens == 4000


def test_prices_can_be_added_afterwards():
    analysis = analysed(run(*[model(), TIMEOUT] * 3))
    assert analysis.priced_diagnosis.findings[0].impact.cost > 0
    assert analysis.diagnosis.findings[0].impact.cost is None


def test_a_finding_says_why_each_call_is_part_of_it():
    (finding,) = analysed(run(*[TIMEOUT] * 3)).diagnosis.findings
    assert finding.why(1) == "call 2 of 3: same arguments and same error as op-1"


def test_a_warning_says_what_to_switch_on_where_arguments_are_missing():
    (warning,) = analysed(run(*[tool("search")] * 4, capture_hint="Set CAPTURE=1.")).diagnosis.warnings
    assert warning.endswith("Set CAPTURE=1.")


def test_usage_counts_on_the_innermost_operations_only():
    assert totals(agent(model((10, 1)), model((20, 2)), usage=Usage(30, 3))).tokens == 33


def test_each_call_is_priced_by_its_own_model():
    million = (1_000_000, 0)
    assert totals(model(million, "gpt-4o"), model(million, "gpt-4o-mini")).cost == pytest.approx(2.50 + 0.15)


def test_cache_reads_are_cheaper_and_one_hour_writes_dearer():
    def cost(**cache):
        return totals(model(name="claude-sonnet-4-5", usage=Usage(100_000, 0, **cache))).cost

    assert cost() == pytest.approx(0.30)
    assert cost(cache_read=100_000) == pytest.approx(0.03)
    assert cost(cache_write=100_000) == pytest.approx(0.375)
    assert cost(cache_write=100_000, cache_write_1h=100_000) == pytest.approx(0.60)


def test_a_recorded_cost_is_preferred():
    assert totals(model(cost=Cost(7.0))).cost == 7.0


def test_an_unknown_model_is_unpriced_and_makes_a_sum_a_lower_bound():
    assert totals(model(name="our-own-model")).cost is None
    assert totals(model(name="our-own-model"), model()).cost_is_floor
    assert not totals(model()).cost_is_floor


def test_what_ran_inside_needless_calls_counts_once_though_it_has_a_finding_of_its_own():
    delegated = tool("ask", {"q": 1}, "no", agent(*[model((10, 0)), TIMEOUT] * 3))
    diagnosis = analysed(run(*[delegated] * 4)).diagnosis
    (outer,) = [finding for finding in diagnosis.findings if finding.rule_id == "AWI001"]
    assert outer.impact.input_tokens == 3 * 30
    assert diagnosis.waste.input_tokens == 3 * 30 + 20


@pytest.mark.parametrize(
    ("usage", "floor"),
    [(Usage(None, 50), True), (Usage(900, None), True), (Usage(900, None, 900), False), (Usage(900, 0), False)],
)
def test_usage_with_one_side_missing_is_a_lower_bound(usage, floor):
    summed = totals(model(), model(usage=usage))
    assert (summed.tokens_are_floor, summed.cost_is_floor) == (floor, floor)


def test_calls_that_run_side_by_side_waste_their_time_once():
    calls = [tool("fetch", {}, "same", start=EPOCH + n * SECOND, end=EPOCH + (10 + n) * SECOND) for n in range(5)]
    (finding,) = analysed(run(*calls)).diagnosis.findings
    assert finding.impact.duration == 13 * SECOND
