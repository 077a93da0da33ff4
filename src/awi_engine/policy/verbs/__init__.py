"""Every verb, by name. Each is whole in its record."""

from awi_engine.policy.verbs import budgets, channels, outcomes, tools, words

VERBS = {verb.name: verb for module in (channels, tools, budgets, outcomes, words) for verb in module.VERBS}
