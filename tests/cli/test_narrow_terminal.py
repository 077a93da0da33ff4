import pytest
from history.past_runs import session, shell

from awi_tui.cli import output

SHOWN = ("--show-content", "--redaction", "secrets")


@pytest.fixture
def run(home, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("NO_COLOR", "1")
    calls = [shell("cat " + "notes/" * 20)] * 2
    return session(home, "a", *calls, cwd="/code/warehouse-api", prompt="Round 合計 to whole cents. " * 5)


@pytest.mark.parametrize(
    ("words", "kept"),
    [(["ls"], "~$0."), (["ls", *SHOWN], "Round"), (["usage"], "█"), (["cost", *SHOWN], "Carried")],
)
def test_a_table_fits_the_terminal(cli, run, monkeypatch, words, kept):
    monkeypatch.setattr(output, "on_terminal", lambda: True)
    monkeypatch.setattr("awi_tui.cli.spending.on_terminal", lambda: True)
    out = cli(*words, run).out
    assert kept in out
    assert max(len(row) + row.count("合") + row.count("計") for row in out.splitlines() if run.name not in row) <= 80


def test_a_pipe_and_a_file_get_every_column_whatever_the_terminal(cli, run, monkeypatch, tmp_path):
    piped = cli("ls", run, *SHOWN).out
    assert "Calls" in piped
    monkeypatch.setattr(output, "on_terminal", lambda: True)
    cli("ls", run, *SHOWN, "--output", tmp_path / "runs.txt")
    assert (tmp_path / "runs.txt").read_text() == piped
