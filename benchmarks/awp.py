"""How the AWP commands grow with a workflow's steps. `run` needs bubblewrap.

python benchmarks/awp.py [--steps 100 1000]
"""

import argparse
import shutil
import tempfile
from itertools import count
from pathlib import Path

from measure import AWI_TUI, measure

HEAD = """apiVersion: awp.agenticworkflowprotocol.org/v1alpha1
kind: Workflow
metadata: {name: long, version: 1.0.0, owner: benchmarks, classification: internal}
spec:
  agents: []
  permissions: {tools: {shell.execute: {allow: true}}, network: {egress: deny}}
  workflow:
"""
STEP = """    - id: s{number}
      type: command
      command: echo "$BEFORE" > "$AWP_OUTPUTS/text"
      outputs:
        - name: text
"""
AFTER = """      dependsOn: [s{before}]
      env:
        BEFORE: ${{{{ steps.s0.outputs.text }}}}
"""


def chain(path: Path, steps: int) -> Path:
    """Each step waits for the one before it, and uses the output of the first."""
    later = ((STEP + AFTER).format(number=number, before=number - 1) for number in range(1, steps))
    path.write_text(HEAD + STEP.format(number=0) + "".join(later))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, nargs="+", default=[1, 100, 1000])
    sizes = parser.parse_args().steps
    print(f"{'CPU seconds':<12}" + "".join(f"{size:>9,}" for size in sizes))
    with tempfile.TemporaryDirectory() as folder:
        manifests = [chain(Path(folder, f"{size}.yaml"), size) for size in sizes]
        logs = (Path(folder, f"{number}.jsonl") for number in count())

        def cpu(command: str, manifest: Path) -> float:
            more = ("--audit-out", next(logs)) if command == "run" else ()
            return measure(AWI_TUI, "awp", command, manifest, *more).cpu

        for command in ("validate", "lint", "simulate", "plan", "audit", *(["run"] if shutil.which("bwrap") else [])):
            best = (min(cpu(command, manifest) for _ in range(3)) for manifest in manifests)
            print(f"{command:<12}" + "".join(f"{seconds:>9.2f}" for seconds in best), flush=True)


if __name__ == "__main__":
    main()
