import pytest
from build import EPOCH, agent, analysed, model, run, shell, tool, wrapper
from hypothesis import given
from hypothesis import strategies as st

from awi_engine.analysis.diff import align
from awi_engine.core.model import Request
from awi_engine.core.result import to_dict
from awi_engine.core.times import SECOND
from awi_engine.results.diff import comparison
from awi_engine.results.diff.build import diff_value


def compare(a, b, config=None):
    return comparison.compare(analysed(a, config), analysed(b, config))


def diff_traces(a, b, config=None):
    return to_dict(diff_value(compare(a, b, config)))


def call(name, result="ok", **fields):
    return tool(name[0], {"n": name}, result, **fields)


def calls(names):
    return [call(name) for name in names.split()]


def during(start, end):
    return {"start": EPOCH + start * SECOND, "end": EPOCH + end * SECOND}


def differences(a, b, **options):
    return [
        (each["kind"], *(side["operationId"] for side in (each["a"], each["b"]) if side), *each["changed"])
        for each in diff_traces(run(*a), run(*b), **options)["differences"]
    ]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("a b c", "a b c", []),
        ("a b c", "a x b c", [("added", "op-2")]),
        ("a b c", "a c", [("removed", "op-2")]),
        ("a b1 c", "a b2 c", [("changed", "op-2", "op-2", "arguments")]),
        ("a1 a2 a3", "a1 a9 a2 a3", [("added", "op-2")]),
        ("a a a", "a a a a", [("added", "op-4")]),
        ("a b c d", "b c d a", [("removed", "op-1"), ("added", "op-4")]),
        ("", "a", [("added", "op-1")]),
    ],
)
def test_calls_align_by_sequence(a, b, expected):
    assert differences(calls(a), calls(b)) == expected


def test_an_inserted_call_is_one_difference_though_a_model_call_came_with_it():
    a, b = ([step for each in calls(names) for step in (model(), each)] for names in ("a c", "a b c"))
    assert differences(a, b) == [("added", "op-4")]


def test_an_insertion_among_equal_calls_is_told_by_its_result():
    a, b = ([call("poll", result) for result in results] for results in ("xyz", "xqyz"))
    assert differences(a, b) == [("added", "op-2")]


def test_one_chance_match_does_not_part_the_rest():
    a = [call("ls"), *(call(name, "old") for name in "abcd"), call("ls", "old")]
    b = [call("ls", "new"), *(call(name, "new") for name in "abcd"), call("ls")]
    assert [each[0] for each in differences(a, b)] == ["changed"] * 6


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        (call("a", "one"), call("a", "two"), ("result",)),
        (call("a"), tool("a", {"n": "a"}, error="503"), ("status",)),
        (call("a", error="503"), call("a", error="404"), ("error",)),
        (call("a", error="no"), call("a", error="no", declined=True), ("status",)),
        (shell("pytest", "3 passed in 0.12s"), shell("pytest", "4 passed in 0.12s"), ("result",)),
        (tool("a", {"x": 1}, "ok"), tool("a", {"y": 1}, "ok"), ("arguments",)),
        (shell("sleep 1.5s"), shell("sleep 2.5s"), ("arguments",)),
        (shell("pytest", "3 passed in 0.12s"), shell("pytest", "3 passed in 1.40s"), None),
        (call("a", {"at": "2026-01-01T10:00:00Z"}), call("a", {"at": "2026-02-02T11:11:11.5Z"}), None),
        (
            call("a", "job 1b4e28ba-2fa1-11d2-883f-0016d3cca427"),
            call("a", "job 00000000-2fa1-11d2-883f-0016d3cca427"),
            None,
        ),
        (call("a", '{"b": 1.0, "a": 2}'), call("a", {"a": 2, "b": 1}), None),
        (tool("a", {"path": "x"}, {"result": "y"}), tool("a", "x", "y"), None),
        (shell("ls"), tool("Bash", {"command": "ls", "description": "List"}), None),
    ],
)
def test_what_counts_as_a_change(before, after, changed):
    assert differences([before], [after]) == ([("changed", "op-1", "op-1", *changed)] if changed else [])


def test_ignored_paths_are_no_difference():
    a, b = ([tool("a", {"id": 1, "nonce": nonce}, "ok")] for nonce in "xy")
    assert differences(a, b)
    assert not differences(a, b, config={"fingerprint": {"ignorePaths": ["nonce"]}})


@pytest.mark.parametrize("blind", [tool("a", result="ok"), tool("a", {"n": "[REDACTED]"}, "ok")])
def test_the_unrecorded_is_not_the_same(blind):
    result = diff_traces(run(blind), run(blind))
    assert result["counts"] == {"same": 0, "changed": 0, "added": 0, "removed": 0, "unverified": 1}
    assert "the arguments of 1 call" in result["warnings"][-1]


def test_parallel_calls_may_start_in_any_order():
    a = [call("a", **during(0, 5)), call("b", **during(1, 5)), call("c", **during(2, 5)), call("z", **during(6, 7))]
    b = [call("c", **during(0, 5)), call("b", **during(1, 5)), call("a", **during(2, 5)), call("z", **during(6, 7))]
    assert differences(a, b) == []
    asking = model(requests=(Request("a"), Request("b")))
    assert differences([asking, *calls("a b")], [asking, *calls("b a")]) == []
    assert len(differences([model(), *calls("a b")], [model(), *calls("b a")])) == 2


def test_lanes_are_compared_apart_however_they_interleave():
    def helper(names, start):
        steps = (call(name, **during(start + 2 * at, start + 2 * at + 1)) for at, name in enumerate(names))
        return agent(*steps, name="helper", **during(start, 20))

    a, b = run(helper("abc", 0), helper("xyz", 1)), run(helper("xqyz", 0), helper("abc", 1))
    [difference] = diff_traces(a, b)["differences"]
    assert difference["b"] == {"operationId": "op-3", "laneId": "op-1", "status": "ok"}


def test_an_added_subagent_is_one_difference():
    b = run(call("a"), tool("Task", {}, "done", agent(*calls("x y"))))
    [difference] = diff_traces(run(call("a")), b)["differences"]
    assert (difference["kind"], difference["callsBeneath"]) == ("added", 2)


def test_runs_without_tools_compare_their_model_calls():
    assert differences([model(result="yes")], [model(result="no")]) == [("changed", "op-1", "op-1", "result")]


def test_findings_are_new_gone_or_kept():
    def loop(name, times=3):
        return [tool(name, {}, error="503")] * times

    found = compare(run(*loop("a"), *loop("b"), gap=60), run(*loop("c"), *loop("a", 5), gap=60))
    named = [[each.operations for each in findings] for findings in (found.new, found.gone, found.kept)]
    assert named == [[[0, 1, 2]], [[3, 4, 5]], [[3, 4, 5, 6, 7]]]
    assert (found.regresses("high"), found.regresses("none")) == (True, False)


def test_a_finding_that_only_moved_is_kept_and_a_second_one_is_new():
    loop, work = [tool("a", {}, error="503")] * 3, calls("p q r s t")
    assert compare(run(*loop, *work), run(*work, *loop)).new == []
    twice = run(agent(*loop, name="one"), agent(*loop, name="two"), gap=60)
    assert [each.operations for each in compare(run(agent(*loop, name="one"), gap=60), twice).new] == [[5, 6, 7]]


names = st.lists(st.sampled_from(["a1", "a2", "b1", "c1"]), max_size=12)


@given(names, names)
def test_every_call_is_in_one_row(a, b):
    rows = compare(run(*map(call, a)), run(*map(call, b))).rows
    assert [row.a.index for row in rows if row.a] == list(range(len(a)))
    assert [row.b.index for row in rows if row.b] == list(range(len(b)))
    assert any(row.is_difference for row in rows) == (a != b)


@given(names, st.integers(0, 12), st.sampled_from(["a1", "a3", "z1"]))
def test_one_insertion_is_one_difference_whatever_wraps_the_calls(a, place, extra):
    b = agent(agent(*(wrapper(call(name)) for name in [*a[:place], extra, *a[place:]]), name="inner"))
    assert [each[0] for each in differences([call("first"), *map(call, a)], [call("first"), b])] == ["added"]


def test_sequences_longer_than_the_window_still_align(monkeypatch):
    monkeypatch.setattr(align, "WINDOW", 40)
    first = [number % 37 for number in range(1000)]
    second = [*first[:300], *range(100, 600), *first[300:700], 5, *first[700:]]
    matched = align.matches(first, second)
    assert [a for a, _ in matched] == list(range(1000))
    assert all(first[a] == second[b] for a, b in matched)
    assert [b for _, b in matched] == sorted({b for _, b in matched})


def in_folders(first, second, a, b):
    found = diff_traces(run(*a, cwd=first), run(*b, cwd=second))["differences"]
    return [(each["kind"], *each["changed"]) for each in found]


@pytest.mark.parametrize("folders", [("/code/shop", "/code/shop-fix/"), ("C:\\code\\shop", "D:\\shop")])
def test_two_checkouts_of_a_project_compare_as_one(folders):
    def work(folder, *names):
        folder = folder.rstrip("/")
        reads = [tool("read", {"path": f"{folder}/{name}"}, f"0.{len(names)}s in\n{folder}.") for name in names]
        return [*reads, tool("read", {"path": "/code/shop/shared"}, f"/code/shop took 0.{len(names)}s")]

    a, b = work(folders[0], "a", "b"), work(folders[1], "new", "a", "b")
    assert in_folders(*folders, a, b) == [("added",)]


@pytest.mark.parametrize(("a", "b"), [("/a/x", "/b/y"), ("/a2/x", "/b2/x"), ("/lib/a/x", "/lib/b/x"), ("/a.c", "/b.c")])
def test_a_path_that_only_looks_like_the_folder_is_a_difference(a, b):
    reads = ([tool("read", {"path": path}, "ok")] for path in (a, b))
    assert in_folders("/a", "/b", *reads) == [("changed", "arguments")]
