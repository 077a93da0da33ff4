"""The comparison's keys. Its bindings, footer and help are all made from this table."""

from awi_tui.state.keys import SECTIONS as APP_SECTIONS
from awi_tui.state.keys import Key, keys_for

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
        *keys_for("content", "redaction", "scroll_detail(1)", "scroll_detail(-1)", "copy"),
        Key("tab shift+tab enter", "pane", "The other pane", hint="pane", rank=7),
        *keys_for("zoom"),
    ],
    "Move": APP_SECTIONS["Move"],
    "App": [
        *keys_for("app.look", "back", "app.suspend_process"),
        Key("?", "turn_to('help')", "Help", hint="help"),
        *keys_for("app.quit"),
    ],
}
KEYS = [key for keys in SECTIONS.values() for key in keys]
