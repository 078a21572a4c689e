"""Measures models by their past reviews, and proposes changes to the work table."""

from ._advice import FEWEST_ITEMS, FEWEST_PASSES, Advice, Record, advise, records
from ._attempts import Attempt, Author, Flaw, Review, Work, attempts, judgement, passed_at_once
from ._intervals import Estimate

__all__ = [
    "FEWEST_ITEMS",
    "FEWEST_PASSES",
    "Advice",
    "Attempt",
    "Author",
    "Estimate",
    "Flaw",
    "Record",
    "Review",
    "Work",
    "advise",
    "attempts",
    "judgement",
    "passed_at_once",
    "records",
]
