"""What the command line and the API share of a gate: its config, rules and baseline, from files."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from awi_engine.core.config import DEFAULTS
from awi_engine.core.errors import AwiError
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.rules.ruleset import builtin_rules
from awi_engine.trace_analysis import Analyzer

if TYPE_CHECKING:
    from awi_engine.core.damage import Damage
    from awi_engine.loading.survey import Survey
    from awi_engine.results.accepted import Accepted
    from awi_engine.rules.own import Find

StrPath = str | os.PathLike[str]


def analyzer_of(
    config: StrPath | dict[str, Any] | None = None,
    profile: Profile = DEFAULT,
    rules: "Iterable[StrPath | Find]" = (),
    baseline: StrPath | None = None,
    updating: Literal["gate", "strict"] | None = None,
) -> Analyzer:
    """Each part imports its code only if it is given."""
    if updating and baseline is None:
        raise AwiError("There is no baseline to update: name one with --baseline FILE.")
    rule_set, settings, known = builtin_rules(profile), DEFAULTS, None
    if profile.rules is not None and (rules or baseline is not None):
        raise AwiError(f"The profile {profile.name} takes no baseline, and no rules of your own.")
    if rules:
        from awi_engine.rules.own import own_rules

        rule_set = rule_set.plus(own_rules(rules))
    if config is not None:
        from awi_engine.config_file import parse_config, read_config

        if isinstance(config, dict):
            settings = parse_config(config, profile, rule_set)
        else:
            settings = read_config(config, profile, rule_set)
    if baseline is not None:
        from awi_engine.baseline_file import read_baseline

        known = read_baseline(baseline, updating)
    return Analyzer(rule_set, settings, profile, known)


def save_baseline(accepted: "Accepted | None", found: "Survey[Any]", damages: "list[list[Damage]]") -> None:
    """Writes a baseline that is being updated. From a part of the record, it would drop what the rest holds."""
    if accepted is None or accepted.baseline is None or not accepted.baseline.updating:
        return
    if not found.complete:
        from awi_engine.results.warnings import reading_warnings

        warnings = reading_warnings(found, damages)
        raise AwiError("\n".join([*warnings, "Part of the record could not be read, so the baseline is not written."]))
    from awi_engine.baseline_file import write_baseline

    write_baseline(accepted.baseline, accepted.findings, accepted.verdicts)
