"""All that is checked before a run starts. Each control can be enforced after this, or there is no run."""

import os
import shutil
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from typing import Any

from msgspec import Struct

from awi_engine.awp.decide.controls import controls, start_refusals
from awi_engine.awp.decide.decision import Setting
from awi_engine.awp.decide.potential import potentials
from awi_engine.awp.decide.reach import WORKSPACE, Reach, reach_of, within
from awi_engine.awp.dependencies import Dependencies
from awi_engine.awp.diagnostics import Exit, Path, Problem, Refusal
from awi_engine.awp.manifest.inputs import input_values
from awi_engine.awp.manifest.resolve import Agent
from awi_engine.awp.run import sandbox
from awi_engine.awp.run.vault import Vault, receivable

_UNBOUND, _UNSUPPORTED = "x-awi-tui.unbound", "x-awi-tui.unsupported"
_BIND = "add it to the file that --bindings names"


class Launch(Struct):
    setting: Setting
    inputs: dict[str, Any]
    prompts: dict[str, str]
    vault: Vault
    reaches: list[Reach]  # of the steps that can run a command
    workspace: str | None  # the user's folder, in place of a scratch one

    def instructions(self, agent: Agent) -> str:
        prompt = agent.definition.prompt_ref
        return self.prompts[str(prompt)] if prompt else agent.definition.instructions or ""


def prepare(setting: Setting, given: Mapping[str, str], workspace: str | None, *, strict: bool) -> Launch:
    """Raises `Refusal`: with 1 for what the manifest forbids or we cannot enforce, and 3 for what is missing here."""
    workflow, steps = setting.workflow, potentials(setting)
    problems = [control.problem() for control in controls(setting, steps) if control.obstacle]
    if problems := [*problems, *start_refusals(setting, steps), *_withheld_credentials(setting)]:
        raise Refusal(Exit.CHECK_FAILED, workflow.document.diagnostics(problems))
    if strict and workflow.warnings:
        raise Refusal(Exit.CHECK_FAILED, workflow.warnings)
    inputs = input_values(workflow, given, complete=True)
    prompts = Dependencies(workflow, setting.bindings).prompts
    sandboxed = [each.step for each in steps if each.uses_sandbox]
    reaches = [reach_of(workflow.permissions_of(workflow.agent_of(step))) for step in sandboxed]
    secrets: dict[str, str] = {}
    keys: dict[str, str] = {}
    problems = [*_unsupported(setting), *_secrets(setting, secrets), *_paths(setting, reaches, workspace)]
    for agent in workflow.working_agents:
        problems += [*_provider(setting, agent, keys), *_servers(setting, agent)]
    if sandboxed and (obstacle := sandbox.obstacle()):
        problems.append(Problem(_UNSUPPORTED, workflow.path_of(sandboxed[0]), obstacle, "5.6.2"))
    if problems:
        raise Refusal(Exit.UNABLE, workflow.document.diagnostics(problems))
    return Launch(setting, inputs, prompts, Vault(workflow, secrets, keys), reaches, workspace)


def _withheld_credentials(setting: Setting) -> Iterator[Problem]:
    workflow = setting.workflow
    for agent in workflow.working_agents:
        for server in filter(None, map(workflow.servers.get, agent.servers)):
            if server.auth and server.auth.secret_ref not in receivable(workflow, server.name, agent):
                message = f"server {server.name} needs {server.auth.secret_ref}, which permissions.secrets withholds"
                yield Problem("plan.start-refused", agent.path, message, "7.5.1")


def _unsupported(setting: Setting) -> Iterator[Problem]:
    workflow = setting.workflow
    if os.name != "posix":
        yield Problem(_UNSUPPORTED, (), "a run needs POSIX signals and users; on Windows, use WSL")
    no_image = "container images are not supported, and it is never run on the host instead"
    for path, step in workflow.manifest.steps:
        if step.image:
            yield Problem(_UNSUPPORTED, (*path, "image"), no_image)
        for place, output in enumerate(step.outputs):
            if step.type == "approval":
                yield Problem(_UNSUPPORTED, (*path, "outputs", place), "an approval step makes no output")
            elif step.type == "command" and (output.name in (".", "..") or {"/", "\0"} & set(output.name)):
                yield Problem(_UNSUPPORTED, (*path, "outputs", place), "a command's output needs a plain file name")
    for agent in workflow.working_agents:
        for name in agent.builtins:
            if name != "shell":
                yield Problem(_UNSUPPORTED, agent.path, f"there is no built-in tool {name}; only shell", "5.5.2")
        for server in filter(None, map(workflow.servers.get, agent.servers)):
            if server.image:
                yield Problem(_UNSUPPORTED, agent.path, f"server {server.name}: {no_image}")
        provider = setting.bindings.providers.get(agent.model.provider) if agent.model else None
        needed = ["pydantic_ai", *([provider.api] if provider else []), *(["mcp"] if agent.servers else [])]
        if not all(map(find_spec, needed)):
            yield missing_extra(agent)


def missing_extra(agent: Agent) -> Problem:
    message = "agents need the optional extra awp, which is missing or out of date"
    return Problem(_UNSUPPORTED, agent.path, message, hint="pip install 'awi-tui[awp]'")


def _secrets(setting: Setting, values: dict[str, str]) -> Iterator[Problem]:
    for place, secret in enumerate(setting.workflow.spec.secrets):
        path, key = ("spec", "secrets", place), secret.key or secret.name
        if (variable := setting.bindings.secrets.get(secret.source, {}).get(key)) is None:
            yield Problem(_UNBOUND, path, f"secrets.{secret.source}.{key} is not bound", "7.9", hint=_BIND)
        elif not os.environ.get(variable, "").strip():
            yield Problem(_UNBOUND, path, f"${variable}, which should hold {secret.name}, is not set", "7.9")
        else:
            values[secret.name] = os.environ[variable]


def _provider(setting: Setting, agent: Agent, keys: dict[str, str]) -> Iterator[Problem]:
    if (model := agent.model) is None:
        return
    path: Path = (*agent.path, "ref" if agent.source else "model")
    if (provider := setting.bindings.providers.get(model.provider)) is None:
        yield Problem(_UNBOUND, path, f"providers.{model.provider} is not bound", "5.4.3", hint=_BIND)
        return
    if provider.model_id(model) is None:
        message = f"providers.{model.provider}.models does not say what {model} is called there"
        yield Problem(_UNBOUND, path, message, "5.4.3", hint=_BIND)
    if model.region and provider.region and model.region != provider.region:
        message = f"the model's region is {model.region}, and {model.provider} is bound in {provider.region}"
        yield Problem(_UNBOUND, path, message, "7.3")
    if provider.key_env and (key := os.environ.get(provider.key_env, "").strip()):
        keys[model.provider] = key
    elif provider.key_env:
        yield Problem(_UNBOUND, path, f"${provider.key_env}, which should hold the key of {model.provider}, is not set")


def _servers(setting: Setting, agent: Agent) -> Iterator[Problem]:
    bindings, path = setting.bindings, (*agent.path, "ref" if agent.source else "tools")
    for name in agent.servers:
        declared, bound = setting.workflow.servers.get(name), bindings.servers.get(name)
        wanted = declared.url if declared and declared.transport != "stdio" else None
        if bound is None:
            yield Problem(_UNBOUND, path, f"servers.{name} is not bound", "5.5.1", hint=_BIND)
        elif declared and bound.url != wanted:
            message = f"server {name} is declared as {wanted or 'stdio'}, and bound to {bound.url or 'a command'}"
            yield Problem(_UNBOUND, path, message, "5.5.1")
        elif bound.command:
            program = bound.command[0]
            if not shutil.which(os.path.join(bindings.folder, program) if os.sep in program else program):
                yield Problem(_UNBOUND, path, f"server {name} is bound to {program}, which is no program here", "5.5.1")


def _paths(setting: Setting, reaches: list[Reach], workspace: str | None) -> Iterator[Problem]:
    bindings, at = setting.bindings, ("spec", "permissions", "filesystem")
    if workspace is not None and not os.path.isdir(workspace):
        yield Problem(_UNBOUND, (), f"--workspace {workspace} is not a folder")
        return
    used = (bindings.servers.get(name) for agent in setting.workflow.working_agents for name in agent.servers)
    unsandboxed = any(server and server.command for server in used)
    for path, writable in {(path, writable) for reach in reaches for path, writable in reach.paths.items()}:
        inside = within(path, WORKSPACE)
        if "\0" in path or path == "/" or any(within(path, own) for own in sandbox.OWN_PATHS):
            yield Problem(_UNSUPPORTED, at, f"{path} cannot be mounted in the sandbox", "7.5.1")
        elif not inside and not os.path.exists(path):
            yield Problem(_UNBOUND, at, f"{path} does not exist", "7.5.1")
        elif writable and unsandboxed and (workspace or not inside):
            source = sandbox.source_of(path, os.path.realpath(workspace or "."))
            if within(os.path.realpath(bindings.folder), source):
                message = f"commands could write to {bindings.folder}, from which servers start outside the sandbox"
                yield Problem(_UNSUPPORTED, at, message, "12", hint="keep the bindings and their servers elsewhere")
