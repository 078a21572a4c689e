"""The `opsx-select` command."""

from typing import BinaryIO

import click

from opsx_select._candidate import TIERS, Tier
from opsx_select._errors import InvalidInput
from opsx_select._json import read_request, write_result
from opsx_select._selection import select

__all__ = ["main"]

MAX_BYTES = 16 * 2**20


class _BadInput(click.ClickException):
    exit_code = 2


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("file", type=click.File("rb"), default="-")
@click.option(
    "--tier",
    type=click.Choice(TIERS, case_sensitive=False),
    help="The target tier. Wins over the input's.",
)
@click.option("--vision", is_flag=True, help="Consider only models that take images.")
@click.option("--json", is_flag=True, expose_value=False, help="Print JSON, as is the default.")
def main(file: BinaryIO, tier: Tier | None, vision: bool) -> None:
    """Rank the models in FILE, or on standard input, and print the result as JSON.

    The input, at most 16 MiB, is a list of candidates, or an object with "candidates" and
    optionally "tier", "policy" and "vision":

    \b
      [{"provider": "zai", "id": "glm-5.3", "tier": "high", "cost": 5.8, "billing": "plan"}]

    Exits 0 with a pick, 1 without one, and 2 on bad input.
    """
    if file.isatty():
        raise click.UsageError("name a file, or pipe the candidates in")
    try:
        document = file.read(MAX_BYTES + 1)
        if len(document) > MAX_BYTES:
            raise InvalidInput("the input is larger than the limit of 16 MiB")
        request = read_request(document)
    except (InvalidInput, OSError) as error:
        raise _BadInput(str(error)) from None
    target = tier or request.tier
    if target is None:
        raise click.UsageError('no target tier: pass --tier, or set "tier" in the input')
    result = select(request.candidates, target, request.policy, vision=vision or request.vision)
    click.echo(write_result(result))
    if result.pick is None:
        click.echo("No pick: no candidate passed the filters.", err=True)
        raise SystemExit(1)
