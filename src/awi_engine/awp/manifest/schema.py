"""The structure of a manifest, as a JSON Schema. Diagnostic codes name its keywords, so those are a contract."""

from awi_engine.awp.manifest.expressions import IDENTIFIER, NAME, WELL_FORMED
from awi_engine.awp.manifest.vocabulary import API_VERSION, CLASS_RANKS, RISK_RANKS, UNITS
from awi_engine.awp.structure import (
    FLAG,
    POSITIVE,
    STRING,
    TEXT,
    Schema,
    about,
    choice,
    fields,
    list_of,
    map_of,
    never,
    shaped,
    when,
    without,
)

_NUMBER = "(?:0|[1-9][0-9]*)"
_PRERELEASE = r"(?!0[0-9]+(?:[.+]|$))[0-9A-Za-z-]+"
_BUILD = "[0-9A-Za-z-]+"
_SEGMENT = "[a-zA-Z0-9_-]"
_ACTION_START = rf"^[a-zA-Z]{_SEGMENT}*\.(?:{_SEGMENT}+\.)*"

_NAME = shaped(f"^{NAME}$", "a letter, then up to 62 letters, digits, _ or -")
_ID = shaped(f"^{IDENTIFIER}$", "a lower-case letter, then up to 62 lower-case letters, digits or -")
_ACTION = shaped(f"{_ACTION_START}{_SEGMENT}+$", "an action such as tracker.close_issue")
_KEY = shaped(rf"{_ACTION_START}(?:\*|{_SEGMENT}+)$", "an action or group such as git.push, or a prefix such as git.*")
_VERSION = shaped(
    rf"^{_NUMBER}(?:\.{_NUMBER}){{2}}(?:-{_PRERELEASE}(?:\.{_PRERELEASE})*)?(?:\+{_BUILD}(?:\.{_BUILD})*)?$",
    "an exact semantic version such as 1.4.0",
)
DURATION = shaped(f"^(?=.*[1-9])(?:[0-9]+(?:{UNITS}))+$", "a duration above zero, such as 90s, 1h30m or 7d")
_DATE = shaped("^[0-9]{4}-(?:0[1-9]|1[012])-(?:0[1-9]|[12][0-9]|3[01])$", "a date such as 2030-06-30")
_DIGEST = shaped(
    "^(?!sha256:(?!.{64}$)|sha384:(?!.{96}$)|sha512:(?!.{128}$))[a-z0-9][a-z0-9_+.-]*:[0-9a-f]+$",
    "an algorithm and its whole digest in lower-case hex, such as sha256: and 64 digits",
)
_URL = shaped(r"^https://(?![/?#])\S+$", "a URL that starts with https://")
_TEMPLATE = shaped(
    WELL_FORMED,
    "each ${{ }} to hold just inputs.NAME, steps.ID.outputs.NAME, execution.id or execution.environment",
)
_LINE = shaped("^.+$", "one line of text")
_CLASS, _RISK = choice(*CLASS_RANKS), choice(*RISK_RANKS)
_ALLOW_OR_DENY = choice("allow", "deny")
_TEXTS = list_of(TEXT)
_APPROVAL_STATUS = choice("approved", "pending", "rejected", "revoked")
_EVALUATION_STATUS = choice("passed", "failed", "pending", "notEvaluated")
_LABELS = map_of(
    shaped("^[a-zA-Z0-9][a-zA-Z0-9._/-]{0,127}$", "a letter or digit, then up to 127 of those or . _ / -"), STRING
)
_REFERENCE = fields("name version", name=_NAME, version=_VERSION, digest=_DIGEST)
_AUTH = about(fields("secretRef", secretRef=_NAME), "The declared secret that is its credential.")

_METADATA = fields(
    "name version owner",
    name=_NAME,
    version=_VERSION,
    description=STRING,
    purpose=STRING,
    owner={
        "oneOf": [
            TEXT,
            fields("team", team=TEXT, contact=STRING, businessOwner=STRING, technicalOwner=STRING, dataOwner=STRING),
        ],
        "errorMessage": "expected a team's name, or team with any of contact, businessOwner, technicalOwner, dataOwner",
    },
    classification=about(_CLASS, "The highest class of data that it is meant for."),
    risk=about(fields("level", level=_RISK, category=_TEXTS), "From high up, people must approve what it does."),
    labels=_LABELS,
    annotations=_LABELS,
    integrity=about(fields("digest", digest=_DIGEST), "Its own digest, which `awp plan --output json` prints."),
    signature=fields(format=TEXT, ref=TEXT, identity=TEXT),
    provenance=fields(format=TEXT, ref=TEXT),
)
_BUDGET = about(
    fields(
        maxCostUsd={"type": "number", "exclusiveMinimum": 0},
        maxSteps=about(POSITIVE, "Model calls and commands together."),
        maxDuration=DURATION,
        resources=fields(maxTokens=POSITIVE, maxToolCalls=POSITIVE, maxRetries=POSITIVE, maxConcurrency=POSITIVE),
    ),
    "Limits. What a step uses also counts against its agent and the workflow.",
)
_PERMISSIONS = about(
    fields(
        default=about(_ALLOW_OR_DENY, "For an action that no key matches. deny unless given."),
        tools=map_of(_KEY, fields("allow", allow=FLAG, resources=about(list_of(_TEMPLATE), "Its only targets."))),
        network=about(fields(egress=_ALLOW_OR_DENY, allowHosts=_TEXTS), "What commands can reach."),
        filesystem=about(fields(read=_TEXTS, write=_TEXTS), "The only paths that commands can use."),
        secrets=list_of(_NAME),
        environments=_TEXTS,
    ),
    "An action must be allowed by every permissions object above it.",
)
_APPROVER = fields(role=TEXT, user=TEXT) | {
    "oneOf": [{"required": ["role"]}, {"required": ["user"]}],
    "errorMessage": "expected either role or user",
}
_APPROVAL = {
    "approvers": list_of(_APPROVER),
    "minApprovals": POSITIVE,
    "timeout": DURATION,
    "onTimeout": about(choice("reject", "fail"), "reject refuses the action; fail also fails its step."),
}

_TOOL_SOURCE = fields(
    "type",
    type=choice("mcp", "builtin"),
    server=_NAME,
    name=TEXT,
    tools=about(_TEXTS, "The server's tools that the agent sees. All of them unless given."),
) | {"allOf": [when("type", "mcp", {"required": ["server"]}), when("type", "builtin", {"required": ["name"]})]}
_AGENT_FIELDS = {
    "model": fields(
        "provider name",
        provider=TEXT,
        name=TEXT,
        version=TEXT,
        region=TEXT,
        approval=fields(status=_APPROVAL_STATUS, expires=_DATE, approvedBy=TEXT),
        riskClassification=_RISK,
        evaluation=fields(status=_EVALUATION_STATUS, ref=TEXT),
        allowedUseCases=_TEXTS,
    ),
    "instructions": STRING,
    "promptRef": fields("name version", name=TEXT, version=TEXT, digest=_DIGEST),
    "tools": list_of(_TOOL_SOURCE),
    "permissions": _PERMISSIONS,
    "budget": _BUDGET,
}
_ONE_PROMPT = never(["instructions", "promptRef"], "give instructions or promptRef, and not both")
_AGENT_ENTRY = {
    "if": {"type": "object", "required": ["ref"]},
    "then": fields("id ref", id=_ID, ref=_REFERENCE, permissions=_PERMISSIONS, budget=_BUDGET),
    "else": {
        "if": {"type": "object", "required": ["protocol"]},
        "then": fields(
            "id protocol endpoint",
            id=_ID,
            protocol={"const": "a2a"},
            endpoint=_URL,
            agentCard=fields("url", url=_URL, digest=_DIGEST),
            auth=_AUTH,
        ),
        "else": fields("id model", id=_ID, **_AGENT_FIELDS) | _ONE_PROMPT,
    },
}
_SERVER = fields(
    "name transport",
    name=_NAME,
    transport=choice("stdio", "streamable-http"),
    url=_URL,
    image=TEXT,
    version=TEXT,
    auth=_AUTH,
) | when("transport", "streamable-http", {"required": ["url"]})
_SECRET = fields(
    "name source",
    name=_NAME,
    source=about(TEXT, "The store, which the bindings map to environment variables."),
    key=TEXT,
    scope=about(_TEXTS, "Who receives it: servers, remote agents, or the word command."),
)
_TOOLING = {
    "mcpServers": list_of(_SERVER),
    "actionGroups": about(map_of(_ACTION, list_of(_ACTION)), "Names for sets of actions, such as git.push."),
    "secrets": list_of(_SECRET),
}


def _variant(holder: str, own: dict[str, Schema], required: str, every: dict[str, Schema]) -> Schema:
    """One of several forms that share an object: it needs some of its own fields, and takes none of the others'."""
    foreign = without((name for name in every if name not in own), holder)
    return foreign | {"required": required.split()} if required else foreign


_SCHEDULE = {"cron": shaped(r"^(?:\S+\s+){4}\S+$", "a cron line of five fields"), "timezone": TEXT}
_EVENT = {"source": TEXT, "eventType": TEXT, "filter": map_of(_LINE, STRING)}
_TRIGGERED = _SCHEDULE | _EVENT
_TRIGGER = fields("type", type=choice("manual", "schedule", "event"), **_TRIGGERED) | {
    "allOf": [
        when("type", "manual", _variant("a manual trigger", {}, "", _TRIGGERED)),
        when("type", "schedule", _variant("a schedule", _SCHEDULE, "cron", _TRIGGERED)),
        when("type", "event", _variant("an event trigger", _EVENT, "source eventType", _TRIGGERED)),
    ]
}
_JSON_TYPES = ("string", "integer", "number", "boolean", "object", "array")
_INPUT = fields(
    "name type",
    name=_NAME,
    type=choice(*_JSON_TYPES, "artifact"),
    required=FLAG,
    default={},
    description=STRING,
    pattern=about(STRING, "An ECMA-262 regular expression."),
    enum={"type": "array"},
    classification=_CLASS,
) | {
    "allOf": [
        *(when("type", name, {"properties": {"default": {"type": name}}}) for name in _JSON_TYPES),
        when("required", True, without(["default"], "a required input")),
    ]
}

_OF_AGENT = {"agent": _ID, "task": _TEMPLATE}
_OF_COMMAND = {
    "command": about(TEXT, "For sh. It takes no expressions: pass values in env."),
    "image": TEXT,
    "env": map_of(shaped("^[A-Za-z_][A-Za-z0-9_]*$", "the name of an environment variable"), _TEMPLATE),
    "workingDir": TEXT,
}
_OF_APPROVAL = {"approval": fields(**_APPROVAL, message=_TEMPLATE)}
_OF_STEPS = _OF_AGENT | _OF_COMMAND | _OF_APPROVAL
_STEP = (
    fields(
        "id",
        id=_ID,
        type=about(choice("agent", "command", "approval"), "agent unless given."),
        dependsOn=about(list_of(_ID), "The steps that must succeed first."),
        timeout=DURATION,
        retries={"type": "integer", "minimum": 0},
        outputs=list_of(fields("name", name=TEXT, classification=_CLASS, description=STRING)),
        budget=_BUDGET,
        **_OF_STEPS,
    )
    | when("type", "command", _variant("a command step", _OF_COMMAND, "command", _OF_STEPS))
    | {
        "else": when("type", "approval", _variant("an approval step", _OF_APPROVAL, "approval", _OF_STEPS))
        | {"else": _variant("an agent step", _OF_AGENT, "agent", _OF_STEPS)}
    }
)

_CLASSIFIED = list_of(fields("name classification", name=TEXT, classification=_CLASS))
_DUTIES = fields(actorCannotApproveOwnAction=FLAG, initiatorCannotApprove=FLAG, distinctApprovers=FLAG)
_AUTONOMY = choice("unrestricted", "controlled", "approval-required", "prohibited")
_WORKFLOW = fields(
    "agents workflow",
    triggers=list_of(_TRIGGER),
    inputs=list_of(_INPUT),
    agents=list_of(_AGENT_ENTRY),
    workflow=about(list_of(_STEP), "The steps."),
    budget=_BUDGET,
    permissions=_PERMISSIONS,
    **_TOOLING,
    environment=about(fields("name", name=TEXT), "Where it runs unless --environment is given."),
    environments=map_of(_LINE, fields("autonomy", autonomy=_AUTONOMY, autoApprove=list_of(_KEY))),
    dataPolicy=fields(
        classification=_CLASS,
        inputs=_CLASSIFIED,
        outputs=_CLASSIFIED,
        restrictions=fields(externalTransfer=_ALLOW_OR_DENY),
        residency=fields(allowed=_TEXTS),
        processing=fields(allowedProviders=_TEXTS, forbiddenProviders=_TEXTS),
    ),
    modelPolicy=fields(
        allowedProviders=_TEXTS,
        allowedModels=_TEXTS,
        forbiddenModels=_TEXTS,
        requirements=fields(
            approvalStatus=_APPROVAL_STATUS, encryption=FLAG, region=TEXT, evaluationStatus=_EVALUATION_STATUS
        ),
    ),
    approval=fields(
        requiredFor=about(list_of(_KEY), "Actions that wait for a person each time."),
        **_APPROVAL,
        message=_TEMPLATE,
        separationOfDuties=fields(enabled=FLAG, rules=list_of(_DUTIES)),
    ),
    policies=about(
        fields(
            git=fields(allowPush=FLAG, allowForcePush=FLAG),
            pullRequest=fields(allowCreate=FLAG),
            merge=fields(allow=FLAG),
            production=fields(allow=FLAG),
            include=about(list_of(_REFERENCE), "Policy manifests in the same folder."),
        ),
        "false denies the actions in the matching group. true grants nothing.",
    ),
    audit=fields(
        enabled=FLAG,
        payload=about(choice("metadata", "full"), "metadata logs digests in place of content."),
        integrity=fields(mode=choice("none", "hash-chain", "signed")),
        retention=fields(duration=DURATION),
    ),
)


def _condition(value: Schema, expected: str, *, ordered: bool = False) -> Schema:
    operators = {"equals": value, "notEquals": value, "in": list_of(value), "notIn": list_of(value)}
    operators |= dict.fromkeys(("gt", "gte", "lt", "lte") if ordered else (), value)
    return {
        "oneOf": [value, fields(**operators) | {"minProperties": 1}],
        "errorMessage": f"expected {expected}, alone or under {', '.join(operators)}; in and notIn take lists",
    }


_NAMED = (
    "environment.name destination.provider destination.region model.provider model.name workflow.name step.id agent.id"
)
_CONDITIONS = {
    "type": "object",
    "description": "The rule applies when all of these hold.",
    "properties": {
        "action": _condition(_KEY, "an action, group or prefix"),
        "risk.level": _condition(_RISK, "a risk level", ordered=True),
        "data.classification": _condition(_CLASS, "a data class", ordered=True),
        "actor.type": _condition(choice("agent", "human", "runtime", "system"), "agent, human, runtime or system"),
        **dict.fromkeys(_NAMED.split(), _condition(TEXT, "a name")),
    },
    "minProperties": 1,
    "additionalProperties": False,
}
_RULE = fields(
    "id when effect",
    id=_ID,
    when=_CONDITIONS,
    effect=choice("deny", "requireApproval"),
    approval=fields(**_APPROVAL),
    message=STRING,
) | when("effect", "requireApproval", {"required": ["approval"]})

_SPECS = {
    "Workflow": _WORKFLOW,
    "Agent": fields("model", **_AGENT_FIELDS, **_TOOLING) | _ONE_PROMPT,
    "Policy": fields("rules", rules=list_of(_RULE)),
}


def manifest_schema() -> Schema:
    frame = fields(
        "apiVersion kind metadata spec",
        apiVersion={"const": API_VERSION},
        kind=choice(*_SPECS),
        metadata=_METADATA,
        spec={"type": "object"},
    )
    by_kind = [when("kind", kind, {"properties": {"spec": spec}}) for kind, spec in _SPECS.items()]
    return about(frame, "A manifest of the Agentic Workflow Protocol, v1alpha1.") | {"allOf": by_kind}
