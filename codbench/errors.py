"""The error for a user's mistake, and the phrases that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class CodbenchError(Exception):
    """A mistake that the user can mend. The command line prints it without a traceback."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names nearest to `name`, or else lists some of them."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold(), by_folded, n=3)
    if near:
        return f"Did you mean {' or '.join(by_folded[folded] for folded in near)}?"
    return f"Known: {some(sorted(by_folded.values()), 30) or 'none'}."


def some(items: Iterable[object], limit: int = 10) -> str:
    """The first `limit` items with commas between them, and a count of the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest
