import csv
import gzip
import io
import json
import shutil
from pathlib import Path

import pytest
from formats.claude_lines import assistant, of_agent, said
from jsonschema import validate
from past_runs import lines, save, session, shell
from reading import SAMPLES, write

from awi_engine.core.run_ids import run_id
from awi_engine.core.storage import data_folder
from awi_engine.schemas import schema

SECRET = "ghp_" + "a1B2" * 9
SHOWN = ("--show-content", "--redaction", "secrets")


def names(done):
    return [Path(run["file"]).stem for run in done.json["runs"]]


def found(cli, *args):
    return [match["operationId"] for match in cli("grep", *args, "--json").json["matches"]]


def spans(path, *users):
    def span(number, user):
        pairs = {"gen_ai.operation.name": "chat", "user.id": user, "gen_ai.usage.output_tokens": "5"}
        attributes = [{"key": key, "value": {"stringValue": value}} for key, value in pairs.items()]
        return {"traceId": f"{number:032x}", "spanId": f"{number:016x}", "name": "chat", "attributes": attributes}

    listed = [span(number, user) for number, user in enumerate(users, 1)]
    return write(path, {"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]})


@pytest.mark.parametrize(
    "words", [["ls", "--by", "agent"], ["usage"], ["grep", "ls"], ["note", run_id("a"), "--add", "x"]]
)
def test_results_fit_their_schemas(cli, home, words):
    session(home, "a", shell("ls"))
    validate(cli(*words, "--json").json, schema(words[0]))
    assert cli(*words).out


def test_every_sample_has_the_totals_of_stats(cli):
    for sample in SAMPLES.iterdir():
        totals = cli("stats", sample, "--json").json["totals"]
        runs, usage = cli("ls", sample, "--json").json["runs"], cli("usage", sample, "--json").json["totals"]
        assert len(runs) == totals["traces"]
        assert len(runs) > 1 or runs[0].items() >= totals.items()
        assert usage.items() - {("runs", usage["runs"])} <= {(key, totals[key]) for key in usage if key != "runs"}


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ([], ["blog", "shop"]),
        (["--project", "SHOP"], ["shop"]),
        (["--project", "/code"], ["blog", "shop"]),
        (["--project", "bl*", "--agent", "Claude"], ["blog"]),
        (["--project", "sho"], []),
        (["--until", "2026-03-02", "--timezone", "UTC"], ["shop"]),
        (["--where", "session=blog"], ["blog"]),
        (["--limit", "1"], ["blog"]),
    ],
)
def test_filters(cli, home, flags, wanted):
    session(home, "shop"), session(home, "blog", cwd="/code/blog", start="2026-03-03T00:00:00")
    assert names(cli("ls", *flags, "--json")) == wanted


def test_a_damaged_session_is_named_and_the_rest_go_on(cli, home):
    folder = session(home, "good").parent
    write(folder / "junk.jsonl", b"\x00\x01 junk\n"), write(folder / "empty.jsonl")
    write(folder / "title.jsonl", {"type": "summary", "summary": "A title."})
    for _ in range(2):
        done = cli("ls", "--json")
        assert (done.code, names(done), done.json["complete"]) == (0, ["good"], False)
        assert ["junk.jsonl" in warning for warning in done.json["warnings"]] == [True]
    assert cli("usage", "--json").json["totals"]["tokensAreLowerBound"]


def test_a_title_is_the_first_real_prompt_redacted(cli, home):
    cleared = lines("a", prompt="<command-name>/clear</command-name>")
    save(home, "a", cleared[:1] + lines("a", prompt=f"Use\n{SECRET} \x1b[31mnow."))
    title = cli("ls", *SHOWN, "--json").json["runs"][0]["title"]
    assert (title.startswith("Use [REDACTED]"), "\x1b" in title) == (True, False)
    assert cli("ls", "--show-content", "--json").json["runs"][0]["title"] == "[REDACTED]"


def test_an_id_opens_only_its_own_run(cli, tmp_path):
    [run] = cli("ls", spans(tmp_path / "spans.json", "ann", "bob"), "--where", "user=bob", "--json").json["runs"]
    for word in (run["id"], run["id"].upper(), f"{2:032x}"):
        assert cli("stats", word, "--json").json["totals"]["traces"] == 1
    assert cli("stats", run["id"], tmp_path, "--json").json["totals"]["traces"] == 2
    assert cli("diff", run["id"], run["id"], "--json").code == 0
    assert "no such file, folder or run" in cli("stats", "0123456789").err


def test_grouping_by_an_attribute_and_an_unknown_one(cli, tmp_path):
    path = spans(tmp_path / "spans.json", "ann", "bob", "bob")
    rows = cli("usage", path, "--by", "user", "--json").json["rows"]
    assert [(row["key"], row["runs"], row["outputTokens"]) for row in rows] == [("bob", 2, 10), ("ann", 1, 5)]
    assert "bob · 2 runs" in cli("ls", path, "--by", "user.id").out
    assert "Did you mean user.id" in cli("ls", path, "--where", "user.ID=bob").out
    assert cli("ls", path, "--where", "user.id=cat", "--json").json["warnings"] == []


def test_spend_falls_on_the_day_of_each_call(cli, home):
    session(home, "a", shell("ls"), start="2026-03-01T23:59:45")

    def rows(*flags):
        return {row["key"]: row["outputTokens"] for row in cli("usage", *flags, "--json").json["rows"]}

    assert rows("--timezone", "UTC") == {"2026-03-01": 100, "2026-03-02": 100}
    assert rows("--timezone", "UTC", "--by", "week") == {"2026-02-23": 100, "2026-03-02": 100}
    assert rows("--timezone", "UTC", "--by", "month", "--since", "2026-03-02") == {"2026-03": 100}
    assert rows("--timezone", "Asia/Kathmandu") == {"2026-03-02": 200}


@pytest.mark.parametrize("command", ["usage", "stats"])
def test_a_fork_and_the_totals_that_it_inherits_count_once(cli, home, command):
    def saved(output):
        return {"type": "cost-state", "modelUsage": {"claude-sonnet-4-5": {"outputTokens": output}}}

    parent = lines("s", ("Task", {"prompt": "Look."}, "Found."))
    folder = save(home, "s", [*parent, saved(250)]).parent
    write(folder / "s/subagents/agent-x.jsonl", *of_agent("x", assistant("sub", said("Hm."))))
    save(home, "fork", [*parent, *lines("fork", start="2026-03-02T11:00:00"), saved(350)])
    totals = cli(command, folder, "--json").json["totals"]
    assert (totals["outputTokens"], totals["modelCalls"], totals["toolCalls"]) == (350, 4, 1)


def test_csv_keeps_text_as_text(cli, home):
    session(home, "a", cwd='=HYPERLINK("x"),1')
    [row] = csv.DictReader(io.StringIO(cli("usage", "--by", "project", "--format", "csv").out))
    assert (row["key"], row["outputTokens"], row["cacheReadTokens"]) == ('\'=HYPERLINK("x"),1', "100", "")


@pytest.mark.parametrize("text", ['say "hi" \\ <b>', "Größe", "größe", "ПРИВЕТ", "привет", "你好", "a😀b", "src/a.py"])
@pytest.mark.parametrize("form", ["escaped", "raw", "utf-16", "gzip"])
def test_text_is_found_however_the_file_spells_it(cli, tmp_path, text, form):
    made = lines("a", shell("ls", 'say "hi" \\ <b> Größe ПРИВЕТ 你好 a😀b src/a.py'))
    written = "".join(json.dumps(each, ensure_ascii=form == "escaped") + "\n" for each in made)
    if form == "escaped":
        written = written.replace("/", "\\/").replace("<", "\\u003c")
    data = written.encode("utf-16" if form == "utf-16" else "utf-8")
    assert found(cli, text, write(tmp_path / "a.jsonl", gzip.compress(data) if form == "gzip" else data)) == ["op-3"]


def test_a_capital_asks_for_that_case(cli, home):
    session(home, "a", shell("ls", "walrus"))
    assert (found(cli, "Walrus"), found(cli, "Walrus", "-i")) == ([], ["op-3"])


def test_no_part_of_a_secret_is_found_or_shown(cli, home):
    session(home, "a", shell("env", f"GITHUB={SECRET} walrus"))
    assert found(cli, SECRET[:12]) == []
    assert "GITHUB=[REDACTED] walrus" in cli("grep", "walrus", *SHOWN).out
    assert "GITHUB" not in cli("grep", "walrus", "--show-content").out + cli("grep", "walrus", "--json").out


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (["--edited", "cart.py"], ["op-3"]),
        (["--read", "*.py"], ["op-3", "op-5"]),
        (["--ran", "git push --force"], ["op-7"]),
        (["rejected", "--ran", "git"], ["op-7"]),
    ],
)
def test_by_what_a_call_did(cli, home, words, wanted):
    calls = shell("sed -i s/a/b/ src/cart.py"), shell("cat cart.py"), shell("git push -f", "Exit code 1\nrejected")
    path = session(home, "a", *calls, shell("echo git push --force cart.py"))
    assert found(cli, *words) == found(cli, *words, path) == wanted


def test_an_error_that_recurs_in_a_project(cli, home):
    for number, (command, cwd) in enumerate(
        [("./run lint a", "/p"), ("cd /p && ./run lint", "/p"), ("./run lint", "/q")]
    ):
        folder = session(
            home, f"s{number}", shell(command, f"Exit code 2\nno such subcommand, line {number}"), cwd=cwd
        ).parent
    failure = shell("./run lint c", "Exit code 2\nno such subcommand, line 9")
    save(home, "copy", [json.loads(each) for each in (folder / "s0.jsonl").read_text().splitlines()])
    session(home, "other", shell("./run test", failure[2]), cwd="/p")
    assert cli("stats", folder, "--json").json["recurringErrors"] == []
    session(home, "third", failure, cwd="/p")
    [error] = cli("stats", folder, "--json").json["recurringErrors"]
    assert (error["project"], error["tool"], error["sessions"]) == ("/p", "Bash", 3)


def test_notes_are_added_listed_and_removed(cli, home):
    path = session(home, "a", shell("ls"))
    cli("note", path, "--add", "Whole.\x1b[2J"), cli("note", path, "--at", "op-3", "--add", "Here.")
    assert "\x1b" not in cli("note", path).out
    assert [note["number"] for note in cli("note", path, "--at", "op-3", "--json").json["notes"]] == [2]
    assert [note["text"] for note in cli("note", path, "--remove", 1, "--json").json["notes"]] == ["Here."]
    for wrong in (["--remove", 2], ["--remove", 0], ["--at", "op-99", "--add", "x"], ["--add", " "]):
        assert cli("note", path, *wrong).code == 1


def test_a_stored_note_opens_and_follows_its_call(cli, home):
    shutil.copytree(SAMPLES.parent / "stored/notes-1", data_folder() / "notes")
    made = lines("a", shell("ls"))
    for before, alias in (([], "op-3"), (lines("earlier"), "op-5")):
        [note] = cli("note", save(home, "a", before + made), "--json").json["notes"]
        assert (note["operationId"], note["text"]) == (alias, "It lists the wrong folder.")


def test_a_regular_expression_that_finds_nothing_is_said_to_be_taken_as_text(cli, home):
    session(home, "a", shell("git push origin"), shell("ls|wc"))
    assert "regular expression" in cli("grep", "git.*origin").err
    assert cli("grep", "ls|wc").err == cli("grep", "absent.py").err == ""


def test_latest_looks_up_to_the_top_of_a_repository_and_no_further(cli, home, monkeypatch):
    (inner := home / "shop/src/cart").mkdir(parents=True)
    monkeypatch.chdir(inner)
    session(home, "above", cwd=str(home))
    (home / "shop/.git").mkdir()
    assert cli("stats", "--latest").code == 1
    session(home, "top", cwd=str(home / "shop"))
    assert "top.jsonl" in cli("stats", "--latest").out
    (home / "shop/.git").rmdir()
    assert cli("stats", "--latest").code == 1


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_usage_is_the_same_with_and_without_the_parser(cli, home, form):
    session(home, "a")
    session(home, "b", start="2026-03-04T10:00:00")
    plain = cli("usage", *form).out
    assert "2026-03-04" in plain
    assert plain == cli("usage", "--by", "day", *form).out
