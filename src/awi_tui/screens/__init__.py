"""One file a screen. `cost` is the class `CostScreen` in `cost.py`, which is imported when it is first shown."""

from awi_tui.text.keys import Key

# By name: the key that turns to it from an open trace, if there is one.
SCREENS: dict[str, Key | None] = {
    "home": None,
    "traces": None,
    "trace": None,
    "overview": Key("o", "show('overview')", "Overview of the run", "overview", 3),
    "conversation": Key("v", "show('conversation')", "The run as a conversation", "conversation", 5),
    "cost": Key("$", "show('cost')", "What the tokens and money went on", "cost", 4),
    "changes": Key("C", "show('changes')", "The files that it changed", "changes", 6),
    "diff": None,
    "help": None,
}
