"""The class of the data that each step handles."""

from awi_engine.awp.manifest.expressions import references
from awi_engine.awp.manifest.model import Classified, DataPolicy
from awi_engine.awp.manifest.resolve import Workflow
from awi_engine.awp.manifest.vocabulary import highest


class Classes:
    """A step's class is the highest of the inputs and outputs that it uses, or else the workflow's. None is unknown."""

    def __init__(self, workflow: Workflow) -> None:
        policy, default = workflow.spec.data_policy or DataPolicy(), workflow.metadata.classification
        inputs, outputs = _by_name(policy.inputs), _by_name(policy.outputs)
        self.of_value: dict[str, str | None] = {  # by reference
            f"inputs.{each.name}": inputs.get(each.name) or each.classification or default
            for each in workflow.spec.inputs
        }
        self.of_step: dict[str, str | None] = {}
        for step in workflow.steps:
            used = [name for _, text in step.templates() for name in references(text) if name in self.of_value]
            own = self.of_step[step.id] = highest(self.of_value[name] for name in used) if used else default
            for output in step.outputs:
                declared = outputs.get(output.name) or output.classification
                self.of_value[f"steps.{step.id}.outputs.{output.name}"] = declared or own


def _by_name(entries: list[Classified]) -> dict[str, str | None]:
    return {entry.name: entry.classification for entry in entries}
