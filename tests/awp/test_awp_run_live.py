"""A run's log in the app, while it grows."""

from awp_manifests import workflow
from awp_runs import DONE, LOG, SILENCE, OnTerminal, arguments, bindings, check_ending, scripted_model, until
from driving import opened


def test_the_app_follows_a_run_with_its_tokens_and_cost(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    document = workflow({"id": "work", "agent": "clerk", "retries": 1}, agent={"tools": None})
    with scripted_model() as model:
        model.script = [("no_such_tool", {}), SILENCE, DONE]
        with OnTerminal("-m", "awi_tui", *arguments(document, bindings(model))) as terminal:
            until(lambda: len(model.requests) == 2 or terminal.process.poll() is not None)
            with opened(tmp_path / LOG, follow=True) as user:
                assert "110 tokens" in user.wait_for("$0.12").screen
                model.over.set()  # the call that waits gets no answer, and the step is tried again
                assert terminal.ended() == 0
                assert "220 tokens" in user.wait_for("workflow.completed").wait_for("$0.24").screen
    check_ending(cli)
