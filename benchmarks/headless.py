"""The JSON report's CPU time, as a multiple of the floor: Python parsing the same bytes with orjson."""

import sys
import tempfile
from pathlib import Path

import workloads
from measure import AWI_TUI, apart, measure

FLOOR = "import orjson, sys\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"
WORKLOADS = [
    ("40 native operations", workloads.native, 40, 15),
    ("50,000 native operations", workloads.native, 50_000, 7),
    ("500,000 native operations", workloads.native, 500_000, 2),
    ("35,000 OTLP spans", workloads.otlp, 35_000, 7),
    ("100 MB transcript", workloads.transcript, 100, 7),
    ("1 GB transcript", workloads.transcript, 1000, 2),
]

if __name__ == "__main__":
    print(f"\n{'Report (best run)':<28}{'CPU':>9}{'Floor':>9}{'Ratio':>8}{'Peak':>11}")
    with tempfile.TemporaryDirectory() as folder:
        for name, write, size, runs in WORKLOADS:
            apart(write, path := Path(folder, "trace"), size)
            taken = [
                (measure(AWI_TUI, path, "--json"), measure(sys.executable, "-c", FLOOR, path)) for _ in range(runs)
            ]
            ours, floor = map(min, zip(*taken, strict=True))
            print(f"{name:<28}{ours.cpu:>7.2f} s{floor.cpu:>7.2f} s{ours.cpu / floor.cpu:>7.1f}x{ours.mib:>7.0f} MiB")
