"""What the vendors' adapters share: key, address, SDK, and errors that hold no secret."""

import hashlib
import importlib
import re
import sys
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from types import ModuleType
from typing import Any

from opsx_host.batch.port import Progress, Provider, Unavailable, Unconfirmed
from opsx_host.errors import UserError
from opsx_render import Notice

_RETRIES = 4
_LONGEST_PAUSE = 60
_LONGEST_CAUSE = 400
# A shorter key is a placeholder for a local gateway, and may well be a word of an answer.
_SHORTEST_SECRET = 8
_URL = re.compile(r"https?://([^/\s]*@)?(\[[\da-f:]+\]|[\w.-]+)(:\d{1,5})?(/\S*)?", re.IGNORECASE)
_USERINFO = re.compile(r"(?<=://)[^/\s]*@")
# The HTTP client's errors that come before a byte of the request has left.
_NEVER_SENT = ("ConnectError", "ConnectTimeout", "ProxyError")


class SdkProvider(Provider):
    """A provider behind its vendor's SDK. `name` also names the SDK and its variables."""

    default_url: str
    #: The name of the SDK's client class.
    client_class: str

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env

    def connect(self) -> str:
        self.client  # noqa: B018
        return hashlib.sha256(self.key.encode()).hexdigest()[:8]

    def progress(self, batch: str) -> Progress:
        with self.calling():
            return self.read_progress(self.batches.retrieve(batch))

    def recent(self, since: float) -> list[Progress]:
        with self.calling():
            newest_first = map(self.read_progress, self.batches.list(limit=100))
            return list(takewhile(lambda batch: batch.created >= since, newest_first))

    def cancel(self, batch: str) -> Progress:
        with self.calling():
            return self.read_progress(self.batches.cancel(batch))

    @property
    @abstractmethod
    def batches(self) -> Any:
        """The client's resource for batches."""

    @abstractmethod
    def read_progress(self, batch: Any) -> Progress:
        """Translate the SDK's record of a batch."""

    @cached_property
    def client(self) -> Any:
        """The SDK's client."""
        key, url = self.key, self.url
        return getattr(self.sdk, self.client_class)(api_key=key, base_url=url, max_retries=_RETRIES)

    @property
    def key(self) -> str:
        """The API key."""
        variable = key_variable(self.name)
        key = self.env.get(variable, "").strip()
        if not key:
            raise UserError("batch.no_key", variable=variable)
        if not re.fullmatch(r"[!-~]+", key):
            raise UserError("batch.bad_key", variable=variable)
        return key

    @property
    def url(self) -> str:
        """The API's address."""
        url = self.env.get(self._url_variable, "").strip() or self.default_url
        if not _URL.fullmatch(url):
            raise UserError("batch.bad_url", variable=self._url_variable)
        return url

    @cached_property
    def sdk(self) -> ModuleType:
        """The vendor's package."""
        try:
            return importlib.import_module(self.name)
        except ImportError:
            raise UserError("batch.no_sdk", package=self.name, python=sys.executable) from None

    def hide(self, text: str) -> str:
        """Take the key out of a text from the provider."""
        return text.replace(self.key, "***") if len(self.key) >= _SHORTEST_SECRET else text

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Turn what goes wrong in a call that is safe to repeat into a refusal."""
        try:
            yield
        except UserError:
            raise
        # The SDKs let a broken download or a body of the wrong shape raise anything.
        except Exception as error:
            kind = UserError if self._status(error) not in (None, 429) else Unavailable
            raise kind("batch.problem", problem=self._problem(error)) from None

    def create_once(self, create: Callable[[], str]) -> str:
        """Create a batch with a client that does not retry.

        Neither API takes an idempotency key, so the SDKs' retry after a timeout or a 5xx could buy
        the batch twice. Only a 429 says that nothing was created and that trying again may help.
        """
        tries = 0
        while True:
            try:
                if batch := create():
                    return batch
                raise ValueError("id")
            except Exception as error:
                status, problem = self._status(error), self._problem(error)
                if status == 429 and tries < _RETRIES:
                    time.sleep(_pause(error, tries))
                    tries += 1
                elif status or type(error.__cause__).__name__ in _NEVER_SENT:
                    raise UserError("batch.not_created", problem=problem) from None
                else:
                    raise Unconfirmed("batch.problem", problem=problem) from None

    @property
    def _url_variable(self) -> str:
        return f"{self.name.upper()}_BASE_URL"

    def _status(self, error: Exception) -> int | None:
        """The status of a definite refusal."""
        status = error.status_code if isinstance(error, self.sdk.APIStatusError) else 0
        return status if 400 <= status < 500 and status != 408 else None

    def _problem(self, error: Exception) -> Notice:
        provider, variable = self.name, key_variable(self.name)
        cause = _USERINFO.sub("", self.hide(_cause(error)))[:_LONGEST_CAUSE]
        if isinstance(error, self.sdk.APIConnectionError):
            variable = self._url_variable
            return Notice("batch.unreachable", provider=provider, cause=cause, variable=variable)
        if not isinstance(error, self.sdk.APIStatusError):
            return Notice("batch.garbled", provider=provider, cause=cause)
        # A 401 quotes part of the key, so its text is left out.
        if error.status_code == 401:
            return Notice("batch.key_refused", provider=provider, variable=variable)
        return Notice("batch.refused", provider=provider, status=error.status_code, cause=cause)


def key_variable(provider: str) -> str:
    """Name the environment variable of a provider's key."""
    return f"{provider.upper()}_API_KEY"


def _cause(error: Exception) -> str:
    match getattr(error, "body", None):
        case {"error": {"message": str(message)}} | {"message": str(message)}:
            return message
    return str(error.__cause__ or "") or str(error) or type(error).__name__


def _pause(error: Exception, tries: int) -> float:
    asked = error.response.headers.get("retry-after", "")  # type: ignore[attr-defined]
    return min(float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else 2.0**tries, _LONGEST_PAUSE)
