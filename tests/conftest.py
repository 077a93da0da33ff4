import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from awi_tui.cli import run

# Either would change the snapshots.
os.environ.pop("NO_COLOR", None)
os.environ.pop("TEXTUAL_THEME", None)

from pytest_textual_snapshot import SVGImageExtension

ROOT = Path(__file__).parent.parent
SNAPSHOTS = ROOT / "snapshots"
SVGImageExtension.dirname = classmethod(lambda cls, *, test_location: str(SNAPSHOTS / test_location.basename))

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test may see the agent logs of the machine that runs it."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def cli(capfdbinary):
    """Runs a command line in this process: `cli("stats", path, "--json")` has `.code`, `.out`, `.err` and `.json`."""

    def call(*args, program="awi-tui"):
        capfdbinary.readouterr()
        code = run(list(map(str, args)), program=program)
        out, err = capfdbinary.readouterr()
        return Done(code, out.decode(), err.decode())

    return call


@pytest.fixture
def examples():
    return ROOT / "examples"
