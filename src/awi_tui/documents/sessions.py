"""What the home screen says of a session. It all comes from the index, which holds no content."""

from datetime import date

from awi_engine.analysis.recurring import RecurringError
from awi_engine.core.wording import counted, folder_name
from awi_engine.formats import AGENTS
from awi_engine.history.dates import local
from awi_engine.history.summary import RunSummary
from awi_engine.rules.ruleset import RuleSet
from awi_tui.documents.facts import totals_phrases
from awi_tui.documents.lens import Lens
from awi_tui.text.lines import BLANK, Line, Span, heading, joined, line, muted

_WAYS = {
    "awi-tui FILE": "a transcript, span export or event log",
    "awi-tui FOLDER": "every trace in it, worst first",
    "awi-tui record -- COMMAND": "run a program that sends OpenTelemetry",
    "awi-tui listen": "receive the spans of one that is running",
    "awi-tui --help": "reports, policies, exports and the rest",
}


def agent_name(agent: str) -> str:
    return AGENTS[agent].name if agent in AGENTS else agent


def project_of(run: RunSummary, lens: Lens) -> str:
    return lens.label("project", folder_name(run.project)) if run.project else ""


def started(run: RunSummary) -> str:
    moment = local(run.time, None)
    age = (date.today() - moment.date()).days
    return f"{moment:{'today' if age == 0 else '%a' if 0 < age < 7 else '%Y-%m-%d'} %H:%M}"


def words_of(run: RunSummary, lens: Lens) -> str:
    """What a filter looks through."""
    agent = run.agent or run.format
    states = ["flagged"] * bool(run.findings) + ["running"] * run.running
    project = project_of(run, lens) if lens.private else run.project or ""
    day = f"{local(run.time, None):%Y-%m-%d}"
    return " ".join(
        [run.id, agent, agent_name(agent), project, day, started(run), run.severity or "", *run.rule_ids, *states]
    )


def findings_of(run: RunSummary) -> Span:
    if run.severity:
        return Span(f"{run.findings:,} {run.severity}", run.severity)
    return Span("✓", "ok") if run.complete else Span("damaged", "warning")


def error_phrase(error: RecurringError[RunSummary], lens: Lens) -> str:
    return f"{lens.label('tool', error.tool)} fails alike in {counted(len(error.places), 'session')}"


def session_document(
    run: RunSummary, rules: RuleSet, recurring: list[RecurringError[RunSummary]], lens: Lens
) -> list[Line]:
    titles = [(each, rules[each].title if each in rules else "") for each in run.rule_ids]
    lines = [line(Span(f"{rule_id} ", "bold"), title) for rule_id, title in titles]
    if not run.complete:
        lines.append(line(Span("Part of it could not be read, so its figures may be short.", "warning")))
    lines += [
        line(Span("Recurs in this project: ", "warning"), error_phrase(error, lens), muted("  e lists them"))
        for error in recurring
        if error.project == run.project
    ]
    return [*lines, line(*joined(totals_phrases(run.totals))), line(muted(lens.file([run.file])))]


def welcome_document(failed: list[str], lens: Lens) -> list[Line]:
    """With no sessions. Its one entry is the demo."""
    agents = ", ".join(agent.name for agent in AGENTS.values())
    return [
        BLANK,
        heading("No sessions yet"),
        line(muted(f"Those of these agents appear here by themselves: {agents}."), indent=2),
        *(line(Span(lens.problem(why), "warning"), indent=2) for why in failed),
        BLANK,
        line(Span("Open the demo", "bold"), muted("  a coding session with a fault and a cost to explain"), target=0),
        BLANK,
        heading("Other ways to get a trace"),
        *(line(Span(command.ljust(27), "command"), muted(what), indent=2) for command, what in _WAYS.items()),
    ]
