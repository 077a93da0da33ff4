import pytest
from build import agent, mark, model, run, step, tool
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from awi_engine.core.model import Failure
from awi_engine.export.exporter import Exporter
from awi_engine.loading.survey import Survey
from awi_engine.trace_analysis import Analyzer

KEY = "sk-ant-api03-" + "a1B2c3D4" * 6
EDIT = {"file_path": "cart.py", "old_string": "a\nb\n", "new_string": "a\nc\n"}


def markdown(*steps, level="secrets"):
    exporter = Exporter(Survey([run(*steps)], ["run.json"]), level, generator="test", analyzer=Analyzer())
    return exporter.write("markdown")[0].decode()


def asked(text):
    return mark("turn", messages=[{"role": "user", "content": text}])


def test_it_tells_the_conversation_with_edits_as_diffs_and_subagents_quoted():
    helper = step("tool", "Task", agent(model(result="Found it.")), arguments={"task": "Look"}, result="ok")
    text = markdown(asked(f"Fix it with {KEY}"), tool("Edit", EDIT), helper, model(result="Done."))
    assert "**User** · op-1\n\n```text\nFix it with [REDACTED:1]\n```" in text
    assert "```diff\n a\n-b\n+c\n```" in text
    assert "- `cart.py` +1 -1 · op-2" in text
    assert "> ```text\n> Found it.\n> ```" in text
    assert text.endswith("```text\nDone.\n```\n")


def test_strict_masks_what_was_said_and_tells_how_to_include_it():
    failed = step("tool", "Bash", arguments={"command": "make"}, status="error", error=Failure(None, "no rule"))
    text = markdown(asked("Fix it"), failed, tool("Read", {"path": "a"}, "the file"), level="strict")
    assert not any(words in text for words in ("Fix it", "no rule", "the file"))
    assert "<code>make</code> · ✗ failed" in text
    assert "--redaction secrets" in text


PIECES = [
    "`",
    "```",
    "\n",
    "\r",
    "\n\n",
    "> ",
    "![x](http://a.test/i)",
    "<img src=x>",
    "</details>",
    "\u2028",
    "    ",
    "\\",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_recorded_markup_stays_text(words):
    edit = {"file_path": words, "old_string": words, "new_string": "b"}
    inner = agent(model(result=words), tool(words, {"command": words}, words), name=words)
    page = MarkdownIt().render(markdown(asked(words), tool("Edit", edit), step("tool", "Task", inner)))
    assert "<img" not in page
    assert "<a " not in page
    assert page.count("<details>") == page.count("</details>") == 3


@pytest.mark.parametrize("target", ["markdown", "awi", "html"])
def test_one_trace_of_several(cli, examples, target):
    paths = examples / "healthy.json", examples / "retries.json"
    result = cli("export", *paths, "--to", target, "--trace", "trace-2")
    assert result.err.startswith("Exported 1 trace.")
    assert result.out == cli("export", paths[1], "--to", target).out
    assert "trace-1 to trace-2" in cli("export", *paths, "--to", target, "--trace", "trace-3").err
