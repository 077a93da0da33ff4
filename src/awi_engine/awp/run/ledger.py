"""Budgets. What a step uses counts against the step, its agent and the workflow."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any

from awi_engine.awp.manifest.model import Budget
from awi_engine.awp.manifest.vocabulary import seconds
from awi_engine.awp.run.failures import Halt

STEPS, TOOL_CALLS, TOKENS, COST, TIME = "maxSteps", "maxToolCalls", "maxTokens", "maxCostUsd", "maxDuration"


class Account:
    """What one level may use, and has used."""

    def __init__(self, level: str, budgets: Iterable[Budget | None] = ()) -> None:
        self.level = level
        self.limits: dict[str, float] = {}
        for budget in filter(None, budgets):
            declared = {
                STEPS: budget.max_steps,
                TOOL_CALLS: budget.resources.max_tool_calls,
                TOKENS: budget.resources.max_tokens,
                COST: budget.max_cost_usd,
                TIME: seconds(budget.max_duration) if budget.max_duration else None,
            }
            for name, limit in declared.items():
                if limit is not None:
                    self.limits[name] = min(limit, self.limits.get(name, limit))
        self.used: dict[str, float] = dict.fromkeys((STEPS, TOOL_CALLS, TOKENS, COST, TIME), 0)
        self.cost_known = self.tokens_known = True
        self.since: float | None = None  # while its clock runs

    @property
    def elapsed(self) -> float:
        return self.used[TIME] + (0 if self.since is None else time.monotonic() - self.since)

    def exceeded(self, name: str) -> Halt:
        limit = self.limits[name]
        message = f"the {self.level}'s {name} of {limit}{' seconds' * (name == TIME)} is used up"
        return Halt("budgetExceeded", message, limit=name, level=self.level, maximum=limit)

    def usage(self) -> dict[str, Any]:
        """Where the cost is not known, `costUsd` is a lower bound. Tokens that are not known are left out."""
        tokens = {"tokens": self.used[TOKENS]} if self.tokens_known else {}
        counts = {"steps": self.used[STEPS], "toolCalls": self.used[TOOL_CALLS], **tokens}
        cost = {"costUsd": self.used[COST], "costKnown": self.cost_known}
        return counts | cost | {"durationMs": round(self.elapsed * 1000)}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Runs its clock, and cuts off what is under way when its time is up."""
        left = self.limits[TIME] - self.elapsed if TIME in self.limits else None
        self.since = time.monotonic()
        try:
            async with asyncio.timeout(left) as deadline:
                yield
        except TimeoutError:
            if deadline.expired():
                raise self.exceeded(TIME) from None
            raise
        finally:
            self.used[TIME], self.since = self.elapsed, None


class Ledger:
    """The accounts that one step draws on."""

    def __init__(self, *accounts: Account) -> None:
        self.accounts = accounts

    def limits(self, name: str) -> bool:
        return any(name in account.limits for account in self.accounts)

    def require(self, *names: str) -> None:
        """Raises `Halt` unless there is time left, and some of each of these."""
        for account in self.accounts:
            for name in (*names, TIME):
                used = account.elapsed if name == TIME else account.used[name]
                if name in account.limits and used >= account.limits[name]:
                    raise account.exceeded(name)

    def uncounted(self) -> str | None:
        """A limit against which some call has used an unknown amount."""
        for account in self.accounts:
            for name, known in ((COST, account.cost_known), (TOKENS, account.tokens_known)):
                if name in account.limits and not known:
                    return name
        return None

    def count(self, *names: str) -> None:
        for account in self.accounts:
            for name in names:
                account.used[name] += 1

    def charge(self, tokens: int | None, cost: float | None) -> None:
        for account in self.accounts:
            account.used[TOKENS] += tokens or 0
            account.used[COST] = round(account.used[COST] + (cost or 0), 12)
            account.tokens_known &= tokens is not None
            account.cost_known &= cost is not None

    def check_overrun(self) -> None:
        """A call's tokens are known only after it, so one call can pass a limit. That ends the run."""
        for account in self.accounts:
            for name in (TOKENS, COST):
                if name in account.limits and account.used[name] > account.limits[name]:
                    raise account.exceeded(name)
