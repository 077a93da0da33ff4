"""One self-contained HTML file. Its policy lets only its own script and style run, and forbids every request."""

import base64
import hashlib
import html
from importlib.resources import files
from string import Template
from typing import Any

from awi_engine.core.jsontext import dump


def page_text(data: dict[str, Any], summary: str) -> str:
    """`summary` is shown where scripts are off."""
    template, style, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.css", "page.js")
    )
    return Template(template).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        summary=html.escape(summary),
        data=dump(data).replace("<", "\\u003c"),  # so that no recorded text can end its element
    )


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
