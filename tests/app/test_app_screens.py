"""Pictures of each screen. `make generate` copies two of them to docs/."""

import pytest
from driving import NARROW, debugger

from awi_engine.policy import load_policy

DEMO, TRANSCRIPT = "examples/support-agent.otlp.json", "examples/claude-code.jsonl"
SEVERAL = [f"examples/{name}" for name in ("claude-code.jsonl", "cycle.json", "healthy.json", "retries.json")]
SCENES = {  # name: paths, keys
    "opened": ([DEMO], ""),
    "finding": ([DEMO], "]}c"),
    "search": ([DEMO], "/fetch"),
    "call-change": ([TRANSCRIPT], "c]}d"),
    "overview": ([TRANSCRIPT], "o"),
    "traces": (SEVERAL, ""),
    "help": ([DEMO], "?"),
}
SESSION = "src/awi_tui/demo.jsonl"
RUN_SCENES = {"cost": "$", "conversation": "vG", "changes": "C", "story": "o"}


@pytest.fixture(autouse=True)
def relative_paths(examples, monkeypatch):
    monkeypatch.chdir(examples.parent)


@pytest.mark.parametrize("size", [(160, 45), NARROW], ids=["wide", "narrow"])
@pytest.mark.parametrize("scene", SCENES)
def test_screen(picture, scene, size):
    paths, keys = SCENES[scene]
    assert picture(debugger(*paths), keys, size)


@pytest.mark.parametrize("size", [(160, 45), NARROW], ids=["wide", "narrow"])
@pytest.mark.parametrize("scene", RUN_SCENES)
def test_run_screen(picture, scene, size):
    assert picture(debugger(SESSION, show_content=True), RUN_SCENES[scene], size)


def test_cost_without_colour(picture):
    assert picture(debugger(SESSION, color=False), "$", NARROW)


def test_light_with_a_policy(picture, monkeypatch):
    monkeypatch.setenv("COLORFGBG", "0;15")
    assert picture(debugger(TRANSCRIPT, policy=load_policy("examples/policy.yaml")), "]")


def test_private_without_colour(picture):
    assert picture(debugger(DEMO, private=True, color=False), "]")
