"""The reproducibility record: all that one execution depended on, and what it made."""

from importlib.metadata import version
from typing import Any

import msgspec
from msgspec import Struct

from awi_engine.awp.manifest.digest import digest_of, digest_of_bytes
from awi_engine.awp.manifest.resolve import Agent
from awi_engine.awp.run.preflight import Launch

_GOVERNANCE = ("permissions", "policies", "dataPolicy", "modelPolicy", "approval", "environments")
CONFORMANCE = {
    "awp": "v1alpha1",
    "profiles": ["core", "mcp", "audit"],
    "limitations": [
        "core: steps run one at a time, and only the manual trigger starts a run",
        "core: container images are refused; commands run in bubblewrap",
        "core: allowHosts is refused where a step runs commands",
        "core: shell is the only built-in tool",
        "mcp: a stdio server is a bound command, which runs outside the sandbox; only text results reach the model",
        "audit: the integrity mode signed and enabled: false are refused",
        "audit: a retention is refused unless the bindings promise it",
        "audit: what a tool changes cannot be seen, so artifact.modified is never emitted",
    ],
}


class Seen(Struct):
    """What is known only once the run has got there."""

    model_versions: dict[str, str] = {}  # by agent
    server_versions: dict[str, str | None] = {}
    artifacts: list[dict[str, Any]] = []


def record(launch: Launch, seen: Seen, facts: dict[str, Any]) -> dict[str, Any]:
    """`facts` are the execution's id, times, status and environment."""
    workflow, servers = launch.setting.workflow, launch.setting.bindings.servers
    inline = {name: value for name, value in workflow.manifest.value["spec"].items() if name in _GOVERNANCE}
    used = dict.fromkeys(name for agent in workflow.working_agents for name in agent.servers)
    return facts | {
        "runtime": {"name": "awi-tui", "version": version("awi-tui"), "conformance": CONFORMANCE},
        "workflow": {"name": workflow.metadata.name, "version": workflow.metadata.version, "digest": workflow.digest},
        "agents": [_agent(launch, seen, agent) for agent in workflow.working_agents],
        "tools": [
            {"server": name, "version": seen.server_versions.get(name)}
            | ({"url": servers[name].url} if servers[name].url else {"commandDigest": digest_of(servers[name].command)})
            for name in used
        ],
        "images": [],
        "policies": [
            *([{"source": "inline", "digest": digest_of(inline)}] if inline else []),
            *({"source": "include", **msgspec.to_builtins(policy.reference)} for policy in workflow.policies),
        ],
        "inputs": [{"name": name, "digest": digest_of(value)} for name, value in launch.inputs.items()],
        "artifacts": seen.artifacts,
    }


def _agent(launch: Launch, seen: Seen, agent: Agent) -> dict[str, Any]:
    assert agent.model
    used = seen.model_versions.get(agent.id) or agent.model.version
    references = {"ref": agent.source and agent.source.reference, "promptRef": agent.definition.prompt_ref}
    return {
        "id": agent.id,
        **{key: msgspec.to_builtins(reference) for key, reference in references.items() if reference},
        "model": {"provider": agent.model.provider, "name": agent.model.name} | ({"version": used} if used else {}),
        "instructionsDigest": digest_of_bytes(launch.instructions(agent).encode()),
    }
