"""A run's cost, laid on its operations and split by kind of token."""

from awi_engine.analysis.pricing import Price, price_of
from awi_engine.analysis.totals import Meter


def prices_of(meter: Meter) -> dict[int, Price]:
    """They add up to the meter's total. An operation with no known price has no entry."""
    shape, prices = meter.shape, {}
    for index, cost in meter.costs.items():
        if cost is None or (price := meter.price(index)) is None:
            continue
        whole_run = index in shape.billed and shape.operations[index].type != "model"
        beneath = shape.beneath(index) if whole_run else ()
        if not (inner := [each for each in beneath if each in shape.metered and each not in meter.costs]):
            prices[index] = price
            continue
        # A cost that is recorded only for a whole run is shared out as far as the list prices explain it.
        known = {each: price for each in inner if (price := price_of(shape.operations[each], meter.prices))}
        explained = sum(price.total for price in known.values())
        share = min(cost / explained, 1.0) if explained else 0.0
        prices |= {each: price.scaled_to(price.total * share) for each, price in known.items()}
        if cost > explained:
            prices[index] = Price(fees=cost - explained)
    return prices
