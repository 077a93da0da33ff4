"""Small traces for tests: `run(tool("fetch", {"id": 1}, error="503"), model(), ...)`."""

from itertools import count

from msgspec.structs import replace

from awi_engine.config_file import parse_config
from awi_engine.core.model import UNSET, Failure, Operation, Origin, Trace, Usage
from awi_engine.core.profiles import DEFAULT
from awi_engine.core.times import SECOND
from awi_engine.export.exporter import Exporter
from awi_engine.formats.assemble import assemble
from awi_engine.loading.run import Options
from awi_engine.loading.survey import Survey, survey
from awi_engine.rules.ruleset import builtin_rules
from awi_engine.trace_analysis import Analyzer, TraceAnalysis

EPOCH = 1_780_000_000 * SECOND
ORIGIN = Origin("run.json")


def step(kind, name, *children, **fields):
    """An operation and its children. `run` gives it an id and, unless it has them, times."""
    fields.setdefault("status", "error" if fields.get("error") or fields.get("declined") else "ok")
    return Operation("", kind, name, ORIGIN, **fields), children


def tool(name, arguments=UNSET, result=UNSET, *children, error=None, code=None, **fields):
    failure = Failure(code, error) if error or code else None
    return step("tool", name, *children, arguments=arguments, result=result, error=failure, **fields)


def shell(command, result=UNSET, **fields):
    return tool("Bash", {"command": command}, result, **fields)


def model(tokens=(1000, 100), name="gpt-4o", **fields):
    fields.setdefault("usage", tokens and Usage(*tokens))
    return step("model", name, model=name, **fields)


def agent(*children, name="agent", **fields):
    return step("agent", name, *children, **fields)


def wrapper(*children):
    return step("generic", "step", *children)


def mark(kind, **fields):
    return step("generic", kind, mark=kind, **fields)


def run(*steps, gap=10, timed=True, trace_id="run", **fields):
    """A trace in which each operation starts `gap` seconds after the one before. `op-N` counts them as written."""
    operations, numbers = [], count()

    def add(operation, children, parent):
        number = next(numbers)
        operation = replace(operation, id=f"{number:06}", index=number, parent_id=parent)
        operations.append(operation)
        for child in children:
            add(*child, operation.id)
        if timed and operation.start is None:
            operation.start = EPOCH + int(number * gap * SECOND)
            operation.end = EPOCH + int((len(operations) - 0.5) * gap * SECOND)

    for each in steps:
        add(*each, None)
    return assembled(Trace(trace_id, operations, **fields))


def assembled(trace):
    return assemble([trace], {ORIGIN.file: "otel"})[0]


def analysed(trace, config=None, profile=DEFAULT, rules=None):
    rules = rules or builtin_rules(profile)
    return TraceAnalysis(trace, rules, parse_config(config or {}, profile, rules), profile)


def found(trace, config=None, profile=DEFAULT):
    """Each finding's rule id, with the places of the operations that it names."""
    findings = analysed(trace, config, profile).diagnosis.findings
    return sorted((finding.rule_id, finding.operations) for finding in findings)


def found_in_export(trace, folder):
    """As `found`, but of a copy in which all text is masked."""
    exporter = Exporter(Survey([trace], [ORIGIN.file]), "strict", generator="test", analyzer=Analyzer())
    (copy := folder / "copy.json").write_bytes(exporter.write("awi")[0])
    return survey([copy], found, Options()).results[0]


def rules(trace, config=None, profile=DEFAULT):
    return sorted({rule_id for rule_id, _ in found(trace, config, profile)})
