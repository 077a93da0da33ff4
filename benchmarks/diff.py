"""How long two runs take to align, beside how long they take to load.

python benchmarks/diff.py [--calls 10000 100000]
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import workloads

from awi_engine.analysis.diff.rows import aligned
from awi_engine.analysis.shape import Shape
from awi_engine.core.gc_control import gc_paused
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey

Calls = list[dict[str, Any]]


def one_lane(folder: Path, count: int, seed: int) -> Calls:
    """The worst shape for an alignment: every call of a generated run in a single lane."""
    operations = json.loads(workloads.native(folder / "seed.json", count * 21 // 10, seed).read_text())["operations"]
    calls = [each for each in operations if each["type"] == "tool"][:count]
    return [{key: value for key, value in call.items() if key != "parentId"} for call in calls]


def cases(folder: Path, count: int) -> dict[str, tuple[Calls, Calls]]:
    first, second, chance = one_lane(folder, count, 1), one_lane(folder, count, 2), random.Random(1)

    def doing(models: Calls) -> Calls:
        return [
            call | {"name": like["name"], "arguments": like["arguments"]}
            for call, like in zip(first, models, strict=True)
        ]

    equal = doing(first[:1] * count)
    return {
        "the same run": (first, first),
        "1 in 100 dropped": (first, [call for call in first if chance.random() > 0.01]),
        "all calls equal": (equal, equal[1:]),
        "all calls different": (first, second),
        "two calls at random": (doing(chance.choices(first[:2], k=count)), doing(chance.choices(first[:2], k=count))),
        "shuffled": (first, doing(chance.sample(first, count))),
    }


def best_of_three(work: Callable[[], Any]) -> tuple[float, Any]:
    times = []
    for _ in range(3):
        with gc_paused():
            began = time.process_time()
            result = work()
            times.append(time.process_time() - began)
    return min(times), result


def measure(folder: Path, name: str, sides: tuple[Calls, Calls]) -> None:
    paths = [folder / "a.json", folder / "b.json"]
    for path, calls in zip(paths, sides, strict=True):
        path.write_text(json.dumps({"version": 1, "traceId": path.stem, "operations": calls}))
    load, traces = best_of_three(lambda: survey(paths, lambda trace: trace, Options()).results)
    align, rows = best_of_three(lambda: list(aligned(*map(Shape, traces))))
    differences = sum(row.is_difference for row in rows)
    print(f"{name:<22}{len(sides[0]):>9,}{load:>9.2f}{align:>9.2f}{differences:>13,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, nargs="+", default=[10_000])
    counts = parser.parse_args().calls
    print(f"{'CPU seconds':<22}{'calls':>9}{'load':>9}{'align':>9}{'differences':>13}")
    with tempfile.TemporaryDirectory() as folder:
        for count in counts:
            for name, sides in cases(Path(folder), count).items():
                measure(Path(folder), name, sides)


if __name__ == "__main__":
    main()
