"""Writes JSON Schemas briefly, and checks a value against one with messages of our own.

A schema's `errorMessage`, which editors show too, is the message for its `pattern`, `not` or `oneOf`.
"""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from awi_engine.awp.diagnostics import Problem

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from regress import Regex

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}
TEXT: Schema = {"type": "string", "minLength": 1}
FLAG: Schema = {"type": "boolean"}
POSITIVE: Schema = {"type": "integer", "minimum": 1}
_EXTENSION = "x-"
_TYPES = {
    "object": "keys with values",
    "array": "a list",
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def fields(required: str = "", /, **members: Schema) -> Schema:
    """An object of these fields and extensions alone. `required` has names with blanks between."""
    schema: Schema = {"type": "object", "properties": members}
    if required:
        schema["required"] = required.split()
    return schema | {"patternProperties": {f"^{_EXTENSION}": {}}, "additionalProperties": False}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def map_of(key: Schema, value: Schema) -> Schema:
    return {"type": "object", "propertyNames": key, "additionalProperties": value}


def choice(*words: str) -> Schema:
    return {"enum": list(words)}


def shaped(pattern: str, expected: str) -> Schema:
    return {"type": "string", "pattern": pattern, "errorMessage": f"expected {expected}"}


def about(schema: Schema, description: str) -> Schema:
    return {"description": description} | schema


def when(field: str, value: Any, then: Schema) -> Schema:
    return {"if": {"type": "object", "required": [field], "properties": {field: {"const": value}}}, "then": then}


def without(names: Iterable[str], holder: str) -> Schema:
    """None of these fields may be there."""
    return {"allOf": [never([name], f"{holder} takes no {name}") for name in names]}


def never(names: list[str], message: str) -> Schema:
    """These fields may not all be there."""
    return {"not": {"type": "object", "required": names}, "errorMessage": message}


@lru_cache(maxsize=256)
def regex(pattern: str) -> "Regex":
    """As ECMA-262 has it: Python's `$` takes a final line break, and its `\\d` the digits of any script."""
    from regress import Regex

    return Regex(pattern, "u")


class Checker:
    def __init__(self, schema: Schema) -> None:
        from jsonschema import Draft202012Validator, validators

        keywords = {"pattern": _pattern, "additionalProperties": _other_fields, "propertyNames": _keys, "not": _not}
        self._validator = validators.extend(Draft202012Validator, keywords)(schema)  # type: ignore[no-untyped-call]

    def problems(self, value: Any) -> Iterator[Problem]:
        """No message quotes a value, which may be a secret."""
        for error in self._validator.iter_errors(value):
            keyword = error.validator
            at_key = keyword in ("additionalProperties", "propertyNames")
            for message in _messages(error):
                yield Problem(
                    f"schema.{keyword}", tuple(error.absolute_path), message, hint=_hint(error), at_key=at_key
                )


def _error(message: str, *path: str) -> "ValidationError":
    from jsonschema import ValidationError

    return ValidationError(message, path=path)


def _pattern(validator: Any, pattern: str, value: Any, schema: Schema) -> Iterator["ValidationError"]:
    if type(value) is str and regex(pattern).find(value) is None:
        yield _error(schema["errorMessage"])


def _not(validator: Any, banned: Schema, value: Any, schema: Schema) -> Iterator["ValidationError"]:
    if validator.evolve(schema=banned).is_valid(value):
        yield _error(schema["errorMessage"])


def _other_fields(validator: Any, other: Any, value: Any, schema: Schema) -> Iterator["ValidationError"]:
    """The library's own check reports them all at once, at their parent."""
    for key in value if type(value) is dict else ():
        if other is not False:
            yield from validator.descend(value[key], other, path=key)
        elif key not in schema["properties"] and not ("patternProperties" in schema and key.startswith(_EXTENSION)):
            yield _error("unknown field", key)


def _keys(validator: Any, key_schema: Schema, value: Any, schema: Schema) -> Iterator["ValidationError"]:
    for key in value if type(value) is dict else ():
        for error in validator.descend(key, key_schema):
            yield _error(f"the key is not valid: {_messages(error)[0]}", key)


def _messages(error: Any) -> list[str]:
    wanted = error.validator_value
    match error.validator:
        case "required":
            return [f"{name} is required" for name in wanted if name not in error.instance]
        case "type":
            return [f"expected {_TYPES[wanted]}, and found {_kind_of(error.instance)}"]
        case "enum":
            return [f"expected one of {', '.join(map(str, wanted))}"]
        case "const":
            return [f"expected {wanted}"]
        case "minimum":
            return [f"expected {wanted} or more"]
        case "exclusiveMinimum":
            return [f"expected more than {wanted}"]
        case "minLength" | "minProperties" | "minItems":
            return ["it may not be empty"]
        case "oneOf":
            return [error.schema["errorMessage"]]
    return [error.message]


def _kind_of(value: Any) -> str:
    kinds = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
    return "nothing" if value is None else _TYPES[kinds[type(value)]]


def _hint(error: Any) -> str | None:
    wanted, value = error.validator_value, error.instance
    if error.validator == "additionalProperties":
        if error.path[-1] == "<<":
            return "YAML 1.2 has no merge key; write the fields out"
        return _near(error.path[-1], error.schema["properties"])
    if error.validator == "enum" and type(value) is str:
        return _near(value, map(str, wanted))
    if error.validator == "type" and wanted == "string" and type(value) in (int, float, bool):
        return "put the value in quotes"
    if error.validator == "type" and wanted == "boolean" and str(value).lower() in ("yes", "no", "on", "off"):
        return "in YAML 1.2, yes, no, on and off are strings"
    return None


def _near(word: str, known: Iterable[str]) -> str | None:
    by_lower = {each.lower(): each for each in known}
    close = get_close_matches(word[:64].lower(), by_lower, 1, 0.7)
    return f"did you mean {by_lower[close[0]]}?" if close else None
