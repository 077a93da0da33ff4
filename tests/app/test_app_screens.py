"""Pictures of each screen, in snapshots/. `pytest tests/app --snapshot-update` draws them anew.

docs/screenshot.svg is a copy of the picture `finding-wide`.
"""

import re

import pytest
from driving import NARROW, WIDE, debugger, send, settle

from awi_engine.policy import load_policy

WEB_FONT = re.compile(r"@font-face \{.*?\}\s*", re.DOTALL)  # looking at a picture should fetch nothing
DEMO, TRANSCRIPT = "src/awi_tui/demo.json", "examples/claude-code.jsonl"
SEVERAL = [f"examples/{name}" for name in ("claude-code.jsonl", "cycle.json", "healthy.json", "retries.json")]
SCENES = {  # name: paths, keys
    "start": ([], ""),
    "opened": ([DEMO], ""),
    "finding": ([DEMO], "]}c"),
    "search": ([DEMO], "/fetch"),
    "changes": ([TRANSCRIPT], "c]}d"),
    "overview": ([TRANSCRIPT], "o"),
    "traces": (SEVERAL, ""),
    "help": ([DEMO], "?"),
}


@pytest.fixture
def picture(snap_compare, examples, monkeypatch):
    monkeypatch.chdir(examples.parent)  # so that paths are shown relative
    for name in ("COLORFGBG", "AWI_TUI_THEME"):
        monkeypatch.delenv(name, raising=False)

    def compare(paths, keys, size=WIDE, **options):
        async def play(pilot):
            await settle(pilot)
            for key in keys:
                await send(pilot, key)

        app = debugger(*paths, **options)
        export = app.export_screenshot
        app.export_screenshot = lambda **given: WEB_FONT.sub("", export(**given))
        return snap_compare(app, terminal_size=size, run_before=play)

    return compare


@pytest.mark.parametrize("size", [WIDE, NARROW], ids=["wide", "narrow"])
@pytest.mark.parametrize("scene", SCENES)
def test_screen(picture, scene, size):
    assert picture(*SCENES[scene], size)


def test_light_with_a_policy(picture, monkeypatch):
    monkeypatch.setenv("COLORFGBG", "0;15")
    assert picture([TRANSCRIPT], "]", policy=load_policy("examples/policy.yaml"))


def test_private_without_colour(picture):
    assert picture([DEMO], "]", private=True, color=False)
