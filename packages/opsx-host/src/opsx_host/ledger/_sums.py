"""Reads the tables of sums. `where` and `values` are a condition on their rows."""

from collections.abc import Sequence

from opsx_host.ledger._entries import SUMS
from opsx_host.ledger._schema import Database, Row, marks
from opsx_host.ledger._values import Dimension, Totals, add


def grouped(
    db: Database, table: str, groups: Sequence[str], where: str, values: Row
) -> dict[tuple[str, ...], Totals]:
    """Sum a table by some of its columns. A group with no calls is left out."""
    wanted = ", ".join([*groups, *(f"CAST(SUM({name}) AS BIGINT)" for name in SUMS)])
    width = len(groups)
    by = f"GROUP BY {', '.join(map(str, range(1, width + 1)))}" if groups else ""
    return {
        tuple(row[:width]): Totals._make(row[width:])
        for row in db.run(f"SELECT {wanted} FROM {table} WHERE {where} {by}", values)
        if row[width]
    }


def billed(db: Database, where: str, values: Row, threads: Sequence[str]) -> dict[str, int]:
    """Sum what each of these threads was billed."""
    rows = db.run(
        f"""SELECT thread, SUM(billed) FROM opsx_by_thread
        WHERE {where} AND thread IN ({marks(threads)}) GROUP BY thread""",
        (*values, *threads),
    )
    return {thread: int(amount) for thread, amount in rows}


def regrouped(
    groups: dict[tuple[str, ...], Totals], by: Sequence[Dimension], aliases: dict[str, str]
) -> dict[tuple[str, ...], Totals]:
    """Join the days of a month, the models of a provider, and the names of a project."""

    def name_of(dimension: Dimension, stored: str) -> str:
        match dimension:
            case "month":
                return stored.rpartition("-")[0]
            case "provider":
                return stored.partition("/")[0]
            case "project":
                return aliases.get(stored, stored)
        return stored

    parts: dict[tuple[str, ...], list[Totals]] = {}
    for names, spend in groups.items():
        parts.setdefault(tuple(map(name_of, by, names)), []).append(spend)
    return {names: add(spends) for names, spends in parts.items()}
