"""What several heads ask of their levels."""

from codbench.models.contracts import Shapes


def common_width(given: Shapes, part: object, fewest: int = 2) -> int:
    """The one width of all the levels, or a refusal."""
    widths = {level.channels for level in given.levels}
    if len(given.levels) < fewest or len(widths) > 1:
        raise given.refuse(part, f"{fewest} or more levels of one width")
    return widths.pop()
