"""Every text of opsx that a person or a model reads."""

from opsx_render._choices import (
    Action,
    Choices,
    Failure,
    ListedAgent,
    Offer,
    Seat,
    choices_text,
    decision_line,
    failure_text,
    reason_text,
)
from opsx_render._doctor import Check, checkup_text
from opsx_render._quota_widget import quota_lines
from opsx_render._voice import Language, Notice, Voice, language_of, multiline, plain
from opsx_render._why import Contest, ModelRow, why_text

__all__ = [
    "Action",
    "Check",
    "Choices",
    "Contest",
    "Failure",
    "Language",
    "ListedAgent",
    "ModelRow",
    "Notice",
    "Offer",
    "Seat",
    "Voice",
    "checkup_text",
    "choices_text",
    "decision_line",
    "failure_text",
    "language_of",
    "multiline",
    "plain",
    "quota_lines",
    "reason_text",
    "why_text",
]
