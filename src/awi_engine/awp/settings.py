"""The pipeline that `simulate`, `plan`, `run` and `recheck` share: load, validate, resolve."""

import time
from collections.abc import Collection

from awi_engine.awp.bindings import Bindings, read_bindings
from awi_engine.awp.decide.decision import Setting
from awi_engine.awp.files import Files
from awi_engine.awp.manifest.resolve import workflows
from awi_engine.awp.manifest.validate import validate_file


def settings(
    path: str, files: Files, profiles: Collection[str], environment: str | None = None, bindings_path: str | None = None
) -> list[Setting]:
    """One for each workflow in a file, ready to decide on. Raises `Refusal`."""
    found = workflows(validate_file(files.read(path), profiles), files, profiles)
    bindings = Bindings() if bindings_path is None else read_bindings(files.read(bindings_path))
    today = time.strftime("%Y-%m-%d", time.gmtime())
    return [Setting(workflow, environment, bindings, today) for workflow in found]
