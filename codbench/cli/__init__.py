"""The `codbench` command. Modules here parse arguments, and import the work only when called."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence

import typer

from codbench import __version__
from codbench.cli._arguments import spread_variadic_options
from codbench.errors import CodbenchError


def build_app() -> typer.Typer:
    """Every public module of this package adds the commands of its `app`."""
    app = typer.Typer(
        help=f"codbench {__version__}: train, score and compare camouflaged object detectors.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            app.add_typer(importlib.import_module(f"{__name__}.{module.name}").app)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit. A user's mistake gives one message and status 1."""
    # Importing torch makes a million lasting objects; collecting among them is a third of start-up.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    words = spread_variadic_options(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale lacks
    try:
        build_app()(words, prog_name="codbench")
    except (CodbenchError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
