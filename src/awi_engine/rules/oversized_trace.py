"""Oversized run.

Finds: a trace with more operations, or deeper nesting, than the config allows. Chat and coding transcripts are long by
nature, so their operations are counted only if the config sets `maxOperations`.

Why it matters: a run far past its usual size has often lost its way, or delegates without end.

What to try: set the limits to what a normal run of this agent needs, and give the agent a budget of steps and depth.
"""

from collections.abc import Iterator

from awi_engine.analysis.shape import Shape
from awi_engine.rules.rule import Context, Hit, Rule, Setting, WholeTrace


def find(shape: Shape, context: Context) -> Iterator[Hit]:
    settings = context.settings
    size, depth = len(shape.operations), max(shape.trace.depths, default=0)
    limits = {"operations": settings["maxOperations"], "depth": settings["maxDepth"]}
    counted = not shape.trace.conversational or "maxOperations" in context.config.rules.get(context.rule.id, {})
    past = []
    if counted and size > limits["operations"]:
        past.append(f"{size:,} operations (limit {limits['operations']:,})")
    if depth > limits["depth"]:
        past.append(f"{depth:,} levels (limit {limits['depth']:,})")
    if past:
        evidence = {"operations": size, "maxDepth": depth, "limits": limits}
        yield Hit("Run is past its size limit", f"The trace has {' and '.join(past)}.", [], evidence)


RULE = Rule(
    "AWI005",
    __doc__,
    WholeTrace(find),
    severity="medium",
    confidence="high",
    settings={
        "maxOperations": Setting(100, 1, 50_000, "Most operations in a trace."),
        "maxDepth": Setting(20, 1, 1000, "Most levels of nesting."),
    },
)
