"""History on 1,000 sessions, in CPU time against parsing them. With ccusage on the PATH, beside it, totals compared."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import workloads
from measure import AWI_TUI, apart, measure

SESSIONS = 1000
PARSE = """
import orjson, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        orjson.loads(line)
"""


def write(home):
    (folder := home / ".claude/projects/-srv-shop").mkdir(parents=True)
    for seed in range(SESSIONS):
        path = workloads.transcript(folder / f"session-{seed}.jsonl", 0.31, seed)
        lines = [json.loads(line) for line in path.read_text().splitlines()]
        for line in lines:
            if line["type"] == "assistant":  # else every session would be a copy of the first
                line["requestId"] = line["message"]["id"] = f"{line['message']['id']}-of-session-number-{seed}"
        path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


def printed(*command):
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["totals"]


def compare(ccusage):
    ours, theirs = printed(AWI_TUI, "usage", "--json"), printed(*ccusage)
    given = theirs["inputTokens"] + theirs["cacheReadTokens"] + theirs["cacheCreationTokens"]
    pairs = {"inputTokens": given, "outputTokens": theirs["outputTokens"], "estimatedCostUsd": theirs["totalCost"]}
    for key, figure in pairs.items():
        print(f"{key:<20}{ours[key]:>18,.2f} here{figure:>18,.2f} in ccusage")
    if any(abs(ours[key] - figure) > 0.005 for key, figure in pairs.items()):
        sys.exit("The totals differ.")


def main(home):
    apart(write, home)
    path = os.environ["PATH"]
    os.environ.clear()  # no variable may lead to this machine's own sessions
    os.environ.update(PATH=path, HOME=str(home), USERPROFILE=str(home), XDG_CACHE_HOME=str(home / "cache"))
    commands = {
        "parsing": [sys.executable, "-c", PARSE, home / ".claude"],
        "first usage": [AWI_TUI, "usage", "--json"],
        "later usage": [AWI_TUI, "usage", "--json"],
        "ls": [AWI_TUI, "ls", "--json"],
        "grep, a rare word": [AWI_TUI, "grep", "walrus", "--json"],
    }
    if ccusage := shutil.which("ccusage"):
        commands["ccusage, every time"] = [ccusage, "daily", "--offline", "--json"]
    print(f"\n{'History (best of 3)':<22}{'CPU':>9}{'Wall':>9}{'Of parsing':>12}")
    floor = None
    for name, command in commands.items():
        taken = []
        for _ in range(3):
            if name == "first usage":
                shutil.rmtree(home / "cache", ignore_errors=True)
                shutil.rmtree(home / "Library", ignore_errors=True)
            taken.append(measure(*command))
        floor = floor or min(taken).cpu
        print(f"{name:<22}{min(taken).cpu:>7.2f} s{min(taken).wall:>7.2f} s{min(taken).cpu / floor:>11.1f}x")
    if ccusage:
        compare(commands["ccusage, every time"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
