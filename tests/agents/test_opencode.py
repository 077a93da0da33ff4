import sqlite3
import zipfile
from contextlib import closing

import pytest
from agent_logs import kinds, millis, outcomes
from layout import insert, unpack
from reading import found_in, load, tokens, totals, tree, write

from awi_engine.core.damage import DamageKind
from awi_engine.core.errors import AwiError
from awi_engine.loading.live import Live
from awi_engine.loading.run import Options
from awi_engine.sources.database import Database

CREDENTIALS = {"account": [{"id": "a", "access_token": "plain-words-that-no-redactor-knows"}]}


def info(own="ses_1", **fields):
    return {
        "id": own,
        "title": "New session - 2026-03-02T10:00:00.000Z",
        "version": "1.19.5",
        "directory": "/shop",
        "time": {"created": millis(0)},
    } | fields


def user(second, said):
    return {"info": {"role": "user", "time": {"created": millis(second)}}, "parts": [{"type": "text", "text": said}]}


def counts(given=100, **others):
    return {"input": given - 40, "output": 15, "reasoning": 5, "cache": {"read": 40, "write": 0}} | others


def reply(second, *parts, given=100, **fields):
    times = {"created": millis(second), "completed": millis(second + 1)}
    facts = {"role": "assistant", "modelID": "gpt-5", "time": times, "tokens": counts(given)} | fields
    step = {"type": "step-finish", "tokens": facts["tokens"]}
    return {"info": facts, "parts": [{"type": "step-start"}, *parts, step]}


def tool(name="bash", status="completed", **state):
    return {"type": "tool", "tool": name, "callID": "c", "state": {"status": status, "input": {}} | state}


def tables_1(*sessions):
    tables = {"session": [], "message": [], "part": []}
    for about, messages in sessions:
        own = about["id"]
        row = {"id": own, "parent_id": about.get("parentID"), "directory": "/shop", "time_created": millis(0)}
        tables["session"].append(row | {"time_updated": millis(0)})
        for message in messages:
            time = message["info"]["time"]["created"]
            row = {"id": f"msg_{own}{time}", "session_id": own, "time_created": time, "time_updated": time}
            tables["message"].append(row | {"data": message["info"]})
            for place, part in enumerate(message["parts"]):
                tables["part"].append(row | {"id": f"prt_{own}{time}{place}", "message_id": row["id"], "data": part})
    return tables


def tree_of(*sessions):
    files = {}
    for about, _ in sessions:
        files[f"storage/session/p/{about['id']}.json"] = about
    tables = tables_1(*sessions)
    for row in tables["message"]:
        ids = {"id": row["id"], "sessionID": row["session_id"]}
        files[f"storage/message/{row['session_id']}/{row['id']}.json"] = row["data"] | ids
    for row in tables["part"]:
        ids = {"id": row["id"], "sessionID": row["session_id"], "messageID": row["message_id"]}
        files[f"storage/part/{row['message_id']}/{row['id']}.json"] = row["data"] | ids
    return files


PARENT = info(), [user(1, "Go"), reply(2, tool("task", output="Seen", metadata={"sessionId": "ses_2"}))]
CHILD = info("ses_2", parentID="ses_1"), [user(3, "Look"), reply(4)]
OTHER = info("ses_3"), [user(5, "Stop"), reply(6, given=700)]
FAMILY = ["turn 1", " gpt-5", " task", "  subagent", "   gpt-5"]


@pytest.fixture
def export(tmp_path):
    return lambda *messages, **about: load(write(tmp_path / "e.json", {"info": info(**about), "messages": messages}))


@pytest.fixture
def database(tmp_path):
    return unpack({"data/opencode.db": tables_1(PARENT, CHILD, OTHER) | CREDENTIALS}, tmp_path)


@pytest.mark.parametrize(
    ("part", "outcome"),
    [
        (tool(output="", metadata={"exit": 0}), "ok"),
        (tool(output="", metadata={"exit": 2}), "error"),
        (tool("invalid", output="No such tool"), "error"),
        (tool(status="error", error="File not found"), "error"),
        (tool(status="error", error="The user rejected permission to use this specific tool call."), "declined"),
        (tool(status="error", error={"type": "permission.rejected", "message": "No"}), "declined"),
        (tool(status="running"), "unknown"),
    ],
)
def test_outcomes(export, part, outcome):
    assert outcomes(export(reply(1, part))) == [outcome]


@pytest.mark.parametrize(
    ("version", "total", "output"), [("1.3.13", None, 15), ("1.4.1", None, 20), ("1.3.13", 120, 20), ("1.4.1", 115, 15)]
)
def test_reasoning_counts_once_in_every_version(export, version, total, output):
    assert tokens(export(reply(1, tokens=counts(total=total)), version=version)) == (100, output)


def test_a_fork_counts_only_what_is_its_own(export):
    assert tokens(export(reply(1), reply(9, given=300), time={"created": millis(5)})) == (300, 20)


def test_the_sessions_own_totals_are_compared(export):
    trace = export(reply(1), tokens=counts(150))
    assert (tokens(trace), kinds(trace)) == ((150, 20), [DamageKind.BELOW_STATED])


@pytest.mark.parametrize(
    ("about", "short"),
    [
        ({}, False),
        ({"title": "Orders"}, True),
        ({"title": "Orders", "parentID": "ses_0"}, False),
        ({"title": "Orders (fork #1)", "time": {"created": millis(2)}}, False),
    ],
)
def test_a_title_tells_of_a_call_that_is_not_counted(export, about, short):
    trace = export(user(1, "Go"), reply(3), tokens=counts(), **about)
    assert (tokens(trace), totals(trace).model_calls, kinds(trace)) == ((100, 20), 1, [])
    assert totals(trace).tokens_are_floor is short


def test_a_title_excuses_no_difference_from_the_sessions_totals(export):
    assert kinds(export(reply(1), tokens=counts(150), title="Orders")) == [DamageKind.BELOW_STATED]


def test_an_export_lacks_its_subagent_and_says_so(export):
    assert kinds(export(*PARENT[1])) == [DamageKind.MISSING_SUBAGENT]


def test_the_tree_from_a_sessions_file_or_from_its_folder(tmp_path):
    first = unpack(tree_of(PARENT, CHILD), tmp_path)
    assert tree(load(first)) == tree(load(tmp_path)) == FAMILY
    assert not found_in(tmp_path).skipped


def test_a_broken_file_of_the_tree_is_a_loss(tmp_path):
    first = unpack(tree_of(PARENT), tmp_path)
    max(tmp_path.glob("storage/part/*/*.json")).write_text('{"id": ')
    assert not load(first).complete


def test_a_database_whole_or_one_session_of_it(database):
    assert [tokens(trace) for trace in found_in(database).results] == [(200, 40), (700, 20)]
    assert tree(load(f"{database}#ses_1")) == FAMILY
    with pytest.raises(AwiError, match="no such session"):
        load(f"{database}#ses_9")


def test_version_2_is_read_in_place_of_the_tables_that_it_left_behind(tmp_path):
    call = {"type": "tool", "id": "c", "name": "shell", "state": {"status": "completed", "metadata": {"exit": 1}}}
    data = {"time": {"created": millis(1)}, "model": {"id": "gpt-5"}, "tokens": counts(900), "content": [call]}
    row = {"id": "m", "session_id": "ses_1", "type": "assistant", "seq": 1, "time_updated": millis(1), "data": data}
    newer = {"session_v2": [{"id": "ses_1", "directory": "/shop"}], "session_message": [row]}
    trace = load(unpack({"opencode.db": tables_1(PARENT) | newer}, tmp_path))
    assert (tokens(trace), outcomes(trace), trace.cwd) == ((900, 20), ["error"], "/shop")


def test_a_row_that_cannot_be_read_is_a_loss(database):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE part SET data = '{' WHERE data LIKE '%callID%'")
    assert not load(f"{database}#ses_1").complete


def test_reading_changes_nothing_and_leaves_nothing(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    before = database.read_bytes()
    found_in(database)
    assert (list(database.parent.iterdir()), database.read_bytes()) == ([database], before)


@pytest.mark.parametrize("function", ["json_extract", "of_a_later_sqlite"])
def test_an_index_over_an_expression_is_no_damage(database, function):
    with closing(sqlite3.connect(database)) as agent, agent:
        agent.create_function("of_a_later_sqlite", 2, max, deterministic=True)
        agent.execute(f"CREATE INDEX roles ON message (session_id, {function}(data, '$.role'))")
    assert [tokens(trace) for trace in found_in(database).results] == [(200, 40), (700, 20)]


def test_only_the_tables_asked_for_can_be_read(database):
    with pytest.raises(AwiError):
        Database(str(database)).read(["session"], lambda snapshot: list(snapshot.rows("SELECT * FROM account")))


def test_a_running_agents_session_is_followed_and_its_writes_are_not_held_up(database):
    with closing(sqlite3.connect(database, timeout=0)) as agent:
        agent.execute("PRAGMA journal_mode = WAL")
        live = Live([f"{database}#ses_3"], tokens, Options())
        assert live.refresh().results == [(700, 20)]
        insert(agent, {name: rows for name, rows in tables_1((OTHER[0], [reply(8)])).items() if name != "session"})
        assert live.refresh() is None  # not committed
        agent.commit()
        assert live.refresh().results == [(800, 40)]


def test_a_bundle_holds_the_run_and_not_the_database(cli, database, tmp_path):
    cli("export", database, "--to", "bundle", "--output", tmp_path / "run.zip")
    with zipfile.ZipFile(tmp_path / "run.zip") as bundle:
        content = b"".join(map(bundle.read, bundle.namelist()))
    assert (b"gpt-5" in content, b"SQLite" in content, b"plain-words" in content) == (True, False, False)


def test_another_programs_database_is_no_trace_and_a_damaged_one_is_a_loss(database, tmp_path):
    other = unpack({"data/mail.db": CREDENTIALS}, tmp_path)
    assert "is a database of no agent" in found_in(database.parent).skipped[str(other)]
    database.write_bytes(database.read_bytes()[:5000])
    with pytest.raises(AwiError, match="is damaged"):
        found_in(database)


def test_a_database_that_is_followed_shows_its_new_sessions(database):
    live = Live([database], tokens, Options())
    assert len(live.refresh().results) == 2
    with closing(sqlite3.connect(database)) as agent, agent:
        insert(agent, tables_1((info("ses_4"), [reply(8, given=900)])))
    assert live.refresh().results == [(200, 40), (700, 20), (900, 20)]
