"""Starts the app. Loading begins before Textual is imported, so that the two overlap."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from msgspec import Struct

from awi_engine.config import DEFAULTS, Config
from awi_engine.errors import AwiError
from awi_engine.loading.run import Options
from awi_engine.privacy.redact import Level

if TYPE_CHECKING:
    from awi_engine.policy import Policy


class Launch(Struct, frozen=True, kw_only=True):
    paths: list[str] = []  # "-" is standard input; with none, the recent transcripts are offered
    options: Options = Options()
    config: Config = DEFAULTS
    policy: Policy | None = None
    show_content: bool = False
    redaction: Level = "secrets"
    private: bool = False
    follow: bool = False
    at: str | None = None  # [trace-N:]op-N
    color: bool = True
    jobs: int | None = None


def launch(request: Launch) -> int:
    """Runs the app until its user leaves. Raises `AwiError` if nothing at all could be loaded."""
    raise AwiError("The app is not built yet.")
