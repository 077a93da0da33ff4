"""`awi-tui check`."""

import os
from typing import Annotated, Literal

from typer import Option

from awi_engine.core.errors import AwiError
from awi_engine.gating import analyzer_of, save_baseline
from awi_engine.policy import DEFAULT_POLICY, Policy, load_policy
from awi_engine.results.check.build import Checking, build_check
from awi_engine.results.origins import flags_of
from awi_engine.results.render import Format, render_check
from awi_engine.rules.ruleset import RuleSet
from awi_tui.cli import FAILED, FOUND, gate, options
from awi_tui.cli.output import complain, emit, wants_color
from awi_tui.cli.reporting import show_the_way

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
        raise AwiError(
            f"No policy: name one with --policy FILE, or put {DEFAULT_POLICY} in this folder. --suggest prints one."
        )
    return load_policy(DEFAULT_POLICY if path is None else path, role, capture_manifest, rules)


def command(
    paths: options.Paths = None,
    latest: options.Latest = False,
    policy_file: PolicyFile = None,
    strict: Annotated[bool, Option("--strict", help="Also exit 2 on what no record could show.")] = False,
    suggest: Annotated[bool, Option("--suggest", help="Print a starter policy that fits these runs.")] = False,
    baseline: gate.BaselineFile = None,
    update_baseline: gate.UpdateBaseline = False,
    role: Role = None,
    capture_manifest: CaptureManifest = None,
    as_json: options.Json = False,
    form: Annotated[
        Format | None, Option("--format", case_sensitive=False, help="Print the verdicts in this form.")
    ] = None,
    output: options.Output = None,
    config_file: options.ConfigFile = None,
    rules_files: gate.RulesFiles = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
    verbose: Annotated[bool, Option("--verbose", help="List every trace and operation.")] = False,
    show_names: gate.ShowNames = False,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    no_color: options.NoColor = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> int:
    """Judge runs by a policy: each rule is satisfied, violated or unverifiable.

    Exits 2 on a violation, or where a record is too broken or bare to tell; 1 if the policy or part of the
    record could not be read; and otherwise 0.

    \b
    Examples:
      awi-tui check runs/ --suggest > policy.yaml
      awi-tui check session.jsonl --policy policy.yaml --show-content
      awi-tui check runs/ --policy policy.yaml --strict --format junit --output verdicts.xml
    """
    paths = options.paths_from(paths, latest)
    if as_json and form not in (None, "json"):
        raise AwiError(f"--json and --format {form} ask for different things.")
    reading = options.reading_from(input_format, log_config)
    if suggest:
        if as_json or form or policy_file or baseline or update_baseline:
            raise AwiError("--suggest prints a new policy in YAML, so it takes no policy, baseline or format.")
        from awi_engine.results.check.suggest import Suggesting, suggestion

        found = options.surveyed(paths, Suggesting(analyzer_of(config_file)), reading, jobs, scheduler)
        emit(suggestion(found), output)
        if not found.complete:
            complain("Part of the record could not be read, so the policy may not fit it. `check` says which part.")
        return 0 if found.complete else FAILED

    updating: Literal["gate", "strict"] | None = ("strict" if strict else "gate") if update_baseline else None
    analyzer = analyzer_of(config_file, rules=rules_files or (), baseline=baseline, updating=updating)
    policy = policy_from(policy_file, role, capture_manifest, analyzer.rules)
    job = Checking(policy, analyzer, (redaction or "strict") if show_content else None, show_names)
    checked = build_check(judged := options.surveyed(paths, job, reading, jobs, scheduler), job)
    save_baseline(checked.accepted, judged, [each.judgement.damage for each in checked.traces])
    color = wants_color(no_color, output)
    emit(
        render_check(checked, "json" if as_json else form or "text", strict=strict, color=color, verbose=verbose),
        output,
    )
    flags = flags_of(
        policy=policy.path, config=config_file, rules=rules_files, baseline=baseline, log_config=log_config
    )
    show_the_way([each.origins for each in checked.traces], checked.faults(strict=strict), flags)
    return FOUND if checked.broken(strict=strict) else 0 if checked.complete else FAILED
