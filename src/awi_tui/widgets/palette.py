"""How each role looks: on a dark terminal, on a light one, and with no colour."""

import os
from functools import lru_cache
from typing import Literal

from rich.style import Style
from textual.theme import Theme

Look = Literal["dark", "light", "plain"]

# Each also reads well when a terminal rounds it to 256 colours.
_COLORS = {  # name: (dark, light)
    "paper": ("#16171b", "#fbfbfb"),
    "shade": ("#22242a", "#ededf0"),
    "lit": ("#343842", "#d9dbe1"),
    "rule": ("#41454f", "#c3c6cd"),
    "dust": ("#6b717f", "#868b96"),
    "grey": ("#979ca8", "#5d626d"),
    "ink": ("#dadce1", "#23252b"),
    "blue": ("#7fb0ff", "#1c5cc7"),
    "steel": ("#5580c4", "#6f9be0"),
    "teal": ("#62d3c8", "#06746f"),
    "green": ("#8bd48f", "#1c7733"),
    "amber": ("#f2c464", "#935f00"),
    "orange": ("#ffa974", "#ad4b08"),
    "red": ("#ff7d87", "#c4202f"),
    "violet": ("#bda4ff", "#7141cc"),
    "sea": ("#3fa79d", "#55b8ae"),
    "plum": ("#8f78d1", "#a98ee6"),
    "sand": ("#d1a44a", "#e0b24f"),
    "moss": ("#1f4a2a", "#c9efcf"),
    "wine": ("#5c2329", "#fbd3d6"),
    "clay": ("#cc7a4d", "#e08f5e"),
}
_FILLS = {"start": "steel", "summary": "clay", "user": "sand", "tool": "sea", "reply": "plum", "other": "dust"}
_ROLES = {  # role: (in colour, without)
    "heading": ("bold {blue}", "bold"),
    "bold": ("bold", "bold"),
    "italic": ("italic", "italic"),
    "muted": ("{grey}", ""),
    "faint": ("{dust}", "dim"),
    "link": ("{blue}", "underline"),
    "ok": ("{green}", ""),
    "error": ("{red}", "bold"),
    "warning": ("{amber}", "bold"),
    "high": ("bold {red}", "bold"),
    "medium": ("bold {amber}", "bold"),
    "low": ("bold {teal}", "bold"),
    "key": ("{blue}", ""),
    "string": ("{green}", ""),
    "number": ("{orange}", ""),
    "literal": ("{violet}", ""),
    "masked": ("italic {amber}", "italic"),
    "command": ("bold {ink}", "bold"),
    "added": ("{green}", "bold"),
    "removed": ("{red}", "dim"),
    "added-words": ("bold {green} on {moss}", "bold underline"),
    "removed-words": ("bold {red} on {wine}", "underline"),
    "hunk": ("{teal}", "underline"),
    "plot": ("{steel}", ""),
    "match": ("{paper} on {amber}", "bold underline"),
    "tool": ("{teal}", ""),
    "model": ("{violet}", ""),
    "agent": ("{blue}", ""),
    "workflow": ("{grey}", ""),
    "generic": ("{dust}", ""),
    "accent": ("{blue}", "bold"),
    "frame": ("{rule}", "dim"),
    "bar": ("on {shade}", ""),
    "cursor": ("on {lit}", "reverse"),
    "resting": ("on {shade}", ""),  # the cursor of a pane that is not in focus
    "chosen": ("bold {paper} on {blue}", "bold reverse"),
    **{f"fill-{kind}": (f"{{{color}}}", "") for kind, color in _FILLS.items()},
    **{f"under-{kind}": (f"on {{{color}}}", "") for kind, color in _FILLS.items()},
}


def preferred_look(*, color: bool) -> Look:
    if not color:
        return "plain"
    background = os.environ.get("COLORFGBG", "").rpartition(";")[2]  # set by some terminals; 7 and 15 are white
    asked = os.environ.get("AWI_TUI_THEME", "").lower() or ("light" if background in ("7", "15") else "dark")
    return "light" if asked == "light" else "dark"


def _colors(look: Look) -> dict[str, str]:
    return {name: pair[look == "light"] for name, pair in _COLORS.items()}


@lru_cache(maxsize=1024)
def style_of(roles: str, look: Look) -> Style:
    """Of several roles, the later wins."""
    if look == "plain":
        parts = ["default on default", *(_ROLES[role][1] for role in roles.split())]
    else:
        parts = ["{ink} on {paper}", *(_ROLES[role][0] for role in roles.split())]
    return Style.combine(Style.parse(part.format_map(_colors(look))) for part in parts if part)


def theme_of(look: Look) -> Theme:
    """For Textual's own widgets, such as the command palette."""
    colors = _colors(look)
    return Theme(
        f"awi-{look}",
        primary=colors["blue"],
        accent=colors["blue"],
        foreground=colors["ink"],
        background=colors["paper"],
        surface=colors["shade"],
        panel=colors["shade"],
        dark=look != "light",
        variables={"block-cursor-background": colors["lit"], "block-cursor-foreground": colors["ink"]},
    )
