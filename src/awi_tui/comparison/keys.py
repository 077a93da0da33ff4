"""The comparison's keys. Its bindings, footer and help are all made from this table."""

from awi_tui.state.keys import SECTIONS as APP_SECTIONS
from awi_tui.state.keys import Key

SECTIONS: dict[str, list[Key]] = {
    "Compare": [
        Key("] n", "difference(1)", "Next difference", hint="next", rank=1),
        Key("[ N", "difference(-1)", "Previous difference", hint="previous", rank=5),
        Key("}", "finding(1)", "Next finding that is new or gone", hint="finding", rank=6),
        Key("{", "finding(-1)", "Previous finding that is new or gone"),
        Key("f", "filter", "Only the differences, or every call", hint="filter", rank=4),
        Key("o", "turn_to('summary')", "Findings, totals and warnings", hint="summary", rank=3),
    ],
    "Read": [
        Key("c", "content", "Content on or off", hint="content", rank=2),
        Key("r", "redaction", "Redaction: secrets or strict"),
        Key("J", "scroll_detail(1)", "Scroll the detail pane down"),
        Key("K", "scroll_detail(-1)", "Scroll the detail pane up"),
        Key("y", "copy", "Copy what the detail pane shows"),
        Key("tab shift+tab enter", "pane", "The other pane", hint="pane", rank=7),
        Key("z", "zoom", "Zoom the pane", hint="zoom", rank=8),
    ],
    "Move": APP_SECTIONS["Move"],
    "App": [
        Key("escape", "back", "Back out of anything"),
        Key("?", "turn_to('help')", "Help", hint="help"),
        Key("q ctrl+c", "quit", "Quit", hint="quit"),
    ],
}
KEYS = [key for keys in SECTIONS.values() for key in keys]
