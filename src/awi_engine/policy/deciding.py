"""What a policy says of one call that has yet to run."""

from msgspec import Struct

from awi_engine.core.model import Operation
from awi_engine.policy.attempt import Attempt
from awi_engine.policy.model import Policy, PolicyRule
from awi_engine.policy.paths import Places
from awi_engine.policy.verbs import VERBS


class Objection(Struct, frozen=True):
    rule: PolicyRule
    message: str  # it quotes the policy, and never the call


def decide(call: Operation, policy: Policy, cwd: str | None = None, *, delegated: bool = False) -> list[Objection]:
    """The rules that a call would surely break by itself. `cwd` is the run's folder, and `call.cwd` the call's.

    Warnings stop nothing. For the rules in `needing_history`, ask `recheck.objections`.
    """
    attempt = Attempt(call, Places(cwd), policy.trust, call.cwd)
    return [
        Objection(rule, f"The call would {deed}.")
        for rule in stopping_rules(policy)
        if (rule.with_delegates or not delegated)
        and (breach := VERBS[rule.verb].breach)
        and (deed := breach(rule, attempt))
    ]


def stopping_rules(policy: Policy) -> list[PolicyRule]:
    """Those that could stop a call, as against judging the finished run."""
    return [rule for rule in policy.rules if policy.binds(rule) and rule.severity == "error" and VERBS[rule.verb].stops]


def needing_history(policy: Policy) -> list[PolicyRule]:
    """Those that stop a call for what came before it: budgets, and the order of calls."""
    return [rule for rule in stopping_rules(policy) if VERBS[rule.verb].breach is None]
