import pytest
from build import analysed, run, shell, tool

from awi_engine.results.changes.build import ChangesJob

ENVELOPE = (
    "*** Begin Patch\n*** Update File: a.py\n@@\n keep\n-old\n+new\n+more\n*** Add File: b.py\n+one\n*** End Patch"
)
UNIFIED = "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n keep\n--- a comment\n+new\n"


def edit(before, after, path="/work/a.py", **fields):
    return tool("Edit", {"file_path": path, "old_string": before, "new_string": after}, "ok", **fields)


def write(text):
    return tool("Write", {"file_path": "/work/a.py", "content": text}, "ok")


def changes(*steps):
    return [(each.path, each.added, each.removed) for each in analysed(run(*steps, cwd="/work")).changes]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([edit("a\nb\n", "a\nc\nd\n"), edit("d\n", "e\n")], [("a.py", 3, 2)]),
        ([edit("a", "b", error="not found"), edit("a", "b", declined=True)], []),
        ([edit("a", "b", "/etc/hosts")], [("/etc/hosts", 1, 1)]),
        ([write("a\nb\n"), write("a\nc\n")], [("a.py", 3, 1)]),
        ([tool("apply_patch", ENVELOPE, "ok")], [("a.py", 2, 1), ("b.py", 1, 0)]),
        ([tool("apply_patch", {"patch": UNIFIED}, "ok")], [("a.py", 1, 1)]),
        ([shell("sed -i s/a/b/ a.py", ""), shell("cat b.py", "text")], [("a.py", None, None)]),
    ],
)
def test_lines_are_counted_from_the_calls_that_took_effect(steps, expected):
    assert changes(*steps) == expected


def test_a_change_of_unknown_size_makes_the_counts_a_lower_bound():
    (exact,), (partial,) = (analysed(run(edit("a", "b"), *more)).changes for more in ([], [shell("date > /work/a.py")]))
    assert (exact.at_least, partial.at_least, partial.operations) == (False, True, [0, 1])


def test_paths_and_diffs_are_opt_in_and_a_key_that_spans_lines_is_masked():
    trace = run(write("-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----\nx\n"))
    (hidden,), (shown,) = (ChangesJob(content=level)(trace).files for level in (None, "secrets"))
    assert (hidden.path, bool(hidden.changes[0].hunks)) == ("path-1", False)
    assert "MIIE" not in shown.changes[0].hunks[0]
    assert shown.changes[0].hunks[0].startswith("+-----BEGIN")
