"""Reports for CI systems. Findings and verdicts both become a `Sheet`, which each form then writes out."""

from typing import Literal

from awi_engine.results.ci.junit import junit
from awi_engine.results.ci.markdown import markdown
from awi_engine.results.ci.sarif import sarif
from awi_engine.results.ci.sheet import Sheet


def write(sheet: Sheet, format: Literal["sarif", "junit", "markdown"]) -> str:
    return {"sarif": sarif, "junit": junit, "markdown": markdown}[format](sheet)
