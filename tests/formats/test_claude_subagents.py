import pytest
from claude_lines import assistant, embedded, of_agent, result, said, use, user
from reading import found_in, load, tokens, tools, tree, write

from awi_engine.core.model import resolve

ASK = assistant("m1", use("t", "Task", prompt="Look around.", subagent_type="Explore"), model="opus")
ANSWER = result("t", "Nothing here.", toolUseResult={"agentId": "a1", "usage": {"input_tokens": 9999}})
WORK = [assistant("m2", use("r", "Read"), model="haiku"), result("r")]
CHILD = of_agent("a1", user("Look around.", parentUuid=None), *WORK)
TREE = ["opus", "Task", " Explore", "  haiku", "  Read"]


@pytest.mark.parametrize("place", ["", "s/subagents", "s/subagents/workflows/w1"])
def test_its_file_comes_along_and_counts_once(tmp_path, place):
    session = write(tmp_path / "s.jsonl", ASK, ANSWER)
    write(tmp_path / place / "agent-a1.jsonl", *CHILD)
    for trace in (load(session), load(tmp_path)):
        assert (tree(trace), tokens(trace), trace.damage) == (TREE, (200, 100), [])


def test_embedded_progress_and_its_own_file_are_merged(tmp_path):
    session = write(tmp_path / "s.jsonl", ASK, *embedded("a1", "t", user("Look around."), *WORK), ANSWER)
    assert tree(load(session)) == TREE
    write(tmp_path / "agent-a1.jsonl", *CHILD, *of_agent("a1", assistant("m3", said("Nothing."), model="haiku")))
    assert (tree(load(session)), tokens(load(session))) == ([*TREE, "  haiku"], (300, 150))


def test_one_still_running_is_known_by_its_prompt(tmp_path):
    write(tmp_path / "s/subagents/agent-a1.jsonl", *CHILD)
    assert tree(load(write(tmp_path / "s.jsonl", ASK))) == TREE


def test_its_description_names_it_and_its_call(tmp_path):
    write(tmp_path / "s/subagents/agent-a1.jsonl", *of_agent("a1", *WORK))
    write(tmp_path / "s/subagents/agent-a1.meta.json", {"agentType": "reviewer", "toolUseId": "t"})
    assert tree(load(write(tmp_path / "s.jsonl", ASK)))[2] == " reviewer"
    assert found_in(tmp_path).skipped == {}


def test_early_versions_chain_its_lines_in_the_session_file(tmp_path):
    lines, parent = [], None
    for each in CHILD:
        lines.append({key: value for key, value in each.items() if key != "agentId"} | {"parentUuid": parent})
        parent = each["uuid"]
    assert tree(load(write(tmp_path / "s.jsonl", ASK, *lines, result("t")))) == TREE


def test_a_forked_one_leaves_out_the_lines_of_its_parent(tmp_path):
    write(tmp_path / "agent-a1.jsonl", *of_agent("a1", ASK, *WORK))
    trace = load(write(tmp_path / "s.jsonl", ASK, ANSWER))
    assert (tree(trace), tokens(trace)) == (TREE, (200, 100))


def test_the_id_in_its_answer_links_it_and_is_no_part_of_the_result(tmp_path):
    answer = result("t", [said("Nothing here."), said("agentId: a1 (for resuming)\n<usage>duration_ms: 9</usage>")])
    write(tmp_path / "agent-a1.jsonl", *of_agent("a1", *WORK))
    trace = load(write(tmp_path / "s.jsonl", ASK, answer))
    assert (tree(trace), resolve(tools(trace)[0].result)) == (TREE, "Nothing here.")


def test_a_missing_one_is_warned_of(tmp_path):
    [warning] = load(write(tmp_path / "s.jsonl", ASK, ANSWER)).damage
    assert "subagent's record was not found" in warning.what
    assert not warning.lossy


def test_it_opens_alone(tmp_path):
    assert tree(load(write(tmp_path / "agent-a1.jsonl", *CHILD))) == ["subagent", " haiku", " Read"]


def test_a_recorded_id_cannot_lead_to_a_file_elsewhere(tmp_path):
    write(tmp_path / "secret.jsonl", *CHILD)
    (tmp_path / "logs/agent-x").mkdir(parents=True)
    session = write(tmp_path / "logs/s.jsonl", ASK, result("t", toolUseResult={"agentId": "x/../../secret"}))
    assert found_in(session).files == [str(session)]
