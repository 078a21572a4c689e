"""The command group, and the one place where errors become messages and exit codes."""

import errno
import importlib
import io
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from opsx_host import __version__
from opsx_host.cli._console import Console
from opsx_host.environment import fill_environment
from opsx_host.errors import UsageError, UserError
from opsx_host.picking import syntax_text
from opsx_render import plain
from opsx_select import SelectorSyntaxError


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        console = ctx.ensure_object(Console)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            fill_environment()
            return super().invoke(ctx)
        except SelectorSyntaxError as error:
            message, code = syntax_text(console.voice, error), 2
        except UserError as error:
            message, code = (
                console.voice.tell(error.notice),
                2 if isinstance(error, UsageError) else 1,
            )
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            message, code = plain(str(error)), 1
        click.echo(f"opsx: {message}", err=True)
        raise SystemExit(code)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="opsx")
def main() -> None:
    """OpenSpec agents for oh-my-pi, each on the right model, with measured and capped cost."""


for _found in pkgutil.iter_modules([str(Path(__file__).parent)]):
    for _command in getattr(
        importlib.import_module(f"{__package__}.{_found.name}"), "COMMANDS", ()
    ):
        main.add_command(_command)
