"""A launcher's list of the delegates that it started, in either of anatrace's two forms."""

from typing import Any

from awi_engine.core.errors import AwiError
from awi_engine.core.values import dig, mapping, text
from awi_engine.policy.model import ROOT, CaptureManifest
from awi_engine.sources.cursor import Cursor
from awi_engine.sources.inputs import Input, shown


def read_manifest(path: str) -> CaptureManifest:
    document = mapping(Cursor(Input(path)).document(strict=True).value)

    def invalid(where: str, expected: str) -> AwiError:
        return AwiError(f"{shown(path)}: not a valid capture manifest at {where}: expected {expected}.")

    def agent(value: Any, where: str) -> str:
        if dig(value, "kind") == "root":
            return ROOT
        if dig(value, "kind") != "subagent" or not (name := text(dig(value, "subagentId"))):
            raise invalid(where, '{"kind": "root"} or {"kind": "subagent", "subagentId": ...}')
        return name

    if type(document.get("lanes")) is not list:
        raise invalid("lanes", "an array")
    lanes: dict[str, list[str] | None] = {}  # None: the launcher does not vouch for it
    for place, lane in enumerate(document["lanes"]):
        where = f"lanes[{place}]"
        name = agent(dig(lane, "agent"), f"{where}.agent")
        if document.get("kind") == "expected-launch-boundary":
            started = lane.get("expectedDelegates")
        elif lane.get("captured") is True and dig(lane, "delegateManifest", "status") == "complete":
            started = dig(lane, "delegateManifest", "delegates")
        else:
            lanes[name] = None
            continue
        if type(started) is not list:
            raise invalid(where, "an array of its delegates")
        lanes[name] = [agent(each, where) for each in started]

    complete = document.get("source") == "trusted-launcher"
    reached, waiting = {ROOT}, [ROOT]
    while waiting:
        started = lanes.get(waiting.pop())
        complete = complete and started is not None and reached.isdisjoint(started)  # else a cycle
        waiting += set(started or ()) - reached
        reached.update(started or ())
    return CaptureManifest(frozenset(reached - {ROOT}), complete)
