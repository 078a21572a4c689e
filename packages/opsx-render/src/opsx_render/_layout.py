"""Fits text to a terminal. rich is imported on first use, to keep it out of the sidecar's start."""

from collections.abc import Sequence


def columns(text: str) -> int:
    """Measure text in terminal columns."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def head_of(text: str, width: int) -> str:
    """Return as much of a text's start as fits in `width` columns."""
    from rich.cells import chop_cells

    return chop_cells(text, width)[0]


def flow(head: str, items: list[str], gap: str = " ", width: int = 76) -> list[str]:
    """Put items after a head, breaking between items to fit a terminal of 80 columns."""
    lines = [head]
    for place, item in enumerate(items):
        joined = lines[-1] + (gap if place else " ") + item
        if columns(joined) <= width:
            lines[-1] = joined
        else:
            lines.append(f"    {item}")
    return lines


def table(rows: Sequence[Sequence[str]], *, left: int, gap: int = 2) -> list[str]:
    """Give a line for each row. The first `left` columns are aligned left, and the rest right."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    sides = (Column(justify="left" if n < left else "right") for n in range(len(rows[0])))
    grid = Table.grid(*sides, padding=(0, gap))
    for row in rows:
        grid.add_row(*map(Text, row))
    lines = Console(width=10_000, height=1).render_lines(grid, pad=False)
    return ["".join(segment.text for segment in line) for line in lines]
