import json

import pytest
from build import ORIGIN, agent, model, run, shell, tool
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from awi_engine.core.damage import Damage, DamageKind
from awi_engine.core.model import Origin
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey
from awi_engine.rules.ruleset import builtin_rules
from awi_tui.documents.call_change import call_change_document
from awi_tui.documents.concerns import concerns_of
from awi_tui.documents.finding import concern_document
from awi_tui.documents.gist import gist, searchable
from awi_tui.documents.lens import Lens
from awi_tui.documents.operation import operation_document
from awi_tui.documents.overview import overview_document
from awi_tui.feed.loaded import PolicyVerdict, TraceLoader
from awi_tui.text.lines import LONGEST_LINE, plain
from awi_tui.text.values import value_lines

CONTENT, STRICT = Lens(show_content=True), Lens(show_content=True, level="strict")
KEY = "sk-" + "FAKE0000" * 4
loaded = TraceLoader().load_priced


def shown(*steps, index=0, lens=CONTENT):
    return operation_document(loaded(run(*steps)), index, lens)


def with_role(lines, role):
    return [
        "".join(span.text for span in each.spans if role in span.role.split())
        for each in lines
        if any(role in span.role.split() for span in each.spans)
    ]


def everything(examined, lens):
    texts = [plain(overview_document(examined, lens, 100))]
    texts += [plain(concern_document(examined, each, lens)) for each in concerns_of(examined.summary, lens)]
    for index, operation in enumerate(examined.shape.operations):
        texts += [plain(document(examined, index, lens)) for document in (operation_document, call_change_document)]
        texts += [gist(operation, lens), searchable(operation, lens)]
    return "\n".join(texts)


def test_a_call_in_a_finding_says_why_before_its_content_and_what_to_try_after():
    lines = shown(*[tool("fetch", {"url": "/orders"}, error="503")] * 3, index=1)
    text = plain(lines)
    assert "call 2 of 3: same arguments and same error as op-1" in lines[1].text
    assert [span.target for span in lines[1].spans if span.role == "link"] == [0]
    assert text.index("503") < text.index("url: /orders") < text.index(builtin_rules()["AWI002"].remediation)


def test_a_finding_lists_its_calls_as_targets():
    examined = loaded(run(model(), *[tool("fetch", {}, error="503")] * 3))
    lines = concern_document(examined, concerns_of(examined.summary, Lens())[0], Lens())
    assert [each.target for each in lines if each.target is not None] == [1, 2, 3]
    assert examined.analysis.rules["AWI002"].sections["Why it matters"] in plain(lines)


def test_usage_and_cost_of_a_call_and_of_what_a_parent_holds():
    steps = agent(model((1000, 100)), tool("a", error="no")), agent(model((9000, 900), name="home-made"))
    assert "1.0k in · 100 out · ~$0.0035" in plain(shown(*steps, index=1))
    assert "1 model call · 1 tool call · 1 failed · 1.1k tokens · ~$0.0035" in plain(shown(*steps))
    assert "900 out · unpriced" in plain(shown(*steps, index=4))


def test_damage_and_verdicts_show_at_their_operation_alone():
    trace = run(tool("a"), tool("b"), damage=[Damage(DamageKind.BROKEN_CHAIN, Origin(ORIGIN.file, 2))])
    for number, operation in enumerate(trace.operations, 1):
        operation.origin, operation.index = Origin(ORIGIN.file, number), None
    examined = loaded(trace)
    examined.summary.verdicts = [
        PolicyVerdict(rule_id="no-b", verdict="violated", reason="tool-called", operations=[1])
    ]
    first, second = (plain(operation_document(examined, index, Lens())) for index in (0, 1))
    for alert in ("Line 2: broken hash chain", "VIOLATED no-b: tool-called"):
        assert alert in second
        assert alert not in first


def test_json_is_an_outline_also_where_a_string_holds_it():
    value = {
        "id": 7,
        "code": "7",
        "rows": [{"ok": True, "tags": ["a", 1]}],
        "body": '{"note": "one\\ntwo"}',
        "none": {},
    }
    lines = list(value_lines(value, 0))
    assert [row.rstrip() for row in plain(lines).split("\n")] == [
        "id: 7",
        'code: "7"',
        "rows:",
        "  - ok: true",
        '    tags: ["a", 1]',
        "body:",
        "  note:",
        "    one",
        "    two",
        "none: {}",
    ]
    assert with_role(lines, "number") == ["7", "1"]


def test_a_shell_call_is_its_command_and_output():
    text = plain(shown(tool("shell", {"command": ["bash", "-lc", "ls src"], "workdir": "/w"}, "a.py\nb.py")))
    assert "Command\n  $ ls src\nArguments\n  workdir: /w\nOutput\n  a.py\n  b.py" in text


@pytest.mark.parametrize(
    "call",
    [
        tool("Edit", {"file_path": "a.py", "old_string": "keep\nx = 1", "new_string": "keep\nx = 2"}),
        tool("MultiEdit", {"file_path": "a.py", "edits": [{"old_string": "x = 1", "new_string": "x = 2"}]}),
        tool("apply_patch", "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n- x = 1\n+ x = 2\n*** End Patch"),
        shell(
            "git diff",
            "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n- x = 1\n+ x = 2\ndone\n- a list",
        ),
    ],
)
def test_an_edit_is_a_diff(call):
    lines = shown(call)
    assert (with_role(lines, "removed"), with_role(lines, "added")) == (["- x = 1"], ["+ x = 2"])


def test_a_model_call_shows_its_new_messages_apart_from_the_earlier_ones():
    messages = [
        {"role": "user", "content": "old question"},
        {"role": "assistant", "content": "old answer"},
        {"role": "user", "content": "new question"},
    ]
    call = model(messages=messages, result={"tool_calls": [{"name": "look", "arguments": {"for": "it"}}]})
    new, earlier = plain(shown(call)).split("Earlier  2 messages")
    assert "→ look\n    for: it" in new
    assert ("new question" in new, "old" in new, "old answer" in earlier) == (True, False, True)
    assert "old" not in searchable(call[0], CONTENT)


@pytest.mark.parametrize("lens", [CONTENT, STRICT])
def test_no_secret_shows_anywhere(lens):
    across_a_cut = "x" * (LONGEST_LINE - 10) + " " + KEY
    steps = [
        tool("login", {"password": "hunter2"}, {"body": json.dumps({"api_key": "hunter2"})}),
        tool("login", {"password": "hunter3"}, across_a_cut, extra={"metadata": {"authorization": "hunter2"}}),
        tool("shell", {"command": ["db", "--password", "hunter2"]}, error=f"bad {KEY}"),
        shell("echo " + "x" * 180 + " " + KEY),
        tool("Edit", {"file_path": KEY, "old_string": KEY, "new_string": "token = 'hunter2'"}),
        model(messages=[{"role": "user", "content": KEY}], result=KEY),
    ]
    text = everything(loaded(run(*steps)), lens)
    assert "[REDACTED]" in text
    assert "hunter" not in text
    assert "sk-F" not in text


def test_strict_masks_prompts_results_and_errors():
    call = tool("a", {"path": "shown"}, "hidden", error="hidden too")
    chat = [model(messages=[{"role": "user", "content": f"hidden {n}"}], result=f"hidden {n}") for n in (1, 2)]
    text = everything(loaded(run(call, call, *chat)), STRICT)
    assert "path: shown" in text
    assert "hidden" not in text


@pytest.mark.parametrize(("lens", "word"), [(Lens(), "said"), (Lens(private=True, show_content=True), "rec-")])
def test_a_lens_shows_no_more_than_it_may(lens, word):
    call = tool("rec-tool", {"rec-said": "rec-said"}, error="rec-said", code="rec-said", cwd="/rec-said")
    helper = agent(model(name="rec-model", provider="rec-firm", result="rec-said"), *[call] * 3, name="rec-agent")
    examined = loaded(run(agent(helper), harness="rec-harness"))
    assert word in everything(examined, CONTENT)
    assert word not in everything(examined, lens)


def test_a_long_value_is_whole_and_masked_throughout():
    rows = [f"row {number} of a long log, with no end in sight" for number in range(30_000)]
    rows[22_000] = f"\ud800 {KEY}"
    lines = shown(tool("read", {}, "\n".join(rows)))
    rows[22_000] = "\ud800 [REDACTED]"
    start = [each.text for each in lines[:9]].index(rows[0])
    assert [each.text for each in lines][start : start + len(rows)] == rows
    assert (lines[start + 29_999].text, lines[-1]) == (rows[-1], lines[len(lines) - 1])


@pytest.mark.parametrize("size", [32, 200_000])
@pytest.mark.parametrize("place", [2**20 - 20, 2**20 + 2**15, 2**20 + 2**16 - 20])
def test_a_secret_is_masked_wherever_it_lies_in_a_long_text(place, size):
    text = searchable(tool("read", {}, "." * place + f" password={'z' * size} " + "." * 2**17)[0], CONTENT)
    assert "password=[REDACTED] ." in text
    assert "z" not in text


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["command", "content", "edits", "role", "a\nb"]), inner)
    ),
)


@given(st.sampled_from(["Bash", "Write", "apply_patch", "exec", "other"]), json_values, json_values)
def test_any_value_makes_lines_without_line_breaks(name, first, second):
    examined = loaded(run(tool(name, first, second), tool(name, second, first), model(result=first)))
    for index, operation in enumerate(examined.shape.operations):
        lines = [*operation_document(examined, index, CONTENT), *call_change_document(examined, index, CONTENT)]
        assert not any("\n" in text for text in [gist(operation, CONTENT), *(each.text for each in lines)])


def test_a_file_that_changed_is_a_message(tmp_path):
    use = {"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": "echo " + "long " * 2000}}
    record = {"type": "assistant", "uuid": "u", "sessionId": "s", "message": {"role": "assistant", "content": [use]}}
    (path := tmp_path / "session.jsonl").write_text(json.dumps(record) + "\n" + json.dumps(record | {"uuid": "v"}))
    examined = survey([path], loaded, Options()).results[0]
    index = examined.shape.where(lambda operation: operation.type == "tool")[0]
    call = examined.shape.operations[index]
    call.arguments = replace(call.arguments, line=replace(call.arguments.line, check=0))  # one that was never read back
    path.write_text("{}\n")
    assert "has changed since it was read" in plain(operation_document(examined, index, CONTENT))
    assert gist(call, CONTENT) == searchable(call, CONTENT) == ""


def test_changes_show_what_differs_from_the_last_call_of_the_tool():
    fields = {f"field{number}": number for number in range(20)}
    examined = loaded(
        run(tool("get", fields | {"page": 11}, "x"), tool("other"), tool("get", fields | {"page": 12}, "x"))
    )
    lines = call_change_document(examined, 2, CONTENT)
    assert (with_role(lines, "removed"), with_role(lines, "added")) == (["- page: 11"], ["+ page: 12"])
    assert with_role(lines, "removed-words") + with_role(lines, "added-words") == ["11", "12"]
    assert "17 equal lines" in plain(lines)
    assert "Arguments  changed\nResult  same" in plain(call_change_document(examined, 2, Lens()))
    assert "first call" in plain(call_change_document(examined, 0, CONTENT))


def test_changes_never_take_the_unrecorded_or_the_masked_for_equal():
    assert "cannot be compared" in plain(call_change_document(loaded(run(tool("a"), tool("a"))), 1, CONTENT))
    masked = loaded(run(tool("a", {"token": "one"}), tool("a", {"token": "two"})))
    assert "Arguments  changed\n  The difference lies in what is masked" in plain(
        call_change_document(masked, 1, CONTENT)
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (shell("cd src &&\n  make \x1b[0m"), "cd src && make \\x1b[0m"),
        (tool("Write", {"file_path": "big.txt", "content": "x" * 100_000}), "big.txt"),
        (tool("add", {"a": 1}), '{"a":1}'),
        (tool("unrecorded"), ""),
        (model(result="I will look."), "I will look."),
    ],
)
def test_gist(call, words):
    assert gist(call[0], CONTENT) == words


def test_search_text_is_spelled_as_the_pane_spells_it():
    call = tool("get", {"path": 'C:\\a "b"'}, '{"status": 503}')
    assert searchable(call[0], CONTENT).split("\n") == ['path: C:\\a "b"', "status: 503"]
