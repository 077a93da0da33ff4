"""`awi-tui awp`, with the output and exit codes of AWP's own command line.

Each command imports its engine only when it runs, so that none pays for the others.
"""

from typer import Typer

from awi_tui.cli.awp import audit, manifests, run
from awi_tui.cli.awp.options import Version

app = Typer(
    help="""Check and run workflows of the Agentic Workflow Protocol (v1alpha1), and verify their logs.

    \b
    Examples:
      awi-tui awp lint workflow.yaml
      awi-tui awp plan workflow.yaml
      awi-tui awp run workflow.yaml --bindings bindings.yaml --input version=1.4.0
      awi-tui awp audit --log run.events.jsonl
    """
)


@app.callback()
def _root(version: Version = False) -> None:
    pass


for _command in (manifests.validate, manifests.lint, manifests.simulate, manifests.plan, run.run, audit.audit):
    app.command()(_command)
