"""`codbench score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from codbench.errors import CodbenchError, suggest
from codbench.metrics.keys import OVERLAP_KEYS, RARE_KEYS, SCORE_KEYS

if TYPE_CHECKING:
    from codbench.metrics.matching import Match, Run
    from codbench.report.score_sheet import ScoreSheet

app = typer.Typer()

KNOWN_KEYS = SCORE_KEYS + OVERLAP_KEYS + RARE_KEYS


def _option(help_text: str, metavar: str = "FILE") -> typer.models.OptionInfo:
    return typer.Option(help=help_text, metavar=metavar, show_default=False)


@app.command()
def score(
    preds: Annotated[
        Path, typer.Argument(metavar="PREDS", help="Maps, or a tree of methods and datasets.")
    ],
    masks: Annotated[
        Path,
        typer.Argument(metavar="MASKS", envvar="CODBENCH_DATA", help="Masks, or a data root."),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    out: Annotated[
        list[Path] | None, _option("Write the table: .csv .xlsx .tex .md .txt .json. Repeatable.")
    ] = None,
    per_image: Annotated[Path | None, _option("Write each image's scores.")] = None,
    curves: Annotated[Path | None, _option("Write the precision, recall, F and E curves.")] = None,
    metrics: Annotated[
        list[str] | None, _option(f"In place of the first nine: {', '.join(KNOWN_KEYS)}.", "A,B")
    ] = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95% intervals.")] = False,
    against: Annotated[str | None, _option("Test each method against this one.", "METHOD")] = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Leave out masks that have no prediction.")
    ] = False,
    method: Annotated[str | None, _option("In place of the folder's name.", "NAME")] = None,
    dataset: Annotated[str | None, _option("In place of the folder's name.", "NAME")] = None,
    decimals: Annotated[int, typer.Option(min=0, max=15)] = 3,
    workers: Annotated[int | None, typer.Option(min=1, help="Default: every core.")] = None,
    record: Annotated[Path | None, _option("Write leaderboard records here.", "DIR")] = None,
    trained_on: Annotated[
        str | None, _option("For records: train, CAMO-train, COD10K-train or nothing.", "SET")
    ] = None,
    prompt_type: Annotated[
        str | None, _option("For records: point, box, scribble or sketch.", "TYPE")
    ] = None,
    prompt_origin: Annotated[
        str | None, _option("For records: human, model-labelled or simulated.", "ORIGIN")
    ] = None,
    prompts: Annotated[Path | None, _option("For records: the test prompts.")] = None,
    seed: Annotated[int | None, _option("For records: the training seed.", "N")] = None,
) -> None:
    """Score prediction maps against masks."""
    from codbench.metrics.folders import score_matches
    from codbench.metrics.matching import find_matches
    from codbench.progress import say
    from codbench.report.escape import plain
    from codbench.report.grid import writer_for
    from codbench.report.score_sheet import ScoreSheet, check_baseline, notes

    keys, out = _keys(metrics), out or []
    for path in (*(path for path in out if not _is_json(path)), per_image, curves):
        if path:
            writer_for(path)
    if record:
        from codbench.prompts import read_prompts
        from codbench.results.from_scores import Statement
        from codbench.results.store import write_record

        used = read_prompts(prompts) if prompts else None
        statement = Statement(trained_on, prompt_type, prompt_origin, used, seed)
    elif trained_on or prompt_type or prompt_origin or prompts or seed is not None:
        raise CodbenchError("The training set, prompts and seed go into records: add --record DIR.")

    matches = _renamed(find_matches(preds, masks, allow_missing), method, dataset)
    if against:
        check_baseline(against, matches)
    results = score_matches(
        matches,
        rare=[key for key in keys if key in RARE_KEYS],
        detailed=bool(record or per_image or intervals or against),
        workers=workers,
    )
    sheet = ScoreSheet(matches, results, keys, decimals, intervals, against)
    tables = (table.text() for table in (sheet.table(), sheet.statistics()) if table)
    print(sheet.json() if as_json else "\n".join(tables), end="")
    for run, scores in results.items():
        for note in notes(f"{run.method} on {run.dataset}", matches[run], scores):
            say(plain(note))

    for path in out:
        _write_table(sheet, path)
    if per_image:
        sheet.per_image().write(per_image)
    if curves:
        sheet.curves().write(curves)
    if record:
        records = [statement.record(results[run], *run, matches[run].masks) for run in results]
        for each in records:
            say(f"Wrote {write_record(record, each)}")


def _keys(words: list[str] | None) -> list[str]:
    keys = " ".join(words or ()).replace(",", " ").split()
    for key in keys:
        if key not in KNOWN_KEYS:
            raise CodbenchError(f"There is no score {key!r}. {suggest(key, KNOWN_KEYS)}")
    return list(dict.fromkeys(keys or SCORE_KEYS))


def _renamed(
    matches: "dict[Run, Match]", method: str | None, dataset: str | None
) -> "dict[Run, Match]":
    for field, name in (("method", method), ("dataset", dataset)):
        if name and len(found := {getattr(run, field) for run in matches}) > 1:
            raise CodbenchError(f"--{field} names one {field}, and there are {len(found)}.")
    return {
        run._replace(method=method or run.method, dataset=dataset or run.dataset): found
        for run, found in matches.items()
    }


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _write_table(sheet: "ScoreSheet", path: Path) -> None:
    from codbench.io.atomic import write_text

    if _is_json(path):
        write_text(path, sheet.json())
    else:
        (sheet.paper_table() if path.suffix.lower() == ".tex" else sheet.table()).write(path)
