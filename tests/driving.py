"""Drives an app by keys from a plain test: `with opened(trace) as user: user.press("]")`."""

import asyncio
import time
from contextlib import contextmanager

from textual import events
from textual.binding import Binding, BindingsMap

from awi_engine.core.model import Trace
from awi_engine.loading.run import Options
from awi_tui import launch
from awi_tui.feed.files import Files
from awi_tui.feed.source import Feed, Source, Update
from awi_tui.launch import Launch
from awi_tui.state.address import parse_address
from awi_tui.widgets.canvas import Canvas

WIDE, NARROW = (140, 40), (80, 24)
_DEADLINE = 60  # seconds; only a failing test waits for it


class Given(Source):
    def __init__(self, traces, loader):
        self.traces = [loader.load_priced(trace) for trace in traces]

    def updates(self, stop):
        yield Update(traces=self.traces, status="", settled=True)


def debugger(*inputs, at=None, policy=None, follow=False, comparison=None, level="secrets", **options):
    """On traces, on paths, on a source or on a function that compares; with none of them, on the home screen."""
    request = Launch(policy=policy, follow=follow, jobs=1, redaction=level, **options)
    if not inputs:
        return launch.debugger(request, comparison=comparison)
    if isinstance(source := inputs[0], Trace):
        source = Given(inputs, request.loader)
    elif not isinstance(source, Source):
        files = Files(list(map(str, inputs)), Options(), request.loader, jobs=1)
        source = files.followed() if follow else files
    return launch.debugger(request, Feed(source), at and parse_address(at))


async def settle(pilot):
    """Until the input is read, no job runs, and layout and drawing have stopped changing."""
    app, deadline, calm, before = pilot.app, time.monotonic() + _DEADLINE, 0, None
    while calm < 3 and app.is_running and not app.session.failure:
        await pilot.pause(0)
        reading = (feed := app.session.feed) and feed.running and not feed.source.live
        resizing = app.screen.size != app.size  # Textual holds the event for a timer
        busy = reading or resizing or app.pool.jobs or app.message_queue_size or app.screen.message_queue_size
        now = [(canvas.size, canvas.drawn) for canvas in app.screen.walk_children(Canvas)] if app.is_running else None
        calm, before = 0 if busy or now != before else calm + 1, now
        await asyncio.sleep(0.002 if busy else 0)
        assert time.monotonic() < deadline, "the app never came to rest"


def key_name(key):
    """As a terminal's driver has it: `right_square_bracket` for `]`."""
    return next(iter(BindingsMap([Binding(key, "")]).key_to_bindings)) if len(key) == 1 and key not in ", " else key


async def send(pilot, *keys):
    """All at once, as from a fast typist."""
    for key in keys:
        character = key if len(key) == 1 else " " if key == "space" else None
        pilot.app.post_message(events.Key(key_name(key), character))
    await settle(pilot)


class User:
    def __init__(self, runner, pilot):
        self._run, self.pilot, self.app = runner.run, pilot, pilot.app

    def press(self, *keys):
        self._run(send(self.pilot, *keys))
        return self

    def enter(self, key, text):
        """Opens a prompt, types and presses Enter."""
        return self.press(key, *text, "enter")

    def post(self, event):
        self.app.post_message(event)
        return self.press()

    def click(self, text, *, last=False, times=1):
        rows = list(enumerate(self.screen.split("\n")))
        y, row = next((y, row) for y, row in (rows[::-1] if last else rows) if text in row)
        self._run(self.pilot.click(offset=(row.index(text), y), times=times))
        return self.press()

    def resize(self, width, height):
        self._run(self.pilot.resize_terminal(width, height))
        return self.press()

    def wait_for(self, text, *, gone=False):
        deadline = time.monotonic() + _DEADLINE
        while (text in self.screen) == gone:
            assert time.monotonic() < deadline, self.screen
            self._run(asyncio.sleep(0.01))
        return self.press()

    @property
    def strips(self):
        async def rendered():
            return self.app.screen._compositor.render_strips()  # no public API gives the whole screen's styles

        return self._run(rendered())

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def cursor(self):
        """What follows the first cursor on the screen: in the tree, its operation's alias."""
        return self.screen.partition("▶ ")[2].split()[0]


def opened(*inputs, size=WIDE, **options):
    return running(debugger(*inputs, **options), size)


@contextmanager
def running(app, size=WIDE):
    with asyncio.Runner() as runner:
        session = app.run_test(size=size)
        user = User(runner, runner.run(session.__aenter__()))
        try:
            yield user.press()
        finally:
            runner.run(session.__aexit__(None, None, None))
