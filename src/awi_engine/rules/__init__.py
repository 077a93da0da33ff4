"""One file a rule. Its docstring is its text in the docs, in `awi-tui rules` and in the app."""

from awi_engine.core.profiles import Profile
from awi_engine.rules import (
    argument_drift,
    bad_ending,
    broken_tool,
    cache_rebuilds,
    compaction_loop,
    cycle,
    failing_edits,
    failing_repeats,
    idle_polling,
    model_outage,
    oversized_trace,
    rapid_retries,
    repeats,
    spent_resources,
)
from awi_engine.rules.rule import Rule

# Within a scope they run in this order, and a rule may leave alone what an earlier one has named.
_MODULES = (
    argument_drift,
    failing_repeats,
    repeats,
    rapid_retries,
    cycle,
    broken_tool,
    idle_polling,
    model_outage,
    cache_rebuilds,
    compaction_loop,
    failing_edits,
    oversized_trace,
    spent_resources,
    bad_ending,
)
RULES: dict[str, Rule] = {module.RULE.id: module.RULE for module in _MODULES}


def rules_of(profile: Profile) -> list[Rule]:
    """In the order of their ids."""
    return [RULES[rule_id] for rule_id in sorted(profile.rules or RULES)]
