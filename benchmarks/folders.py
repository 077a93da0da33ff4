"""Folders of runs: wall time with one job and with a job for each core."""

import os
import tempfile
from pathlib import Path

import workloads
from measure import AWI_TUI, apart, measure

POLICY = Path(__file__).parent.parent / "examples" / "policy.yaml"
COMMANDS = {"report": [], "stats": ["stats"], "check": ["check", "--policy", POLICY]}


def write(folder, runs):
    """Half are transcripts of 50 calls (0.5 MB), half OTLP traces of 250 spans."""
    for seed in range(1, runs + 1):
        if seed % 2:
            workloads.transcript(folder / f"{seed}.jsonl", 0.5, seed)
        else:
            workloads.otlp(folder / f"{seed}.json", 250, seed)


if __name__ == "__main__":
    print(f"\n{'Folder (best of 3)':<22}{'1 job':>9}{f'{os.cpu_count()} jobs':>9}{'Gain':>7}{'Peak':>11}")
    for runs in (4, 2000):
        with tempfile.TemporaryDirectory() as folder:
            apart(write, Path(folder), runs)
            for name, words in COMMANDS.items():
                command = (AWI_TUI, *words, folder, "--json")
                taken = [(measure(*command, "--jobs", 1), measure(*command)) for _ in range(3)]
                one, every = (min(each.wall for each in side) for side in zip(*taken, strict=True))
                label, peak = f"{name}, {runs:,} runs", taken[0][1].mib
                print(f"{label:<22}{one:>7.2f} s{every:>7.2f} s{one / every:>6.1f}x{peak:>7.0f} MiB")
