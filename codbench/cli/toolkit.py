"""`codbench toolkit`: PySODEvalToolkit's scripts, with their flags.

These are parsed by argparse, as there: lists follow one flag, and a flag may be cut short.
"""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

import typer

app = typer.Typer()
toolkit = typer.Typer(help="PySODEvalToolkit's scripts, with their flags.", no_args_is_help=True)
app.add_typer(toolkit, name="toolkit")

DEFAULT_METRICS = ["sm", "wfm", "mae", "fmeasure", "em", "precision", "recall", "msiou"]
Flags = Callable[[ArgumentParser], None]


def _script(name: str, work: str) -> Callable[[Flags], None]:
    """Make a command of a function that declares flags. `work` names the function that it runs."""

    def register(declare: Flags) -> None:
        settings = {"allow_extra_args": True, "ignore_unknown_options": True}

        @toolkit.command(
            name, help=declare.__doc__, context_settings=settings, add_help_option=False
        )
        def run(context: typer.Context) -> None:
            parser = ArgumentParser(context.command_path, description=declare.__doc__)
            declare(parser)
            flags = parser.parse_args(context.args)

            from codbench.report.toolkit import commands

            getattr(commands, work)(flags)

    return register


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


@_script("eval", "evaluate")
def _eval(parser: ArgumentParser) -> None:
    """Score the methods and datasets of JSON files, as eval.py does."""
    add = parser.add_argument
    add("--dataset-json", required=True, type=Path)
    add("--method-json", required=True, type=Path, nargs="+")
    add("--metric-names", nargs="+", default=DEFAULT_METRICS, help="default: %(default)s")
    for flag in ("include-methods", "exclude-methods", "include-datasets", "exclude-datasets"):
        add(f"--{flag}", nargs="+", metavar="NAME")
    for flag in ("metric-npy", "curves-npy", "record-txt", "record-xlsx"):
        add(f"--{flag}", type=Path, metavar="FILE")
    add("--to-overwrite", action="store_true", help="replace the txt file; default: append")
    add("--num-workers", type=_at_least(1), help="default: every core")
    add("--num-bits", type=_at_least(0), default=3, help="decimals")
    add("--data-type", choices=["image", "video"], default="image")
    add("--valid-frame-start", type=_at_least(0), default=0, help="1 skips each first frame")
    add("--valid-frame-end", type=int, default=0, help="-1 skips each last frame")
    add("--allow-missing", action="store_true", help="leave out masks that have no prediction")


@_script("plot", "plot")
def _plot(parser: ArgumentParser) -> None:
    """Draw the curves of .npy files, as plot.py does."""
    add = parser.add_argument
    add("--curves-npys", required=True, type=Path, nargs="+")
    add("--style-cfg", type=Path, help="Matplotlib's settings, in YAML")
    add("--mode", choices=["pr", "fm", "em", "iou", "dice"], default="pr")
    add("--alias-yaml", type=Path, help="the datasets and methods to draw, and their labels")
    add("--our-methods", nargs="+", default=[], help="drawn in red")
    add("--num-rows", type=_at_least(1), default=1)
    add("--num-col-legend", type=_at_least(1), default=1)
    add("--separated-legend", action="store_true")
    add("--sharey", action="store_true")
    add("--save-name", type=Path, help="default: MODE.pdf")


@_script("converter", "convert")
def _converter(parser: ArgumentParser) -> None:
    """Make a LaTeX table of .npy files, as tools/converter.py does."""
    add = parser.add_argument
    add("-i", "--result-file", required=True, type=Path, nargs="+", action="extend")
    add("-o", "--tex-file", required=True, type=Path)
    add("-c", "--config-file", type=Path, help="YAML: dataset_names, method_names, metric_names")
    add("--contain-table-env", action="store_true")
    add("--num-bits", type=_at_least(0), default=3, help="decimals")
    add("--transpose", action="store_true")


@_script("append-results", "append")
def _append_results(parser: ArgumentParser) -> None:
    """Add one .npy file's results to another's, as tools/append_results.py does."""
    for flag in ("--old-npy", "--new-npy", "--out-npy"):
        parser.add_argument(flag, required=True, type=Path)
    for flag in ("--method-names", "--dataset-names"):
        parser.add_argument(flag, nargs="+", help="those to take from the new file; default: all")


@_script("check-path", "check_path")
def _check_path(parser: ArgumentParser) -> None:
    """Check that each mask has its prediction, as tools/check_path.py does."""
    parser.add_argument("-m", "--method-jsons", required=True, type=Path, nargs="+")
    parser.add_argument("-d", "--dataset-jsons", required=True, type=Path, nargs="+")
    parser.add_argument("--data-type", choices=["image", "video"], default="image")
