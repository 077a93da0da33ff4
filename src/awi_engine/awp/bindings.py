"""What a manifest's names stand for on one machine: endpoints, executables, variables, prompts and roles."""

import os
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from awi_engine.awp.diagnostics import Exit, Problem, Refusal
from awi_engine.awp.files import File
from awi_engine.awp.manifest.model import Model, typed
from awi_engine.awp.manifest.schema import DURATION
from awi_engine.awp.structure import (
    POSITIVE,
    STRING,
    TEXT,
    Checker,
    Schema,
    about,
    choice,
    fields,
    list_of,
    map_of,
    never,
    shaped,
)

_VARIABLE = shaped("^[A-Za-z_][A-Za-z0-9_]*$", "the name of an environment variable, and not its value")
_URL = shaped(r"^https?://[^\s/?#@]+(?:/[^\s?#]*)?$", "an http:// or https:// URL with no user or query in it")
_WORD = shaped(r"^[^\0]*$", "text with no NUL in it")
_PRICE = {"type": "number", "minimum": 0}
_PROVIDER = fields(
    "api baseUrl",
    api=about(choice("openai", "anthropic"), "Chat Completions, or Messages."),
    baseUrl=_URL,
    keyEnv=about(_VARIABLE, "The variable that holds the API key. Leave it out for a server that needs none."),
    region=about(TEXT, "For residency rules, where a model states none."),
    models=about(map_of(TEXT, TEXT), "The provider's id for a manifest's NAME or NAME@VERSION."),
    prices=about(
        map_of(TEXT, fields("input output", input=_PRICE, output=_PRICE, cacheRead=_PRICE, cacheWrite=_PRICE)),
        "Dollars a million tokens, by the provider's model id or a shell pattern for it.",
    ),
    maxOutputTokens=about(POSITIVE, "For each reply."),
    timeout=about(DURATION, "For each call. 10m unless given."),
)
_SERVER = (
    fields(
        command=about(list_of(_WORD) | {"minItems": 1}, "A program and its arguments. It runs outside the sandbox."),
        env=about(map_of(_VARIABLE, _WORD), "Plain settings for the command. Secrets come from the manifest."),
        url=about(_URL, "For streamable HTTP."),
        readOnly=about(list_of(TEXT), "Tools that need no approval at the risk level high."),
        resources=about(map_of(TEXT, TEXT), "For each tool, the argument that names its target."),
        timeout=about(DURATION, "For starting, and for each call. 10m unless given."),
    )
    | never(["url", "env"], "only a command takes env")
) | {
    "allOf": [{"oneOf": [{"required": ["command"]}, {"required": ["url"]}], "errorMessage": "expected command or url"}]
}


def bindings_schema() -> Schema:
    return about(
        fields(
            "version",
            version={"const": 1},
            providers=map_of(TEXT, _PROVIDER),
            servers=map_of(TEXT, _SERVER),
            secrets=about(map_of(TEXT, map_of(TEXT, _VARIABLE)), "By source and key, the variable with the value."),
            prompts=about(map_of(shaped("^.+@.+$", "NAME@VERSION"), _WORD), "The file of each prompt."),
            users=about(map_of(TEXT, list_of(STRING)), "The roles of each login name."),
            retention=about(DURATION, "How long you promise to keep the logs."),
        ),
        "What the names in an AWP manifest stand for on this machine.",
    )


class BoundPrice(Struct, rename="camel", frozen=True):
    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


class Provider(Struct, rename="camel", frozen=True):
    api: Literal["openai", "anthropic"]
    base_url: str
    key_env: str | None = None
    region: str | None = None
    models: dict[str, str] = {}
    prices: dict[str, BoundPrice] = {}
    max_output_tokens: int | None = None
    timeout: str = "10m"

    @property
    def encrypted(self) -> bool:
        return self.base_url.startswith("https://")

    def model_id(self, model: Model) -> str | None:
        """None where the manifest pins a version, and nothing says what the provider calls it."""
        if bound := self.models.get(str(model)):
            return bound
        if model.version is None:
            return model.name
        return model.version if model.version.startswith(model.name) else None


class BoundServer(Struct, rename="camel", frozen=True):
    command: list[str] = []
    env: dict[str, str] = {}
    url: str | None = None
    read_only: list[str] = []
    resources: dict[str, str] = {}
    timeout: str = "10m"


class Bindings(Struct, rename="camel", frozen=True):
    providers: dict[str, Provider] = {}
    servers: dict[str, BoundServer] = {}
    secrets: dict[str, dict[str, str]] = {}
    prompts: dict[str, str] = {}
    users: dict[str, list[str]] = {}
    retention: str | None = None
    folder: str = "."  # of the file, from which its paths and commands start


def read_bindings(file: File) -> Bindings:
    """Raises `Refusal`."""
    document, *more = file.documents
    if faults := [document.fault] if document.fault else list(Checker(bindings_schema()).problems(document.value)):
        raise Refusal(Exit.UNABLE, document.diagnostics(faults))
    if more:
        raise Refusal(Exit.UNABLE, more[0].diagnostics([Problem("yaml.parse-error", (), "bindings are one document")]))
    bindings = typed(document.value, Bindings)
    urls = [(("providers", name, "baseUrl"), each.base_url) for name, each in bindings.providers.items()]
    urls += [(("servers", name, "url"), each.url) for name, each in bindings.servers.items() if each.url]
    if faults := [Problem("schema.pattern", path, "the host or port is not valid") for path, url in urls if _bad(url)]:
        raise Refusal(Exit.UNABLE, document.diagnostics(faults))
    return replace(bindings, folder=os.path.dirname(os.path.abspath(file.name)))


def _bad(url: str) -> bool:
    try:
        return not (parts := urlsplit(url)).hostname or parts.port == 0
    except ValueError:
        return True
