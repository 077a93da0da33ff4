"""Sentences about what was damaged, skipped or unseen. Files go by their `file-N` aliases unless asked otherwise."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from awi_engine.analysis.blind_spots import BlindSpot
from awi_engine.core.damage import Damage
from awi_engine.core.model import trace_alias
from awi_engine.core.wording import counted
from awi_engine.loading.survey import Survey
from awi_engine.results.origins import masked_path
from awi_engine.rules.findings import Diagnosis

_LISTED = 5


def file_aliases(files: Sequence[str]) -> Callable[[str], str]:
    aliases = {file: f"file-{number}" for number, file in enumerate(files, 1)}
    return lambda file: aliases.get(file, "input")


def file_names(files: Sequence[str], *, shown: bool) -> Callable[[str], str]:
    """Aliases, with the names beside them if those are to be `shown`."""
    alias = file_aliases(files)
    return (lambda file: f"{alias(file)} ({masked_path(file)})") if shown else alias


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else "")


def damage_warnings(
    damages: Iterable[list[Damage]], name: Callable[[str], str], *, name_traces: bool = False
) -> list[str]:
    """One sentence for each kind of damage in each file. `damages` has a list for each trace.

    Files and traces are numbered apart, so `name_traces` says which trace it is, where it is one among several.
    """
    by_trace = list(damages)
    sharers = Counter(map(id, by_trace))  # the traces of one file share a list
    lines: dict[tuple[str, str], list[int]] = {}
    traces: dict[tuple[str, str], set[int | None]] = {}
    for number, damage in {id(damage): (number, damage) for number, damage in enumerate(by_trace)}.values():
        for entry in damage:
            lines.setdefault(key := (entry.origin.file, entry.what), []).append(entry.origin.line)
            traces.setdefault(key, set()).add(number if sharers[id(damage)] == 1 else None)
    sentences = []
    for (file, what), numbers in sorted(lines.items()):
        places = [str(number) for number in sorted(set(numbers))]
        only, *others = traces[file, what]
        alone = name_traces and len(by_trace) > 1 and not others
        trace = f" ({trace_alias(only)})" if alone and only is not None else ""
        sentences.append(f"{name(file)}, {'line' if len(places) == 1 else 'lines'} {some(places)}{trace}: {what}.")
    return sentences


def folder_warnings(found: Survey[Any], name: Callable[[str], str]) -> list[str]:
    sentences = []
    if found.failed:
        names = some([name(file) for file in found.failed])
        sentences.append(f"{counted(len(found.failed), 'file')} could not be read and went unchecked: {names}.")
    if found.skipped:
        names = some([name(file) for file in found.skipped])
        sentences.append(f"Skipped {counted(len(found.skipped), 'file')} that held no trace: {names}.")
    return sentences


def reading_warnings(found: Survey[Any], damages: Iterable[list[Damage]]) -> list[str]:
    """Both of the above, for a result that names its files."""
    name = file_names(found.files, shown=True)
    return folder_warnings(found, name) + damage_warnings(damages, name)


def blind_warnings(diagnoses: Sequence[Diagnosis], *, name_traces: bool = True) -> list[str]:
    """Each once, in `BlindSpot`'s order."""
    sentences = []
    for spot in BlindSpot:
        traces: dict[str, list[str]] = {}
        for number, diagnosis in enumerate(diagnoses):
            if spot in diagnosis.blind_spots:
                traces.setdefault(diagnosis.warning(spot), []).append(trace_alias(number))
        for sentence, aliases in sorted(traces.items()):
            sentences.append(f"{some(aliases)}: {sentence}" if name_traces and len(diagnoses) > 1 else sentence)
    return sentences


def cache_warnings(counts: Sequence[int]) -> list[str]:
    """`counts` has each trace's `Meter.without_cache_counts`."""
    if not (aliases := [trace_alias(number) for number, count in enumerate(counts) if count]):
        return []
    sentence = (
        f"Cache use is not recorded for {counted(sum(counts), 'model call')}, so that input is priced as uncached. "
        "If a cache was used, the bill differs."
    )
    return [f"{some(aliases)}: {sentence}" if len(counts) > 1 else sentence]
