"""Advice on a manifest that may be valid, and still looser than its author meant."""

import re
from collections.abc import Collection, Iterator

from awi_engine.awp.diagnostics import Path, Problem
from awi_engine.awp.manifest.actions import Groups, refusal
from awi_engine.awp.manifest.digest import image_digest
from awi_engine.awp.manifest.model import Manifest
from awi_engine.awp.manifest.semantics import members, permissions_absent
from awi_engine.awp.manifest.vocabulary import SHELL, WELL_KNOWN
from awi_engine.privacy.secrets.shaped import shaped_keys

_EFFECTS = {"push", "merge", "deploy", "send", "delete", "publish"}
_READING = {"get", "list", "read", "search", "find", "describe", "show"}  # get_merge_request merges nothing
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def advice(manifest: Manifest, profiles: Collection[str]) -> Iterator[Problem]:
    groups = Groups(manifest.spec.action_groups)
    yield from permissions_absent(manifest)
    yield from _unmapped_tools(manifest, groups)
    yield from _open_shell(manifest, groups)
    for path, permissions in manifest.permissions():
        if permissions.default == "allow":
            message = "a tool that a server adds later is allowed too"
            yield Problem("lint.default-allow", (*path, "default"), message, "12", "info", "deny, and list the actions")
    for path, noun, reference in manifest.references():
        if reference.digest is None:
            message = f"with no digest, the {noun} can change unnoticed"
            yield Problem("lint.unpinned-reference", path, message, "9.4", "info", at_key=True)
    for path, image in manifest.images() if "security" not in profiles else ():
        if image_digest(image) is None:
            message = "with no digest, the image can change unnoticed"
            yield Problem("lint.unpinned-image", path, message, "9.4", "warning", "write it as NAME@sha256:DIGEST")
    for path, value in members(manifest.value):
        if type(value) is str and any(shaped_keys(value)):
            yield Problem("x-awi-tui.credential", path, "the value looks like a credential", "7.9", "warning")


def _tools(manifest: Manifest, groups: Groups) -> Iterator[tuple[Path, str]]:
    """The tools that agents list. Of a server that is seen whole, those that a group or a permission names."""
    whole = set()
    for path, agent in manifest.agents:
        for place, source in enumerate(agent.tools):
            if source.type == "mcp" and source.tools is None:
                whole.add(source.server)
            elif source.type == "mcp":
                for number, tool in enumerate(source.tools or ()):
                    yield (*path, "tools", place, "tools", number), f"{source.server}.{tool}"
    named: list[tuple[Path, str]] = [
        (("spec", "actionGroups", group, place), action)
        for group, actions in manifest.spec.action_groups.items()
        for place, action in enumerate(actions)
    ]
    for path, permissions in manifest.permissions():
        allowed = (key for key, grant in permissions.tools.items() if grant.allow and key not in groups.names)
        named += [((*path, "tools", key), key) for key in allowed]
    yield from ((path, action) for path, action in named if action.partition(".")[0] in whole)


def _unmapped_tools(manifest: Manifest, groups: Groups) -> Iterator[Problem]:
    seen = set()
    for path, action in _tools(manifest, groups):
        words = [word.lower() for word in _WORD.findall(action.partition(".")[2])]
        effect = next((word for word in words if word in _EFFECTS), None)
        if effect and words[0] not in _READING and action not in seen and groups.keys(action).isdisjoint(WELL_KNOWN):
            seen.add(action)
            message = f"{action} seems to {effect}, but is in no well-known group, so rules on those miss it"
            hint = f"list it in actionGroups under one of {', '.join(WELL_KNOWN[1:])}"
            yield Problem("lint.unmapped-tool", path, message, "5.5.4", "warning", hint, at_key=True)


def _open_shell(manifest: Manifest, groups: Groups) -> Iterator[Problem]:
    keys, above = groups.keys(SHELL), manifest.spec.permissions
    message = "shell.execute is allowed, and with it whatever the sandbox can reach"
    hint = "narrow it with permissions.network and permissions.filesystem"
    if above and refusal(above, keys, keys):
        return
    places: list[Path] = [
        (*path, "tools", key)
        for path, permissions in manifest.permissions()
        if not refusal(permissions, keys, keys)
        for key in sorted(keys & permissions.tools.keys())
    ]
    places += [(*path, "command") for path, step in manifest.steps if step.type == "command"]
    places += [
        (*path, "tools", place)
        for path, agent in manifest.agents
        if not (agent.permissions and refusal(agent.permissions, keys, keys))
        for place, source in enumerate(agent.tools)
        if (source.type, source.name) == ("builtin", "shell")
    ]
    if places:
        yield Problem("lint.shell-grants-sandbox", places[0], message, "12", "info", hint, at_key=True)
