"""The options that the AWP commands share, and the printing of what they made."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

from awi_engine.awp.manifest.vocabulary import API_VERSION, PROFILES
from awi_tui import __version__
from awi_tui.cli.output import color_allowed, emit, on_terminal, wants_color

if TYPE_CHECKING:
    from awi_engine.awp.files import Files
    from awi_engine.awp.results.common import Look, Outcome


def _print_version(asked: bool) -> None:
    if asked:
        emit(f"awi-tui {__version__}\n{API_VERSION}\n")
        raise Exit


_MANIFEST = "YAML or JSON, or - for standard input."
Manifest = Annotated[str, Argument(metavar="MANIFEST", help=_MANIFEST, show_default=False)]
Manifests = Annotated[list[str], Argument(metavar="MANIFEST...", help=_MANIFEST, show_default=False)]
Form = Annotated[
    Literal["text", "json"] | None,
    Option("--output", case_sensitive=False, help="The form of the result. Default: text."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Profiles = Annotated[
    str | None,
    Option("--profiles", metavar="LIST", help=f"Refuse fields outside these, of {','.join(PROFILES)}."),
]
Environment = Annotated[
    str | None, Option("--environment", metavar="NAME", help="Where it runs. Default: spec.environment.")
]
Inputs = Annotated[list[str] | None, Option("--input", metavar="NAME=VALUE", help="An input. May be repeated.")]
BindingsFile = Annotated[
    str | None, Option("--bindings", metavar="FILE", help="What the manifest's names stand for on this machine.")
]
Strict = Annotated[bool, Option("--strict", help="Also exit 1 on a warning.")]
Quiet = Annotated[bool, Option("--quiet", help="Print only errors.")]
NoColor = Annotated[bool, Option("--no-color", help="No colour. NO_COLOR works too.")]
NoUnicode = Annotated[bool, Option("--no-unicode", help="Mark checks with [ok] and [x].")]
Version = Annotated[
    bool, Option("--version", is_eager=True, callback=_print_version, help="Print our version and the API's.")
]


def profiles_from(listed: str | None, supported: Sequence[str] = PROFILES) -> list[str]:
    if listed is None:
        return list(supported)
    names = list(dict.fromkeys(name.strip().lower() for name in listed.split(",")))
    if unknown := [name for name in names if name not in supported]:
        raise BadParameter(f"{unknown[0]!r} is not one of {', '.join(supported)}.", param_hint="--profiles")
    return names


def inputs_from(pairs: list[str] | None) -> dict[str, str]:
    given: dict[str, str] = {}
    for name, equals, value in (pair.partition("=") for pair in pairs or ()):
        if not equals or name in given:
            raise BadParameter("expected NAME=VALUE, and each name once.", param_hint="--input")
        given[name] = value
    return given


def form_from(form: str | None, as_json: bool) -> str:
    if as_json and form not in (None, "json"):
        raise BadParameter(f"--json and --output {form} ask for different things.")
    return "json" if as_json else form or "text"


def wants_unicode(no_unicode: bool) -> bool:
    return not no_unicode and on_terminal() and color_allowed(False)


def look_from(no_color: bool, no_unicode: bool, files: "Files") -> "Look":
    from awi_engine.awp.results.common import Look

    return Look(wants_color(no_color, None), wants_unicode(no_unicode), files if on_terminal() else None)


def show(command: str, outcomes: "list[Outcome]", form: str, look: "Look", *, quiet: bool) -> int:
    """Prints them, and returns the exit code."""
    from awi_engine.awp.diagnostics import worst
    from awi_engine.awp.results.common import Sheet, envelope_text

    sheet = Sheet(look)
    for outcome in outcomes if form == "text" else ():
        if quiet:
            sheet.diagnostics(each for each in outcome.diagnostics if each.severity == "error")
        else:
            outcome.write(sheet)
            sheet.add("")
    if form == "json":
        emit(envelope_text(command, outcomes))
    elif any(sheet.lines):
        emit(sheet.text())
    return worst(each.code for each in outcomes)
