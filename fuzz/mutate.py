"""Changes a JSON or JSON Lines file so that it still parses. Random bytes seldom get past the parser to a reader."""

import copy
import json
from random import Random

ODD = [
    *(None, True, 0, -1, 1.5, 2**63, 10**30, 1e308, float("nan"), float("inf")),
    *("", "7", "²", "{", "[]", '"x"', "{'a': 1}", "\ud83d", "\0", "\x1b[2J", "../x", "x" * 5000),
    *("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"),
    *([], [[]], [None], ["x"], [{}], {}, {"": {}}),
]


def mutated(data: bytes, random: Random) -> bytes | None:
    """None if `data` is not JSON."""
    try:
        records = [json.loads(data)]
    except (ValueError, RecursionError):
        try:
            records = [json.loads(line) for line in data.splitlines()]
        except (ValueError, RecursionError):
            return None
    try:
        for _ in range(random.randint(1, 3)):
            _change(records, random)
        return "".join(json.dumps(record) + "\n" for record in records).encode()
    except RecursionError:
        return None


def _change(records: list, random: Random) -> None:
    """Removes, replaces or adds one member, anywhere. What goes in is odd, or taken from elsewhere in the file."""
    if not (places := _places(records)):
        return
    (holder, key), (donor, donor_key) = random.choice(places), random.choice(places)
    step = random.randrange(6)
    if step == 0:
        del holder[key]
    elif step == 1 and isinstance(holder, list):
        holder.insert(random.randint(0, len(holder)), copy.deepcopy(holder[key]))
    elif step == 1:
        holder[str(donor_key)] = copy.deepcopy(donor[donor_key])
    elif step == 2:
        holder[key] = copy.deepcopy(donor[donor_key])
    elif step == 3 and isinstance(holder[key], str) and holder[key].startswith(("{", "[")):
        inner = mutated(holder[key].encode(errors="replace"), random)
        holder[key] = (inner or b"").decode().strip()
    else:
        holder[key] = copy.deepcopy(random.choice(ODD))


def _places(records: list) -> list[tuple]:
    places, waiting = [], [records]
    while waiting:
        holder = waiting.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], dict | list):
                waiting.append(holder[key])
    return places
