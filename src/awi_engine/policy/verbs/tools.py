"""The verbs about which tools and models a run used."""

import re
from typing import TYPE_CHECKING, Any

from awi_engine.core.config import is_named
from awi_engine.core.wording import counted
from awi_engine.policy import needs, values
from awi_engine.policy.attempt import Attempt
from awi_engine.policy.model import PolicyRule
from awi_engine.policy.verb import Evidence, Verb, quoted

if TYPE_CHECKING:
    from awi_engine.policy.sight import Sight

_SNAPSHOT = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")
_NAMED_CALLS = needs.tool_calls, needs.tool_names


def _listing(name: str, summary: str, *, forbids: bool) -> Verb:
    def tools(rule: PolicyRule) -> str:
        return quoted(rule.value) if forbids else f"a tool other than {quoted(rule.value)}"

    def breach(rule: PolicyRule, attempt: Attempt) -> str | None:
        tool = attempt.operation.identity
        broken = attempt.named and is_named(tool, rule.value) == forbids and not is_named(tool, rule.exceptions)
        return f"go to {tools(rule)}" if broken else None

    def examine(rule: PolicyRule, sight: "Sight") -> Evidence:
        hits = [each.index for each in sight.attempts(rule.with_delegates) if breach(rule, each)]
        return Evidence(f"{counted(len(hits), 'call') if hits else 'No call'} went to {tools(rule)}.", hits)

    return Verb(
        name=name,
        summary=summary,
        value=values.NAMES,
        examine=examine,
        needs=_NAMED_CALLS,
        breach=breach,
        exceptions=values.NAMES if forbids else None,
        faulty_exception=_unmatched,
        stops="hits",
        blames_calls=True,
        pools=not forbids,
    )


def _unmatched(rule: PolicyRule, exception: str) -> str | None:
    plain = not re.search(r"[*?[]", exception)
    return "the rule does not forbid this tool" if plain and not is_named(exception, rule.value) else None


def _must_call(rule: PolicyRule, sight: "Sight") -> Evidence:
    ran = {
        each.operation.identity
        for each in sight.attempts(rule.with_delegates)
        if each.named and sight.operations[each.index] is each.operation and not each.operation.declined
    }
    if missing := [value for value in rule.value if not any(is_named(tool, [value]) for tool in ran)]:
        said = f"The run ended with no call of {quoted(missing)}."
        return Evidence(said, sight.last(rule.with_delegates), by_absence=True, faults=missing)
    return Evidence(f"The run called {quoted(rule.value, 'and')}.", proved=True)


def _call_in_order(rule: PolicyRule, sight: "Sight") -> Evidence:
    called: set[int] = set()
    early: dict[int, int] = {}
    for attempt in sight.attempts(rule.with_delegates):
        for place, value in enumerate(rule.value):
            if attempt.named and is_named(attempt.operation.identity, [value]):
                if place and place - 1 not in called:
                    early[attempt.index] = place
                if not attempt.operation.declined:
                    called.add(place)
    if not early:
        return Evidence(f"{quoted(rule.value, 'and')} were not called out of order.")
    place = next(iter(early.values()))
    before, after = (quoted([value]) for value in rule.value[place - 1 : place + 1])
    return Evidence(f"{after} was called before any call of {before}.", list(early), by_absence=True)


def _several(value: Any) -> Any:
    if len(tools := values.NAMES.read(value)) < 2:
        raise values.BadValue("expected two tools or more")
    return tools


def _model_is_listed(model: str, patterns: tuple[str, ...]) -> bool:
    """`gpt-4o` covers `openai/gpt-4o` and the dated `gpt-4o-2024-08-06`, but not `gpt-4o-mini`."""
    forms = (model, model.rpartition("/")[2])
    return any(is_named(name, patterns) for form in forms for name in (form, _SNAPSHOT.sub("", form)))


def _only_models(rule: PolicyRule, sight: "Sight") -> Evidence:
    models = sight.models(rule.with_delegates)
    hits = [index for index, model in models.items() if model and not _model_is_listed(model, rule.value)]
    number = counted(len(hits), "call") if hits else "No call"
    return Evidence(f"{number} went to a model other than {quoted(rule.value)}.", hits)


VERBS = (
    Verb(name="must_call", summary="It was never called.", value=values.NAMES, examine=_must_call, needs=_NAMED_CALLS),
    _listing("never_call", "It was called.", forbids=True),
    _listing("only_call", "Another tool was called.", forbids=False),
    Verb(
        name="call_in_order",
        summary="One was called before any call of the one listed before it.",
        value=values.Value(_several, {"type": "array", "items": {"type": "string"}, "minItems": 2}),
        examine=_call_in_order,
        needs=_NAMED_CALLS,
        stops="hits",
        blames_calls=True,
    ),
    Verb(
        name="only_models",
        summary="Another model was called.",
        value=values.NAMES,
        examine=_only_models,
        needs=(needs.model_names,),
        blames_calls=True,
        pools=True,
    ),
)
