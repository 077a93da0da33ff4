"""The one YAML loader: YAML 1.2's core schema into JSON values, each with its line and column.

The library only parses. Left to build values, it would make dates, bytes and cycles, and expand aliases without bound.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import Struct
from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.reader import ReaderError

from awi_engine.core.errors import AwiError

MAX_DEPTH = 64
MAX_ALIASED = 2 * 2**20  # what all the aliases of a file may stand for, in characters
_NODE_WEIGHT = 20  # the characters that any value counts as, beside its text

_TAG = "tag:yaml.org,2002:"
_WORDS = dict.fromkeys(("", "~", "null", "Null", "NULL")) | {
    form(word): word == "true" for word in ("true", "false") for form in (str.lower, str.title, str.upper)
}
_DECIMAL = re.compile(r"[-+]?[0-9]+")
_OTHER_BASE = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_GROUPED = re.compile(r"[-+]?[0-9][0-9_]*(\.[0-9_]*)?")
_SCALAR_TAGS = {"null": (type(None),), "bool": (bool,), "int": (int,), "float": (int, float)}
# The parser folds these as line breaks, which they ceased to be in YAML 1.2. It is shown noncharacters instead.
_OLD_BREAKS, _STAND_INS = "\x85\u2028\u2029", "\ufdd0\ufdd1\ufdd2"


class Fault(StrEnum):
    SYNTAX = "parse-error"
    TAG = "custom-tag"
    KEY = "non-string-key"
    CYCLE = "cyclic-alias"
    NUMBER = "non-finite-number"
    LIMIT = "limit-exceeded"


class Position(NamedTuple):
    line: int  # both count from 1
    column: int


class YamlError(AwiError):
    """`problem` is a clause with no full stop. It may quote the file, so sanitize it for a terminal."""

    def __init__(self, fault: Fault, problem: str, position: Position) -> None:
        super().__init__(fault, problem, position)
        self.fault, self.problem, self.position = fault, problem, position

    def __str__(self) -> str:
        return f"line {self.position.line}: {self.problem}"


class _Node(Struct):
    value: Any
    position: Position
    members: dict[str | int, tuple[Position, "_Node"]] = {}  # with the position of each key
    weight: int = _NODE_WEIGHT
    height: int = 0


class Document(Struct):
    index: int  # in its file, from 0
    error: YamlError | None  # the first thing that JSON cannot hold; `value` then means nothing
    _root: _Node

    @property
    def value(self) -> Any:
        """Aliases share their anchor's value, so do not change it."""
        return self._root.value

    def position(self, path: Iterable[str | int] = (), *, of_key: bool = False) -> Position:
        """Where a value or its key starts. For a path that leads nowhere, the nearest key around it."""
        node, key = self._root, self._root.position
        for step in path:
            if step not in node.members:
                return key
            key, node = node.members[step]
        return key if of_key else node.position


def load(data: bytes | str, *, lenient: bool = False) -> Document:
    """The only document of a file, whose value is None if the file is empty. Raises `YamlError`."""
    found = documents(data, lenient=lenient)
    first = next(found, None) or Document(0, None, _Node(None, Position(1, 1)))
    if first.error:
        raise first.error
    if second := next(found, None):
        raise second.error or YamlError(Fault.SYNTAX, "expected one document, and found a second", second.position())
    return first


def documents(data: bytes | str, *, lenient: bool = False) -> Iterator[Document]:
    """Each document that is not empty. One with broken syntax, or past a limit, is the last.

    `lenient` also takes `<<` merges, numbers such as 1_000, and any scalar as a key.
    """
    builder = _Builder(lenient)
    try:
        for event in _events(data if isinstance(data, str) else _decoded(data)):
            if document := builder.take(event):
                yield document
    except YamlError as error:
        yield Document(builder.index, error, _Node(None, error.position))


def line_in_json(data: bytes, path: Iterable[str | int]) -> int:
    """The line of a member of a JSON document. JSON is YAML, but for its tabs."""
    text = data.decode(json.detect_encoding(data), "replace").replace("\t", " ")
    return next((document.position(path, of_key=True).line for document in documents(text)), 1)


def _decoded(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        position = Position(data.count(b"\n", 0, error.start) + 1, 1)
        raise YamlError(Fault.SYNTAX, "the text is not in UTF-8 or UTF-16", position) from None


def _events(text: str) -> Iterator[Any]:
    text = text.removeprefix("\ufeff")
    disguised = any(each in text for each in _OLD_BREAKS)
    if disguised:
        text = text.translate(str.maketrans(_OLD_BREAKS, _STAND_INS))
    try:
        for event in YAML(typ="safe", pure=True).parse(text):
            if disguised and isinstance(event, events.ScalarEvent):
                event.value = event.value.translate(str.maketrans(_STAND_INS, _OLD_BREAKS))
            yield event
    except ReaderError as error:
        at = error.position
        position = Position(text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at))
        raise YamlError(Fault.SYNTAX, f"the control character U+{ord(text[at]):04X} is not allowed", position) from None
    except (YAMLError, ValueError, OverflowError, LookupError, AssertionError) as error:
        raise _syntax_error(error) from None


def _syntax_error(error: Exception) -> YamlError:
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or "it cannot be parsed"
    if "'\\t'" in problem:
        problem = "found a tab, where YAML takes only spaces"
    elif "alias" in (getattr(error, "context", None) or ""):
        problem = "a value that starts with * needs quotes"
    elif problem.startswith("mapping values are not allowed"):
        problem = "found a colon where no key can be; check the indentation, or put the value in quotes"
    return YamlError(Fault.SYNTAX, problem, _position(mark) if mark else Position(1, 1))


def _position(mark: Any) -> Position:
    return Position(mark.line + 1, mark.column + 1)


class _Open(Struct):
    """A list or mapping that has not ended yet."""

    node: _Node
    key: _Node | None = None  # waits for its value
    merged: list[_Node] = []


class _Builder:
    def __init__(self, lenient: bool) -> None:
        self.index = 0
        self._lenient = lenient
        self._aliased = 0
        self._open: list[_Open] = []
        self._anchors: dict[str, _Node] = {}
        self._root: _Node | None = None
        self._error: YamlError | None = None

    def take(self, event: Any) -> Document | None:
        """Returns the document that this event ends."""
        if isinstance(event, events.ScalarEvent):
            if self._open or event.value or event.style:
                node = _Node(self._scalar(event), _position(event.start_mark), weight=_NODE_WEIGHT + len(event.value))
                self._add(self._anchored(event, node))
        elif isinstance(event, events.CollectionStartEvent):
            self._begin(event)
        elif isinstance(event, events.CollectionEndEvent):
            self._end()
        elif isinstance(event, events.AliasEvent):
            self._add(self._alias(event))
        elif isinstance(event, events.DocumentEndEvent):
            document = None if self._root is None else Document(self.index, self._error, self._root)
            self.index, self._anchors, self._root, self._error = self.index + 1, {}, None, None
            return document
        return None

    def _refuse(self, fault: Fault, problem: str, position: Position) -> None:
        self._error = self._error or YamlError(fault, problem, position)

    def _refuse_tag(self, event: Any) -> None:
        problem = f"the tag {event.tag.replace(_TAG, '!!')} has no equivalent in JSON"
        self._refuse(Fault.TAG, problem, _position(event.start_mark))

    def _anchored(self, event: Any, node: _Node) -> _Node:
        if event.anchor is not None:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: Any) -> Any:
        tag, text, position = event.tag, event.value, _position(event.start_mark)
        if not text.isascii():
            try:  # JSON writes a character past U+FFFF as two escapes
                text = text.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeDecodeError:
                self._refuse(Fault.SYNTAX, "an escape stands for half of a character", position)
        if tag in ("!", _TAG + "str") or (tag is None and event.style):
            return text
        try:
            value = _resolve(text.replace("_", "") if self._lenient and _GROUPED.fullmatch(text) else text)
        except ValueError:
            self._refuse(Fault.NUMBER, "the number is not finite, or too large for JSON", position)
            return None
        if tag is not None and not (tag.startswith(_TAG) and type(value) in _SCALAR_TAGS.get(tag[len(_TAG) :], ())):
            self._refuse_tag(event)
        return value

    def _begin(self, event: Any) -> None:
        is_list = isinstance(event, events.SequenceStartEvent)
        node = _Node([] if is_list else {}, _position(event.start_mark), height=1)
        if event.tag not in (None, "!", _TAG + ("seq" if is_list else "map")):
            self._refuse_tag(event)
        self._check_depth(node)
        self._open.append(_Open(self._anchored(event, node)))

    def _check_depth(self, node: _Node) -> None:
        if len(self._open) + node.height > MAX_DEPTH:
            raise YamlError(Fault.LIMIT, f"values nest deeper than the limit of {MAX_DEPTH} levels", node.position)

    def _end(self) -> None:
        ended = self._open.pop()
        for source in ended.merged:
            for key, member in source.members.items():
                if key not in ended.node.members:
                    ended.node.members[key], ended.node.value[key] = member, member[1].value
        self._add(ended.node)

    def _alias(self, event: Any) -> _Node:
        position = _position(event.start_mark)
        if (target := self._anchors.get(event.anchor)) is None:
            raise YamlError(Fault.SYNTAX, "the alias has no anchor; a value that starts with * needs quotes", position)
        if any(each.node is target for each in self._open):
            self._refuse(Fault.CYCLE, "the alias is inside the value that it stands for", position)
            return _Node(None, position)
        self._aliased += target.weight
        if self._aliased > MAX_ALIASED:
            raise YamlError(Fault.LIMIT, f"aliases expand past the limit of {MAX_ALIASED // 2**20} MiB", position)
        node = _Node(target.value, position, target.members, target.weight, target.height)
        self._check_depth(node)
        return node

    def _add(self, node: _Node) -> None:
        if not self._open:
            self._root = node
            return
        holder = self._open[-1]
        parent = holder.node
        parent.weight, parent.height = parent.weight + node.weight, max(parent.height, node.height + 1)
        if type(parent.value) is list:
            parent.members[len(parent.value)] = node.position, node
            parent.value.append(node.value)
        elif holder.key is None:
            holder.key = node
        else:
            key, holder.key = holder.key, None
            self._pair(holder, key, node)

    def _pair(self, holder: _Open, key: _Node, node: _Node) -> None:
        name, mapping = key.value, holder.node
        if self._lenient and name == "<<":
            sources = [member for _, member in node.members.values()] if type(node.value) is list else [node]
            if all(type(source.value) is dict for source in sources):
                holder.merged += sources
                return
        if self._lenient and type(name) not in (str, list, dict):
            name = json.dumps(name)
        if type(name) is not str:
            self._refuse(Fault.KEY, "the key is not a string; put it in quotes", key.position)
        elif name in mapping.members:
            first = mapping.members[name][0].line
            self._refuse(Fault.SYNTAX, f'found duplicate key "{name}", first used on line {first}', key.position)
        else:
            mapping.members[name], mapping.value[name] = (key.position, node), node.value


def _resolve(text: str) -> Any:
    """What a plain scalar stands for. Raises `ValueError` for a number that no double can hold."""
    if text in _WORDS:
        return _WORDS[text]
    number: float
    if _DECIMAL.fullmatch(text):
        number = int(text)
    elif _OTHER_BASE.fullmatch(text):
        number = int(text, 0)
    elif _FLOAT.fullmatch(text):
        number = float(text)
    elif _NOT_FINITE.fullmatch(text):
        raise ValueError(text)
    else:
        return text
    if abs(number) > sys.float_info.max:
        raise ValueError(text)
    return number
