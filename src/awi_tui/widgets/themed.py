"""The app's colours, and a crash report that quotes no trace."""

import traceback
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import App
from textual.filter import LineFilter, NoColor

from awi_tui.widgets.palette import Look, preferred_look, theme_of


class ThemedApp(App[None]):
    ALLOW_SELECT: ClassVar[bool] = False

    def __init__(self, *, color: bool = True) -> None:
        super().__init__()
        self.animation_level = "none"
        # Textual's own reading of NO_COLOR counts an empty value, and knows nothing of --no-color.
        self.no_color, self._line_filters = not color, [] if color else [NoColor()]
        self.look = preferred_look(color=color)
        # Not by assignment, after which Textual would parse its style sheets twice more before the first frame.
        self.set_reactive(App.theme, self._theme_for(self.look))
        self.stylesheet.set_variables(self.get_css_variables())

    def get_line_filters(self) -> Sequence[LineFilter]:
        return self._line_filters

    def wear(self, look: Look) -> None:
        self.look, self.theme = look, self._theme_for(look)

    def _theme_for(self, look: Look) -> str:
        if look == "plain":
            return "ansi-dark"
        self.register_theme(theme := theme_of(look))
        return theme.name

    def _fatal_error(self) -> None:
        """Textual would print local variables, and those, like the error's message, may hold recorded content."""
        error = self._exception
        places = "".join([*traceback.format_tb(error.__traceback__), *getattr(error, "__notes__", ())]) if error else ""
        self.panic(Text(f"{places}awi-tui crashed with {type(error).__name__}. This is a bug: please report it."))
