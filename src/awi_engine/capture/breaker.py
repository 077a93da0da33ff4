"""Judges a captured run's calls before they are made, from the same rows and by the same reader as its report."""

import os
import threading
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from awi_engine.capture.journal import report
from awi_engine.core.canonical import canonical
from awi_engine.core.config import DEFAULTS
from awi_engine.core.errors import AwiError
from awi_engine.core.model import Operation, Origin
from awi_engine.core.profiles import DEFAULT
from awi_engine.formats.assemble import assemble
from awi_engine.formats.logs.agent_inspect import AgentInspectReader
from awi_engine.guard import reasons
from awi_engine.guard.loops import continued_loop
from awi_engine.guard.proposal import Proposal
from awi_engine.guard.verdict import over_budget
from awi_engine.sources.records import Record

if TYPE_CHECKING:
    from awi_engine.policy import Policy

Row = dict[str, Any]
StrPath = str | os.PathLike[str]

RECENT_STEPS = 200  # in which a loop is looked for
_ORIGIN = Origin("<capture>")


class Breaker:
    def __init__(self, stops_loops: bool, policy: StrPath | None, config: StrPath | None) -> None:
        self._stops_loops, self._config = stops_loops, DEFAULTS
        self._policy: Policy | None = None
        self._fault: str | None = None
        self._whole: AgentInspectReader | None = None  # kept only for a budget
        self._recent: dict[str, list[Row]] = {}  # by step: its opening row, and its closing one
        self._keys: dict[str, int] = {}  # by tool call
        self._times: Counter[int] = Counter()
        self._delegated: set[str] = set()  # the open steps that are subagents, or inside one
        self._lock = threading.RLock()
        try:
            self._load(policy, config)
        except (AwiError, OSError, TypeError, ValueError) as error:
            self._fault = reasons.for_fault(str(error))

    def _load(self, policy: StrPath | None, config: StrPath | None) -> None:
        if config is not None:
            from awi_engine.config_file import read_config

            self._config = read_config(os.fspath(config), DEFAULT)
        if policy is not None:
            from awi_engine.policy.deciding import needing_history
            from awi_engine.policy.file import load_policy

            self._policy = load_policy(policy)
            self._whole = AgentInspectReader(DEFAULT) if needing_history(self._policy) else None
            self._cwd = os.getcwd()

    def add(self, row: Row, unmasked: Row) -> str | None:
        """The reason to stop the call that the row starts, if there is one."""
        is_call = row.get("type") in ("tool", "llm")
        try:
            with self._lock:
                self._keep(row)
                return self._fault or self._reason(row, unmasked) if is_call else None
        except Exception as error:
            report("a call could not be judged", error)
            return reasons.for_fault(f"It failed with {type(error).__name__}.") if self._policy and is_call else None

    def _keep(self, row: Row) -> None:
        if self._whole:
            self._whole.add_line(Record(row, _ORIGIN))
        step = row.get("stepId", "")
        if row["event"] == "step_completed":
            self._delegated.discard(step)
        elif row.get("type") == "agent" or (step and row.get("parentId") in self._delegated):
            self._delegated.add(step)
        if not self._stops_loops or row["event"] == "outcome_observed":
            return
        self._recent.setdefault(step, []).append(row)
        if row.get("type") == "tool":
            call = row["name"] if self._config.ignore_paths else row["metadata"]
            self._keys[step] = hash(canonical(call))
            self._times[self._keys[step]] += 1
        if row.get("declined"):  # else a program that keeps trying would push its loop out of sight
            self._forget(step)
        elif len(self._recent) > RECENT_STEPS:
            self._forget(next((key for key, rows in self._recent.items() if len(rows) > 1), None))

    def _forget(self, step: str | None) -> None:
        self._recent.pop(step or "-", None)
        if (key := self._keys.pop(step or "-", None)) is not None:
            self._times[key] -= 1
            if not self._times[key]:
                del self._times[key]

    def _reason(self, row: Row, unmasked: Row) -> str | None:
        is_tool = row["type"] == "tool"
        if self._policy and is_tool:
            from awi_engine.policy.deciding import decide

            name = str(unmasked["name"])
            call = Operation("", "tool", name, _ORIGIN, tool=name, arguments=unmasked["metadata"]["arguments"])
            call.cwd = os.getcwd()
            if objections := decide(call, self._policy, self._cwd, delegated=row["stepId"] in self._delegated):
                return reasons.for_policy(objections)
        if self._policy and self._whole and (objections := over_budget(_last(self._whole), self._policy, self._config)):
            return reasons.for_policy(objections)
        if self._stops_loops and is_tool and self._times[self._keys[row["stepId"]]] > 1:
            proposal = _last(_read(self._recent.values()))
            if finding := continued_loop(proposal, self._config):
                return reasons.for_loop(proposal.call, finding)
        return None


def _read(steps: Iterable[list[Row]]) -> AgentInspectReader:
    """Less the work of a subagent that is itself forgotten, which would pass for its parent's."""
    reader, known = AgentInspectReader(DEFAULT), {None}
    for rows in (steps := list(steps)):
        if rows[0].get("parentId") in known or rows is steps[-1]:
            known.add(rows[0].get("stepId"))
            for row in rows:
                reader.add_line(Record(row, _ORIGIN))
    return reader


def _last(reader: AgentInspectReader) -> Proposal:
    (trace,) = assemble(reader.traces(), {_ORIGIN.file: "agent-inspect"})
    return Proposal(trace, trace.operations[-1])
