"""Writes small files and reads them back as traces."""

import json
from pathlib import Path

from awi_engine.analysis.shape import TOP, Shape
from awi_engine.analysis.totals import Meter
from awi_engine.loading.run import Options
from awi_engine.loading.survey import survey

SAMPLES = Path(__file__).parent / "samples"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def write(path, *records):
    """One record a line. Bytes are written as they are."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(record if isinstance(record, bytes) else lines(record) for record in records))
    return path


def found_in(*paths, input_format="auto"):
    return survey(paths, lambda trace: trace, Options(input_format=input_format))


def load(*paths):
    [trace] = found_in(*paths).results
    return trace


def tree(trace):
    """Each operation's name, indented by its depth."""
    return [" " * (trace.depths[index] - 1) + trace.operations[index].name for index in Shape(trace).beneath(TOP)]


def of_type(trace, kind):
    return [trace.operations[index] for index in Shape(trace).where(lambda operation: operation.type == kind)]


def tools(trace):
    return of_type(trace, "tool")


def models(trace):
    return of_type(trace, "model")


def marks(trace):
    return [operation.mark for operation in trace.operations if operation.mark]


def totals(trace):
    return Meter(Shape(trace), priced=False).totals()


def tokens(trace):
    return totals(trace).input_tokens, totals(trace).output_tokens


def damage(trace):
    return [(entry.origin.line, entry.kind) for entry in trace.damage]
