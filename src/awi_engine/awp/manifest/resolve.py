"""Joins a workflow to the Agent and Policy manifests that it names. They are looked for in its folder."""

import os
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Literal

from msgspec import Struct

from awi_engine.awp.diagnostics import Diagnostic, Exit, Path, Problem, Refusal
from awi_engine.awp.files import MAX_BYTES, Document, File, Files
from awi_engine.awp.manifest.actions import Groups
from awi_engine.awp.manifest.digest import covered, digest_of_bytes, mismatch
from awi_engine.awp.manifest.graph import Graph
from awi_engine.awp.manifest.model import AgentEntry, Budget, Manifest, Permissions, Reference, Server, Step
from awi_engine.awp.manifest.validate import Validated, identity, validate
from awi_engine.awp.manifest.vocabulary import SHELL

_SUFFIXES = (".yaml", ".yml", ".json")


class Resolved(Struct):
    """A manifest that a reference led to."""

    document: Document
    manifest: Manifest
    reference: Reference  # with the digest that it really has
    path: Path  # of the reference, in the workflow


class Agent:
    def __init__(self, path: Path, entry: AgentEntry, source: Resolved | None) -> None:
        self.path, self.id, self.entry, self.source = path, entry.id, entry, source
        self.definition = source.manifest.agents[0][1] if source else entry
        self.model = self.definition.model
        self.groups = Groups(source.manifest.spec.action_groups if source else {})
        parts = [entry, self.definition] if source else [entry]
        self.permissions = [part.permissions for part in parts if part.permissions]
        self.budgets: list[Budget] = [part.budget for part in parts if part.budget]
        self.servers = list(dict.fromkeys(each.server for each in self.definition.tools if each.type == "mcp"))
        self.builtins = [each.name for each in self.definition.tools if each.type == "builtin"]

    @property
    def form(self) -> Literal["inline", "reference", "remote"]:
        return "reference" if self.source else "remote" if self.entry.endpoint else "inline"

    @property
    def host(self) -> str | None:
        """Of a remote agent. A backslash ends the host for browsers, so it does here."""
        if self.entry.endpoint is None:
            return None
        authority = self.entry.endpoint.translate(str.maketrans("\\?#", "///")).split("/")[2].rpartition("@")[2]
        name = authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]
        return name.lower().rstrip(".")

    @cached_property
    def exposed(self) -> dict[str, None]:
        """The actions of its tools, in order. `server.*` stands for all of a server's."""
        if self.entry.endpoint:
            return {f"a2a.{self.id}.send": None}
        actions = []
        for source in self.definition.tools:
            if source.type == "builtin":
                actions.append(SHELL if source.name == "shell" else f"builtin.{source.name}")
            else:
                actions += [f"{source.server}.{tool}" for tool in (["*"] if source.tools is None else source.tools)]
        return dict.fromkeys(actions)

    def sees(self, action: str) -> bool:
        return action in self.exposed or f"{action.partition('.')[0]}.*" in self.exposed


class Workflow:
    """A valid workflow, with all that it refers to."""

    def __init__(self, checked: Validated, manifest: Manifest, agents: list[Agent], policies: list[Resolved]) -> None:
        self.document, self.warnings = checked.document, checked.diagnostics
        self.manifest, self.metadata, self.spec = manifest, manifest.metadata, manifest.spec
        self.agents = {agent.id: agent for agent in agents}
        self.policies = policies
        self.groups = Groups(self.spec.action_groups)
        graph = Graph(self.spec.steps)
        self.steps = [self.spec.steps[place] for place in graph.order]  # in the order that they run in
        self._places = graph.places
        self.servers: dict[str, Server] = {server.name: server for server in self.spec.mcp_servers}
        for agent in agents:
            for server in agent.source.manifest.spec.mcp_servers if agent.source else ():
                self.servers.setdefault(server.name, server)

    @cached_property
    def digest(self) -> str:
        return digest_of_bytes(covered(self.manifest))

    def path_of(self, step: Step) -> Path:
        return "spec", "workflow", self._places[step.id]

    def agent_of(self, step: Step) -> Agent | None:
        return self.agents[step.agent] if step.agent else None

    def permissions_of(self, agent: Agent | None) -> list[Permissions]:
        """All that apply to an agent, or with None to a command."""
        return [*filter(None, [self.spec.permissions]), *(agent.permissions if agent else ())]

    def environment(self, chosen: str | None) -> str | None:
        return chosen or (self.spec.environment.name if self.spec.environment else None)

    @cached_property
    def working_agents(self) -> list[Agent]:
        """Those that have a step."""
        return [self.agents[name] for name in dict.fromkeys(step.agent for step in self.steps) if name]


def workflows(checked: list[Validated], files: Files, profiles: Collection[str]) -> list[Workflow]:
    """Those among one file's documents. Raises `Refusal` if any document is invalid, or a reference leads nowhere."""
    if not all(each.valid for each in checked):
        raise Refusal(Exit.CHECK_FAILED, [diagnostic for each in checked for diagnostic in each.diagnostics])
    first = checked[0].document
    folder = _Folder(first.file, files, profiles)
    found = [
        _joined(each, each.manifest, folder) for each in checked if each.manifest and each.manifest.kind == "Workflow"
    ]
    if not found:
        problem = Problem("x-awi-tui.no-workflow", ("kind",), "the file holds no Workflow, and only a Workflow runs")
        raise Refusal(Exit.CHECK_FAILED, [first.diagnostic(problem)])
    return found


def _joined(checked: Validated, manifest: Manifest, folder: "_Folder") -> Workflow:
    faults: list[Diagnostic] = []

    def find(kind: str, reference: Reference, path: Path) -> Resolved | None:
        try:
            return folder.find(kind, reference, checked.document, path)
        except Refusal as refusal:
            faults.extend(refusal.diagnostics)
            return None

    agents = [
        Agent(path, entry, find("Agent", entry.ref, (*path, "ref")) if entry.ref else None)
        for path, entry in manifest.agents
    ]
    policies = [
        find("Policy", reference, ("spec", "policies", "include", place))
        for place, reference in enumerate(manifest.spec.includes())
    ]
    if faults:
        raise Refusal(Exit.UNABLE, faults)
    workflow = Workflow(checked, manifest, agents, list(filter(None, policies)))
    if conflicts := checked.document.diagnostics(_conflicts(workflow)):
        raise Refusal(Exit.CHECK_FAILED, conflicts)
    return workflow


def _conflicts(workflow: Workflow) -> Iterator[Problem]:
    """The workflow, and not an agent from elsewhere, says which secrets exist and where they go."""
    secrets = {secret.name: secret for secret in workflow.spec.secrets}
    for source in filter(None, (agent.source for agent in workflow.agents.values())):
        spec, name, path = source.manifest.spec, source.reference, source.path
        for secret in spec.secrets:
            if secret.name not in secrets:
                yield Problem("secretRef.undeclared", path, f'{name} needs "{secret.name}" in spec.secrets', "6")
        for server in spec.mcp_servers:
            known = workflow.servers[server.name]
            if (known.transport, known.url, known.image) != (server.transport, server.url, server.image):
                yield Problem("name.duplicate", path, f'{name} declares another server as "{server.name}"', "5.5.1")
            elif server.auth and (used := secrets.get(server.auth.secret_ref)) and server.name not in used.scope:
                message = f'{name} sends "{used.name}" to "{server.name}", which is not in its scope'
                yield Problem("secretRef.scope", path, message, "7.9")


class _Folder:
    def __init__(self, own: File, files: Files, profiles: Collection[str]) -> None:
        self._own, self._files, self._profiles = own, files, profiles
        self._folder = os.path.dirname(own.name)
        self._found: dict[tuple[str, str, str], list[Validated]] = {}

    @cached_property
    def _neighbours(self) -> list[str]:
        try:
            names = sorted(os.listdir(self._folder or "."))
        except OSError:
            return []
        paths = (os.path.join(self._folder, name) for name in names if name.lower().endswith(_SUFFIXES))
        return [path for path in paths if os.path.isfile(path) and os.path.getsize(path) <= MAX_BYTES]

    @cached_property
    def _manifest_files(self) -> list[File]:
        """A folder may hold many other files, and parsing is slow, so a word decides which are worth it."""
        found = [self._own]
        for path in self._neighbours:
            try:
                if path != self._own.name and "agenticworkflowprotocol" in (file := Files().read(path)).text:
                    found.append(self._files.by_name.setdefault(path, file))
            except Refusal:
                continue
        return found

    def _candidates(self, name: str) -> list[Document]:
        return [document for file in self._manifest_files if name in file.text for document in file.documents]

    def find(self, kind: str, reference: Reference, holder: Document, path: Path) -> Resolved:
        def refusal(code: str, message: str, *more: Diagnostic, hint: str | None = None) -> Refusal:
            problem = Problem(code, path, message, "5.4.2", hint=hint, at_key=True)
            return Refusal(Exit.UNABLE, [holder.diagnostic(problem), *more])

        wanted = kind, reference.name, reference.version
        if wanted not in self._found:
            matches = (each for each in self._candidates(reference.name) if identity(each) == wanted)
            self._found[wanted] = [validate(each, self._profiles, verify_digest=True) for each in matches]
        if not (found := self._found[wanted]):
            message = f"no {kind} {reference} is in {self._folder or 'this folder'}"
            raise refusal("plan.reference-unresolved", message, hint=self._near_miss(kind, reference.name))
        if broken := [fault for each in found if not each.valid for fault in each.diagnostics]:
            raise refusal("plan.reference-unresolved", f"the {kind} {reference} is not valid", *broken)
        distinct = {covered(each.manifest): (each.document, each.manifest) for each in found if each.manifest}
        if len(distinct) > 1:
            names = ", ".join(document.file.name for document, _ in distinct.values())
            raise refusal("plan.reference-ambiguous", f"{kind} {reference} is in {names}, with different content")
        ((content, (document, manifest)),) = distinct.items()
        if reference.digest and (wrong := mismatch(reference.digest, content, (*path, "digest"))):
            raise Refusal(Exit.UNABLE, [holder.diagnostic(wrong)])
        return Resolved(
            document, manifest, Reference(reference.name, reference.version, digest_of_bytes(content)), path
        )

    def _near_miss(self, kind: str, name: str) -> str | None:
        for document in self._candidates(name):
            if document.fault:
                return f"{document.file.name} has that name in it, and cannot be parsed"
            if (found := identity(document))[:2] == (kind, name):
                return f"{document.file.name} has version {found[2]}"
        return None
