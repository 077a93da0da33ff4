"""The rules that a schema cannot state. Each looks at one manifest alone."""

from calendar import monthrange
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from regress import RegressError

from awi_engine.awp.diagnostics import Path, Problem
from awi_engine.awp.manifest.digest import ALGORITHMS, image_digest
from awi_engine.awp.manifest.expressions import references
from awi_engine.awp.manifest.graph import Graph
from awi_engine.awp.manifest.model import Manifest
from awi_engine.awp.manifest.vocabulary import SECRET_FIELDS
from awi_engine.awp.structure import regex

_MAX_PATTERN = 4096  # characters; the engine's parser recurses
_PROFILE_OF_FIELD = {
    **dict.fromkeys(("dataPolicy", "modelPolicy", "approval", "policies", "environments"), "governance"),
    "audit": "audit",
    "mcpServers": "mcp",
}


def problems(manifest: Manifest, profiles: Collection[str]) -> Iterator[Problem]:
    graph = Graph(manifest.spec.steps)
    yield from _profiles(manifest, profiles)
    yield from _repeats(manifest)
    yield from _steps(manifest, graph)
    yield from _expressions(manifest, graph)
    yield from _secrets(manifest)
    yield from _tools(manifest)
    yield from _inputs(manifest)
    yield from _values(manifest)


def members(value: Any) -> Iterator[tuple[Path, Any]]:
    """Every value within, but for extensions. A variable or label whose name starts with x- is taken for one."""
    waiting: list[tuple[Path, Any]] = [((), value)]
    while waiting:
        path, value = waiting.pop()
        yield path, value
        if type(value) is dict:
            waiting += [((*path, key), member) for key, member in value.items() if not key.startswith("x-")]
        elif type(value) is list:
            waiting += [((*path, place), member) for place, member in enumerate(value)]


def permissions_absent(manifest: Manifest) -> Iterator[Problem]:
    if manifest.kind == "Policy" or manifest.spec.permissions:
        return
    # Agents with permissions of their own need none above them, but a command or a bare agent does.
    covered = all(agent.permissions for _, agent in manifest.agents) and bool(manifest.agents)
    if not covered or any(step.type == "command" for step in manifest.spec.steps):
        message = "with no permissions, every tool that an agent sees and every command is allowed"
        hint = "add spec.permissions, which denies whatever it does not list"
        yield Problem("lint.permissions-absent", ("spec",), message, "7.5.3", "warning", hint, at_key=True)


def _profile_bound(manifest: Manifest) -> Iterator[tuple[str, Path, str]]:
    metadata = manifest.metadata
    if manifest.kind == "Policy":
        yield "governance", ("kind",), "a Policy"
    if metadata.risk_level in ("high", "critical"):
        yield "governance", ("metadata", "risk", "level"), f"the risk level {metadata.risk_level}"
    if metadata.signature:
        yield "security", ("metadata", "signature"), "metadata.signature"
    for name, profile in _PROFILE_OF_FIELD.items():
        if name in manifest.value["spec"]:
            yield profile, ("spec", name), f"spec.{name}"
    for path, agent in manifest.agents:
        if agent.endpoint:
            yield "a2a", path, "an agent with protocol: a2a"
        for place, source in enumerate(agent.tools):
            if source.type == "mcp":
                yield "mcp", (*path, "tools", place), "a tool source with type: mcp"
    for path, step in manifest.steps:
        if step.type == "approval":
            yield "governance", path, "a step with type: approval"


def _profiles(manifest: Manifest, profiles: Collection[str]) -> Iterator[Problem]:
    for profile, path, what in _profile_bound(manifest):
        if profile not in profiles:
            message = f"{what} needs the {profile} profile, which is not among {', '.join(profiles)}"
            yield Problem("profile.unsupported", path, message, "3.3", at_key=True)
    if "governance" in profiles and manifest.kind != "Policy" and manifest.metadata.classification is None:
        message = "the governance profile needs metadata.classification"
        yield Problem("governance.classification-required", ("metadata",), message, "7.1", at_key=True)
    if "security" in profiles:
        yield from permissions_absent(manifest)
        for path, image in manifest.images():
            if image_digest(image) is None:
                message = "the security profile needs each image pinned, as NAME@sha256:DIGEST"
                yield Problem("security.image-not-pinned", path, message, "9.4")


def _repeats(manifest: Manifest) -> Iterator[Problem]:
    spec = manifest.spec
    lists: list[tuple[str, str, str, Iterable[str]]] = [
        ("agents", "id", "3.4", (agent.id for agent in spec.agents)),
        ("workflow", "id", "5.6.3", (step.id for step in spec.steps)),
        ("rules", "id", "8.2", (rule.id for rule in spec.rules)),
        ("mcpServers", "name", "5.5.1", (server.name for server in spec.mcp_servers)),
    ]
    for holder, key, section, names in lists:
        first: dict[str, int] = {}
        for place, name in enumerate(names):
            if first.setdefault(name, place) != place:
                message = f'"{name}" is already the {key} of /spec/{holder}/{first[name]}'
                yield Problem(f"{key}.duplicate", ("spec", holder, place, key), message, section)


def _steps(manifest: Manifest, graph: Graph) -> Iterator[Problem]:
    spec = manifest.spec
    agents = {agent.id for agent in spec.agents}
    for path, step in manifest.steps:
        for place, name in enumerate(step.depends_on):
            if name not in graph.places:
                message = f'dependsOn names non-existent step "{name}"'
                yield Problem("dependsOn.unknown-step", (*path, "dependsOn", place), message, "5.6.3")
        if step.agent is not None and step.agent not in agents:
            yield Problem("step.unknown-agent", (*path, "agent"), f'spec.agents has no "{step.agent}"', "5.6.3")
        limits = [budget.resources.max_retries for budget in (spec.budget, step.budget) if budget]
        if step.retries > (most := min(filter(None, limits), default=step.retries)):
            yield Problem("retries.exceeds-budget", (*path, "retries"), f"maxRetries allows only {most}", "5.6.1")
        if "${{" in step.command:
            message, hint = "a command takes no expressions, so the shell gets ${{ as it is", "pass the value in env"
            yield Problem("lint.command-expression", (*path, "command"), message, "5.6.2", "warning", hint)
    for cycle in graph.cycles():
        names = [spec.steps[place].id for place in (cycle[-1], *cycle)]
        ring = " -> ".join(names if len(names) <= 10 else [*names[:8], f"({len(names) - 9} more)", names[-1]])
        path = ("spec", "workflow", cycle[-1], "dependsOn")
        yield Problem("dependsOn.cycle", path, f"each of these steps waits for the next: {ring}", "5.6.3", at_key=True)


def _templates(manifest: Manifest) -> Iterator[tuple[Path, str, int | None]]:
    """Each with the place of its step, if it is in one."""
    for place, (path, step) in enumerate(manifest.steps):
        yield from (((*path, *within), text, place) for within, text in step.templates())
    for path, permissions in manifest.permissions():
        for key, grant in permissions.tools.items():
            for place, text in enumerate(grant.resources or ()):
                yield (*path, "tools", key, "resources", place), text, None
    if (approval := manifest.spec.approval) and approval.message:
        yield ("spec", "approval", "message"), approval.message, None


def _expressions(manifest: Manifest, graph: Graph) -> Iterator[Problem]:
    inputs = {each.name for each in manifest.spec.inputs}
    outputs = {(step.id, output.name) for step in manifest.spec.steps for output in step.outputs}
    for path, text, place in _templates(manifest):
        for root, name, *rest in (reference.split(".") for reference in references(text)):
            if root == "inputs" and name not in inputs and manifest.kind == "Workflow":
                yield Problem("expr.undeclared-input", path, f'spec.inputs has no "{name}"', "3.9", "warning")
            if root != "steps":
                continue
            if place is None:
                yield Problem("expr.step-reference-outside-step", path, "only a step can use a step's output", "3.9")
            elif name not in graph.places:
                yield Problem("expr.unknown-step", path, f'there is no step "{name}"', "3.9")
            elif graph.reaches(place, graph.places[name]) is False:
                message = f'the step uses an output of "{name}", and does not wait for it'
                yield Problem("expr.not-a-dependency", path, message, "3.9", hint=f"add {name} to dependsOn")
            elif (name, rest[-1]) not in outputs:
                yield Problem("expr.undeclared-output", path, f'step "{name}" has no output "{rest[-1]}"', "5.6.3")


def _secrets(manifest: Manifest) -> Iterator[Problem]:
    declared = {secret.name: secret for secret in manifest.spec.secrets}
    consumers = [(path, server.name, server.auth) for path, server in manifest.servers]
    for path, consumer, auth in consumers + [(path, agent.id, agent.auth) for path, agent in manifest.agents]:
        if auth is None:
            continue
        name, path = auth.secret_ref, (*path, "auth", "secretRef")
        if name not in declared:
            yield Problem("secretRef.undeclared", path, f'spec.secrets has no "{name}"', "7.9")
        elif consumer not in declared[name].scope:
            yield Problem("secretRef.scope", path, f'"{consumer}" is not in the scope of "{name}"', "7.9")
    for path, permissions in manifest.permissions():
        for place, name in enumerate(permissions.secrets or ()):
            if name not in declared:
                message = f'spec.secrets has no "{name}"'
                yield Problem("permissions.secret-undeclared", (*path, "secrets", place), message, "7.5.1", "warning")


def _tools(manifest: Manifest) -> Iterator[Problem]:
    groups, servers = manifest.spec.action_groups, {server.name for server in manifest.spec.mcp_servers}
    for group, actions in groups.items():
        for place, action in enumerate(actions):
            if action in groups and action != group:
                message = f"{action} is a group, and a group holds only actions"
                yield Problem("actionGroup.nested", ("spec", "actionGroups", group, place), message, "5.5.4")
    for path, agent in manifest.agents:
        for place, source in enumerate(agent.tools):
            if source.type == "mcp" and source.server not in servers:
                message = f'spec.mcpServers has no "{source.server}", so only bindings can supply it'
                yield Problem("mcp.server-unresolved", (*path, "tools", place, "server"), message, "5.5.1", "warning")


def _inputs(manifest: Manifest) -> Iterator[Problem]:
    spec = manifest.spec
    for place, each in enumerate(spec.inputs):
        if each.pattern is not None and (fault := _pattern_fault(each.pattern)):
            yield Problem("input.pattern-invalid", ("spec", "inputs", place, "pattern"), fault, "5.3")
    required = next((each.name for each in spec.inputs if each.required), None)
    for place, trigger in enumerate(spec.triggers or ()):
        if trigger.type == "schedule" and required:
            message = f'a schedule gives no inputs, so it cannot start a workflow that requires "{required}"'
            yield Problem("lint.schedule-required-input", ("spec", "triggers", place), message, "5.2", "warning")
    if spec.environment and spec.environments is not None and spec.environment.name not in spec.environments:
        message = "spec.environments does not list it, so no run can start there"
        yield Problem("lint.environment-not-listed", ("spec", "environment", "name"), message, "7.10", "warning")


def _pattern_fault(pattern: str) -> str | None:
    if len(pattern) > _MAX_PATTERN:
        return f"the pattern is longer than the limit of {_MAX_PATTERN:,} characters"
    try:
        regex(pattern)
    except RegressError as error:
        return f"it is no ECMA-262 regular expression: {error}"
    return None


def _values(manifest: Manifest) -> Iterator[Problem]:
    for path, value in members(manifest.value):
        if path and path[-1] in SECRET_FIELDS and value is not None and type(value) not in (dict, list):
            hint = "declare it in spec.secrets, and change the credential if this file was ever shared"
            yield Problem("secret.literal-field", path, "a manifest may not hold a credential", "7.9", hint=hint)
    integrity = manifest.metadata.integrity
    digests: list[tuple[Path, str | None]] = [(("metadata", "integrity"), integrity.digest if integrity else None)]
    for path, digest in digests + [(path, reference.digest) for path, _, reference in manifest.references()]:
        if digest and digest.partition(":")[0] not in ALGORITHMS:
            message = f"only digests by {', '.join(ALGORITHMS)} can be verified"
            yield Problem("digest.algorithm-unknown", (*path, "digest"), message, "3.8", "warning")
    for path, agent in manifest.agents:
        if agent.model and (expires := agent.model.approval.expires):
            year, month, day = map(int, expires.split("-"))
            if day > monthrange(year, month)[1]:
                yield Problem("date.invalid", (*path, "model", "approval", "expires"), "there is no such day", "3.7")
