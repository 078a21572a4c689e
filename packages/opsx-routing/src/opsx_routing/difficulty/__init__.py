"""Classifies how hard a request looks, from its text alone."""

import logging
import traceback

from ._bands import BANDS, CONFIDENCE_FLOOR, TYPICAL_SCORE, Band, Difficulty, band_offset

__all__ = ["BANDS", "CONFIDENCE_FLOOR", "Band", "Difficulty", "band_offset", "classify"]


def classify(prompt: str, *, previous: Band | None = None, plan_mode: bool = False) -> Difficulty:
    """Put a request in a band. Doubt and failure both give `complex`, never a cheaper band."""
    try:
        # Routing by difficulty is opt-in, so most sessions need not load it.
        from ._scoring import score_prompt

        return score_prompt(prompt, previous, plan_mode)
    except Exception as error:
        # The error's message is left out, because it may quote the prompt.
        frames = "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger(__name__).error("classify raised %s\n%s", type(error).__name__, frames)
        return Difficulty("complex", TYPICAL_SCORE["complex"], 0.0)
