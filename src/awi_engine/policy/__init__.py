"""Policies: rules about what a run may do.

Importing this is light: `decide` takes one call and needs no trace. `judging.judge` takes a trace's analysis.
"""

from awi_engine.policy.deciding import Objection, decide
from awi_engine.policy.file import DEFAULT_POLICY, load_policy
from awi_engine.policy.model import Coverage, Judgement, Policy, PolicyRule, Verdict

__all__ = [
    "DEFAULT_POLICY",
    "Coverage",
    "Judgement",
    "Objection",
    "Policy",
    "PolicyRule",
    "Verdict",
    "decide",
    "load_policy",
]
