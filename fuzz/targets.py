"""What is fuzzed. A target takes any bytes and a scratch folder, and raises only where it has found a fault."""

import json
import re
from contextlib import suppress
from functools import cache, partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from layout import unpack
from msgspec.structs import replace

from awi_engine import effects
from awi_engine.awp.files import Files
from awi_engine.awp.manifest.validate import validate_file
from awi_engine.awp.manifest.vocabulary import PROFILES
from awi_engine.awp.results.common import Look, Sheet, envelope_text, outcomes
from awi_engine.awp.results.plan import plan
from awi_engine.awp.results.posture import posture
from awi_engine.awp.results.simulation import simulation
from awi_engine.awp.results.validation import validation
from awi_engine.awp.settings import settings
from awi_engine.baseline_file import read_baseline, write_baseline
from awi_engine.core.config import DEFAULTS
from awi_engine.core.errors import AwiError, LimitError
from awi_engine.core.jsontext import dump, embedded
from awi_engine.core.model import Operation, Origin, Trace, resolve
from awi_engine.core.profiles import AWI, DEFAULT
from awi_engine.effects.edits import edits_of
from awi_engine.effects.git import git_operations
from awi_engine.effects.observing import footprint_of
from awi_engine.export.exporter import Exporter
from awi_engine.formats.logs.application.config import read_log_config
from awi_engine.formats.spans.otlp import logs_of_calls
from awi_engine.guard.event import Event, read_event
from awi_engine.guard.transcript import recent
from awi_engine.guard.verdict import reason_to_stop
from awi_engine.history.dates import period, zone_named
from awi_engine.history.notes import add_note, notes_of
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey
from awi_engine.policy import load_policy
from awi_engine.policy.judging import judge
from awi_engine.privacy.masker import Masker
from awi_engine.privacy.redact import Redactor
from awi_engine.privacy.sanitize import sanitize
from awi_engine.results.as_json import json_text
from awi_engine.results.history.build import notes_value
from awi_engine.results.history.text import notes_text
from awi_engine.results.render import render
from awi_engine.results.report.build import ReportJob, build_report
from awi_engine.results.stats.build import stats_value
from awi_engine.results.stats.text import stats_text
from awi_engine.results.stats.trace import StatsJob
from awi_engine.rules.ruleset import builtin_rules
from awi_engine.trace_analysis import Analyzer
from awi_tui.listen import protocol
from awi_tui.listen.inbox import Inbox

ROOT = Path(__file__).parent.parent
POLICY = ROOT / "examples/policy.yaml"
AWP_EXAMPLES = [
    ROOT / "examples/awp" / name
    for name in (
        "keep-it-inside.policy.yaml",
        "notes-writer.agent.yaml",
        "release-notes.workflow.yaml",
        "rollout.workflow.yaml",
    )
]
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]")
_PLAIN_PATH = re.compile(r"(?:[\w-]+/)*\w[\w.-]*")
_SECRET = "ghp_" + "a1B2" * 9


def inputs(target: str) -> list[Path]:
    """Seeds, and each input that once found a fault."""
    shared = {
        "readers": sorted((ROOT / "tests/samples").iterdir()),
        "policy": [POLICY],
        "baseline": [ROOT / "tests/stored/baseline-1.json"],
    }
    shared["guarded_transcript"] = shared["readers"]
    shared["layouts"] = sorted((ROOT / "tests/layouts").iterdir())
    shared |= {"awp_manifest": AWP_EXAMPLES, "awp_bindings": [ROOT / "examples/awp/bindings.yaml"]}
    return [*shared.get(target, ()), *sorted((ROOT / "fuzz/inputs").glob(f"{target}/*"))]


def readers(data: bytes, scratch: Path) -> None:
    """Any file gives a refusal, or a report with content, stats, verdicts and a conversation, all safe to print."""
    (path := scratch / "trace.json").write_bytes(data)
    _read(path)


def layouts(data: bytes, scratch: Path) -> None:
    """Likewise any folder, database or archive that `layout.unpack` can write."""
    with TemporaryDirectory(dir=scratch) as folder:
        try:
            layout = json.loads(data)
            if not all(map(_PLAIN_PATH.fullmatch, layout)):
                return
            first = unpack(layout, Path(folder))
        except Exception:  # the mutation spoiled the description, not what it describes
            return
        _read(first)


def _read(path: Path) -> None:
    for profile in (DEFAULT, AWI):
        with suppress(AwiError):
            job = ReportJob(Analyzer(builtin_rules(profile), DEFAULTS, profile), profile is DEFAULT, "secrets")
            report = build_report(survey([path], job, Options(profile)), profile)
            _check_json(render(report, "json"))
            _check_text(render(report, "text"))
    with suppress(AwiError):
        stats = stats_value(survey([path], StatsJob(), Options()))
        _check_json(json_text(stats))
        _check_text(stats_text(stats, builtin_rules()))
        survey([path], lambda trace: judge(Analyzer()(trace), _example_policy()), Options())
    with suppress(AwiError):
        found = survey([path], lambda trace: trace, Options())
        _check_text(Exporter(found, "secrets", generator="fuzz", analyzer=Analyzer()).write("markdown")[0].decode())


def receiver(data: bytes, scratch: Path) -> None:
    """Any body is refused, or can be saved and analysed."""
    for form, logs in product((protocol.JSON, protocol.PROTOBUF), (False, True)):
        with suppress(protocol.RefusedError):
            batches, inbox = protocol.decode(data, form, "", logs=logs), Inbox()
            inbox.add(request := {"resourceLogs": logs_of_calls(batches)} if logs else {"resourceSpans": batches})
            dump(request)
            for trace in inbox.take().traces:
                Analyzer()(trace).diagnosis  # noqa: B018


def app_log(data: bytes, scratch: Path) -> None:
    """Any file can be read as an application's log."""
    (path := scratch / "app.log").write_bytes(data)
    _read_log(path, ROOT / "examples/app.logs.json")


def log_config(data: bytes, scratch: Path) -> None:
    """Any file is refused as a log configuration, or can be applied."""
    (path := scratch / "logs.json").write_bytes(data)
    _read_log(ROOT / "examples/app.log", path)


def _read_log(log: Path, config: Path) -> None:
    with suppress(AwiError):
        found = survey([log], ReportJob(Analyzer(), True, "secrets"), Options(log_config=read_log_config(str(config))))
        _check_json(render(build_report(found, DEFAULT), "json"))


def policy(data: bytes, scratch: Path) -> None:
    """Any file is refused, or gives a verdict for each of its rules."""
    (path := scratch / "policy.yaml").write_bytes(data)
    try:
        loaded = load_policy(path)
    except AwiError:
        return
    assert len(judge(Analyzer()(_example_trace()), loaded).verdicts) == len(loaded.rules)


def baseline(data: bytes, scratch: Path) -> None:
    """Any file gives a refusal, or a baseline that is the same after it is written and read again."""
    (path := scratch / "baseline.json").write_bytes(data)
    try:
        loaded = read_baseline(path)
    except AwiError as error:
        _check_text(str(error))
        return
    write_baseline(loaded, None, None)
    assert read_baseline(path) == loaded


def shell(data: bytes, scratch: Path) -> None:
    """Any text can be a command, a script or a patch, and any text its output."""
    text = data.decode(errors="surrogateescape")
    for tool, arguments in (("Bash", {"command": text}), ("exec", text), ("apply_patch", text)):
        call = Operation("1", "tool", tool, Origin("run"), status="ok", arguments=arguments, result=text)
        footprint_of(call)
        effects.changes_state(call)
        effects.edited_files(call)
        git_operations(call)
        effects.is_poll(call)
        effects.read_test_run(call)
        effects.gist(call)
        edits_of(call)
    edits_of(Operation("1", "tool", "apply_diff", Origin("run"), arguments={"path": "a", "diff": text}))


def redactor(data: bytes, scratch: Path) -> None:
    """A key is masked whatever stands around it, and nothing that a terminal obeys gets through."""
    text = data.decode(errors="surrogateescape")
    half = len(text) // 2
    planted = f"{text[:half]} {_SECRET} {text[half:]}"
    for hiding in (Redactor("secrets"), Masker("strict")):
        with suppress(LimitError):
            assert _SECRET not in dump(hiding.value([planted, embedded(planted), embedded(text)]))
    _check_text(sanitize(text, multiline=True))


def hook_event(data: bytes, scratch: Path) -> None:
    """Any event is refused or judged, and the reason is safe to print."""
    with suppress(AwiError):
        if event := read_event(data):
            event = replace(event, transcript=str(ROOT / "examples/claude-code.jsonl"))
            _check_text(sanitize(reason_to_stop(event, _example_policy(), DEFAULTS) or "", multiline=True))


def guarded_transcript(data: bytes, scratch: Path) -> None:
    """Any file is refused as a hook's transcript, or has its last call judged when that comes again."""
    (path := scratch / "session.jsonl").write_bytes(data)
    with suppress(AwiError):
        trace = recent(str(path))
        calls = [each for each in trace.operations if each.type == "tool"] if trace else []
        for call in calls[-1:]:
            event = Event(call.identity, resolve(call.arguments), transcript=str(path))
            reason_to_stop(event, _example_policy(), DEFAULTS)


def dates(data: bytes, scratch: Path) -> None:
    """Any text is refused, or is a period that does not end before it begins."""
    written = data.decode(errors="replace")
    with suppress(AwiError):
        first, after = period(written, None)
        assert first <= after
    with suppress(AwiError):
        zone_named(written)


def notes(data: bytes, scratch: Path) -> None:
    """Any file among the notes is refused, or is listed in a way that is safe to print."""
    trace = Trace("run", [Operation("00000002", "tool", "Bash", Origin("run"))])
    with patch("awi_engine.history.notes.data_folder", lambda: scratch), suppress(AwiError):
        (path := add_note(trace, "seed").path).write_bytes(data)
        try:
            _check_text(notes_text(notes_value("run", notes_of(trace))))
        finally:
            path.unlink()


def awp_manifest(data: bytes, scratch: Path) -> None:
    """Any file gets diagnostics or a result from each command on manifests, all safe to print."""
    (path := scratch / "workflow.yaml").write_bytes(data)
    for neighbour in AWP_EXAMPLES[:2]:
        (scratch / neighbour.name).write_bytes(neighbour.read_bytes())
    files = Files()
    loaded = partial(settings, str(path), files, PROFILES)
    _check_outcomes(
        files,
        validation([str(path)], files, PROFILES, "error", lint=True, verify_digest=True),
        *outcomes(lambda: validate_file(files.read(str(path)), PROFILES, lint=True), partial(posture, strict=False)),
        *outcomes(loaded, partial(simulation, given={}, actor=None, strict=False)),
        *outcomes(loaded, partial(plan, strict=False, verbose=True)),
    )


def awp_bindings(data: bytes, scratch: Path) -> None:
    """Any file is refused, or serves to plan a workflow. Nothing that it names is started or read."""
    (path := scratch / "bindings.yaml").write_bytes(data)
    files = Files()
    loaded = partial(settings, str(AWP_EXAMPLES[2]), files, PROFILES, None, str(path))
    _check_outcomes(files, *outcomes(loaded, partial(plan, strict=False, verbose=True)))


def _check_outcomes(files, *made) -> None:
    for outcome in made:
        outcome.write(sheet := Sheet(Look(files=files)))
        _check_text(sheet.text())
        _check_json(envelope_text("fuzz", [outcome]))


TARGETS = {
    target.__name__: target
    for target in (
        readers,
        layouts,
        app_log,
        log_config,
        receiver,
        dates,
        notes,
        policy,
        baseline,
        shell,
        hook_event,
        guarded_transcript,
        redactor,
        awp_manifest,
        awp_bindings,
    )
}


def _check_text(output: str) -> None:
    output.encode()
    assert not _CONTROL.search(output)


def _check_json(output: str) -> None:
    _check_text(output)
    json.loads(output, parse_constant=_no_constant)


def _no_constant(name: str) -> None:
    raise AssertionError(f"{name} is not JSON")


@cache
def _example_policy():
    return load_policy(POLICY)


@cache
def _example_trace():
    return survey([ROOT / "examples/claude-code.jsonl"], lambda trace: trace, Options()).results[0]
