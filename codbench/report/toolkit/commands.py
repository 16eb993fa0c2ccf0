"""The toolkit's scripts, each as a function of its flags."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import yaml

from codbench.errors import CodbenchError
from codbench.io.atomic import write_text
from codbench.io.text import read_text
from codbench.progress import say
from codbench.report import escape
from codbench.report.toolkit import evaluation, npy, tables
from codbench.report.toolkit.sources import Sources, read_entries, select


def evaluate(flags: Namespace) -> None:
    datasets, methods = read_entries([flags.dataset_json]), read_entries(flags.method_json)
    start, end = flags.valid_frame_start, flags.valid_frame_end
    sources = Sources(
        select(datasets, "dataset", flags.include_datasets, flags.exclude_datasets),
        select(methods, "method", flags.include_methods, flags.exclude_methods),
        slice(start, end or None) if flags.data_type == "video" else None,
    )
    metrics, curves = evaluation.evaluate(
        sources, flags.metric_names, flags.num_bits, flags.allow_missing, flags.num_workers
    )
    print(tables.printed(metrics, flags.num_bits), end="")
    if flags.metric_npy:
        npy.write_results(flags.metric_npy, metrics)
    if flags.curves_npy:
        npy.write_results(flags.curves_npy, curves)
    if flags.record_txt:
        tables.write_txt(flags.record_txt, metrics, flags.to_overwrite)
    if flags.record_xlsx:
        tables.write_xlsx(flags.record_xlsx, metrics, flags.num_bits)


def plot(flags: Namespace) -> None:
    from codbench.report.toolkit.plots import CurvePlot  # Matplotlib is slow to import

    aliases = _read_yaml(flags.alias_yaml, dataset=dict, method=dict)
    datasets, methods = (
        {name: alias or escape.plot_label(name) for name, alias in aliases.get(kind, {}).items()}
        for kind in ("dataset", "method")
    )
    curves = npy.read_results(flags.curves_npys, (256,))
    figure = CurvePlot(
        mode=flags.mode,
        style=_read_yaml(flags.style_cfg),
        dataset_aliases=datasets,
        method_aliases=methods,
        ours=flags.our_methods,
        rows=flags.num_rows,
        legend_columns=flags.num_col_legend,
        separate_legend=flags.separated_legend,
        share_y=flags.sharey,
    )
    shown = npy.selected(curves, list(datasets), list(methods))
    for path in figure.save(shown, flags.save_name or Path(flags.mode)):
        say(f"Wrote {path}")


def convert(flags: Namespace) -> None:
    config = _read_yaml(flags.config_file, dataset_names=list, method_names=list, metric_names=list)
    metrics = npy.read_results(flags.result_file, ())
    shown = npy.selected(metrics, config.get("dataset_names"), config.get("method_names"))
    table = tables.latex(
        shown, config.get("metric_names"), flags.num_bits, flags.transpose, flags.contain_table_env
    )
    write_text(flags.tex_file, table)


def append(flags: Namespace) -> None:
    results = npy.read_results([flags.old_npy])
    new = npy.read_results([flags.new_npy])
    for dataset, methods in npy.selected(new, flags.dataset_names, flags.method_names).items():
        results.setdefault(dataset, {}).update(methods)
    npy.write_results(flags.out_npy, results)


def check_path(flags: Namespace) -> None:
    frames = slice(None) if flags.data_type == "video" else None
    sources = Sources(read_entries(flags.dataset_jsons), read_entries(flags.method_jsons), frames)
    problems = []
    for dataset, method in sources.pairs():
        try:
            found = sources.match(dataset, method, *sources.masks(dataset), allow_missing=False)
            print(escape.plain(f"{method} on {dataset}: {len(found.files)} pairs"))
        except CodbenchError as error:
            problems.append(escape.plain(f"{method} on {dataset}: {error}"))
    if problems:
        raise CodbenchError("\n".join(problems))
    sources.matches()  # refuses files that have no dataset in common


def _read_yaml(path: Path | None, **kinds: type[list] | type[dict]) -> dict[str, Any]:
    """`kinds` are the file's keys, each with a list or a map of names. Names stay text."""
    if path is None:
        return {}
    try:
        content = yaml.load(read_text(path), yaml.BaseLoader if kinds else yaml.SafeLoader) or {}
    except yaml.YAMLError as error:
        raise CodbenchError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict) or (kinds and kinds.keys().isdisjoint(content)):
        raise CodbenchError(f"{path} must be a YAML map of {', '.join(kinds) or 'settings'}.")
    for key in kinds.keys() & content.keys():
        value = content[key] = content[key] or kinds[key]()
        names = value.values() if isinstance(value, dict) else value
        if not isinstance(value, kinds[key]) or not all(isinstance(name, str) for name in names):
            shape = "list of names" if kinds[key] is list else "map from names to aliases"
            raise CodbenchError(f"In {path}, {key} must be a {shape}.")
    return content
