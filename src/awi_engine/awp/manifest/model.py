"""A manifest that fits the schema, as typed values. Fields that nothing reads are left out."""

from collections.abc import Iterator
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Struct, field

from awi_engine.awp.diagnostics import Path
from awi_engine.awp.manifest.vocabulary import SHORTHANDS

T = TypeVar("T")


class Part(Struct, rename="camel", frozen=True, omit_defaults=True):
    pass


class Reference(Part, frozen=True):
    name: str
    version: str
    digest: str | None = None

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


class Owner(Part, frozen=True):
    team: str


class Risk(Part, frozen=True):
    level: str


class Integrity(Part, frozen=True):
    digest: str


class Attestation(Part, frozen=True):
    format: str | None = None
    identity: str | None = None


class Metadata(Part, frozen=True):
    name: str
    version: str
    owner: str | Owner
    classification: str | None = None
    risk: Risk | None = None
    integrity: Integrity | None = None
    signature: Attestation | None = None
    provenance: Attestation | None = None

    @property
    def team(self) -> str:
        return self.owner if isinstance(self.owner, str) else self.owner.team

    @property
    def risk_level(self) -> str | None:
        return self.risk.level if self.risk else None


class Resources(Part, frozen=True):
    max_tokens: int | None = None
    max_tool_calls: int | None = None
    max_retries: int | None = None


class Budget(Part, frozen=True):
    max_cost_usd: float | None = None
    max_steps: int | None = None
    max_duration: str | None = None
    resources: Resources = Resources()


class Grant(Part, frozen=True):
    allow: bool
    resources: list[str] | None = None


class Network(Part, frozen=True):
    egress: str = "allow"
    allow_hosts: list[str] = []


class Filesystem(Part, frozen=True):
    read: list[str] | None = None
    write: list[str] | None = None


class Permissions(Part, frozen=True):
    default: str = "deny"
    tools: dict[str, Grant] = {}
    network: Network | None = None
    filesystem: Filesystem | None = None
    secrets: list[str] | None = None
    environments: list[str] | None = None


class Status(Part, frozen=True):
    status: str | None = None
    expires: str | None = None


class Model(Part, frozen=True):
    provider: str
    name: str
    version: str | None = None
    region: str | None = None
    approval: Status = Status()
    evaluation: Status = Status()

    def __str__(self) -> str:
        return f"{self.name}@{self.version}" if self.version else self.name


class ToolSource(Part, frozen=True):
    type: Literal["mcp", "builtin"]
    server: str = ""
    name: str = ""
    tools: list[str] | None = None


class Auth(Part, frozen=True):
    secret_ref: str


class Card(Part, frozen=True):
    url: str
    digest: str | None = None


class AgentEntry(Part, frozen=True):
    """Inline, a reference or remote. The `spec` of an Agent manifest reads as an inline one with no id."""

    id: str = ""
    model: Model | None = None
    instructions: str | None = None
    prompt_ref: Reference | None = None
    tools: list[ToolSource] = []
    permissions: Permissions | None = None
    budget: Budget | None = None
    ref: Reference | None = None
    endpoint: str | None = None
    agent_card: Card | None = None
    auth: Auth | None = None


class Server(Part, frozen=True):
    name: str
    transport: str
    url: str | None = None
    image: str | None = None
    version: str | None = None
    auth: Auth | None = None


class Secret(Part, frozen=True):
    name: str
    source: str
    key: str | None = None
    scope: list[str] = []


class Approver(Part, frozen=True):
    role: str | None = None
    user: str | None = None


class Duties(Part, frozen=True):
    enabled: bool = False


class Approval(Part, frozen=True):
    required_for: list[str] = []
    approvers: list[Approver] = []
    min_approvals: int = 1
    timeout: str | None = None
    on_timeout: str = "reject"
    message: str | None = None
    separation_of_duties: Duties = Duties()


class Classified(Part, frozen=True):
    name: str
    classification: str | None = None


class Output(Classified, frozen=True):
    description: str | None = None


class Input(Part, frozen=True):
    name: str
    type: str
    required: bool = False
    default: Any = UNSET
    pattern: str | None = None
    enum: list[Any] | None = None
    classification: str | None = None


class Step(Part, frozen=True):
    id: str
    type: Literal["agent", "command", "approval"] = "agent"
    depends_on: list[str] = []
    timeout: str | None = None
    retries: int = 0
    outputs: list[Output] = []
    budget: Budget | None = None
    agent: str | None = None
    task: str | None = None
    command: str = ""
    image: str | None = None
    env: dict[str, str] = {}
    working_dir: str | None = None
    approval: Approval | None = None

    def templates(self) -> Iterator[tuple[Path, str]]:
        """Its fields that take expressions."""
        if self.task is not None:
            yield ("task",), self.task
        yield from ((("env", name), text) for name, text in self.env.items())
        if self.approval and self.approval.message is not None:
            yield ("approval", "message"), self.approval.message


class Restrictions(Part, frozen=True):
    external_transfer: str = "allow"


class Residency(Part, frozen=True):
    allowed: list[str] | None = None


class Processing(Part, frozen=True):
    allowed_providers: list[str] | None = None
    forbidden_providers: list[str] | None = None


class DataPolicy(Part, frozen=True):
    classification: str | None = None
    inputs: list[Classified] = []
    outputs: list[Classified] = []
    restrictions: Restrictions = Restrictions()
    residency: Residency = Residency()
    processing: Processing = Processing()


class Requirements(Part, frozen=True):
    approval_status: str | None = None
    encryption: bool = False
    region: str | None = None
    evaluation_status: str | None = None


class ModelPolicy(Part, frozen=True):
    allowed_providers: list[str] | None = None
    allowed_models: list[str] | None = None
    forbidden_models: list[str] = []
    requirements: Requirements = Requirements()


class Environment(Part, frozen=True):
    autonomy: str
    auto_approve: list[str] = []


class Named(Part, frozen=True):
    name: str


class Chaining(Part, frozen=True):
    mode: str = "hash-chain"


class Retention(Part, frozen=True):
    duration: str | None = None


class Audit(Part, frozen=True):
    enabled: bool = True
    payload: str = "metadata"
    integrity: Chaining = Chaining()
    retention: Retention = Retention()


class Trigger(Part, frozen=True):
    type: str


class Rule(Part, frozen=True):
    id: str
    when: dict[str, Any]
    effect: Literal["deny", "requireApproval"]
    approval: Approval | None = None
    message: str | None = None


class Spec(Part, frozen=True):
    """The fields of all three kinds. The schema has seen to it that each kind has only its own."""

    triggers: list[Trigger] | None = None
    inputs: list[Input] = []
    budget: Budget | None = None
    agents: list[AgentEntry] = []
    mcp_servers: list[Server] = []
    action_groups: dict[str, list[str]] = {}
    steps: list[Step] = field(default=[], name="workflow")
    secrets: list[Secret] = []
    environment: Named | None = None
    environments: dict[str, Environment] | None = None
    permissions: Permissions | None = None
    data_policy: DataPolicy | None = None
    model_policy: ModelPolicy | None = None
    approval: Approval | None = None
    policies: dict[str, Any] | None = None
    audit: Audit | None = None
    rules: list[Rule] = []

    def includes(self) -> list[Reference]:
        return typed((self.policies or {}).get("include", []), list[Reference])

    def shorthands(self) -> list[tuple[str, str]]:
        """Those that are false."""
        return [(topic, flag) for topic, flag in SHORTHANDS if (self.policies or {}).get(topic, {}).get(flag) is False]


class Manifest:
    def __init__(self, value: dict[str, Any]) -> None:
        self.value = value
        self.kind: str = value["kind"]
        self.metadata = typed(value["metadata"], Metadata)
        self.spec = typed(value["spec"], Spec)
        self.agents: list[tuple[Path, AgentEntry]] = (
            [(("spec",), typed(value["spec"], AgentEntry))]
            if self.kind == "Agent"
            else [(("spec", "agents", place), agent) for place, agent in enumerate(self.spec.agents)]
        )
        self.steps: list[tuple[Path, Step]] = [
            (("spec", "workflow", place), step) for place, step in enumerate(self.spec.steps)
        ]
        self.servers: list[tuple[Path, Server]] = [
            (("spec", "mcpServers", place), server) for place, server in enumerate(self.spec.mcp_servers)
        ]

    def permissions(self) -> list[tuple[Path, Permissions]]:
        own: list[tuple[Path, Spec | AgentEntry]] = [(("spec",), self.spec)] if self.kind == "Workflow" else []
        return [((*path, "permissions"), each.permissions) for path, each in [*own, *self.agents] if each.permissions]

    def images(self) -> list[tuple[Path, str]]:
        holders: list[tuple[Path, Server | Step]] = [*self.servers, *self.steps]
        return [((*path, "image"), each.image) for path, each in holders if each.image]

    def references(self) -> Iterator[tuple[Path, str, Reference | Card]]:
        """Whatever a digest can pin, with a word for it."""
        for path, agent in self.agents:
            found = (("ref", "agent", agent.ref), ("promptRef", "prompt", agent.prompt_ref))
            for key, noun, reference in (*found, ("agentCard", "agent card", agent.agent_card)):
                if reference:
                    yield (*path, key), noun, reference
        for place, included in enumerate(self.spec.includes()):
            yield ("spec", "policies", "include", place), "policy", included


def typed(value: Any, shape: type[T]) -> T:
    return msgspec.convert(_with_integers(value), shape)


def _with_integers(value: Any) -> Any:
    """To JSON Schema, 5.0 is an integer. The loader has bounded the depth."""
    if type(value) is dict:
        return {key: _with_integers(member) for key, member in value.items()}
    if type(value) is list:
        return [_with_integers(member) for member in value]
    return int(value) if type(value) is float and value.is_integer() else value
