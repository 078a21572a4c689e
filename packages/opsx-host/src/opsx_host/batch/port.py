"""What opsx needs from a vendor's batch API."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Literal, Protocol

import attrs

from opsx_host.errors import UserError

State = Literal["running", "cancelling", "ended", "expired", "cancelled", "failed"]
Status = Literal["ok", "truncated", "refused", "failed", "expired", "cancelled"]

# An hour's cache write costs twice the input price, so it pays from the third request on.
_WORTH_CACHING = 3


class Unavailable(UserError):
    """The provider failed in a way that may pass."""


class Unconfirmed(UserError):
    """A batch was sent and no answer came, so it may or may not exist."""


@attrs.frozen
class Job:
    """One request. `max_tokens` bounds reasoning and answer together."""

    id: str
    prompt: str
    max_tokens: int
    system: str = ""


@attrs.frozen(kw_only=True)
class Payload:
    """The requests of one batch. `efforts` are all that the model has, and `schema` is JSON's."""

    model: str
    jobs: tuple[Job, ...]
    effort: str | None = None
    efforts: tuple[str, ...] = ()
    schema: Mapping[str, object] | None = None

    @cached_property
    def shared(self) -> frozenset[str]:
        """The system prompts that are worth caching."""
        uses = Counter(job.system for job in self.jobs if job.system)
        return frozenset(text for text, times in uses.items() if times >= _WORTH_CACHING)


@attrs.frozen(kw_only=True)
class Usage:
    """Disjoint token counts. `hour_write` is written to a cache that lasts an hour."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    hour_write: int = 0


@attrs.frozen
class Answer:
    """What became of one request. It is billed if it has `usage`."""

    id: str
    status: Status
    text: str = ""
    error: str = ""
    model: str = ""
    usage: Usage | None = None


@attrs.frozen(kw_only=True)
class Progress:
    """A batch as its provider sees it. `tag` is `None` where batches cannot carry one."""

    id: str
    state: State
    created: float
    total: int
    succeeded: int
    failed: int
    error: str = ""
    tag: str | None = None

    @property
    def over(self) -> bool:
        """Whether its results are final."""
        return self.state not in ("running", "cancelling")


class Provider(Protocol):
    """One vendor. Only `size` and `worst_usage` work without a key and the SDK."""

    name: str
    most_requests: int
    most_bytes: int

    def size(self, payload: Payload) -> int:
        """Count the bytes that would be uploaded."""

    def worst_usage(self, payload: Payload, job: Job, system: int, prompt: int) -> Usage:
        """Say how a request with these token counts is billed at worst."""

    def connect(self) -> str:
        """Check the key and the SDK, with no request. Return a hash that names the account."""

    def stage(self, payload: Payload) -> Callable[[str], str]:
        """Do what costs nothing. The result takes a tag, creates the batch and returns its id."""

    def progress(self, batch: str) -> Progress:
        """Look at a batch."""

    def recent(self, since: float) -> list[Progress]:
        """List the account's batches that were created since a time."""

    def cancel(self, batch: str) -> Progress:
        """Stop the requests that have not begun."""

    def answers(self, batch: str) -> list[Answer]:
        """Download the results of a batch that is over, in any order."""
