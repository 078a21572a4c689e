"""Fills the report's template."""

from collections.abc import Iterable

import jinja2
from markupsafe import Markup

from opsx_render._voice import Voice, plain
from opsx_render.costs import CostRow, count, hit_rate, money, percent
from opsx_render.efficiency import efficiency_rows
from opsx_render.report._records import Page
from opsx_render.report._timeline import timeline


def page_html(voice: Voice, page: Page) -> str:
    """Draw the page. Whatever a name holds, it is shown as text."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_visible,
    )
    templates.filters.update(
        money=money, short=count, hit_rate=hit_rate, percent=percent, of=_of, dearest=_dearest
    )
    templates.globals.update(
        voice=voice, t=lambda key, **fields: voice.say(f"report.{key}", **fields)
    )
    chart = timeline(page.days, page.since) if page.days else None
    efficiency = efficiency_rows(voice, page.efficiency)
    return templates.get_template("page.html").render(page=page, chart=chart, efficiency=efficiency)


def _visible(value: object) -> object:
    """Show the characters that would hide or reorder their neighbours."""
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _of(part: float, whole: float) -> str:
    """Write a share as an SVG length."""
    return f"{min(100 * part / whole, 100) if whole else 0:.3f}%"


def _dearest(rows: Iterable[CostRow]) -> list[CostRow]:
    return sorted(rows, key=lambda row: (-row.spend.value, -row.spend.calls, row.name))
