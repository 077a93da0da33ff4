"""Builds AWP logs. The chain is made without the product's code, so that each checks the other."""

import hashlib
import json

EXECUTION = "awp-exec-release-notes-0001"
DIGEST = "sha256:" + hashlib.sha256(b"release-notes").hexdigest()
RUNTIME = {"type": "runtime", "id": "runner"}
AGENT = {"type": "agent", "id": "writer"}
HUMAN = {"type": "human", "id": "user:release-manager"}


def event(kind, actor=RUNTIME, step="publish", **data):
    return {"type": kind, "actor": actor, **({"stepId": step} if step else {}), "data": data}


def started():
    workflow = {"name": "release-notes", "version": "1.0.0", "digest": DIGEST}
    opening = event("workflow.started", HUMAN, None, trigger={"type": "manual"}, inputs={"tag": DIGEST})
    return opening | {"workflow": workflow, "environment": "staging"}


def completed():
    return event("workflow.completed", step=None, status="succeeded", usage={"tokens": 8400, "toolCalls": 3})


def requested(action, **data):
    return event("tool.requested", AGENT, action=action, **data)


def evaluated(action, decision):
    return event("policy.evaluated", action=action, decision=decision, evaluated=[])


def executed(action):
    return event("tool.executed", AGENT, action=action, outcome="success", durationMs=400)


def execution(*middle, name=EXECUTION):
    """Event N has the id `event-N`, and is on line N."""
    return [
        {"id": f"event-{number}", "time": f"2026-03-02T09:00:{number:02d}Z", "executionId": name} | each
        for number, each in enumerate([started(), *middle, completed()], 1)
    ]


def release(name=EXECUTION):
    """One call allowed, one denied and one approved."""
    return execution(
        event("agent.started", agentId="writer", model={"provider": "local", "name": "small"}),
        requested("git.log"),
        evaluated("git.log", "allow"),
        executed("git.log"),
        requested("git.force_push"),
        evaluated("git.force_push", "deny"),
        event("policy.denied", rule="policies.git.allowForcePush", operation="git.force_push"),
        event("tool.denied", action="git.force_push", reason="policy", policy="policies.git.allowForcePush"),
        requested("site.publish"),
        evaluated("site.publish", "requireApproval"),
        event("approval.requested", requestId="event-10", action="site.publish", minApprovals=1),
        event("approval.granted", HUMAN, requestId="event-10", approver=HUMAN["id"]),
        executed("site.publish"),
        event("agent.completed", agentId="writer", status="succeeded"),
        name=name,
    )


def chained(events, algorithm="sha256", prefix=None):
    """Sorted, compact JSON is RFC 8785's form for values that are ASCII and whole numbers."""
    prev, linked = "", []
    for each in events:
        canonical = json.dumps(each | {"integrity": {"prev": prev}}, sort_keys=True, separators=(",", ":"))
        digest = (f"{algorithm}:" if prefix is None else prefix) + hashlib.new(
            algorithm, canonical.encode()
        ).hexdigest()
        linked.append(each | {"integrity": {"prev": prev, "hash": digest}})
        prev = digest
    return linked


def lines(events):
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in events)
