"""One call of a model, through pydantic-ai, and its price."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib import import_module

from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model as Client
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from awi_engine.analysis.pricing import Price, price_of
from awi_engine.awp.bindings import BoundPrice, Provider
from awi_engine.awp.manifest.model import Model
from awi_engine.awp.manifest.vocabulary import seconds
from awi_engine.awp.run.failures import StepFailure, innermost
from awi_engine.awp.run.network import http_client
from awi_engine.core.config import Rates
from awi_engine.core.model import Operation, Origin, Usage

_NO_KEY = "none"  # the clients insist on one
_ANTHROPIC_OUTPUT = 8192  # tokens; its API needs a limit


class Unanswered(StepFailure):
    """The provider may have done the work, and charged for it."""


class Connection:
    def __init__(self, client: Client, model: Model, provider: Provider) -> None:
        self._client, self._model, self._provider = client, model, provider
        self.model_id = client.model_name
        self._prices = tuple((name, _rates(price)) for name, price in provider.prices.items())

    def price(self, usage: Usage) -> Price | None:
        call = Operation("", "model", "", Origin(""), start=time.time_ns(), usage=usage)
        call.model, call.provider = self.model_id, self._model.provider
        return price_of(call, self._prices)

    def usage(self, response: ModelResponse) -> Usage | None:
        """None if the server reports none, which the library gives as zeros. No prompt has no tokens."""
        used = response.usage
        if used.input_tokens <= 0 or used.output_tokens < 0:
            return None
        usage = Usage(used.input_tokens, used.output_tokens)
        if self._provider.api == "anthropic" or used.cache_read_tokens or used.cache_write_tokens:
            usage.cache_read, usage.cache_write = used.cache_read_tokens, used.cache_write_tokens
        return usage

    async def request(self, messages: list[ModelMessage], tools: list[ToolDefinition]) -> ModelResponse:
        """Raises `StepFailure`. An error's body is left out, as it may repeat the prompt or the key."""
        name, provider = self._model.provider, self._provider
        most = provider.max_output_tokens or (_ANTHROPIC_OUTPUT if provider.api == "anthropic" else None)
        try:
            async with asyncio.timeout(seconds(provider.timeout)):
                return await model_request(
                    self._client,
                    messages,
                    model_settings=ModelSettings(max_tokens=most) if most else None,
                    model_request_parameters=ModelRequestParameters(function_tools=tools),
                    instrument=False,
                )
        except ModelHTTPError as error:
            raise StepFailure("modelError", f"{name} answered with HTTP {error.status_code}") from None
        except TimeoutError:
            raise Unanswered("modelError", f"{name} did not answer within {provider.timeout}") from None
        except Exception as error:  # three libraries and a server that may send anything
            causes = [type(each).__name__ for each in _causes(innermost(error))]
            if "ConnectError" in causes:
                raise StepFailure("modelError", f"{name} cannot be reached at {provider.base_url}") from None
            raise Unanswered("modelError", f"{name} gave no answer that can be read ({causes[-1]})") from None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _rates(price: BoundPrice) -> Rates:
    read, written = (price.input if each is None else each for each in (price.cache_read, price.cache_write))
    return Rates(*(each / 1e6 for each in (price.input, price.output, read, written, written)))


@contextmanager
def _without_ambient_settings() -> Iterator[None]:
    """The clients would take keys and headers from these variables, and send them to whichever URL is bound."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(("OPENAI_", "ANTHROPIC_"))}
    try:
        yield
    finally:
        os.environ.update(hidden)


def load(provider: Provider) -> None:
    """Imports its client now. That takes seconds, which no step's time limit should pay for."""
    with _without_ambient_settings():
        import_module(f"pydantic_ai.models.{provider.api}")
        import_module(f"{provider.api}.resources")


@asynccontextmanager
async def connected(model: Model, provider: Provider, key: str | None) -> AsyncIterator[Connection]:
    """A client's own retries would be calls that no budget sees."""
    model_id, url, key = provider.model_id(model) or model.name, provider.base_url, key or _NO_KEY
    wait = seconds(provider.timeout) + 1  # our own deadline comes first
    async with http_client(url, wait) as http:
        client: Client
        with _without_ambient_settings():
            if provider.api == "anthropic":
                from anthropic import AsyncAnthropic
                from pydantic_ai.models.anthropic import AnthropicModel
                from pydantic_ai.providers.anthropic import AnthropicProvider

                anthropic = AsyncAnthropic(base_url=url, api_key=key, max_retries=0, timeout=wait, http_client=http)
                client = AnthropicModel(model_id, provider=AnthropicProvider(anthropic_client=anthropic))
            else:
                from openai import AsyncOpenAI
                from pydantic_ai.models.openai import OpenAIChatModel
                from pydantic_ai.providers.openai import OpenAIProvider

                openai = AsyncOpenAI(base_url=url, api_key=key, max_retries=0, timeout=wait, http_client=http)
                client = OpenAIChatModel(model_id, provider=OpenAIProvider(openai_client=openai))
        yield Connection(client, model, provider)
