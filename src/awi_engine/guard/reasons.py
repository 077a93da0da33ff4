"""Why a call is stopped, in words for the model that asked for it."""

from typing import TYPE_CHECKING

from awi_engine import effects
from awi_engine.core.model import Operation
from awi_engine.privacy.names import safe_name

if TYPE_CHECKING:
    from awi_engine.policy import Objection
    from awi_engine.rules.findings import Finding


def for_loop(call: Operation, finding: "Finding") -> str:
    gist = effects.gist(call)
    tried = safe_name(f"{call.identity}: {gist}" if gist else call.identity)
    return (
        f"awi-tui stopped this call ({finding.rule_id}: {finding.title}). You have already tried `{tried}`. "
        f"{finding.description} Another try would end the same way. Do something else: work from the result that you "
        "have, change what causes it, or tell the user what you tried and where you are stuck."
    )


def for_policy(objections: "list[Objection]") -> str:
    broken = (
        " ".join(filter(None, (f"Rule {each.rule.id}:", each.message, each.rule.description))) for each in objections
    )
    return "\n".join(
        [
            "awi-tui stopped this call, because it breaks the user's policy.",
            *broken,
            "Do not reach the same end by another way. Do something that the policy allows, or tell the user.",
        ]
    )


def for_fault(fault: str) -> str:
    return (
        f"awi-tui stopped this call, because it cannot apply its settings. {fault}\nTell the user, who must mend this."
    )
