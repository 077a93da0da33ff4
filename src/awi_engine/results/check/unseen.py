"""What could not be seen, by cause and over all rules and traces, with the `trust` that would settle it."""

import json
import re
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from awi_engine.core.model import trace_alias
from awi_engine.effects.programs import is_well_known
from awi_engine.effects.tools import KINDS
from awi_engine.policy import Verdict, values
from awi_engine.policy.gaps import Cause, Gap, Trust
from awi_engine.privacy.redact import Redactor
from awi_engine.results.check.shapes import TrustValue, UnseenValue


class Unseen(Struct):
    cause: Cause
    fails: bool
    rule_ids: list[str]
    gaps: dict[int, list[Gap]]  # by trace
    trust: Trust  # fit to be shown, the commonest first
    unnamed: int  # further entries, which are recorded names

    def operations(self, trace: int) -> list[int]:
        return sorted({index for gap in self.gaps[trace] for index in gap.operations})

    @property
    def calls(self) -> int:
        return sum(len(self.operations(trace)) for trace in self.gaps)


def unseen_by_cause(verdicts: Iterable[tuple[int, Verdict]], *, strict: bool, names: bool) -> list[Unseen]:
    """What fails the gate comes first, then what is commonest."""
    groups: dict[Cause, Unseen] = {}
    for number, verdict in verdicts:
        for gap in (gap for gap in verdict.gaps if not gap.known):
            group = groups.setdefault(gap.cause, Unseen(gap.cause, False, [], {}, Trust(), 0))
            group.fails |= gap.fails(strict=strict) and verdict.rule.severity == "error"
            group.rule_ids += [] if verdict.rule_id in group.rule_ids else [verdict.rule_id]
            group.gaps.setdefault(number, []).append(gap)
    for group in groups.values():
        whole = writable(gap.settled_by for gaps in group.gaps.values() for gap in gaps)
        public = Trust(tuple(filter(KINDS.__contains__, whole.tools)), tuple(filter(is_well_known, whole.commands)))
        group.trust = whole if names else public
        group.unnamed = len(whole.tools + whole.commands) - len(group.trust.tools + group.trust.commands)
    return sorted(groups.values(), key=lambda group: (not group.fails, group.cause.inherent, -group.calls))


def writable(trusts: Iterable[Trust]) -> Trust:
    """All together, the commonest first, less what holds a secret or would not mean itself in a policy."""
    tools: Counter[str] = Counter()
    commands: Counter[str] = Counter()
    for trust in trusts:
        tools.update(trust.tools)
        commands.update(trust.commands)
    return Trust(
        tuple(tool for tool, _ in tools.most_common() if is_writable(tool, values.NAMES) and not {"*", "?"} & {*tool}),
        tuple(command for command, _ in commands.most_common() if is_writable(command, values.COMMANDS)),
    )


def is_writable(text: str, kind: values.Value) -> bool:
    try:
        return len(text) <= 200 and text.isprintable() and kind.read(text) == (Redactor().text(text),)
    except values.BadValue:
        return False


def yaml_text(text: str) -> str:
    """In quotes, unless YAML would read it as it stands."""
    plain = re.fullmatch(r"(?:[A-Za-z]|[.~]?/|\.[a-z])[\w./ -]*(?<! )", text)
    is_word = text.lower() in ("true", "false", "null", ".inf", ".nan")
    return text if plain and not is_word else json.dumps(text, ensure_ascii=False)


def yaml_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(yaml_text, texts))}]"


def unseen_value(group: Unseen) -> UnseenValue:
    return UnseenValue(
        cause=group.cause.heading,
        reason=next(iter(group.gaps.values()))[0].reason,
        fails=group.fails,
        rule_ids=group.rule_ids,
        trace_ids=list(map(trace_alias, group.gaps)),
        calls=group.calls,
        trust=TrustValue(list(group.trust.tools), list(group.trust.commands), group.unnamed),
    )
