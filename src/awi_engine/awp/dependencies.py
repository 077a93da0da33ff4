"""All that a workflow depends on, for its plan and for the record of a run."""

import os
from collections.abc import Iterator
from typing import Literal

from msgspec import UNSET, UnsetType

from awi_engine.awp.bindings import Bindings
from awi_engine.awp.diagnostics import Exit, Path, Problem, Refusal
from awi_engine.awp.files import MAX_BYTES, Files
from awi_engine.awp.manifest.digest import digest_of_bytes, image_digest, mismatch
from awi_engine.awp.manifest.model import Reference
from awi_engine.awp.manifest.resolve import Workflow
from awi_engine.core.result import Result, or_unset

_UNRESOLVED = "plan.reference-unresolved"


class Dependency(Result):
    type: Literal["agent", "policy", "prompt", "mcpServer", "image", "remoteAgent"]
    reference: str
    name: str | UnsetType = UNSET
    version: str | UnsetType = UNSET
    url: str | UnsetType = UNSET
    digest: str | UnsetType = UNSET


class Dependencies:
    """Raises `Refusal` for a prompt or an undeclared server that the bindings do not supply."""

    def __init__(self, workflow: Workflow, bindings: Bindings) -> None:
        self.prompts: dict[str, str] = {}  # by NAME@VERSION
        self._workflow, self._bindings = workflow, bindings
        self._faults: list[Problem] = []
        self.listed = list({(each.type, each.reference): each for each in self._each()}.values())
        if self._faults:
            raise Refusal(Exit.UNABLE, workflow.document.diagnostics(self._faults))

    def _each(self) -> Iterator[Dependency]:
        workflow = self._workflow
        for agent in workflow.agents.values():
            if agent.source:
                yield _versioned("agent", agent.source.reference)
            if endpoint := agent.entry.endpoint:
                card = agent.entry.agent_card
                yield Dependency(
                    "remoteAgent", endpoint, agent.id, url=endpoint, digest=or_unset(card.digest if card else None)
                )
            if prompt := agent.definition.prompt_ref:
                yield from self._prompt(prompt, (*agent.path, "ref" if agent.source else "promptRef"))
            for name in agent.servers:
                if name in self._bindings.servers and name not in workflow.servers:
                    yield Dependency("mcpServer", name, name, url=or_unset(self._bindings.servers[name].url))
                elif name not in workflow.servers:
                    message = f'server "{name}" is neither in spec.mcpServers nor in the bindings'
                    self._faults.append(Problem(_UNRESOLVED, (*agent.path, "tools"), message, "5.5.1", at_key=True))
        yield from (_versioned("policy", policy.reference) for policy in workflow.policies)
        for name, server in workflow.servers.items():
            yield Dependency("mcpServer", name, name, or_unset(server.version), or_unset(server.url))
        images = [server.image for server in workflow.servers.values()] + [step.image for step in workflow.steps]
        yield from (Dependency("image", image, digest=or_unset(image_digest(image))) for image in images if image)

    def _prompt(self, prompt: Reference, path: Path) -> Iterator[Dependency]:
        def fault(message: str) -> None:
            self._faults.append(Problem(_UNRESOLVED, path, message, "9.4", at_key=True))

        if (name := self._bindings.prompts.get(str(prompt))) is None:
            return fault(f"prompt {prompt} is not in the bindings")
        try:
            data = Files().read(os.path.join(self._bindings.folder, name)).data
            if len(data) > MAX_BYTES:
                return fault(f"{name} is larger than the limit of {MAX_BYTES // 2**20} MiB")
            self.prompts[str(prompt)] = data.decode("utf-8-sig")
        except Refusal as refusal:
            return fault(f"{name}: {refusal}")
        except UnicodeDecodeError:
            return fault(f"{name} is not in UTF-8")
        if prompt.digest and (wrong := mismatch(prompt.digest, data, (*path, "digest"))):
            self._faults.append(wrong)
        yield _versioned("prompt", Reference(prompt.name, prompt.version, digest_of_bytes(data)))


def _versioned(kind: Literal["agent", "policy", "prompt"], reference: Reference) -> Dependency:
    return Dependency(kind, str(reference), reference.name, reference.version, digest=or_unset(reference.digest))
