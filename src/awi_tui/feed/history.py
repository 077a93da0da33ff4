"""The home screen's slow work, for a child process: bringing the index up to date, and searching every run."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from awi_engine.core.config import Config
from awi_engine.history.catalog import History, refreshed
from awi_engine.history.search import Match, Query, search
from awi_engine.history.summary import RunSummary
from awi_engine.loading.workers import mapper_for
from awi_tui.feed.relay import Gathered, relayed


class Indexed(Struct):
    runs: list[RunSummary]  # those read since the last news
    done: int
    total: int


class Indexing(Struct):
    config: Config
    jobs: int | None

    def updates(self) -> Iterator[Indexed | History]:
        """The whole history comes last."""
        return relayed(self._refresh)

    def _refresh(self, tell: Callable[[Indexed | History], None]) -> Indexed | History:
        gathered = Gathered[RunSummary]()

        def progress(done: int, total: int, runs: list[RunSummary]) -> None:
            if (fresh := gathered.add(runs)) is not None:
                tell(Indexed(fresh, done, total))

        return refreshed((), self.config, mapper=mapper_for(self.jobs), progress=progress)


class Found(Struct):
    run_id: str
    matches: list[Match]
    error: str | None


class Searching(Struct):
    runs: list[RunSummary]
    query: Query
    jobs: int | None

    def updates(self) -> Iterator[Found]:
        for answer in search(self.runs, self.query, mapper_for(self.jobs)):
            yield Found(answer.run.id, answer.value or [], answer.error)
