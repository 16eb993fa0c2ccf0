"""The measured boards as terminal text, Markdown, LaTeX and CSV."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from codbench.report import escape
from codbench.report.columns import (
    USUAL_KEYS,
    grid_of,
    heading,
    latex_table,
    score_column,
    shown_interval,
)
from codbench.report.grid import Cell, Entry, Grid
from codbench.results.boards import CONTROL, RANKED_BY, Board, Row
from codbench.results.folder import Leaderboard
from codbench.results.standings import Ranking, Standing
from codbench.results.validation import BOARD_KEYS

LEGEND = (
    "Rows are ranked by S, and only within their board. ± is the standard deviation over seeds. "
    "An interval is a 95% bootstrap over the test images. A row is tied with a neighbour when a "
    "paired test cannot tell their S apart."
)
CONTROL_LEGEND = (
    f"The control, {CONTROL}, only paints the prompt: the gain over it is a model's own."
)
EVIDENCE_LEGEND = "A rescored row was computed a second time from its maps, with codbench verify."
CSV_DECIMALS = 5


def leak_title(ranking: Ranking) -> str:
    count = len(ranking.leaked)
    images = "test image that is" if count == 1 else f"{count} test images that are"
    if not ranking.without_leaks:
        return "Every test image is also in the training set"
    return f"Without the {images} also in the training set"


def lacks_control(board: Board) -> bool:
    return board.prompts is not None and board.control is None


def _grid(
    board: Board,
    standings: list[Standing],
    noise: bool = True,
    evidence: Callable[[Row], str] | None = None,
) -> Grid:
    def column(
        title: str, entry: Callable[[Standing], Entry], wanted: object = True
    ) -> tuple[str, list[Entry]]:
        return title, [entry(standing) if wanted else None for standing in standings]

    several_seeds = any(len(each.row.seeds) > 1 for each in standings)
    grid = grid_of(
        [
            column("#", lambda each: each.rank, noise),
            column("Method", lambda each: each.row.first.label),
            *(
                (heading(key), score_column(key, [each.scores[key] for each in standings]))
                for key in USUAL_KEYS
            ),
            column(f"S over {CONTROL}", lambda each: _gain(each.gain)),
            column("Interval of S", lambda each: shown_interval(each.scores[RANKED_BY]), noise),
            column("Tied with", lambda each: ", ".join(map(str, each.ties)), noise),
            column("Seeds", lambda each: len(each.row.seeds), several_seeds),
            column("Evidence", lambda each: evidence and evidence(each.row)),
        ]
    )
    if lacks_control(board):
        empty = [f"{CONTROL} (not run)" if title == "Method" else None for title in grid.header]
        return replace(grid, rows=[*grid.rows, empty])
    return grid


def _gain(gain: float | None) -> Cell | None:
    return None if gain is None else Cell(gain, f"{gain:+.3f}", latex=f"${gain:+.3f}$")


def as_text(leaderboard: Leaderboard) -> str:
    blocks = []
    for ranking in leaderboard.rankings:
        board = ranking.board
        blocks.append(f"{escape.plain(board.title)}\n{_grid(board, ranking.standings).text()}")
        if ranking.leaked:
            clean = _grid(board, ranking.without_leaks).text() if ranking.without_leaks else ""
            blocks.append(f"{leak_title(ranking)}\n{clean}")
    return "\n".join(blocks) or "There are no records yet.\n"


def as_markdown(leaderboard: Leaderboard) -> str:
    blocks = ["# Leaderboards\n", f"{LEGEND} {CONTROL_LEGEND} {EVIDENCE_LEGEND}\n"]
    if leaderboard.reported:
        blocks.append("Figures from papers are apart, in [reported.md](reported.md).\n")
    for ranking in leaderboard.rankings:
        board = ranking.board
        blocks.append(f"## {escape.markdown(board.title)}\n")
        blocks.append(_grid(board, ranking.standings, evidence=leaderboard.evidence).markdown())
        if ranking.leaked:
            blocks.append(f"{leak_title(ranking)}.\n")
        if ranking.without_leaks:
            blocks.append(_grid(board, ranking.without_leaks).markdown())
    return "\n".join(blocks)


def as_latex(leaderboard: Leaderboard) -> str:
    return "\n".join(
        latex_table(_grid(ranking.board, standings, noise=False), caption)
        for ranking in leaderboard.rankings
        for standings, caption in (
            (ranking.standings, f"{ranking.board.title}."),
            (ranking.without_leaks, f"{ranking.board.title}. {leak_title(ranking)}."),
        )
        if standings
    )


def as_csv(leaderboard: Leaderboard) -> str:
    """A line for each row of each board. Only lines with equal `board` and `leaks` compare."""
    header = [
        *("board", "leaks", "rank", "method", "schedule", "seeds", "evidence", "ablation"),
        *("test_set", "images", "images_expected", "synthetic", "training"),
        *("prompt_type", "prompt_origin", "prompt_name", "s_measure_gain"),
        *(key + part for key in BOARD_KEYS for part in ("", "_std", "_low", "_high")),
    ]
    return Grid(header, list(_csv_rows(leaderboard))).csv()


def _csv_rows(leaderboard: Leaderboard) -> Iterator[list[Entry]]:
    for ranking in leaderboard.rankings:
        board, test_set, prompts = ranking.board, ranking.board.test_set, ranking.board.prompts
        for leaks, count, standings in (
            ("included" if ranking.leaked else "none known", test_set.count, ranking.standings),
            ("left out", test_set.count - len(ranking.leaked), ranking.without_leaks),
        ):
            for each in standings:
                record = each.row.first
                yield [
                    *(board.key, leaks, each.rank, record.method, record.schedule),
                    *(len(each.row.seeds), leaderboard.evidence(each.row), board.group),
                    *(test_set.name, count, test_set.expected),
                    *("yes" if board.kind.synthetic else "no", board.training),
                    *((prompts.type, prompts.origin, prompts.name) if prompts else [None] * 3),
                    *(
                        None if value is None else round(value, CSV_DECIMALS)
                        for value in _figures(each)
                    ),
                ]


def _figures(standing: Standing) -> Iterator[float | None]:
    yield standing.gain
    for key in BOARD_KEYS:
        if estimate := standing.scores.get(key):
            yield from (estimate.value, estimate.spread, *(estimate.interval or (None, None)))
        else:
            yield from [None] * 4
