"""Programs that go by several names."""

import re

from awi_engine.effects.words import names

SHELLS = names("sh bash zsh dash ash ksh mksh csh tcsh fish")
_GNU_NAMES = names("grm gxargs")


def family(program: str) -> str:
    """`python3.12` is `python`, and Homebrew's `grm` is `rm`."""
    if program in _GNU_NAMES:
        return program[1:]
    return re.sub(r"^(python|pip|pypy)[\d.]+$", r"\1", program) if program.startswith("p") else program
