"""Something worked out from the open trace off the app's thread, and again when the trace grows."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from awi_engine.core.errors import AwiError
from awi_tui.feed.loaded import LoadedTrace
from awi_tui.state.jobs import Job, JobPool
from awi_tui.state.view import View

T = TypeVar("T")


class Derived(Generic[T]):
    def __init__(self, pool: JobPool, build: Callable[..., T]) -> None:
        """`build` takes the trace and the options. It may raise `AwiError`."""
        self.value: T | None = None
        self.loaded: LoadedTrace | None = None  # the version that the value's operations count in
        self.status = ""  # why there is no value
        self._job, self._build = Job(pool), build
        self._subject: object = None

    def of(self, view: View, *options: object) -> T | None:
        """The same object until it changes. Another trace or option clears it at once; growth leaves it a while."""
        if (subject := (view, options)) != self._subject:
            self._subject, self.value, self.status = subject, None, "Adding up…"
        elif view.loaded is self.loaded or self._job.running:
            return self.value
        self._job.call(partial(self._built, view.loaded, options), partial(self._take, view, view.loaded))
        return self.value

    def _built(self, loaded: LoadedTrace, options: tuple[object, ...]) -> T | AwiError:
        try:
            return self._build(loaded, *options)
        except AwiError as error:
            return error

    def _take(self, view: View, loaded: LoadedTrace, built: T | AwiError) -> None:
        self.loaded = loaded
        if isinstance(built, AwiError):
            self.value, self.status = None, view.lens.problem(str(built))
        else:
            self.value, self.status = built, ""
