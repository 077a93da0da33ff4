"""`awi-tui rules`."""

from typing import Annotated

from typer import Argument

from awi_engine.core.errors import AwiError
from awi_engine.gating import analyzer_of
from awi_engine.results.as_json import json_text
from awi_engine.results.rules_text import rule_text, rules_table, rules_value
from awi_engine.rules.ruleset import builtin_rules
from awi_tui.cli import gate, options
from awi_tui.cli.output import emit, wants_color


def command(
    rule_id: Annotated[
        str | None, Argument(metavar="[ID]", autocompletion=lambda: builtin_rules().ids, help="A rule.")
    ] = None,
    rules_files: gate.RulesFiles = None,
    as_json: options.Json = False,
    no_color: options.NoColor = False,
) -> int:
    """List the rules, or explain one with its settings.

    \b
    Example:
      awi-tui rules AWI002
    """
    color = wants_color(no_color, None)
    known = analyzer_of(rules=rules_files or ()).rules
    rules = [rule for rule in known if rule_id is None or rule.id.upper() == rule_id.upper()]
    if not rules:
        raise AwiError(f"Unknown rule {rule_id!r}: expected one of {', '.join(known.ids)}.")
    if as_json:
        emit(json_text(rules_value(rules)))
    else:
        emit(rule_text(rules[0], color=color) if rule_id else rules_table(rules, color=color))
    return 0
