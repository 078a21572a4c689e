"""Words a problem in opsx.yml in the user's language."""

import attrs

from opsx_config import Diagnostic, Phrase
from opsx_render import Notice, Voice


def diagnostic_text(voice: Voice, diagnostic: Diagnostic) -> str:
    """Give the line that `str(diagnostic)` gives in English."""
    message = _notice(Phrase(diagnostic.code, **diagnostic.fields))
    fix = _notice(Phrase(f"{diagnostic.code}_fix", **diagnostic.fields))
    return str(attrs.evolve(diagnostic, message=voice.tell(message), fix=voice.tell(fix)))


def _notice(phrase: Phrase) -> Notice:
    fields = {
        name: _notice(value) if isinstance(value, Phrase) else value
        for name, value in phrase.fields.items()
    }
    return Notice(f"config.{phrase.code}", **fields)
