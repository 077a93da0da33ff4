"""One file a rule. Its docstring is its text in the docs, in `awi-tui rules` and in the app."""

from typing import Any

# Each has a `RULE`. `ruleset.builtin_rules` imports them.
MODULES = (
    "argument_drift",
    "bad_ending",
    "broken_tool",
    "cache_rebuilds",
    "compaction_loop",
    "cycle",
    "failing_edits",
    "failing_repeats",
    "idle_polling",
    "model_outage",
    "oversized_trace",
    "rapid_retries",
    "repeats",
    "spent_resources",
)


def __getattr__(name: str) -> Any:
    """For callers that have yet to take a `RuleSet`."""
    if name != "RULES":
        raise AttributeError(name)
    from awi_engine.rules.ruleset import builtin_rules

    return {rule.id: rule for rule in builtin_rules()}
