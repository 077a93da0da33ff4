"""Redaction of long and awkward texts. Ten times the input should take ten times as long.

python benchmarks/redaction.py [MEGABYTES]
"""

import sys
import time

from awi_engine.privacy.masker import Masker

UNITS = {
    "prose": "The order was sent on Tuesday, and the customer has asked where it is. ",
    "one word": "a",
    "only keys": "sk-aaaaaaaaaaaaaaaaaaaaaa ",
    "names with no value": "token password secret ",
    "unclosed quotes": 'token=\\"',
    "unclosed private keys": "private key------a",
    "open calls": "password=f(",
    "chains of names": "key=token:secret.pass-",
    "empty blocks": "password:\n ",
    "values with no name": "- value: name,",
    "open tags": "<password> ",
    "programs": "curl mysql login -u ",
    "echoes": "echo a ",
    "colours": "\x1b[0mkey%3D",
    "secret stores": "put-parameter -a create secret net user ",
    "schemes": "://a:@",
    "half addresses": "a@a.",
    "home folders": "/home/",
}


def seconds(unit: str, megabytes: float) -> float:
    text = unit * int(megabytes * 10**6 / len(unit))
    began = time.process_time()
    Masker("strict").value(text)
    return time.process_time() - began


if __name__ == "__main__":
    size = float(sys.argv[1]) if len(sys.argv) > 1 else 5
    print(f"{'':<24}{size / 10:>7g} MB{size:>7g} MB")
    for name, unit in UNITS.items():
        print(f"{name:<24}{seconds(unit, size / 10):>8.2f} s{seconds(unit, size):>8.2f} s")
