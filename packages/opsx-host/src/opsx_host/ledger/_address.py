"""`OPSX_LEDGER_URL`, read so that its password can reach no message."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

import attrs

from opsx_host.ledger._values import LedgerError

# Stricter than libpq, which takes the rest of a password with `@` or `/` in it for a host, a port
# or a database, and then quotes that in its errors.
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d{1,5})?"
_URL = re.compile(
    rf"postgres(?:ql)?://(?:[^:@/]*(?::(?P<password>[^@/]*))?@)?(?P<hosts>{_HOST}(?:,{_HOST})*)"
    r"(?P<database>/[^@?]*)?(?:\?(?P<query>[^@]*))?"
)
_LOCATING = ("host", "hostaddr", "port", "dbname", "service", "options")


@attrs.frozen
class Address:
    """A PostgreSQL URL. `name` tells ledgers apart, and has no user or password."""

    name: str
    url: str = attrs.field(repr=False)
    secrets: tuple[str, ...] = attrs.field(repr=False)

    @classmethod
    def read(cls, url: str) -> "Address":
        """Check a URL's shape, without ever quoting it."""
        if not (parts := _URL.fullmatch(url)) or not url.isprintable():
            raise LedgerError("ledger.bad_url")
        pairs = [pair.partition("=") for pair in (parts["query"] or "").split("&")]
        located = "&".join(f"{name}={value}" for name, _, value in pairs if name in _LOCATING)
        secrets = [parts["password"], *(value for name, _, value in pairs if "password" in name)]
        return cls(
            f"postgresql://{parts['hosts']}{parts['database'] or ''}{located and f'?{located}'}",
            url,
            tuple(form for secret in secrets if secret for form in (secret, unquote(secret))),
        )

    def scrub(self, text: str) -> str:
        """Remove the password from someone else's message."""
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text


def named_url(env: Mapping[str, str]) -> str:
    """Return the URL of the ledger that the environment names, or "" for the local one."""
    return env.get("OPSX_LEDGER_URL", "").strip()
