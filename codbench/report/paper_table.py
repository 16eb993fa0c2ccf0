"""The table for a user's own paper: their runs beside rows that they cite."""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass

from codbench.errors import CodbenchError, suggest
from codbench.io.layouts import EXPECTED, TRAIN
from codbench.report.columns import LABELS, Line, grouped_grid
from codbench.report.grid import Grid
from codbench.report.reported_tables import line_of
from codbench.results.boards import Row, kind_of, make_rows
from codbench.results.record import ImageSet, Record
from codbench.results.reported import ReportedRow, ReportedTable, find_table
from codbench.results.standings import Estimate
from codbench.results.statistics import over_seeds
from codbench.results.validation import require_one_test_set

_STANDARD = "no prompt, and trained on the standard set"  # the field's usual comparison


@dataclass(frozen=True)
class Citation:
    table: ReportedTable
    row: ReportedRow


def cite(text: str) -> Citation:
    """From SOURCE:METHOD, with an optional :PROMPT; SOURCE may be SOURCE@TABLE."""
    source, *names = (part.strip() for part in re.split(r":(?![\\/])", text))
    if len(names) not in (1, 2):
        raise CodbenchError(f"Cite a row as SOURCE:METHOD, such as csu:ZoomNet, not as '{text}'.")
    table = find_table(*source.split("@", 1))
    return Citation(table, table.row(*names))


def paper_table(
    records: Sequence[Record],
    citations: Sequence[Citation],
    keys: Sequence[str],
    datasets: Sequence[str] = (),
) -> Grid:
    """Without `datasets`, the columns are the test sets of the runs, or else of the citations."""
    available = [record.test_set.name for record in records] or [
        dataset for citation in citations for dataset in citation.row.printed
    ]
    if not available:
        raise CodbenchError("Name a record, a folder of records, or a row to --cite.")
    for dataset in datasets:
        if dataset not in available:
            raise CodbenchError(f"No row has scores on {dataset}. {suggest(dataset, available)}")
    titles = {dataset: dataset for dataset in datasets or sorted(available)}
    records = [record for record in records if record.test_set.name in titles]
    for name in {record.test_set.name for record in records}:
        test_set = require_one_test_set(each for each in records if each.test_set.name == name)
        titles[name] = f"{'SYNTHETIC ' * test_set.synthetic}{name} ({test_set.extent})"
        if citations and not _is_whole(test_set):
            raise CodbenchError(
                f"Your runs on {titles[name]} do not cover a whole standard test set, so cited "
                "figures do not compare with them. Score it all, or leave it out with --dataset."
            )
    lines = [_cited_line(citation, titles, keys) for citation in citations]
    return grouped_grid(lines + _measured_lines(make_rows(records)), titles, keys)


def _is_whole(image_set: ImageSet) -> bool:
    return not image_set.synthetic and image_set.count == EXPECTED.get(image_set.name)


def _cited_line(citation: Citation, datasets: Collection[str], keys: Sequence[str]) -> Line:
    table, row = citation.table, citation.row
    given = [key for key in table.metrics if key.startswith("e_")]
    for key in keys:
        if key.startswith("e_") and given and key not in given:
            variants = " and ".join(LABELS[each] for each in given)
            others = ",".join(each for each in keys if not each.startswith("e_")) or "s_measure"
            raise CodbenchError(
                f"{table.title} gives {row.method}'s {variants}, which may not share a column with "
                f"{LABELS[key]}. Cite another source, or pass --metrics {others}."
            )
    if not row.printed.keys() & set(datasets):
        raise CodbenchError(f"{table.title} gives {row.method} on {', '.join(row.printed)} only.")
    kind = (table.source, table.name, row.prompt) if row.prompt or table.ablation else _STANDARD
    names = {"Method": row.method, "Prompt": row.prompt, "Training": None, "Source": table.title}
    return line_of(row, names, kind)


def _measured_lines(rows: list[Row]) -> list[Line]:
    """A line joins one experiment's rows on several test sets."""
    lines: dict[Hashable, Line] = {}
    for row in rows:
        record, dataset = row.first, row.first.test_set.name
        names = _names(record)
        identity = (*names.values(), record.source, kind_of(record).training)
        line = lines.setdefault(identity, Line(names, {}, {}))
        if dataset in line.scores:
            raise CodbenchError(
                f"{record.label} has runs on {dataset} with different prompts of one name. "
                "Name only the records that you want."
            )
        shared = [key for key in record.scores if all(key in seed.scores for seed in row.seeds)]
        line.scores[dataset] = {key: Estimate(*over_seeds(row.seeds, key)) for key in shared}
        line.kinds[dataset] = _STANDARD if _is_standard(record) else kind_of(record)
    return list(lines.values())


def _is_standard(record: Record) -> bool:
    trained_on = record.training_set
    return (
        not record.prompts
        and trained_on is not None
        and trained_on.name == TRAIN
        and _is_whole(trained_on)
    )


def _names(record: Record) -> dict[str, str | None]:
    if trained_on := record.training_set:
        training = f"{'SYNTHETIC ' * trained_on.synthetic}{trained_on.name} ({trained_on.extent})"
    else:
        training = "none" if record.trained is False else "not stated"
    prompts = record.prompts
    return {
        "Method": f"{record.group}: {record.label}" if record.group else record.label,
        "Prompt": prompts.description if prompts else None,
        "Training": None if _is_standard(record) else training,
        "Source": "measured",
    }
