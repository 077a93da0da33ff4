from awp_logs import chained, lines, release

from awi_engine.loading.run import Options, Run
from awi_engine.sources.inputs import Input

LOG = chained(release())


def read(*logs):
    run = Run([Input(f"part-{number}", data=lines(log).encode()) for number, log in enumerate(logs)], Options())
    run.read()
    (trace,) = run.traces()
    return trace


def breaks(trace):
    failed = [operation.origin.line for operation in trace.operations if operation.failed]
    assert failed == [damage.origin.line for damage in trace.damage]
    return failed


def test_a_sound_or_unchained_or_unfinished_log_shows_no_break():
    assert breaks(read(LOG)) == breaks(read(release())) == breaks(read(LOG[:7])) == []


def test_an_edit_is_a_failed_operation_just_before_its_event():
    trace = read([*LOG[:5], LOG[5] | {"data": {"action": "git.push"}}, *LOG[6:]])
    assert breaks(trace) == [6]
    place = next(place for place, operation in enumerate(trace.operations) if operation.failed)
    broken, following = trace.operations[place : place + 2]
    assert (broken.name, broken.error.code) == ("broken chain at tool.requested", "audit.chain-broken")
    assert (following.name, following.parent_id) == ("git.push", broken.parent_id)
    assert trace.damage[0].lossy


def test_removed_and_replayed_events_are_breaks():
    assert breaks(read(LOG[:5] + LOG[9:])) == [6]
    assert breaks(read(LOG[1:])) == [1]
    assert breaks(read(LOG[:5] + LOG[4:])) == [6]


def test_parts_of_a_log_join_in_any_order_unless_there_is_a_gap():
    assert breaks(read(LOG[9:], LOG[:9])) == breaks(read(LOG[:9], LOG[5:])) == []
    assert breaks(read(LOG[:5], LOG[9:])) == [1]
