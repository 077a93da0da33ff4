"""Writes the open trace to a file, as `export` does."""

import os
from functools import partial
from typing import TYPE_CHECKING

from awi_engine.core.errors import AwiError
from awi_engine.core.storage import write_new
from awi_tui import __version__
from awi_tui.documents.lens import Lens
from awi_tui.feed.loaded import LoadedTrace, TraceLoader
from awi_tui.state.jobs import Job
from awi_tui.state.prompt import Prompt
from awi_tui.state.session import Session

if TYPE_CHECKING:
    from awi_engine.export.shapes import Target

_SUFFIXES = {"html": ".html", "markdown": ".md", "bundle": ".zip", "awi": ".awi.json", "otlp": ".otlp.json"}


def ask_to_export(session: Session, loaded: LoadedTrace, target: "Target") -> None:
    def accepted(path: str) -> None:
        session.say("Exporting…")
        Job(session.pool).call(partial(_export, loaded, session.loader, session.lens, target, path), session.say)

    name = session.library.alias(loaded.summary.trace_id) + _SUFFIXES[target]
    session.prompt = Prompt("export to", "a new file", name, accepted=accepted)


def _export(loaded: LoadedTrace, loader: TraceLoader, lens: Lens, target: "Target", path: str) -> str:
    """It holds no more of prompts, results and errors than the screen shows. Returns what there is to say."""
    from awi_engine.export.exporter import Exporter
    from awi_engine.loading.survey import Survey

    trace, level = loaded.shape.trace, lens.level if lens.content else "strict"
    try:
        found = Survey([trace], list(trace.files), lost=not trace.complete)
        generator = f"awi-tui {__version__}"
        data, _ = Exporter(found, level, generator=generator, analyzer=loader.analyzer, policy=loader.policy).write(
            target
        )
        write_new(os.path.expanduser(path), data)
    except AwiError as error:
        return "The export could not be written." if lens.private else str(error)
    if level == "secrets":
        return f"Wrote {path}, with secrets masked. Read it before you send it."
    remedy = "" if lens.private else f": {'r' if lens.content else 'c'} includes them"
    return f"Wrote {path}. Prompts, results and errors are masked{remedy}."
