"""The shell parser: which commands a script spells out, and their words."""

import random
import re
import shlex

import pytest
from build import shell
from hypothesis import given
from hypothesis import strategies as st

from awi_engine import effects
from awi_engine.effects.git import git_operations
from awi_engine.effects.observing import footprint_of
from awi_engine.effects.syntax import UNREADABLE, parse
from awi_engine.effects.words import HOLE, LOOSE, STAR
from awi_engine.effects.wrappers import commands

PIECES = (
    *"\n\t '\"`\\;|&(){}[]<>#=*?~$,",
    *(
        "$(",
        "${",
        "$((",
        "<<E",
        "<<'E'",
        "\nE\n",
        "<<<",
        "&&",
        "2>&1",
        "$'\\x",
        "-c",
        "-i",
        "--",
        "..",
        "é",
        "\U0010ffff",
    ),
    *(f"{word} " for word in ("bash", "eval", "sudo", "git", "sed", "find", "-exec", "xargs", "cd", "tar", "curl")),
    *(f"{word} " for word in ("ssh", "cp", "pytest", "if", "then", "fi", "for", "do", "done", "case", "in", "==")),
)
scripts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text()


def words(script):
    return [list(command.words) for command in commands(script) if command.words]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("a 'b c' \"d\"e f\\ g", [["a", "b c", "de", "f g"]]),
        ("a $'x\\ty' é😀", [["a", "x\ty", "é😀"]]),
        ('a $x "$y" *.py "*"', [["a", LOOSE, HOLE, f"{STAR}.py", "*"]]),
        ('a $HOME/b "${PWD}/c" x$HOME', [["a", "~/b", "./c", f"x{LOOSE}"]]),
        ("a b{1,2}", [["a", "b1", "b2"]]),
        ("a $(b) && c", [["b"], ["a", LOOSE], ["c"]]),
        ("sudo -u me a b", [["sudo", "-u", "me", "a", "b"], ["a", "b"]]),
    ],
)
def test_words(script, expected):
    assert words(script) == expected


@pytest.mark.parametrize(
    "script",
    [
        "a | b | c\nmark > out",
        "a | b | c > out # why\nmark\nd > out",
        "echo ==\nmark",
        "echo a == b; mark",
        "echo a\n\\mark",
        "cat <<E\n  $(mark)\nE",
        "echo ${x#$(mark)}",
        'echo "`\\"mark\\"`"',
    ],
)
def test_a_command_that_the_grammar_alone_would_miss(script):
    assert ["mark"] in words(script)
    assert UNREADABLE not in commands(script)


@pytest.mark.parametrize("line", [" PY", "PY = 1", "PYTHONPATH=x"])
def test_only_its_delimiter_ends_a_here_document(line):
    (command,) = parse(f"cat <<'PY'\nfirst\n{line}\nmark\nPY")
    assert command.stdin == f"first\n{line}\nmark\n"


@pytest.mark.parametrize(
    "script",
    ["a 'b", "a )", "( echo a =~ b; mark -x y\n)", "sudo " * 100 + "a", "cat <<E\n" + "$x " * 50_000 + "\nE"],
    ids=len,
)
def test_what_cannot_be_followed_could_be_any_command(script):
    assert UNREADABLE in commands(script)


def test_redirections_and_folders_belong_to_their_command():
    found = {each.program: each for each in parse("(cd a; x < in); cd b && y | z > out 2>&1")}
    assert (found["x"].cwd, found["x"].inputs) == ("a", ("in",))
    assert (found["y"].cwd, found["y"].outputs) == ("b", ())
    assert (found["z"].fed, found["z"].outputs) == (True, ("out",))


def test_deep_nesting_needs_no_recursion():
    assert ["mark"] in words("( " * 5000 + "mark" + " )" * 5000)


def test_a_large_code_point_does_not_crash_the_scanner():
    assert words("echo {\U0010ffff..3} {1\U000e0001")[0][0] == "echo"


@given(scripts)
def test_quoted_text_is_never_a_command(text):
    assert [each.program for each in commands(f"echo {shlex.quote(text)}")] == ["echo"]


@given(scripts)
def test_the_body_of_a_quoted_here_document_is_never_a_command(text):
    assert [each.program for each in commands(f"cat <<'END_OF_TEXT'\nx{text}\nEND_OF_TEXT")] == ["cat"]


@given(scripts)
def test_any_text_is_analysed_without_an_error(text):
    call, _ = shell(text, text)
    seen = footprint_of(call)
    assert effects.changes_state(call) == seen.changes
    assert len(git_operations(call)) <= len(seen.commands)
    assert (effects.read_test_run(call) is not None) == effects.runs_tests(call)


def test_a_command_of_literal_words_reads_as_it_does_node_by_node(monkeypatch):
    words = re.findall(r"\S+", """a cd echo cat printf -x --y=z 1 0x1f -- a/b a=b a==b a,b if do export '' '$x' 'é'""")
    words += ['" a "', "'a b'"]
    joints = ["2>&1", "2>&1\n", ";", "&&", "|", "\n", "(", ")", "$(", ">f", "<<E\nx\nE\n", "#", "$x", "\\\n", "=~", "*"]
    rng = random.Random(1)
    scripts = [" ".join(rng.choices(words * 2 + joints, k=rng.randint(1, 8))) for _ in range(2000)]
    quick = list(map(parse, scripts))
    monkeypatch.setattr("awi_engine.effects.syntax._Walk._spelled_out", lambda *_: None)
    for script, expected in zip(scripts, quick, strict=True):
        assert parse(script) == expected, script
