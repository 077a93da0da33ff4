"""`awi-tui mcp`."""

from typing import Annotated

from typer import Argument, Option

from awi_engine.core.errors import AwiError
from awi_engine.core.model import Trace
from awi_engine.core.wording import counted
from awi_engine.gating import analyzer_of
from awi_engine.history.catalog import History, refreshed
from awi_engine.history.selection import Selection
from awi_engine.loading.survey import Survey
from awi_engine.loading.workers import mapper_for
from awi_engine.policy import load_policy
from awi_engine.sources.inputs import STDIN
from awi_tui.cli import check, gate, history_options, options

_SDK = '"mcp>=2.4,<3"'  # every shell takes double quotes


def command(
    paths: Annotated[list[str] | None, Argument(metavar="[PATH]...", help="Trace files or folders.")] = None,
    latest: options.Latest = False,
    history: Annotated[
        bool, Option("--history", help="Let it list, search and open past runs: every agent's, or those under PATH.")
    ] = False,
    projects: history_options.Projects = None,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    policy_file: Annotated[
        str | None, Option("--policy", metavar="FILE", help="The policy that the `check` tool applies.")
    ] = None,
    role: check.Role = None,
    capture_manifest: check.CaptureManifest = None,
    config_file: options.ConfigFile = None,
    rules_files: gate.RulesFiles = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
) -> int:
    """Serve traces, read-only, to a coding agent: an MCP server on standard input and output.

    It reads only these paths, or with --history the agents' past runs. Arguments, results and prompts are withheld
    unless you pass --show-content.

    \b
    Examples:
      awi-tui mcp runs/ --show-content --policy policy.yaml
      awi-tui mcp --history --project . --show-content
    """
    try:
        from awi_tui.mcp.history import Past
        from awi_tui.mcp.server import server_of
    except ImportError as error:  # the SDK is missing, or is its first version
        if not (error.name or "").startswith("mcp"):
            raise
        raise AwiError(
            f"`awi-tui mcp` needs the extra `mcp`: pip install {_SDK}, or pipx inject awi-tui {_SDK}"
        ) from None
    if (history and latest) or (projects and not history):
        raise AwiError("--project needs --history, and --latest goes without it.")
    paths = options.with_runs(paths) if history else options.paths_from(paths, latest)
    if STDIN in paths:
        raise AwiError("Standard input carries the protocol, so name the traces' files or folders.")
    if policy_file is None and (role or capture_manifest):
        raise AwiError("--role and --capture-manifest need --policy FILE.")
    analyzer = analyzer_of(config_file, rules=rules_files or ())
    policy = None if policy_file is None else load_policy(policy_file, role, capture_manifest, analyzer.rules)
    reading, mapper = options.reading_from(input_format, log_config), mapper_for()

    def past_runs() -> History:
        known = refreshed(paths, analyzer.config, mapper=mapper, options=reading)
        if not projects:
            return known
        unread = [f"{counted(len(known.failed), 'file')} of unknown projects could not be read."]
        return History(Selection(projects=tuple(projects)).among(known.runs), warnings=unread * bool(known.failed))

    found = Survey[Trace]([], []) if history else options.surveyed(paths, lambda trace: trace, reading)
    past = Past(past_runs, mapper, reading) if history else None
    server_of(found, analyzer, policy, (redaction or "strict") if show_content else None, past).run("stdio")
    return 0
