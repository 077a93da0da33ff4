"""Usage: python fuzz/run.py TARGET SECONDS, with one of the TARGETS of targets.py, or `all`

A crash or a hang ends the run and saves its input in fuzz/inputs/TARGET, where the tests replay it.
"""

import pkgutil
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from random import Random

import atheris
from mutate import mutated

_LONGEST = {
    "readers": 16_384,
    "layouts": 16_384,
    "app_log": 4096,
    "log_config": 1024,
    "receiver": 8192,
    "hook_event": 2048,
    "guarded_transcript": 16_384,
    "dates": 64,
    "notes": 512,
    "policy": 2048,
    "baseline": 1024,
    "shell": 1024,
    "redactor": 2048,
    "awp_manifest": 4096,
    "awp_bindings": 2048,
}
_HANG_SECONDS = 10


def main(name: str, seconds: str) -> int:
    """libFuzzer leaves by `exit`, so it runs in a child, and this process clears up."""
    with tempfile.TemporaryDirectory() as scratch:
        return subprocess.call([sys.executable, __file__, name, seconds, scratch])


def fuzz(name: str, seconds: str, scratch: Path) -> None:
    with atheris.instrument_imports(include=["awi_engine"]):
        import awi_engine

        for module in pkgutil.walk_packages(awi_engine.__path__, "awi_engine."):  # many are imported late
            import_module(module.name)
    from targets import ROOT, TARGETS, inputs

    (corpus := scratch / "corpus").mkdir()
    for path in inputs(name):
        shutil.copy(path, corpus)
    (ROOT / "fuzz/inputs" / name).mkdir(exist_ok=True)
    flags = [
        f"-max_total_time={seconds}",
        f"-max_len={_LONGEST[name]}",
        f"-timeout={_HANG_SECONDS}",
        f"-artifact_prefix={ROOT / 'fuzz/inputs' / name}/",
    ]
    atheris.Setup([sys.argv[0], str(corpus), *flags], lambda data: TARGETS[name](data, scratch), custom_mutator=_mutate)
    atheris.Fuzz()


def _mutate(data: bytes, longest: int, seed: int) -> bytes:
    changed = mutated(data, Random(seed)) if seed % 4 else None
    return changed if changed is not None and len(changed) <= longest else atheris.Mutate(data, longest)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [name, seconds] if name in _LONGEST and seconds.isdigit():
            sys.exit(main(name, seconds))
        case ["all", seconds] if seconds.isdigit():
            from targets import TARGETS

            sys.exit(any(main(name, seconds) for name in TARGETS))
        case [name, seconds, scratch]:
            fuzz(name, seconds, Path(scratch))
        case _:
            sys.exit(__doc__)
