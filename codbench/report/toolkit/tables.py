"""The toolkit's printed tables, its txt and xlsx records, and its LaTeX table."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from codbench.io.atomic import write_bytes
from codbench.metrics.keys import LOWER_IS_BETTER
from codbench.report import escape
from codbench.report.grid import Entry, Grid, ranked, workbook
from codbench.report.toolkit.evaluation import Nested
from codbench.report.toolkit.npy import methods_in
from codbench.report.toolkit.sources import select


def printed(metrics: Nested, decimals: int) -> str:
    tables = []
    for dataset, methods in metrics.items():
        rows = [[method, *values.values()] for method, values in methods.items()]
        grid = Grid(["methods", *_keys(metrics)], rows, decimals=decimals)
        tables.append(f"Dataset: {escape.markdown(dataset)}\n\n{grid.markdown()}")
    return "\n".join(tables)


def write_txt(path: Path, metrics: Nested, overwrite: bool) -> None:
    lines = ["", _banner(f"Date: {datetime.now():%Y-%m-%d %H:%M:%S}")]
    for dataset, methods in metrics.items():
        for method, values in methods.items():
            scores = " ".join(f"{key}: {value}" for key, value in values.items())
            lines += [_banner(f"Dataset: {dataset}"), f"[{method}] {scores}"]
    earlier = path.read_bytes() if path.exists() and not overwrite else b""
    write_bytes(path, earlier + "".join(f"{escape.plain(line)}\n" for line in lines).encode())


def write_xlsx(path: Path, metrics: Nested, decimals: int) -> None:
    """The sheet Results. A workbook that is there already keeps its sheets."""
    columns = [(dataset, key) for dataset in metrics for key in _keys(metrics)]
    rows = [
        [method, *(metrics[dataset].get(method, {}).get(key) for dataset, key in columns)]
        for method in methods_in(metrics)
    ]
    datasets, keys = (map(_header, names) for names in zip(*columns, strict=True))
    grid = Grid(["methods", *keys], rows, ["", *datasets], decimals)
    write_bytes(path, workbook({"Results": grid}, path if path.exists() else None))


def latex(
    metrics: Nested, keys: Sequence[str] | None, decimals: int, transpose: bool, in_table: bool
) -> str:
    """The best three of each column are bold, underlined and italic."""
    methods = list(methods_in(metrics))
    columns = {
        (dataset, key): ranked(
            [found.get(method, {}).get(key) for method in methods], key in LOWER_IS_BETTER, decimals
        )
        for dataset, found in metrics.items()
        for key in select(_keys(metrics), "metric", keys)
    }
    if transpose:
        lines: list[list[Entry]] = [[*names, *cells] for names, cells in columns.items()]
        grid = Grid(["Dataset", "Metric", *methods], lines, decimals=decimals)
    else:
        datasets, titles = zip(*columns, strict=True)
        rows = list(zip(methods, *columns.values(), strict=True))
        grid = Grid(["Method", *titles], rows, ["", *datasets], decimals)
    if not in_table:
        return grid.latex()
    caption = "\\caption{The best three are bold, underlined and italic.}\n"
    return f"\\begin{{table*}}\n\\centering\n{caption}{grid.latex()}\\end{{table*}}\n"


def _keys(metrics: Nested) -> dict[str, None]:
    return {key: None for methods in metrics.values() for each in methods.values() for key in each}


def _banner(text: str) -> str:
    return f" ========>> {text} <<========"


def _header(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
