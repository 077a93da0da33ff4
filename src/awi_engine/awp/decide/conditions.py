"""Whether the `when` of a policy's rule holds."""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

from awi_engine.awp.manifest.vocabulary import CLASS_RANKS, RISK_RANKS

ABSENT = ""  # known not to exist, as a command's agent; no condition can name it
_ORDERS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_RANKS = {"data.classification": CLASS_RANKS, "risk.level": RISK_RANKS}


class Keys(NamedTuple):
    """The keys that match an action. A referenced agent's own groups can restrict it, and never free it."""

    granting: set[str]
    restricting: set[str]


def holds(when: Mapping[str, Any], facts: Mapping[str, str | None], keys: Keys) -> bool | None:
    """None if it turns on a fact that is unknown. A false condition wins over an unknown one."""
    results = [
        _test(attribute, name, operand, facts, keys)
        for attribute, condition in when.items()
        for name, operand in (condition if type(condition) is dict else {"equals": condition}).items()
        if not name.startswith("x-")
    ]
    return False if False in results else None if None in results else True


def _test(attribute: str, name: str, operand: Any, facts: Mapping[str, str | None], keys: Keys) -> bool | None:
    listed, negated = operand if type(operand) is list else [operand], name.startswith("not")
    if attribute == "action":
        return keys.granting.isdisjoint(listed) if negated else not keys.restricting.isdisjoint(listed)
    if (fact := facts[attribute]) is None:
        return None
    if name in _ORDERS:
        return bool(_ORDERS[name](_RANKS[attribute][fact], _RANKS[attribute][operand]))
    return (fact in listed) != negated
