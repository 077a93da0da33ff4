"""`awi-tui check`."""

import os
from typing import Annotated

from typer import Option

from awi_engine.core.errors import AwiError
from awi_engine.policy import DEFAULT_POLICY, Policy, load_policy
from awi_engine.results.check.build import Checking, build_check
from awi_engine.results.render import Format, render_check
from awi_engine.rules.ruleset import RuleSet
from awi_tui.cli import FAILED, FOUND, options
from awi_tui.cli.output import emit, wants_color

PolicyFile = Annotated[
    str | None, Option("--policy", metavar="FILE", help=f"The policy, in YAML. Default: {DEFAULT_POLICY}.")
]
Role = Annotated[str | None, Option("--role", metavar="NAME", help="The role that the run's root agent plays.")]
CaptureManifest = Annotated[
    str | None, Option("--capture-manifest", metavar="FILE", help="The launcher's list of the delegates it started.")
]


def policy_from(
    path: str | None, role: str | None, capture_manifest: str | None, rules: RuleSet | None = None
) -> Policy:
    if path is None and not os.path.lexists(DEFAULT_POLICY):
        raise AwiError(f"No policy: name one with --policy FILE, or put {DEFAULT_POLICY} in this folder.")
    return load_policy(DEFAULT_POLICY if path is None else path, role, capture_manifest, rules)


def command(
    paths: options.Paths = None,
    latest: options.Latest = False,
    policy_file: PolicyFile = None,
    strict: Annotated[bool, Option("--strict", help="Also exit 2 on a rule that cannot be verified.")] = False,
    role: Role = None,
    capture_manifest: CaptureManifest = None,
    as_json: options.Json = False,
    form: Annotated[
        Format | None, Option("--format", case_sensitive=False, help="Print the verdicts in this form.")
    ] = None,
    output: options.Output = None,
    config_file: options.ConfigFile = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    no_color: options.NoColor = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Judge runs by a policy: each rule is satisfied, violated or unverifiable.

    Exits 2 on a violation, 1 if the policy or any trace file could not be read, and otherwise 0.

    \b
    Examples:
      awi-tui check session.jsonl --policy policy.yaml --show-content
      awi-tui check runs/ --policy policy.yaml --strict --format junit --output verdicts.xml
    """
    paths = options.paths_from(paths, latest)
    if as_json and form not in (None, "json"):
        raise AwiError(f"--json and --format {form} ask for different things.")
    analyzer = options.analyzer_from(config_file)
    policy = policy_from(policy_file, role, capture_manifest, analyzer.rules)
    job = Checking(policy, analyzer, (redaction or "strict") if show_content else None)
    checked = build_check(
        options.surveyed(paths, job, options.reading_from(input_format, log_config), jobs, scheduler), policy
    )
    color = wants_color(no_color, output)
    emit(render_check(checked, "json" if as_json else form or "text", strict=strict, color=color), output)
    return FOUND if checked.broken(strict=strict) else 0 if checked.complete else FAILED
