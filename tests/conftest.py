import json
import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from awi_engine.formats import AGENTS
from awi_tui.cli import run

# Each would change the snapshots.
for variable in ("NO_COLOR", "TEXTUAL_THEME", "COLORFGBG", "AWI_TUI_THEME"):
    os.environ.pop(variable, None)

from driving import WIDE, send, settle  # noqa: E402
from pytest_textual_snapshot import SVGImageExtension  # noqa: E402

ROOT = Path(__file__).parent.parent
HOME_VARIABLES = re.findall(r"\$(\w+)", " ".join(home.folder for agent in AGENTS.values() for home in agent.homes))
SNAPSHOTS = ROOT / "snapshots"
WEB_FONT = re.compile(r"@font-face \{.*?\}\s*", re.DOTALL)  # looking at a picture should fetch nothing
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
    for name in HOME_VARIABLES:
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


@pytest.fixture
def picture(snap_compare):
    """Whether an app, after some keys, looks like its picture in snapshots/. `--snapshot-update` draws that anew."""

    def compare(app, keys="", size=WIDE):
        async def play(pilot):
            await settle(pilot)
            for key in keys:
                await send(pilot, key)

        export = app.export_screenshot
        app.export_screenshot = lambda **given: WEB_FONT.sub("", export(**given))
        return snap_compare(app, terminal_size=size, run_before=play)

    return compare
