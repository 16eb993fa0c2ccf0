"""Putting the analyses together as a folder: a page, its figures and its tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from codbench.errors import CodbenchError, suggest
from codbench.io.atomic import write_bytes
from codbench.io.pairing import stem_of
from codbench.metrics.keys import LOWER_IS_BETTER
from codbench.progress import track
from codbench.report.analysis import groups, pictures, plots
from codbench.report.columns import LABELS, USUAL_KEYS
from codbench.report.grid import Grid
from codbench.report.pages import render
from codbench.results.boards import Row, describe, make_rows
from codbench.results.record import Record
from codbench.results.statistics import per_seed
from codbench.results.validation import require_one_test_set

MAX_RUNS = 10  # as many as Matplotlib has colours
MAX_IMAGES = 40
_STAMP = b"<!-- Made by codbench analyse. -->\n"
_PICTURES = "pictures"
_OPTIONAL_SECTIONS = (
    *("super-class", "sub-class", "attribute"),
    *(f"{_PICTURES}/{name}" for name in ("worst", "side-by-side", "named-maps")),
)


@dataclass(frozen=True)
class Options:
    """key: the score that orders and groups. images: those for the side-by-side figure."""

    key: str = "s_measure"
    count: int = 6
    images: Sequence[str] = ()
    attributes: Path | None = None
    data: Path | None = None
    maps: Sequence[Path] = ()
    named_maps: pictures.NamedMaps | None = None


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    figure: Figure | None = None
    table: Grid | None = None


def choose_rows(records: Sequence[Record], dataset: str | None) -> list[Row]:
    names = sorted({record.test_set.name for record in records})
    if dataset and dataset not in names:
        raise CodbenchError(f"These runs have no scores on {dataset}. {suggest(dataset, names)}")
    if not dataset and len(names) > 1:
        raise CodbenchError(f"These runs cover {', '.join(names)}. Choose one with --dataset.")
    chosen = [record for record in records if record.test_set.name == (dataset or names[0])]
    require_one_test_set(chosen)
    rows = make_rows(chosen)
    if len(rows) > MAX_RUNS:
        raise CodbenchError(f"A report shows at most {MAX_RUNS} runs, and these are {len(rows)}.")
    return rows


def write_analysis(rows: list[Row], folder: Path, options: Options) -> Path:
    """Returns the page. The first row decides which images are the worst."""
    page = folder / "index.html"
    is_ours = page.is_file() and page.read_bytes().startswith(_STAMP)
    if not is_ours and folder.exists() and any(folder.iterdir()):
        raise CodbenchError(f"{folder} holds other files. Choose an empty folder with --out.")
    runs = _labelled(rows)
    sections = list(_sections(runs, options))
    kinds = {label: describe(row.first) for label, row in runs.items()}
    html = render("analysis.html", kinds=kinds, sections=sections)
    files = {page.name: _STAMP + html.encode(), f"{_PICTURES}/.gitignore": b"*\n"}
    for section in track(sections, "Drawing", len(sections)):
        if section.figure:
            files |= {
                f"{section.name}.{s}": plots.encode(section.figure, s) for s in ("png", "pdf")
            }
        if section.table:
            files[f"{section.name}.csv"] = section.table.csv().encode()
    for name, content in files.items():
        write_bytes(folder / name, content, durable=False)
    for name, suffix in product(_OPTIONAL_SECTIONS, ("png", "pdf", "csv")):
        if f"{name}.{suffix}" not in files:  # it would pass for a part of this report
            (folder / f"{name}.{suffix}").unlink(missing_ok=True)
    return page


def _labelled(rows: list[Row]) -> dict[str, Row]:
    labels = [
        f"{record.label}, {record.prompts.description}" if record.prompts else record.label
        for record in (row.first for row in rows)
    ]
    counts = Counter(labels)
    return {
        label if counts[label] == 1 else f"{label} [{place}]": row
        for place, (label, row) in enumerate(zip(labels, rows, strict=True), 1)
    }


def _sections(runs: dict[str, Row], options: Options) -> Iterator[Section]:
    key, first = options.key, next(iter(runs))
    if any(key not in seed.scores for row in runs.values() for seed in row.seeds):
        raise CodbenchError(f"Not all of these records have {key}.")
    keys = list(dict.fromkeys([key, *USUAL_KEYS]))
    names = sorted(runs[first].first.names)
    tables = {label: per_seed(row.seeds, keys).mean(axis=0) for label, row in runs.items()}
    scores = {label: table[0] for label, table in tables.items()}
    yield Section("per-image", "Each image's scores", plots.per_image_figure(tables, keys))

    partitions = dict(zip(("super-class", "sub-class"), groups.classes(names), strict=True))
    if options.attributes:
        partitions["attribute"] = groups.attributes(names, options.attributes)
    for name, members in partitions.items():
        if members:
            figure = plots.group_figure(scores, members, key)
            yield Section(name, f"{LABELS[key]} by {name}", figure, _means(name, members, scores))

    badness = scores[first] if key in LOWER_IS_BETTER else -scores[first]
    worst_first = np.argsort(-badness, kind="stable").tolist()
    worst = [
        [names[place], *(float(each[place]) for each in scores.values())]
        for place in worst_first[: options.count]
    ]
    title = f"The worst images of {first}, by {LABELS[key]}"
    yield Section("worst", title, table=Grid(["image", *scores], worst))
    if options.maps or options.named_maps:
        yield from _picture_sections(runs, [names[place] for place in worst_first], options)


def _means(name: str, members: groups.Groups, scores: dict[str, np.ndarray]) -> Grid:
    return Grid(
        [name, "images", *scores],
        [
            [title, len(places), *(float(each[places].mean()) for each in scores.values())]
            for title, places in members.items()
        ],
    )


def _picture_sections(
    runs: dict[str, Row], worst_first: list[str], options: Options
) -> Iterator[Section]:
    if not options.data:
        raise CodbenchError("Pictures need the images: pass --data, or set CODBENCH_DATA.")
    if len(options.images) > MAX_IMAGES:
        raise CodbenchError(f"A figure shows at most {MAX_IMAGES} images.")
    test_name = next(iter(runs.values())).first.test_set.name
    found = pictures.find_pairs(options.data, test_name)
    if not (present := {name: found[name] for name in worst_first if name in found}):
        raise CodbenchError(f"{options.data} holds none of the images that these runs scored.")
    for name in map(stem_of, options.images):
        if name not in present:
            raise CodbenchError(f"{test_name} has no image {name}. {suggest(name, present)}")
    pairs = list(present.values())
    evenly = np.linspace(len(pairs) - 1, 0, min(options.count, len(pairs)), endpoint=False)
    chosen = [present[stem_of(name)] for name in options.images]
    shown = chosen or [pairs[round(place)] for place in evenly]
    if options.maps:
        worst = pairs[: options.count]
        sources = {
            label: (row.first, pictures.find_maps(row.first, [*worst, *shown], options.maps))
            for label, row in runs.items()
        }
        for name, title, each in (
            ("worst", "The worst images, in pictures", worst),
            (
                "side-by-side",
                "Side by side" if chosen else "Side by side, from best to poor",
                shown,
            ),
        ):
            rows = [
                pictures.panels(pair, pictures.method_maps(pair, sources, options.key))
                for pair in each
            ]
            yield Section(f"{_PICTURES}/{name}", title, plots.picture_figure(rows))
    if options.named_maps:
        rows = [
            pictures.panels(pair, options.named_maps(pair))
            for pair in track(shown, "Running the model", len(shown))
        ]
        yield Section(
            f"{_PICTURES}/named-maps", "The model's named maps", plots.picture_figure(rows)
        )
