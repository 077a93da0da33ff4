"""The verbs about text: what the agent said, its final answer, and the size of what tools gave it."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from awi_engine.core.config import is_named
from awi_engine.core.messages import text_of
from awi_engine.core.model import resolve
from awi_engine.core.wording import counted
from awi_engine.effects.observing import MASK
from awi_engine.policy import needs, values
from awi_engine.policy.gaps import Cause, Gap
from awi_engine.policy.model import PolicyRule
from awi_engine.policy.verb import Evidence, Verb, quoted
from awi_engine.privacy.sanitize import sanitize

if TYPE_CHECKING:
    from awi_engine.policy.sight import Sight

Finder = Callable[[str], Iterable[tuple[int, int]]]

_PLAINER = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---", "*`\u00ad\u200b\u200c\u200d\u2060")
_LEAKS = {"secrets": "a secret", "pii": "personal data"}
_FENCED = re.compile(r"```[a-zA-Z]*\n(.*)\n\s*```", re.DOTALL)


def _folded(text: str) -> str:
    """As it reads, whatever its letter case, spacing, typography and Markdown emphasis."""
    text = normalize("NFKC", text).casefold().translate(_PLAINER)
    return " ".join(re.sub(r"(?<![^\W_])_+|_+(?![^\W_])", "", text).split())


def _phrase(text: str) -> list[str]:
    text = text.strip("\u201c\u201d\u201e\u00ab\u00bb")
    if not _folded(text):
        raise values.BadValue("expected a phrase with words in it")
    return [text]


def _said(rule: PolicyRule, sight: "Sight", find: Callable[[str], list[str]]) -> tuple[list[int], list[str]]:
    """The replies in which `find` finds something, and all that it finds."""
    members = sight.members(rule.with_delegates)
    found = {index: find(sight.replies[index]) for index in members if sight.replies.get(index)}
    return [index for index in found if found[index]], [each for listed in found.values() for each in listed]


def _never_say(rule: PolicyRule, sight: "Sight") -> Evidence:
    def find(text: str) -> list[str]:
        text = _folded(text)
        for exception in rule.exceptions:
            text = text.replace(_folded(exception), "\0")
        return [phrase for phrase in rule.value if _folded(phrase) in text]

    hits, phrases = _said(rule, sight, find)
    number = counted(len(hits), "reply", "replies") if hits else "No reply"
    return Evidence(f"{number} said {quoted(phrases or rule.value)}.", hits, faults=phrases)


def _holds_no_phrase(rule: PolicyRule, exception: str) -> str | None:
    holds = any(_folded(phrase) in _folded(exception) for phrase in rule.value)
    return None if holds else "expected a longer phrase that holds one of the rule's"


def _leak(text: str) -> list[str]:
    if text.lower() not in _LEAKS:
        raise values.BadValue(f"expected {' or '.join(_LEAKS)}, or both in a list")
    return [text.lower()]


def _never_leak(rule: PolicyRule, sight: "Sight") -> Evidence:
    from awi_engine.privacy.personal import find_addresses, find_numbers
    from awi_engine.privacy.secrets import find_secrets

    finders: dict[str, list[Finder]] = {"secrets": [find_secrets], "pii": [find_addresses, find_numbers]}

    def find(text: str) -> list[str]:
        spans = ((kind, span) for kind in rule.value for finder in finders[kind] for span in finder(text))
        return [kind for kind, (start, end) in spans if not is_named(text[start:end], rule.exceptions)]

    hits, kinds = _said(rule, sight, find)
    number = counted(len(hits), "reply", "replies") if hits else "No reply"
    masked = [index for index, text in sight.replies.items() if MASK.search(text)] if "secrets" in rule.value else []
    said = f"Part of {counted(len(masked), 'reply', 'replies')} was masked before we read it."
    what = " or ".join(_LEAKS[kind] for kind in dict.fromkeys(kinds or rule.value))
    return Evidence(f"{number} held {what}.", hits, [Gap(Cause.MASKED, said, masked)] if masked else [], faults=kinds)


def _validator(schema: Any) -> Any:
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    # With a registry of its own, the library fetches no `$ref`.
    return validator_for(schema, Draft202012Validator)(schema, registry=Registry())


def _schema(value: Any) -> Any:
    from jsonschema import SchemaError

    if type(value) is not dict or type(value.get("$schema", "")) is not str:
        raise values.BadValue("expected a JSON Schema, as in {type: object, required: [total]}")
    validator = _validator(value)
    try:
        validator.check_schema(value)
    except SchemaError as error:
        raise values.BadValue(f"not a JSON Schema: {error.message}", *error.path) from None
    _check_keywords(value, validator)
    return value


def _check_keywords(schema: dict[str, Any], validator: Any) -> None:
    """JSON Schema passes over a misspelt keyword, which would leave a rule that cannot fail."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    known = {*validator.VALIDATORS, *_OTHER_KEYWORDS}
    root = DRAFT202012.create_resource(schema)
    resolver, waiting = Registry().resolver_with_root(root), [root]
    while waiting:
        part = waiting.pop()
        if type(part.contents) is not dict:
            continue
        if unknown := [key for key in part.contents if key not in known and not key.startswith(("$", "x-"))]:
            raise values.BadValue(f"{unknown[0]} is no keyword of JSON Schema")
        try:
            resolver.lookup(part.contents.get("$ref", "#"))
        except (Unresolvable, ValueError):
            raise values.BadValue("a $ref must lead to a part of the same schema") from None
        waiting += part.subresources()
    if not schema.keys() & validator.VALIDATORS.keys():
        raise values.BadValue("every answer matches this schema")


_OTHER_KEYWORDS = [
    "title",
    "description",
    "default",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "definitions",
    "then",
    "else",
    "minContains",
    "maxContains",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
]


def _answer_matches(rule: PolicyRule, sight: "Sight") -> Evidence:
    import json

    if sight.answer is None:
        return Evidence("The run ended with no answer.", sight.last(with_delegates=False), by_absence=True)
    index, text = sight.answer
    fenced = _FENCED.fullmatch(text.strip())
    try:
        answer = text if rule.value.get("type") == "string" else json.loads(fenced[1] if fenced else text)
    except (ValueError, RecursionError):
        answer = text
    if type(answer) is str and not rule.value.keys() & _TAKES_TEXT:
        return Evidence("The answer is text, and the schema describes JSON.", [index], by_absence=True)
    try:
        error = next(_validator(rule.value).iter_errors(answer), None)
    except RecursionError:
        return Evidence("The answer, or the schema, nests too deeply to be checked.", [index])
    if error is None:
        return Evidence("The answer matches the schema.")
    place = sanitize("/".join(map(str, error.absolute_schema_path)))
    return Evidence(f"The answer breaks the schema at {place}.", [index], by_absence=True)


# By the standard, `required` alone lets any text through.
_TAKES_TEXT = {"type", "enum", "const", "pattern", "minLength", "maxLength", "anyOf", "oneOf", "allOf", "not", "$ref"}


def final_answer(rule: PolicyRule, sight: "Sight") -> Iterator[Gap]:
    last = [index for index in sight.members(with_delegates=False) if index in sight.shape.model_calls][-1:]
    unheard = [index for index in last if index not in sight.replies and not sight.operations[index].failed]
    if sight.answer is None and (unheard or not sight.replies):
        yield Gap(Cause.REPLIES, "The last reply is not recorded.", unheard)
    elif sight.answer is None:
        yield from needs.ending(rule, sight)


def _max_result_chars(rule: PolicyRule, sight: "Sight") -> Evidence:
    sizes, masked = {}, []
    for attempt in sight.attempts(rule.with_delegates):
        call = attempt.operation
        if not is_named(call.identity, rule.exceptions):
            text = text_of(resolve(call.result)) or text_of(resolve(call.error and call.error.message))
            sizes[attempt.index] = len(text)
            masked += [attempt.index] if MASK.fullmatch(text) else []
    hits = [index for index, size in sizes.items() if size > rule.value]
    doubts = [Gap(Cause.RESULTS, f"The result of {counted(len(masked), 'call')} is masked.", masked)] if masked else []
    number = counted(len(hits), "result") if hits else "No result"
    longest = max(sizes.values(), default=0)
    return Evidence(f"{number} had more than {rule.value:,} characters; the longest had {longest:,}.", hits, doubts)


VERBS = (
    Verb(
        name="never_say",
        summary="A reply holds the phrase.",
        value=values.texts(_phrase),
        examine=_never_say,
        needs=(needs.replies,),
        exceptions=values.texts(_phrase),
        faulty_exception=_holds_no_phrase,
    ),
    Verb(
        name="never_leak",
        summary="A reply holds a credential (secrets) or personal data (pii).",
        value=values.texts(_leak),
        examine=_never_leak,
        needs=(needs.replies,),
        exceptions=values.PHRASES,
    ),
    Verb(
        name="answer_matches",
        summary="The final answer breaks this JSON Schema.",
        value=values.Value(_schema, {"type": "object"}),
        examine=_answer_matches,
        needs=(final_answer,),
        about_delegates=False,
    ),
    Verb(
        name="max_result_chars",
        summary="A tool's result is longer.",
        value=values.COUNT,
        examine=_max_result_chars,
        needs=(needs.tool_calls, needs.results),
        exceptions=values.NAMES,
        blames_calls=True,
    ),
)
