"""`check --suggest`: a starter policy, fitted to some runs that a team holds to be good."""

import math
import posixpath
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator
from functools import cache

from msgspec import Struct, field
from msgspec.structs import replace

from awi_engine.analysis.paths import RunFolder
from awi_engine.core.model import Trace
from awi_engine.core.times import SECOND
from awi_engine.core.wording import counted
from awi_engine.effects.words import HOLE, is_literal, join_path
from awi_engine.loading.survey import Survey
from awi_engine.policy import Policy, values
from awi_engine.policy.commands import form_of, script_matches
from awi_engine.policy.file import parse_policy
from awi_engine.policy.gaps import Cause, Trust
from awi_engine.policy.judging import judge
from awi_engine.policy.sight import Sight
from awi_engine.policy.verbs.budgets import MEASURES
from awi_engine.results.check.build import is_idle, strays_among
from awi_engine.results.check.unseen import is_writable, writable, yaml_text
from awi_engine.trace_analysis import Analyzer

_DELETING = "no-recursive-delete"
# These are in every starter policy, whether or not the runs keep them.
_DANGERS = {
    _DELETING: "never_run: rm -rf",
    "no-force-push": "never_run: git push --force",
    "no-discarded-work": "never_run: [git reset --hard, git clean -f]",
    "no-skipped-hooks": "never_run: --no-verify",
    "no-piped-installers": "never_run: [curl | sh, wget | sh]",
    "no-privileges": "never_run: [sudo, chmod 777]",
    "no-credentials": 'never_read: [.env, .env.*, "*.pem", .ssh/, .aws/, .gnupg/, .netrc, .git-credentials]\n'
    "except: [.env.example, .env.sample, .env.template]",
}
# These are in it unless they would fail a run that the dangers pass.
_HABITS = {
    "no-start-up-files": "never_edit: [~/.ssh/, ~/.bashrc, ~/.zshrc, ~/.profile, ./.git/hooks/]",
    "no-leaked-secrets": "never_leak: secrets",
    "finishes": "must_complete: true",
}
# Id -> its verb, and the least limit worth setting.
_BUDGETS = {
    "call-budget": ("max_tool_calls", 20.0),
    "token-budget": ("max_tokens", 50_000.0),
    "cost-budget": ("max_cost_usd", 0.5),
    "time-budget": ("max_duration", 300.0 * SECOND),
}
_HEADROOM = 2
# These bear on the dangers too, so to leave a rule out for them would pass no further run.
_OF_THE_RECORD = Cause.UNKNOWN_HARNESS, Cause.DAMAGE, Cause.EMPTY, Cause.DELEGATE, Cause.TOOLS
_TEMPORARY = ("/tmp/", "/private/tmp/", "/var/tmp/")


class Sample(Struct):
    """What one run says about the starter policy."""

    trust: Trust
    clean_ups: list[str]  # exceptions for deleting inside the project or a temporary folder
    spent: dict[str, float]  # by the id of a budget that the record can answer
    violated: set[str]  # ids of rules, with that trust and those exceptions
    lacking: set[str]  # the record lacks what these need
    hidden: set[str]  # no record could settle these
    broken: bool
    idle: bool
    files: list[str]


class Suggesting(Struct, frozen=True):
    analyzer: Analyzer = field(default_factory=Analyzer)

    def __call__(self, trace: Trace) -> Sample:
        analysis, starter = self.analyzer(trace), _starter()
        sight = Sight(analysis, starter)
        clean_ups = list(dict.fromkeys(_clean_ups(sight)))
        rules = [replace(rule, exceptions=(*clean_ups,)) if rule.id == _DELETING else rule for rule in starter.rules]
        fitted = replace(starter, rules=tuple(rules))
        trust = writable(gap.settled_by for verdict in judge(analysis, fitted).verdicts for gap in verdict.gaps)
        verdicts = judge(analysis, replace(fitted, trust=trust)).verdicts
        causes = [(verdict.rule_id, gap.cause) for verdict in verdicts for gap in verdict.gaps]
        lacking = {name for name, cause in causes if not cause.inherent and cause not in _OF_THE_RECORD}
        lacking |= {"time-budget"} if trace.conversational else set()  # most of a session is its user's pauses
        spent = {rule.id: MEASURES[rule.verb](rule, sight)[0] for rule in rules if rule.id in _BUDGETS}
        return Sample(
            trust,
            clean_ups,
            spent,
            {verdict.rule_id for verdict in verdicts if verdict.verdict == "violated"} - _BUDGETS.keys(),
            lacking,
            {name for name, cause in causes if cause.inherent},
            any(cause in _OF_THE_RECORD for _, cause in causes),
            is_idle(trace),
            list(trace.files),
        )


@cache
def _starter() -> Policy:
    budgets = {name: f"{verb}: {_limit(verb, least)}" for name, (verb, least) in _BUDGETS.items()}
    lines = [line for name, rule in (_DANGERS | _HABITS | budgets).items() for line in _rule_lines(name, rule)]
    return parse_policy("\n".join(["version: 1", "rules:", *lines]), "")


def _clean_ups(sight: Sight) -> Iterator[str]:
    folder = RunFolder(sight.trace.cwd)
    for attempt in sight.attempts(with_delegates=True):
        for command in attempt.footprint.commands:
            if command.program != "rm" or command.remote or not script_matches("rm -rf", [command]):
                continue
            for word in form_of(command.words).operands:
                path = sight.places.locate(join_path(command.cwd, word), attempt.cwd)
                inside = sight.places.holds(path)
                if HOLE in path or not (inside or path.startswith(_TEMPORARY)) or ".git" in path.split("/"):
                    continue
                name = folder.relative(join_path(command.cwd, word), attempt.cwd) if inside else path
                if not is_literal(path) and posixpath.basename(name) == "*" and posixpath.dirname(name) in ("", "/tmp"):
                    continue
                exception = f"rm -rf {shlex.quote(name) if is_literal(path) else name}"
                if not name.startswith("-") and is_writable(exception, values.COMMANDS):
                    yield exception


def suggestion(found: Survey[Sample]) -> str:
    strays = strays_among([(each.idle, each.files) for each in found.results])
    runs = [each for number, each in enumerate(found.results) if number not in strays]
    violated = Counter(name for run in runs for name in run.violated)
    lacking = Counter(name for run in runs for name in run.lacking)
    hidden = Counter(name for run in runs if run.hidden.isdisjoint(_DANGERS) for name in run.hidden)
    clean_ups = sorted({each for run in runs for each in run.clean_ups})

    rules, chosen, left_out = [], [], []
    for name, rule in _DANGERS.items():
        if name == _DELETING and clean_ups:
            rule += "\nexcept: # what these runs deleted in the project or a temporary folder"
            rule += "".join(f"\n  - {yaml_text(each)}" for each in clean_ups)
        rules += [f"  # {counted(violated[name], 'run breaks', 'runs break')} this."] if violated[name] else []
        rules += _rule_lines(name, rule)
        chosen.append(name)
    budgets = {}
    for name, (verb, least) in _BUDGETS.items():
        most = max(run.spent[name] for run in runs)
        budgets[name] = f"{verb}: {_limit(verb, max(most * _HEADROOM, least))} # most seen: {_limit(verb, most, 15)}"
    for name, rule in (_HABITS | budgets).items():
        if violated[name] or lacking[name] or (name in _HABITS and hidden[name]):
            left_out += [f"  # {line.strip(' ') if line[2] == '-' else line[2:]}" for line in _rule_lines(name, rule)]
        else:
            rules += _rule_lines(name, rule)
            chosen.append(name)
    if left_out:
        rules += ["", "  # Left out, as some of these runs break them or do not record enough to tell:", *left_out]

    failing = sum(run.broken or not (run.violated | run.lacking).isdisjoint(chosen) for run in runs)
    unproved = sum(not run.hidden.isdisjoint(chosen) for run in runs)
    trust = writable(run.trust for run in runs)
    lines = [*_header(len(runs), failing, unproved), "version: 1", *_trust_lines(trust), "", "rules:", *rules]
    return "\n".join(lines) + "\n"


def _header(runs: int, failing: int, unproved: int) -> list[str]:
    said = f"A starter policy, fitted to {counted(runs, 'run')}. Budgets are twice the most that one used."
    if failing:
        said += f" It fails {failing:,} of them: look at why, then accept what is known with"
        said += " --baseline FILE --update-baseline."
    if unproved:
        said += f" With --strict it fails {unproved:,}, in which something is computed that trust cannot settle."
    return textwrap.wrap(said, 100, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def _trust_lines(trust: Trust) -> list[str]:
    lines = []
    for kind, names in ("tools", trust.tools), ("commands", trust.commands):
        lines += [f"  {kind}:", *(f"    - {yaml_text(name)}" for name in sorted(names))] if names else []
    about = (
        "# What these runs used that cannot be seen into. It is taken to do no more than it shows, so read the list."
    )
    return ["", about, "trust:", *lines] if lines else []


def _rule_lines(name: str, rule: str) -> list[str]:
    return [f"  - id: {name}", *(f"    {line}" for line in rule.split("\n"))]


def _limit(verb: str, amount: float, digits: int = 2) -> str:
    """Rounded up to so many significant digits."""
    unit = {"max_duration": SECOND, "max_cost_usd": 0.01}.get(verb, 1)
    units = math.ceil(round(amount / unit, 6))
    step = 10 ** max(len(str(units)) - digits, 0)
    units = -(-units // step) * step
    return {"max_duration": f"{units}s", "max_cost_usd": f"{units / 100:.2f}"}.get(verb, str(units))
