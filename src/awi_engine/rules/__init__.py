"""One file a rule. Its docstring is its text in the docs, in `awi-tui rules` and in the app."""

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
    "fruitless_search",
    "futile_edits",
    "idle_polling",
    "model_outage",
    "oversized_trace",
    "rapid_retries",
    "rejected_replies",
    "repeated_reply",
    "repeats",
    "runaway_delegation",
    "spent_resources",
    "stuck_shell",
)
