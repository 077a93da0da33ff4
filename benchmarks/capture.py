"""What `capture` adds to one small tool call, in CPU time, with the file on a local disk.

python benchmarks/capture.py [CALLS]
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from awi_engine import capture


@capture.tool
def get_order(order_id, fields):
    return {"id": order_id, "status": "shipped", "note": f"Left the warehouse with parcel {order_id}."}


def microseconds(calls):
    began = time.process_time()
    for number in range(calls):
        get_order(f"A-{number}", fields=["status", "note"])
    return (time.process_time() - began) / calls * 1e6


if __name__ == "__main__":
    calls = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
    print(f"{'outside a run':<24}{microseconds(calls):>7.1f} µs")
    for name, guard in (("recorded", False), ("recorded and guarded", True)):
        with TemporaryDirectory() as folder, capture.run("bench", path=Path(folder, "run.jsonl"), guard=guard):
            print(f"{name:<24}{microseconds(calls):>7.1f} µs")
