"""`awi-tui rules`."""

from typing import Annotated

from typer import Argument

from awi_engine.core.errors import AwiError
from awi_engine.core.profiles import DEFAULT
from awi_engine.results.report.build import json_text
from awi_engine.results.rules_text import rule_text, rule_value, rules_table
from awi_engine.rules import RULES, rules_of
from awi_tui.cli import options
from awi_tui.cli.output import emit, wants_color


def command(
    rule_id: Annotated[
        str | None, Argument(metavar="[ID]", autocompletion=lambda: sorted(RULES), help="A rule.")
    ] = None,
    as_json: options.Json = False,
    no_color: options.NoColor = False,
) -> int:
    """List the rules, or explain one with its settings.

    \b
    Example:
      awi-tui rules AWI002
    """
    color = wants_color(no_color, None)
    rules = [rule for rule in rules_of(DEFAULT) if rule_id is None or rule.id == rule_id.upper()]
    if not rules:
        raise AwiError(f"Unknown rule {rule_id!r}: expected one of {', '.join(sorted(RULES))}.")
    if as_json:
        emit(json_text({"version": 1, "rules": list(map(rule_value, rules))}))
    else:
        emit(rule_text(rules[0], color=color) if rule_id else rules_table(rules, color=color))
    return 0
