"""Redacted Markdown as rows. Rich lays it out; only its text and a role for each piece are kept, so nothing is live."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax
from rich.theme import Theme

from awi_engine.privacy.sanitize import sanitize
from awi_tui.text.lines import Line, Span

# Rich's own parser would drop whatever looks like HTML, and prompts are full of tags.
_PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"]).disable(["image", "reference"])
_STYLES = {
    **{f"h{level}": "bold blue" for level in range(1, 7)},
    **dict.fromkeys(("link", "item.bullet", "item.number", "table.header"), "blue"),
    **dict.fromkeys(("link_url", "block_quote", "hr", "table.border", "s"), "dim"),
    "code": "cyan",
    "code_block": "none",
}
_THEME = Theme({f"markdown.{name}": style for name, style in _STYLES.items()})
_ROLES = ("", "number", "agent", "string", "key", "literal", "tool", "")  # by a terminal's eight colours


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text  # not centred


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(self.text.plain.rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 0, 0, 2))


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
    }


def markdown_rows(text: str, width: int, redact: Callable[[str], str]) -> Iterator[Line]:
    """`redact` sees the words once more, as taking out an escape may lay a secret bare."""
    document = _Markdown("", hyperlinks=False)
    document.parsed = _PARSER.parse(sanitize(text, multiline=True))
    for token in (child for block in document.parsed for child in block.children or ()):
        if token.type == "softbreak":  # people mean their line breaks
            token.type = "hardbreak"
        elif token.type == "text":
            token.content = sanitize(redact(token.content))
        elif token.type == "link_open":
            token.attrs["href"] = redact(str(token.attrs["href"]))
    console = Console(width=width, theme=_THEME, legacy_windows=False)
    begun = False
    for row in console.render_lines(document, console.options.update(overflow="fold"), pad=False):
        spans = _spans(row)
        if begun := begun or bool(spans):
            yield Line(spans)


def _spans(row: list[Segment]) -> tuple[Span, ...]:
    spans = [Span(segment.text, _role(segment.style)) for segment in Segment.simplify(row)]
    while spans and not spans[-1].text.strip():
        spans.pop()
    return tuple(spans)


@lru_cache(maxsize=256)
def _role(style: Style | None) -> str:
    if style is None:
        return ""
    number = style.color.number if style.color else None
    roles = ["muted" if style.dim else "" if number is None else _ROLES[number % 8]]
    return " ".join(filter(None, [*roles, "bold" * bool(style.bold), "italic" * bool(style.italic)]))
