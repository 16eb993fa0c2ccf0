"""The static site: a page for each kind of board, and one for each run."""

import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import median

import numpy as np

from codbench.metrics.keys import CURVE_KEYS
from codbench.report import board_tables, reported_tables
from codbench.report.columns import LABELS, USUAL_KEYS, score_column
from codbench.report.pages import render
from codbench.results.boards import PROMPT_TYPES, RANKED_BY, Board
from codbench.results.folder import Leaderboard
from codbench.results.record import Record
from codbench.results.reported import E_NOT_STATED, ReportedRow, ReportedTable
from codbench.results.standings import Ranking, Standing

NO_PROMPT, ABLATIONS, REPORTED = "No prompt", "Ablations", "Reported"
SECTIONS = (NO_PROMPT, *(name.title() for name in PROMPT_TYPES if name), ABLATIONS, REPORTED)
ASSETS = ("site.css", "tables.js", "plots.js")
CURVE_UNITS = 1000  # curves travel as whole numbers, which keeps a page small


@dataclass(frozen=True)
class _Place:
    """Where a row stands on one board."""

    page: str
    ranking: Ranking
    standing: Standing


def site_files(leaderboard: Leaderboard) -> Iterator[tuple[str, str]]:
    """(path within the site, text) for each file."""
    sections: dict[str, list[Ranking]] = defaultdict(list)
    for ranking in leaderboard.rankings:
        sections[_section(ranking.board)].append(ranking)
    titles = [
        each for each in SECTIONS if each in sections or (each == REPORTED and leaderboard.reported)
    ]
    pages = {
        title: f"{title.lower() if place else 'index'}.html"
        for place, title in enumerate(titles or [NO_PROMPT])
    }
    page = partial(render, pages=pages, leaderboard=leaderboard, leak_title=board_tables.leak_title)
    yield from ((name, render(name)) for name in ASSETS)
    for title, name in pages.items():
        if title == REPORTED:
            yield name, page("reported.html", section=title, **_reported(leaderboard.reported))
        else:
            yield name, page("boards.html", section=title, **_boards(sections[title]))

    places = defaultdict(list)
    for title, rankings in sections.items():
        for ranking in rankings:
            for standing in ranking.standings:
                places[standing.row.key].append(_Place(pages[title], ranking, standing))
    for key, found in places.items():
        row = found[0].standing.row
        seeds = [_seed(leaderboard, record) for record in row.seeds]
        yield f"runs/{key}.html", page("run.html", section=None, row=row, places=found, seeds=seeds)


def _section(board: Board) -> str:
    if board.group:
        return ABLATIONS
    return board.prompts.type.title() if board.prompts else NO_PROMPT


def _controls(keys: set[str], datasets: set[str]) -> dict[str, object]:
    return {
        "keys": [key for key in LABELS if key in keys],
        "usual_keys": (*USUAL_KEYS, E_NOT_STATED),
        "datasets": sorted(datasets),
    }


def _boards(rankings: list[Ranking]) -> dict[str, object]:
    legend = [board_tables.LEGEND, board_tables.EVIDENCE_LEGEND]
    if any(ranking.board.prompts for ranking in rankings):
        legend.append(board_tables.CONTROL_LEGEND)
    return _controls(
        {key for ranking in rankings for key in ranking.keys},
        {ranking.board.test_set.name for ranking in rankings},
    ) | {
        "rankings": rankings,
        "legend": " ".join(legend),
        "plotted": _plotted,
        "best": _best,
        "lacks_control": board_tables.lacks_control,
    }


def _best(standings: list[Standing]) -> set[tuple[int, str]]:
    """(rank, score key) of each column's best cells."""
    return {
        (place, key)
        for key in standings[0].scores
        for place, cell in enumerate(score_column(key, [each.scores[key] for each in standings]), 1)
        if cell.rank == 1
    }


def _plotted(ranking: Ranking) -> list[dict[str, object]]:
    return [_plotted_row(standing) for standing in ranking.standings]


def _plotted_row(standing: Standing) -> dict[str, object]:
    seeds = standing.row.seeds
    curves = np.mean([[seed.curves[key] for key in CURVE_KEYS] for seed in seeds], axis=0)
    timed = [seed for seed in seeds if seed.latency_ms]
    hardware = timed[0].hardware if timed else None
    latencies = [seed.latency_ms or 0 for seed in timed if seed.hardware == hardware]
    return {
        "rank": standing.rank,
        "label": standing.row.first.label,
        "score": round(standing.scores[RANKED_BY].value, 4),
        "parameters": standing.row.first.parameters,
        "latency": median(latencies) if latencies else None,
        "hardware": hardware or "hardware not stated",
        **dict(zip(CURVE_KEYS, np.rint(curves * CURVE_UNITS).astype(int).tolist(), strict=True)),
    }


def _reported(tables: list[ReportedTable]) -> dict[str, object]:
    return _controls(
        {key for table in tables for key in table.metrics},
        {dataset for table in tables for dataset in table.datasets},
    ) | {
        "tables": sorted(tables, key=lambda table: table.ablation),
        "sortable_parts": _reported_parts,
        "legend": reported_tables.LEGEND,
        "unranked_key": E_NOT_STATED,
    }


def _reported_parts(table: ReportedTable) -> dict[tuple[str, str | None], list[ReportedRow]]:
    """A published table, cut into the rows that may be sorted together."""
    parts = defaultdict(list)
    for dataset in table.datasets:
        for row in table.rows:
            if dataset in row.printed:
                parts[dataset, row.prompt].append(row)
    if not table.ablation:
        for (dataset, _), rows in parts.items():
            rows.sort(key=lambda row: -row.scores[dataset].get(RANKED_BY, 0))
    return parts


def _seed(leaderboard: Leaderboard, record: Record) -> dict[str, object]:
    origin, test_set, training_set = (
        leaderboard.origin(record),
        record.test_set,
        record.training_set,
    )
    facts = {
        "Made from": "a run of codbench" if record.source == "run" else "submitted maps",
        "Evidence": "rescored" if origin.rescored else "self-reported",
        "S": f"{record.scores[RANKED_BY]:.4f}",
        "Record": origin.path,
        "Recorded": f"{record.created:%Y-%m-%d}" if "created" in record.model_fields_set else None,
        "Test set": f"{test_set.name}, {test_set.extent} images, {test_set.fingerprint}",
        "Training set": training_set
        and f"{training_set.name}, {training_set.extent} images, {training_set.fingerprint}",
        "Prompts": record.prompts and f"{record.prompts.description}, {record.prompts.fingerprint}",
        "Maps": record.maps_fingerprint,
        "Parameters": record.parameters and f"{record.parameters:,}",
        "Training time": record.training_seconds and f"{record.training_seconds:,.0f} s",
        "Trained on": record.training_hardware,
        "Latency": record.latency_ms and f"{record.latency_ms:,.1f} ms an image",
        "Tested on": record.hardware,
        "Precision": record.precision,
        "Versions": ", ".join(map(" ".join, record.versions.items())),
    }
    return {
        "title": "Provenance" if record.seed is None else f"Seed {record.seed}",
        "facts": {name: fact for name, fact in facts.items() if fact},
        "command": record.command,
        "verify": f"codbench verify {shlex.quote(origin.path)} MAPS MASKS",
        "config": record.config and json.dumps(record.config, indent=2, ensure_ascii=False),
    }
