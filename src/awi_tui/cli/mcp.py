"""`awi-tui mcp`."""

from typing import Annotated

from typer import Argument, Option

from awi_engine.core.errors import AwiError
from awi_engine.policy import load_policy
from awi_engine.sources.inputs import STDIN
from awi_tui.cli import check, options

_SDK = '"mcp>=2.4,<3"'  # every shell takes double quotes


def command(
    paths: Annotated[list[str] | None, Argument(metavar="[PATH]...", help="Trace files or folders.")] = None,
    latest: options.Latest = False,
    show_content: options.ShowContent = False,
    redaction: options.Redaction = None,
    policy_file: Annotated[
        str | None, Option("--policy", metavar="FILE", help="The policy that the `check` tool applies.")
    ] = None,
    role: check.Role = None,
    capture_manifest: check.CaptureManifest = None,
    config_file: options.ConfigFile = None,
    input_format: options.InputFormat = "auto",
    log_config: options.LogConfig = None,
) -> int:
    """Serve traces, read-only, to a coding agent: an MCP server on standard input and output.

    It reads only these paths, once. Arguments, results and prompts are withheld unless you pass --show-content.

    \b
    Example:
      awi-tui mcp runs/ --show-content --policy policy.yaml
    """
    try:
        from awi_tui.mcp.server import server_of
    except ImportError as error:  # the SDK is missing, or is its first version
        if not (error.name or "").startswith("mcp"):
            raise
        raise AwiError(
            f"`awi-tui mcp` needs the extra `mcp`: pip install {_SDK}, or pipx inject awi-tui {_SDK}"
        ) from None
    paths = options.paths_from(paths, latest)
    if STDIN in paths:
        raise AwiError("Standard input carries the protocol, so name the traces' files or folders.")
    if policy_file is None and (role or capture_manifest):
        raise AwiError("--role and --capture-manifest need --policy FILE.")
    analyzer = options.analyzer_from(config_file)
    policy = None if policy_file is None else load_policy(policy_file, role, capture_manifest, analyzer.rules)
    found = options.surveyed(paths, lambda trace: trace, options.reading_from(input_format, log_config))
    server_of(found, analyzer, policy, (redaction or "strict") if show_content else None).run("stdio")
    return 0
