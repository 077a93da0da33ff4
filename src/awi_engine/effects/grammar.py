"""tree-sitter's Bash grammar, steered round the places where it parts from Bash."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_ASCII_ONLY = bytes(range(128)) + b"%" * 128
_DELIMITER = re.compile(rb"""<<-? *['"\\]?([A-Za-z_]\w*)""")
_LINE = re.compile(rb"^([ \t]*+)(\w.*)", re.MULTILINE)
_MOST_RESCANS = 10**8


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def source_of(script: str) -> bytes:
    source = re.sub("[\0-\5]", " ", script.replace("\r\n", "\n")).encode(errors="replace") + b"\n"
    # The grammar joins a line that starts with a backslash to the one before; a space keeps them apart.
    return re.sub(rb"(?<!\\)\n(?=\\.)", b"\n ", source)


def tree_of(source: bytes) -> "Node | None":
    """None if it would take too long. The tree is of a stand-in of equal length: take all text from `source`."""
    stand_in = source.translate(_ASCII_ONLY)  # the scanner can crash on a large code point
    stand_in = stand_in.replace(b" ==", b" !=")  # after `echo ==` it reads on through later commands
    if delimiters := tuple(set(_DELIMITER.findall(stand_in))):
        # In a here-document, it reads a line again for each expansion in it.
        if sum(len(line) * line.count(b"$") for line in stand_in.split(b"\n")) > _MOST_RESCANS:
            return None
        stand_in = _LINE.sub(lambda line: _unlike_an_end(line, delimiters), stand_in)
    return _parser().parse(stand_in).root_node


def _unlike_an_end(line: re.Match[bytes], delimiters: tuple[bytes, ...]) -> bytes:
    """The grammar ends a here-document at any line that starts with its delimiter, even after blanks."""
    indent, text = line.groups()
    ends = b" " not in indent and text.rstrip(b')"') in delimiters
    return line[0] if ends or not text.startswith(delimiters) else indent + text[:1].swapcase() + text[1:]
