"""From the words of `/pick-model` or `opsx pick` to a constraint that is known to leave a pick."""

from collections import Counter

from opsx_host.errors import Misuse, Refusal
from opsx_host.picking._market import Market
from opsx_host.picking._picker import Picker
from opsx_host.picking._selection import reset_time
from opsx_render import Notice, Voice, plain
from opsx_routing import scope_words
from opsx_select import Pool, SelectorSyntaxError, parse_command


def constrain(market: Market, text: str) -> Picker:
    """Return a picker under the constraint that `text` describes.

    Raises:
        SelectorSyntaxError: If the text is malformed.
        Refusal: If it scopes a skipped role, or leaves nothing to pick.
    """
    picker = Picker(market, parse_command(text, scope_words(market.conditions.role_ids)))
    scope = picker.constraint.scope
    for role in scope:
        if picker.role_tier(role) is None:
            raise Misuse("picking.skipped_scope", role=role)
    if not any(picker.pool(role).candidates for role in scope or ("default",)):
        raise _no_match(picker, picker.pool(scope[0] if scope else "default"))
    return picker


def _no_match(picker: Picker, pool: Pool) -> Refusal:
    selectors = picker.constraint.selectors or "--china"
    if pool.earliest_reset:
        time = reset_time(pool.earliest_reset)
        return Refusal("picking.no_match_until", selectors=selectors, time=time)
    if pool.reaching("vision"):
        return Refusal("picking.no_match_vision", selectors=selectors)
    counts = Counter(candidate.provider for candidate in pool.reaching("selector"))
    providers = [f"{provider}({count})" for provider, count in counts.most_common()]
    return Refusal("picking.no_match", selectors=selectors, providers=providers or "-")


def syntax_text(voice: Voice, error: SelectorSyntaxError) -> str:
    """Word a syntax error, with a caret and the roles that may be named."""
    return "\n".join(
        (
            voice.tell(Notice(f"picking.{error.code}", word=f'"{error.word}"')),
            f"  {plain(error.text)}",
            f"  {error.caret}",
            *([voice.say("picking.roles", roles=error.vocabulary)] if error.vocabulary else []),
        )
    )
