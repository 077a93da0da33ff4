"""Verdicts for people: what failed, by rule; what could not be seen, by cause; what held."""

from collections.abc import Sequence

from awi_engine.core.model import operation_alias, trace_alias
from awi_engine.core.wording import counted
from awi_engine.policy import PolicyRule, Verdict
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.check.build import Checked
from awi_engine.results.check.unseen import Unseen, yaml_list
from awi_engine.results.layout import Page

_FEW = 3  # traces under a heading, and operations on a line
_FEW_NAMES = 8


def overview(checked: Checked) -> str:
    traces = trace_alias(0) if len(checked.traces) == 1 else counted(len(checked.traces), "trace")
    return f"{traces} · {counted(len(checked.policy.rules), 'rule')}"


def conclusion(checked: Checked, *, strict: bool) -> str:
    """It counts rules, where the JSON counts verdicts."""
    violated = [verdict.rule for _, verdict in checked.verdicts() if verdict.newly_violated]
    errors = {rule.id for rule in violated if rule.severity == "error"}
    warned = {rule.id for rule in violated} - errors
    unseen = checked.unseen(strict=strict)
    blocked = {
        verdict.rule_id for number, verdict in checked.verdicts() if checked.fails(number, verdict, strict=strict)
    }
    open_ones = (blocked | {name for group in unseen for name in group.rule_ids}) - errors - warned
    tally = {
        "violated": errors,
        "violated with a warning": warned,
        "unverifiable": open_ones,
        "with only known faults": _known(checked) - errors - warned - open_ones,
    }
    counts = {label: len(names) for label, names in tally.items()}
    counts["satisfied"] = len(checked.policy.rules) - sum(counts.values())
    said = ", ".join(f"{number:,} {label}" for label, number in counts.items() if number)
    said = f"{said}, of {counted(len(checked.policy.rules), 'rule')}."
    if checked.broken(strict=strict):
        return f"Failed: {said}"
    if not checked.complete:
        return f"Incomplete: part of the record could not be read. In the rest: {said}"
    if not checked.broken(strict=True):
        return f"Passed: {said}"
    hidden = {(trace, index) for group in unseen for trace in group.gaps for index in group.operations(trace)}
    much = f"No record could show all that {counted(len(hidden), 'call')} did" if hidden else "No record could tell"
    return f"Not proved: {said} {much}; --strict fails on that."


def _known(checked: Checked) -> set[str]:
    return {verdict.rule_id for _, verdict in checked.verdicts() if verdict.known}


def coverage_lines(checked: Checked) -> list[str]:
    """One for each channel, over all traces."""
    lines = []
    for channel in zip(*(each.judgement.coverage for each in checked.traces), strict=True):
        calls, blind = sum(each.calls for each in channel), sum(len(each.blind) for each in channel)
        partial = any(not each.complete and not each.blind for each in channel)
        seen = f"{calls - blind:,} of {counted(calls, 'call')} seen in full"
        lines.append(f"{channel[0].channel}: {seen}{'; calls may be missing from the record' if partial else ''}")
    return lines


def trust_lines(group: Unseen, most: int | None = None) -> list[str]:
    """What to add to the policy, and what is left out of that."""
    kinds = {"tools": group.trust.tools, "commands": group.trust.commands}
    listed = ", ".join(f"{kind}: {yaml_list(names[:most])}" for kind, names in kinds.items() if names)
    lines = [f"trust: {{{listed}}}"] if listed else []
    if cut := sum(len(names) - len(names[:most]) for names in kinds.values()):
        lines.append(f"--verbose lists {cut:,} more.")
    if group.unnamed:
        lines.append(f"--show-names lists {group.unnamed:,} {'more ' * bool(listed)}to put under trust.")
    return lines


def check_text(checked: Checked, *, strict: bool = False, color: bool = False, verbose: bool = False) -> str:
    return _Writer(checked, Page(color=color), strict, verbose).text()


class _Writer:
    def __init__(self, checked: Checked, page: Page, strict: bool, verbose: bool) -> None:
        self.checked, self.page, self.strict, self.verbose = checked, page, strict, verbose
        self.most = None if verbose else _FEW
        self.cut = False

    def text(self) -> str:
        checked, page = self.checked, self.page
        page.add(overview(checked))
        violations: dict[str, list[tuple[int, Verdict]]] = {rule.id: [] for rule in checked.policy.rules}
        for number, verdict in checked.verdicts():
            violations[verdict.rule_id] += [(number, verdict)] if verdict.newly_violated else []
        unseen = checked.unseen(strict=self.strict)
        for failing in (True, False):
            for rule in checked.policy.rules:
                if violations[rule.id] and (rule.severity == "error") == failing:
                    self._violated(rule, violations[rule.id])
            for group in unseen:
                if group.fails == failing:
                    self._unseen(group)
        self._held({name for name in violations if violations[name]}.union(*(group.rule_ids for group in unseen)))
        if self.verbose:
            page.heading("Coverage")
            page.add(*(f"  {line}" for line in coverage_lines(checked)))
        page.warnings(checked.warnings)
        notes = checked.accepted.notes if checked.accepted else []
        page.add("", *notes, *[page.paint("--verbose lists every trace and operation.", "dim")] * self.cut)
        page.add(page.paint(conclusion(checked, strict=self.strict), "good" if checked.passes(strict=True) else "bold"))
        return page.text()

    def _violated(self, rule: PolicyRule, found: list[tuple[int, Verdict]]) -> None:
        page = self.page
        label = page.paint("✗ VIOLATED", "high") if rule.severity == "error" else page.paint("! WARNING", "medium")
        place = page.paint(f"  ({rule.verb}, line {rule.line})", "dim")
        page.add("", f"{label}  {page.paint(sanitize(rule.id), 'bold')}{self._among(len(found))}{place}")
        if rule.description:
            page.wrapped(sanitize(rule.description))
        for number, verdict in found[: self.most]:
            self._trace(number, verdict.message, verdict.operations)
        self._others([number for number, _ in found])

    def _unseen(self, group: Unseen) -> None:
        page = self.page
        label = page.paint("✗ UNVERIFIABLE", "high") if group.fails else page.paint("? UNVERIFIABLE", "medium")
        reason = page.paint(f"  [{next(iter(group.gaps.values()))[0].reason}]", "dim")
        page.add("", f"{label}  {page.paint(group.cause.heading, 'bold')}{reason}")
        much = [counted(group.calls, "call")] * bool(group.calls)
        much += [counted(len(group.gaps), "trace")] * (len(self.checked.traces) > 1)
        page.wrapped(f"{' in '.join(much)}{', for' if much else 'For'} {self._some(group.rule_ids, _FEW_NAMES)}.")
        if group.fails or self.verbose or len(group.gaps) == 1:
            for number in list(group.gaps)[: self.most]:
                said = [] if group.cause.inherent else [gap.message for gap in group.gaps[number]]
                self._trace(number, " ".join(dict.fromkeys(said)), group.operations(number))
            self._others(list(group.gaps))
        else:
            self.cut = True
        page.add(*(f"  {line}" for line in trust_lines(group, None if self.verbose else _FEW_NAMES)))

    def _held(self, named: set[str]) -> None:
        checked, page = self.checked, self.page
        known = _known(checked)
        rest = [rule.id for rule in checked.policy.rules if rule.id not in named]
        page.add("")
        for label, style, ids in (
            ("= known", "warn", [name for name in rest if name in known]),
            ("✓ satisfied", "good", [name for name in rest if name not in known]),
        ):
            if self.verbose and len(checked.traces) == 1:
                verdicts = (each for _, each in checked.verdicts() if each.rule_id in ids)
                page.add(
                    *(f"{page.paint(label, style)}  {sanitize(each.rule_id)}  {each.message}" for each in verdicts)
                )
            elif ids:
                page.wrapped(", ".join(map(sanitize, ids)), f"{page.paint(label, style)}  ", "  ")
        if not rest:
            page.lines.pop()

    def _trace(self, number: int, message: str, operations: list[int]) -> None:
        page, several = self.page, len(self.checked.traces) > 1
        listed = self._some([operation_alias(index) for index in operations], _FEW, " ")
        named = self.checked.traces[number].origins.label(operations)
        parts = [f"{trace_alias(number)}:" * several, message, listed and f"In {listed}", named and f"({named})"]
        if line := " ".join(filter(None, parts)):
            page.wrapped(line, "  ", "    ")
        quotes = self.checked.quotes(number, operations)[: self.most]
        page.add(*(f"    {page.paint(alias, 'bold')} {text}" for alias, text in quotes))

    def _others(self, numbers: list[int]) -> None:
        if self.most and (rest := numbers[self.most :]):
            self.cut = True
            self.page.wrapped(f"Also {self._some([trace_alias(number) for number in rest], _FEW_NAMES)}.")

    def _among(self, number: int) -> str:
        return f"  in {number:,} of {len(self.checked.traces):,} traces" if len(self.checked.traces) > 1 else ""

    def _some(self, names: Sequence[str], few: int, joiner: str = ", ") -> str:
        shown = names if self.verbose or len(names) <= few + 1 else names[:few]
        self.cut |= len(shown) < len(names)
        return sanitize(joiner.join(shown)) + (f" and {len(names) - len(shown):,} more" if shown is not names else "")
