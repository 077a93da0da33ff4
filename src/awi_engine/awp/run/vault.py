"""The secrets of one execution: who receives each, and their removal from everything else."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from awi_engine.awp.manifest.resolve import Agent, Workflow
from awi_engine.privacy.redact import MASK

_SHORTEST_ENCODED = 8  # bytes; the encodings of a shorter value turn up by chance


class Vault:
    def __init__(self, workflow: Workflow, secrets: dict[str, str], keys: dict[str, str]) -> None:
        self._workflow, self._secrets = workflow, secrets  # by name
        self.keys = keys  # by provider
        forms = {form for value in (*secrets.values(), *keys.values()) for form in _forms(value) if form}
        self.longest = max((len(form.encode(errors="replace")) for form in forms), default=0)
        self._pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))) or "(?!)")

    def given_to(self, consumer: str, agent: Agent | None) -> dict[str, str]:
        """The secrets of a server that an agent uses, or with no agent those of `command`."""
        return {name: self._secrets[name] for name in receivable(self._workflow, consumer, agent)}

    def text(self, text: str) -> str:
        """Also mends half a character, which neither a request nor a digest can hold."""
        return self._pattern.sub(MASK, text).encode(errors="replace").decode()

    def value(self, value: Any) -> Any:
        """Of JSON whose depth has been checked."""
        if type(value) is dict:
            return {self.text(key): self.value(member) for key, member in value.items()}
        if type(value) is list:
            return [self.value(member) for member in value]
        return self.text(value) if type(value) is str else value


def receivable(workflow: Workflow, consumer: str, agent: Agent | None) -> list[str]:
    lists = [each.secrets for each in workflow.permissions_of(agent) if each.secrets is not None]
    scoped = (secret.name for secret in workflow.spec.secrets if consumer in secret.scope)
    return [name for name in scoped if all(name in listed for listed in lists)]


def _forms(value: str) -> Iterator[str]:
    """As a tool is likely to echo it: plain, in JSON, in a URL, or in Base64 at any offset."""
    value = value.strip()
    data = value.encode(errors="surrogateescape")
    yield from (value, data.decode(errors="replace"), json.dumps(value)[1:-1], quote(data), quote(data, safe=""))
    yield json.dumps(value, ensure_ascii=False)[1:-1]
    yield from (line.strip() for line in value.splitlines() if len(line.strip()) >= 2 * _SHORTEST_ENCODED)
    for offset in range(3) if len(data) >= _SHORTEST_ENCODED else ():
        encoded = base64.b64encode(bytes(offset) + data).decode()
        yield encoded[-(-offset * 4 // 3) : (offset + len(data)) * 4 // 3]
