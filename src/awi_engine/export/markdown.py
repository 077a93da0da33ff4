"""A run as Markdown, for a ticket. Recorded text stands only in code, where no link, image or mention is live."""

import html
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from awi_engine.analysis.changes import diff_rows
from awi_engine.analysis.conversation import Step
from awi_engine.analysis.cost.headline import headline as cost_headline
from awi_engine.analysis.paths import RunFolder
from awi_engine.core.jsontext import dump
from awi_engine.core.messages import Message, text_of
from awi_engine.core.model import UNSET, Operation, operation_alias, resolve
from awi_engine.core.wording import counted
from awi_engine.effects.edits import Hunk, edits_of
from awi_engine.export.overview import STRICT_NOTICE, run_facts
from awi_engine.privacy.masker import Masker
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.call_line import call_gist, clipped
from awi_engine.results.changes.build import file_value
from awi_engine.results.changes.text import counts_of
from awi_engine.results.warnings import some
from awi_engine.rules.findings import entries, headline
from awi_engine.trace_analysis import TraceAnalysis

_LONGEST_VALUE = 4_000  # of a call's arguments or result; what was said is never cut
_WIDTH = 110  # a code block does not wrap, so prose is wrapped here
_DEEPEST_QUOTE = 6
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#$]|:(?=//)|(?<=www)\.", re.I)


def markdown_text(runs: dict[str, TraceAnalysis], masker: Masker, warnings: list[str]) -> str:
    blocks = [block for alias, run in runs.items() for block in _Writer(run, masker).blocks(alias)]
    if warnings:
        blocks += ["## Warnings", "\n".join(f"- {_escaped(each)}" for each in warnings)]
    return "\n\n".join(blocks) + "\n"


class _Writer:
    def __init__(self, run: TraceAnalysis, masker: Masker) -> None:
        self._run, self._masker, self._folder = run, masker, RunFolder(run.trace.cwd and masker.text(run.trace.cwd))

    def blocks(self, alias: str) -> Iterator[str]:
        run = self._run
        yield f"# {alias}" + (f": {self._name(run.trace.name)}" if run.trace.name else "")
        yield _escaped(" · ".join(run_facts(run)))
        if self._masker.level == "strict":
            yield f"> {STRICT_NOTICE}"
        yield from _listed("Findings", self._findings())
        yield from _listed("Cost", map(_escaped, cost_headline(run.shape, run.costs)))
        yield from _listed("Changes", self._changes())
        yield "## Conversation"
        if not run.conversation.recorded:
            yield "No prompt or reply is recorded. Switch on content capture in the agent's instrumentation."
        for step in run.conversation.steps:
            if blocks := list(self._step(step)):
                yield textwrap.indent("\n\n".join(blocks), "> " * min(step.depth, _DEEPEST_QUOTE), lambda _: True)

    def _findings(self) -> Iterator[str]:
        for entry in entries(self._run.priced_diagnosis.findings):
            lead = entry.lead
            parts = [lead.title, some(list(map(operation_alias, lead.operations))), headline(lead)]
            words = self._masker.text(" · ".join(filter(None, parts)))
            yield f"**{lead.severity.upper()} {_escaped(' '.join(entry.rule_ids))}** {_escaped(words)}"

    def _changes(self) -> Iterator[str]:
        for number, file in enumerate(self._run.changes, 1):
            value = file_value(number, file, None)
            counts = counts_of([value]) or "lines unknown"
            yield f"{self._name(file.path)} {counts} · {some(value.operation_ids)}"

    def _step(self, step: Step) -> Iterator[str]:
        operation, alias = self._run.shape.operations[step.index], operation_alias(step.index)
        if step.kind == "call":
            yield from self._call(operation, alias)
            return
        if step.kind in ("agent", "event") or operation.failed:
            kind = "Agent" if step.kind == "agent" else "Model call" if step.kind == "reply" else "Event"
            yield f"**{kind}** {self._name(operation.name)} · {alias}{_outcome(operation)}"
            yield from self._error(operation)
        for message in self._run.conversation.messages(step):
            yield from self._message(message, alias)

    def _message(self, message: Message, alias: str) -> Iterator[str]:
        speaker = {"user": "User", "assistant": "Assistant", "system": "System"}.get(message.role)
        if message.thinking:
            yield from _folded(f"{alias} thinking", [self._prose(message.thinking)])
        if message.text and speaker == "System":
            yield from _folded(f"{alias} system", [self._prose(message.text)])
        elif message.text:
            yield f"**{speaker or self._name(message.role)}** · {alias}"
            yield self._prose(message.text)

    def _call(self, operation: Operation, alias: str) -> Iterator[str]:
        words = (clipped(self._masker.text(operation.identity)), call_gist(operation, self._masker, self._folder))
        summary = " ".join(f"<code>{html.escape(each)}</code>" for each in words if each)
        inside = [*self._error(operation), *self._arguments(operation)]
        result, said = resolve(operation.result), operation.error and resolve(operation.error.message)
        if result not in (UNSET, said) and (text := _text(self._masker.content(result))):
            inside += ["Result:", _fenced(_cut(text))]
        yield from _folded(f"{alias} {summary}{_outcome(operation)}", inside or ["Nothing of it is recorded."])

    def _arguments(self, operation: Operation) -> Iterator[str]:
        if (arguments := self._masker.value(resolve(operation.arguments))) is UNSET:
            return
        edits = [edit for edit in edits_of(replace(operation, arguments=arguments)) if edit.hunks]
        for edit in edits:
            yield f"{_code(self._folder.shortened(edit.path))}:"
            yield _fenced(_cut("\n@@\n".join(map(_diff, edit.hunks))), "diff")
        if not edits:
            yield from ("Arguments:", _fenced(_cut(_text(arguments))))

    def _error(self, operation: Operation) -> Iterator[str]:
        if error := operation.error:
            message = resolve(error.message)
            parts = (self._masker.text(error.code or ""), _text(self._masker.content(message)) if message else "")
            if text := ": ".join(filter(None, parts)):
                yield from ("Error:", _fenced(_cut(text)))

    def _prose(self, text: str) -> str:
        lines = str(self._masker.content(text)).expandtabs(4).splitlines()
        wrapped = (textwrap.fill(line, _WIDTH, break_long_words=False, break_on_hyphens=False) for line in lines)
        return _fenced("\n".join(wrapped))

    def _name(self, recorded: str) -> str:
        return _code(self._masker.text(recorded))


def _outcome(operation: Operation) -> str:
    return " · declined" if operation.declined else " · ✗ failed" if operation.failed else ""


def _listed(title: str, items: Iterator[str]) -> list[str]:
    lines = "\n".join(f"- {item}" for item in items)
    return [f"## {title}", lines] if lines else []


def _folded(summary: str, blocks: list[str]) -> list[str]:
    return [f"<details><summary>{summary}</summary>", *blocks, "</details>"]


def _diff(hunk: Hunk) -> str:
    return "\n".join(sign + row for sign, row in diff_rows(hunk))


def _text(value: Any) -> str:
    return dump(value, indent=True) if type(value) is dict else text_of(value)


def _cut(text: str) -> str:
    left_out = len(text) - _LONGEST_VALUE
    return text if left_out <= 0 else f"{text[:_LONGEST_VALUE]}\n… ({counted(left_out, 'more character')} left out)"


def _ticks(text: str, fewest: int) -> str:
    """More than any run of them in the text, so that it cannot end its own code."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _fenced(text: str, language: str = "text") -> str:
    shown = sanitize(text.replace("\r\n", "\n"), multiline=True).strip("\n")
    return f"{_ticks(shown, 3)}{language}\n{shown}\n{_ticks(shown, 3)}"


def _code(text: str) -> str:
    shown = clipped(text) or "unnamed"
    padding = " " * ("`" in shown)
    return f"{_ticks(shown, 1)}{padding}{shown}{padding}{_ticks(shown, 1)}"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", sanitize(text))
