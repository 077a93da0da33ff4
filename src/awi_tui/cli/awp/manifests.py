"""`awi-tui awp validate`, `lint`, `simulate` and `plan`."""

from typing import Annotated, Literal

from typer import BadParameter, Option

from awi_tui.cli.awp import options

_ACTORS = ("agent", "human", "runtime", "system")
VerifyDigest = Annotated[bool, Option("--verify-digest", help="Also check metadata.integrity.digest.")]


def validate(
    manifests: options.Manifests,
    profiles: options.Profiles = None,
    verify_digest: VerifyDigest = False,
    strict: options.Strict = False,
    form: options.Form = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    no_color: options.NoColor = False,
    no_unicode: options.NoUnicode = False,
    version: options.Version = False,
) -> int:
    """Check manifests: YAML, structure and meaning.

    No reference is resolved. Exits 0 if all are valid, 1 if one is not, 2 on a usage error and 3 if a file cannot be
    read.

    \b
    Example:
      awi-tui awp validate workflows/*.yaml --verify-digest --output json
    """
    from awi_engine.awp.files import Files
    from awi_engine.awp.results.validation import validation

    files, chosen, output = Files(), options.profiles_from(profiles), options.form_from(form, as_json)
    outcome = validation(
        manifests, files, chosen, "warning" if strict else "error", lint=False, verify_digest=verify_digest
    )
    return options.show("validate", [outcome], output, options.look_from(no_color, no_unicode, files), quiet=quiet)


def lint(
    manifests: options.Manifests,
    profiles: options.Profiles = None,
    fail_on: Annotated[
        Literal["error", "warning", "info"],
        Option("--fail-on", case_sensitive=False, help="The lowest severity that exits 1."),
    ] = "error",
    verify_digest: VerifyDigest = False,
    strict: options.Strict = False,
    form: options.Form = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    no_color: options.NoColor = False,
    no_unicode: options.NoUnicode = False,
    version: options.Version = False,
) -> int:
    """Validate manifests, and advise where they are loose.

    \b
    Example:
      awi-tui awp lint workflow.yaml --fail-on warning
    """
    from awi_engine.awp.files import Files
    from awi_engine.awp.results.validation import validation

    files, chosen, output = Files(), options.profiles_from(profiles), options.form_from(form, as_json)
    fail_on = "warning" if strict and fail_on == "error" else fail_on
    outcome = validation(manifests, files, chosen, fail_on, lint=True, verify_digest=verify_digest)
    return options.show("lint", [outcome], output, options.look_from(no_color, no_unicode, files), quiet=quiet)


def simulate(
    manifest: options.Manifest,
    environment: options.Environment = None,
    inputs: options.Inputs = None,
    actor: Annotated[
        str | None, Option("--actor", metavar="TYPE:ID", help="Who acts, for rules on actor.type. Default: the step.")
    ] = None,
    bindings: options.BindingsFile = None,
    profiles: options.Profiles = None,
    strict: Annotated[
        bool, Option("--strict", help="Also exit 1 on a denial, a decision that is not determinable, or a warning.")
    ] = False,
    form: options.Form = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    no_color: options.NoColor = False,
    no_unicode: options.NoUnicode = False,
    version: options.Version = False,
) -> int:
    """Decide every action that a workflow could take, and run nothing.

    Exits 1 if the manifest or an input is invalid, and 3 if a reference cannot be resolved.

    \b
    Example:
      awi-tui awp simulate workflow.yaml --environment production --input version=1.4.0
    """
    from awi_engine.awp.files import Files
    from awi_engine.awp.results.common import outcomes
    from awi_engine.awp.results.simulation import simulation
    from awi_engine.awp.settings import settings

    actor_type = None if actor is None else actor.partition(":")[0]
    if actor_type not in (None, *_ACTORS):
        raise BadParameter(f"expected TYPE:ID, with a type of {', '.join(_ACTORS)}.", param_hint="--actor")
    files, chosen, output = Files(), options.profiles_from(profiles), options.form_from(form, as_json)
    given = options.inputs_from(inputs)
    made = outcomes(
        lambda: settings(manifest, files, chosen, environment, bindings),
        lambda setting: simulation(setting, given, actor_type, strict=strict),
    )
    return options.show("simulate", made, output, options.look_from(no_color, no_unicode, files), quiet=quiet)


def plan(
    manifest: options.Manifest,
    environment: options.Environment = None,
    bindings: options.BindingsFile = None,
    verbose: Annotated[bool, Option("--verbose", help="Also list dependencies and warnings.")] = False,
    profiles: options.Profiles = None,
    strict: options.Strict = False,
    form: options.Form = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    no_color: options.NoColor = False,
    no_unicode: options.NoUnicode = False,
    version: options.Version = False,
) -> int:
    """Show what a run may do and spend, and the order of its steps.

    Exits 1 if the manifest is invalid or a control cannot be enforced, and 3 if a dependency cannot be resolved.

    \b
    Example:
      awi-tui awp plan workflow.yaml --environment production --verbose
    """
    from awi_engine.awp.files import Files
    from awi_engine.awp.results import plan as planning
    from awi_engine.awp.results.common import outcomes
    from awi_engine.awp.settings import settings

    files, chosen, output = Files(), options.profiles_from(profiles), options.form_from(form, as_json)
    made = outcomes(
        lambda: settings(manifest, files, chosen, environment, bindings),
        lambda setting: planning.plan(setting, strict=strict, verbose=verbose),
    )
    return options.show("plan", made, output, options.look_from(no_color, no_unicode, files), quiet=quiet)
