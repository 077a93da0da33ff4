"""The one shell parser: command text to simple commands, in the order in which they would run. Nothing is run."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise, product
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.core.patterns import lazy
from awi_engine.effects.expanding import ansi_text, expand_braces, substituted, unquoted_text
from awi_engine.effects.grammar import source_of, tree_of
from awi_engine.effects.variables import Variables
from awi_engine.effects.words import HOLE, LOOSE, Options, as_glob, as_script, is_literal, join_path

if TYPE_CHECKING:
    from tree_sitter import Node

_T = TypeVar("_T")


class Command(Struct, frozen=True):
    """A simple command. One with no words stands for the redirections of a group or loop."""

    words: tuple[str, ...]
    cwd: str = ""  # after any `cd`; relative to where the script started, unless absolute
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    stdin: str | None = None  # where the script spells it out
    fed: bool = False  # standard input is a pipe, a file or a here-document
    wraps: bool = False  # it only starts the commands that are listed after it
    remote: bool = False  # it runs on another machine or in a container
    alternative: bool = False  # it is the command before it, with another value that a variable may have

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2].removesuffix(".exe") if self.words else ""


UNREADABLE = Command((LOOSE,))  # text that did not parse could be any command

_SUBSHELLS = {"subshell", "command_substitution", "process_substitution"}
_SIMPLE = {"command", "declaration_command", "unset_command"}
_REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_CHAINS = {"list", "pipeline", "negated_command"}
_PLAIN = {"word", "number", "variable_name", "extglob_pattern", "regex"}
_DEEPEST = 8
_MOST_ALTERNATIVES = 16
_LONGEST_VALUE = 4096
_VARIABLE = lazy(r"\$(\w+)|\$\{(\w+(?:\[@\])?)(?::?[-=]([\w ./-]+))?\}")
_WHOLE_ARRAY = lazy(r'"\$\{\w+\[@\]\}"')
_RUN_LATER = lazy(r"\w*(?:PAGER|EDITOR|VISUAL|SSH_COMMAND|PROMPT_COMMAND|EXTERNAL_DIFF)")  # these hold commands
_LOCATED = lazy(r"(?:\$\(|`)(?:which|command -v|type -[pP]) ([\w.-]{1,40})[)`]")
_BREAK = "\udc00"  # where the shell splits a variable's value into words; no decoded text holds it
_LINE_END = lazy(rb"[ \t]*\n|[ \t]+#")
_LITERAL = r"""([\w./-][\w./:,@+=-]*+)|'([^'\n]*+)'|"([^"$`\\\n]*+)\""""
_LITERAL_WORD = lazy(_LITERAL, re.ASCII)
_LITERAL_COMMAND = lazy(rf"[\w./-]++(?: ++(?:{_LITERAL}))*", re.ASCII)
_KNOWN_FOLDERS = {"$HOME": "~", "${HOME}": "~", "$PWD": ".", "${PWD}": ".", "$(pwd)": "."}


def parse(text: str, cwd: str = "", depth: int = 0) -> list[Command]:
    """Every simple command in `text`, those in substitutions and function bodies too."""
    source = source_of(text)
    if depth > _DEEPEST or (root := tree_of(source)) is None:
        return [UNREADABLE]
    walk = _Walk(source, depth)
    walk.run(root, cwd)
    if walk.run_on:
        cuts = [0, *sorted(walk.run_on), len(source)]
        return parse(b";".join(source[a:b] for a, b in pairwise(cuts)).decode(errors="replace"), cwd, depth + 1)
    return [*walk.commands, UNREADABLE] if root.has_error else walk.commands


def _may_run(node: "Node") -> bool:
    return node.named_child_count > 0 or node.type in ("heredoc_body", "regex")


def _fields(word: str) -> list[str]:
    return list(filter(None, word.split(_BREAK))) if _BREAK in word else [word]


class _Step(Struct):
    node: "Node"
    folder: list[str]  # the working directory, shared by everything in one shell
    redirects: tuple[Any, ...] = ()
    piped: bool = False
    ready: bool = False  # its substitutions have been listed, so the command itself is next


class _Walk:
    def __init__(self, source: bytes, depth: int) -> None:
        self.source, self.depth = source, depth
        self.commands: list[Command] = []
        self.run_on: set[int] = set()  # where a line ends and the grammar, as after a long pipeline, goes on
        self.variables = Variables(source)
        self._chosen: dict[str, str | None] = {}  # the value that each variable has while words are being read
        self._used: dict[str, int] = {}  # the script's variables that those words expand, and where

    def run(self, root: "Node", cwd: str) -> None:
        pending = [_Step(root, [cwd])]
        while pending:
            step = pending.pop()
            if step.ready:
                self._emit(step)
            elif step.node.type == "command" and (command := self._spelled_out(step)):
                self._add(step, command)
            else:
                self._note_assignment(step.node, step.folder[0])
                pending += reversed(list(self._parts(step)))

    def _parts(self, step: _Step) -> Iterator[_Step]:
        node, folder, kind = step.node, step.folder, step.node.type
        children = [child for child in node.named_children if child.type != "comment"]
        own = tuple(child for child in children if child.type in _REDIRECTS) if kind != "heredoc_redirect" else ()
        redirects = own + step.redirects
        if kind == "redirected_statement" and (body := node.child_by_field_name("body")):
            # The grammar hangs a redirection on a whole list or pipeline; it belongs to the last command.
            yield _Step(body, folder, redirects, step.piped)
            yield from (_Step(redirect, folder) for redirect in own)
        elif kind in _CHAINS:
            for place, child in enumerate(children):
                follows_pipe = kind == "pipeline" and (place > 0 or not node.children[0].is_named)
                last = place == len(children) - 1
                yield _Step(child, folder, redirects if last else (), follows_pipe or (step.piped and place == 0))
        elif kind in _SIMPLE:
            yield from (_Step(child, folder) for child in children if _may_run(child))
            yield _Step(node, folder, redirects, step.piped, ready=True)
        elif (scripts := self._overlooked(node)) is not None:
            for script in scripts:
                self.commands += parse(script, folder[0], self.depth + 1)
        else:
            if redirects:
                yield _Step(node, folder, redirects, ready=True)
            inner = list(folder) if kind in _SUBSHELLS else folder
            yield from (_Step(child, inner, piped=step.piped) for child in children if _may_run(child))

    def _overlooked(self, node: "Node") -> list[str] | None:
        """The scripts in a node whose substitutions the grammar misses or misreads. None for any other node."""
        if node.type == "heredoc_body" and node.parent:
            body, expands = self._heredoc(node.parent)
            return substituted(body) if expands else []
        if node.type == "regex":  # after `echo =~`, it swallows the commands that follow
            in_command = node.parent is not None and node.parent.type == "command"
            return ["$_"] if in_command else substituted(self._text(node))
        if node.type == "command_substitution" and node.children[0].type == "`" and "\\" in (text := self._text(node)):
            return substituted(text)
        return None

    def _heredoc(self, node: "Node") -> tuple[str, bool]:
        parts = {child.type: child for child in node.children}
        body = self._text(parts["heredoc_body"]) if "heredoc_body" in parts else ""
        return body, "heredoc_start" in parts and not re.search(r"""['"\\]""", self._text(parts["heredoc_start"]))

    def _note_assignment(self, node: "Node", cwd: str) -> None:
        is_array = False
        if node.type == "for_statement" and (name := node.child_by_field_name("variable")):
            parts = node.children_by_field_name("value")
            words = [word for each in self._for_each_value(lambda: self._words(parts)) for word in each] or [HOLE]
        elif node.type == "variable_assignment" and (name := node.child_by_field_name("name")):
            parts = node.children_by_field_name("value")
            if _RUN_LATER.fullmatch(self._text(name)) and " " in (script := " ".join(self._words(parts))):
                self.commands += parse(as_script([script]), cwd, self.depth + 1)
            if node.parent and node.parent.type == "command":  # it is set for that command alone
                return
            is_array = bool(parts) and parts[0].type == "array"
            parts = parts[0].named_children if is_array else parts
            words = self._for_each_value(lambda: " ".join(self._words(parts)))
            if node.children[1].type != "=":
                words = [HOLE]
        else:
            return
        values = [None if HOLE in word or len(word) > _LONGEST_VALUE else word for word in words]
        variable, values = self._text(name).partition("[")[0], values if name.type != "subscript" else [None]
        self.variables.assign(variable, [None] if is_array else values, node)
        self.variables.assign(variable + "[@]", values, node)

    def _for_each_value(self, read: Callable[[], _T]) -> list[_T]:
        """What `read` gives for each set of values that the variables which it expands may have."""
        self._chosen, self._used = {}, {}
        unresolved = read()
        if not self._used:
            return [unresolved]
        possible = {name: self.variables.values(name, at) for name, at in self._used.items()}
        choices = list(islice(product(*possible.values()), _MOST_ALTERNATIVES + 1))
        results = []
        for choice in choices[:_MOST_ALTERNATIVES]:
            self._chosen = dict(zip(possible, choice, strict=True))
            results.append(read())
        return [*results, unresolved] if len(choices) > _MOST_ALTERNATIVES else results

    def _emit(self, step: _Step) -> None:
        self._add(step, *self._for_each_value(lambda: self._command(step)))

    def _spelled_out(self, step: _Step) -> Command | None:
        """A command in which nothing expands, as in most. Reading it node by node gives the same, more slowly."""
        node, redirects = step.node, step.redirects
        if redirects and (redirects[1:] or self.source[node.end_byte : redirects[0].end_byte] != b" 2>&1"):
            return None
        if node.has_error or not _LITERAL_COMMAND.fullmatch(text := self._text(node)):
            return None
        words = tuple(map("".join, _LITERAL_WORD.findall(text)))
        return Command(words, step.folder[0], stdin=self._piped_text() if step.piped else None, fed=step.piped)

    def _add(self, step: _Step, first: Command, *others: Command) -> None:
        self.commands += [first, *(replace(each, alternative=True) for each in others)]
        if first.words and first.words[0] in ("cd", "pushd", "popd"):
            self._change_folder(("cd", HOLE) if others else first.words, step.folder)

    def _command(self, step: _Step) -> Command:
        node = step.node
        parts: list[Node] = []
        if node.type == "command":
            name = node.child_by_field_name("name")
            parts = [*(name.children if name else ()), *node.children_by_field_name("argument")]
        elif node.type in _SIMPLE:
            parts = list(node.children)
        files: list[Node] = []
        inputs: list[str] = []
        outputs: list[str] = []
        stdin = self._piped_text() if step.piped else None
        redirects = list(step.redirects)
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                stdin = self._heredoc(redirect)[0]
                redirects += redirect.children_by_field_name("redirect")
                parts += redirect.children_by_field_name("argument")
            elif redirect.type == "herestring_redirect":
                stdin = " ".join(self._words(redirect.named_children[-1:]))
            elif targets := redirect.children_by_field_name("destination"):
                files.append(targets[0])
                parts += targets[1:]  # arguments that follow a redirection
                operator = next((child.type for child in redirect.children if not child.is_named), "")
                if not (operator.endswith("&") and targets[0].type == "number"):
                    (inputs if operator.startswith("<") else outputs).extend(self._words(targets[:1]))
        if not node.has_error:
            ends = sorted(part.end_byte for part in parts + files)
            self.run_on.update(end for end in ends[:-1] if _LINE_END.match(self.source, end))
        words = tuple(self._words(parts))
        fed = step.piped or stdin is not None or bool(inputs)
        return Command(words, step.folder[0], tuple(inputs), tuple(outputs), stdin, fed)

    @staticmethod
    def _change_folder(words: tuple[str, ...], folder: list[str]) -> None:
        """`folder` is the working directory, then the ones before it."""
        target = next(iter(Options(words[1:]).operands), "~")
        if words[0] == "popd" or target == "-":
            folder[:] = folder[1:] or [HOLE]
        else:
            folder[:] = [join_path(folder[0], target) if len(folder[0]) < 4096 else HOLE, *folder[:16]]

    def _piped_text(self) -> str | None:
        before = self.commands[-1] if self.commands else UNREADABLE
        if before.words == ("cat",):
            return before.stdin
        if before.program == "printf" and len(before.words) > 1 and all(map(is_literal, before.words)):
            form, *values = before.words[1:]
            plain = form.count("%") == form.count("%s") == min(len(values), 1)
            return ansi_text("".join(form.replace("%s", each) for each in values) or form) if plain else None
        if before.program == "echo" and all(map(is_literal, before.words)):
            return " ".join(Options(before.words[1:], leading=True).operands)
        return None

    def _text(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def _words(self, nodes: "list[Node]") -> list[str]:
        words: list[str] = []
        end = -1
        for node in nodes:
            pieces = node.children if node.type == "concatenation" else [node]
            word = "".join(map(self._piece, pieces))
            if end >= 0 and self.source[end : node.start_byte] in (b"", b"\\\n"):
                words[-1] += word  # a continuation in the middle of a word
            else:
                words.append(word)
            end = node.end_byte
        return [field for word in words for expanded in expand_braces(word) for field in _fields(expanded)]

    def _piece(self, node: "Node") -> str:
        if node.type == "string" and node.named_child_count == 1 and _WHOLE_ARRAY.fullmatch(self._text(node)):
            node = node.named_children[0]  # its quotes do not make one word of it
        kind = node.type
        if kind == "raw_string":
            return self._text(node)[1:-1]
        if kind == "ansi_c_string":
            return ansi_text(self._text(node)[2:-1])
        if kind == "string":
            return self._quoted(node)
        if kind == "process_substitution":
            return "/dev/fd/63"
        if kind == "variable_assignment":
            return self._text(node).partition("=")[0] + "=" + HOLE
        if kind in _PLAIN or not node.is_named:
            return unquoted_text(self._text(node))
        if (value := self._value(node)) is not None:
            return re.sub(r"\s+", _BREAK, as_glob(value)) or _BREAK
        if located := _LOCATED.fullmatch(self._text(node)):
            return f"/usr/bin/{located[1]}"
        return self._expansion(node, HOLE if kind in ("brace_expression", "arithmetic_expansion") else LOOSE)

    def _value(self, node: "Node") -> str | None:
        """That of a variable which the script has set, if it is known."""
        found = _VARIABLE.fullmatch(self._text(node).strip()) if node.type.endswith("expansion") else None
        if not found:
            return None
        if (name := found[1] or found[2]) not in self.variables and found[3]:
            name = f"{name}:-{found[3]}"  # it has this default, unless the environment says otherwise
            if name not in self.variables:
                self.variables.assign(name, [found[3], None], node)
        if name not in self.variables:
            return None
        self._used[name] = node.start_byte
        return self._chosen.get(name)

    def _expansion(self, node: "Node", unknown: str) -> str:
        """What it stands for. `$HOME` and `$PWD` are known where they start a word."""
        before = self.source[max(node.start_byte - 2, 0) : node.start_byte].removesuffix(b'"')[-1:]
        short = node.end_byte - node.start_byte < 8
        return _KNOWN_FOLDERS.get(self._text(node), unknown) if short and before in b" \t\n<>=" else unknown

    def _quoted(self, node: "Node") -> str:
        runs: list[bytes] = []
        start = node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                text = self._text(child)  # the grammar takes the blanks before an expansion for a part of it
                value = self._value(child)
                shown = self._expansion(child, HOLE) if value is None else value.replace("\\", "\\\\")
                runs += self.source[start : child.start_byte], (text[: -len(text.lstrip())] + shown).encode()
                start = child.end_byte
        runs.append(self.source[start : node.end_byte - 1])
        text = b"".join(runs).decode(errors="replace")
        return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", text)
