"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

# These take several values after one flag, as with argparse; Typer wants the flag repeated.
VARIADIC_OPTIONS = {"--cfg-options", "--datasets"}

Data = Annotated[
    Path | None,
    typer.Option("--data", envvar="CODBENCH_DATA", metavar="ROOT", help="The datasets' folder."),
]
Model = Annotated[
    str, typer.Argument(metavar="MODEL", help="A checkpoint, or the name of a ready model.")
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file that registers parts."),
]
ConfigOptions = Annotated[
    list[str] | None,
    typer.Option("--cfg-options", metavar="KEY=VALUE ...", help="Changes to the config."),
]
Device = Annotated[
    str | None, typer.Option(help="Such as cpu or cuda:1. Default: a GPU if there is one.")
]
Launcher = Annotated[
    str, typer.Option(metavar="none|pytorch|slurm", help="What started the processes of a job.")
]
Precision = Annotated[
    str | None,
    typer.Option(metavar="auto|bf16|fp32", help="auto: bfloat16 where the hardware has it."),
]
PromptKind = Annotated[
    str | None,
    typer.Option("--prompt-type", metavar="TYPE", help="point, box, scribble or sketch."),
]


def load_plugins(files: Sequence[Path] | None) -> None:
    from codbench.registry import load_plugin

    for file in files or ():
        load_plugin(file)


def spread_variadic_options(words: Sequence[str]) -> list[str]:
    """`--cfg-options a=1 b=2` becomes `--cfg-options a=1 --cfg-options b=2`."""
    spread: list[str] = []
    for word in words:
        follows_value = len(spread) > 1 and spread[-2] in VARIADIC_OPTIONS
        if (
            follows_value
            and not word.startswith("-")
            and ("=" in word or spread[-2] != "--cfg-options")
        ):
            spread.append(spread[-2])
        spread.append(word)
    return spread
