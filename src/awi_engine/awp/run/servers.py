"""A session with one MCP server, over stdio or streamable HTTP."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from tempfile import TemporaryFile
from typing import IO, Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import CallToolResult, Tool

from awi_engine.awp.bindings import BoundServer
from awi_engine.awp.manifest.expressions import as_text
from awi_engine.awp.manifest.model import Server
from awi_engine.awp.manifest.vocabulary import seconds
from awi_engine.awp.run import keeper
from awi_engine.awp.run.failures import FinalFailure, StepFailure, innermost
from awi_engine.awp.run.gate import Answer
from awi_engine.awp.run.network import http_client
from awi_engine.awp.run.vault import Vault

MAX_RESULT = 256 * 2**10  # characters that a model is given of one result
_MAX_PAGES = 100  # of a server's list of tools
_FAILED = "serverError"


class Session:
    """The client lives in a task of its own. Its task groups would otherwise cancel ours, and wrap our exceptions."""

    def __init__(self, name: str, bound: BoundServer, folder: str, vault: Vault) -> None:
        self.name, self.bound, self._folder, self._vault = name, bound, folder, vault
        self.tools: dict[str, Tool] = {}
        self.version: str | None = None
        self._client: Client | None = None
        self._settled = asyncio.Event()  # it is ready, or never will be
        self._scope = anyio.CancelScope()
        self._error: BaseException | None = None

    @asynccontextmanager
    async def opened(self, declared: Server | None, secrets: dict[str, str]) -> AsyncIterator["Session"]:
        with TemporaryFile("w+") as complaints:
            holder = asyncio.create_task(self._hold(declared, secrets, complaints))
            try:
                await self._started(declared, complaints)
                yield self
            finally:
                self._scope.cancel()  # the SDK shields its shutdown from this, though not from asyncio's own
                await _outlast(holder)

    async def _hold(self, declared: Server | None, secrets: dict[str, str], complaints: Any) -> None:
        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    if self.bound.url:
                        token = secrets[declared.auth.secret_ref] if declared and declared.auth else None
                        headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
                        http = await stack.enter_async_context(http_client(self.bound.url, None, headers))
                        transport: Any = streamable_http_client(self.bound.url, http_client=http)
                    else:
                        words = ["-I", "-S", keeper.__file__, str(os.getpid()), *self.bound.command]
                        env = self.bound.env | secrets
                        launch = StdioServerParameters(command=sys.executable, args=words, env=env, cwd=self._folder)
                        transport = stdio_client(launch, complaints)
                    client = await stack.enter_async_context(Client(transport, validate_tool_results=False))
                    await self._list(client)
                    self._client = client
                    self._settled.set()
                    await anyio.sleep_forever()
        except Exception as error:  # whatever a server or the way to it does
            self._error = innermost(error)
        finally:
            self._client = None
            self._settled.set()

    async def _list(self, client: Client) -> None:
        self.version = self._vault.text(client.server_info.version)[:100] or None if client.server_info else None
        cursor = None
        for _ in range(_MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            self.tools |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                return
        raise ValueError(f"its list of tools has more than {_MAX_PAGES} pages")

    async def _started(self, declared: Server | None, complaints: IO[str]) -> None:
        try:
            async with asyncio.timeout(seconds(self.bound.timeout)):
                await self._settled.wait()
        except TimeoutError:
            raise StepFailure(_FAILED, f"server {self.name} did not start within {self.bound.timeout}") from None
        if self._client is None:
            why = self._last_words(complaints) or self._vault.text(str(self._error)) or type(self._error).__name__
            raise StepFailure(_FAILED, f"server {self.name} did not start: {why[:300]}")
        if declared and declared.version and declared.version != self.version:
            message = f"server {self.name} is version {self.version or 'unknown'}, and not {declared.version}"
            raise FinalFailure(_FAILED, message)

    def _last_words(self, complaints: IO[str]) -> str:
        """Of a server that has seen no call yet, and so no content."""
        size, window = os.fstat(complaints.fileno()).st_size, 2**16 + self._vault.longest
        text = self._vault.text(os.pread(complaints.fileno(), window, max(0, size - window)).decode(errors="replace"))
        return text.strip().rpartition("\n")[2][-300:]

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        """An error that the server reports is an answer. Raises `StepFailure` if it gives none."""
        gone = StepFailure(_FAILED, f"the connection to server {self.name} was lost")
        if self._client is None:
            raise gone
        try:
            async with asyncio.timeout(seconds(self.bound.timeout)):
                result = await self._client.call_tool(tool, arguments)
        except TimeoutError:
            raise StepFailure(_FAILED, f"server {self.name} did not answer within {self.bound.timeout}") from None
        except (ConnectionClosedError, SessionNotFoundError):
            raise gone from None
        except MCPError as error:
            return Answer(self._fitted(str(error)), failed=True)
        except Exception as error:  # as above
            message = f"server {self.name} gave no answer that can be read ({type(innermost(error)).__name__})"
            raise StepFailure(_FAILED, message) from None
        return Answer(self._fitted(_text_of(result)), result.is_error)

    def _fitted(self, text: str) -> str:
        text = self._vault.text(text)
        return text if len(text) <= MAX_RESULT else f"{text[:MAX_RESULT]}\n[cut off: {len(text):,} characters in all]"


def _text_of(result: CallToolResult) -> str:
    """No secret could be removed from a picture or a sound, so those are only named."""
    parts = [
        getattr(getattr(block, "resource", block), "text", None)
        or ("" if block.type == "text" else f"[{block.type} {getattr(block, 'uri', 'left out')}]")
        for block in result.content
    ]
    return "\n".join(parts) if parts or result.structured_content is None else as_text(result.structured_content)


async def _outlast(task: "asyncio.Task[None]") -> None:
    """Waits for a task's end, and only then gives way to a cancellation that came meanwhile."""
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled
