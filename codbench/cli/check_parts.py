"""`codbench check-parts`."""

from typing import Annotated

import typer

from codbench.cli._arguments import Plugins
from codbench.errors import CodbenchError

app = typer.Typer()


@app.command()
def check_parts(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PART]...", help="Default: every part that a plugin registers."),
    ] = None,
    plugins: Plugins = None,
) -> None:
    """Run the contract tests on parts of your own."""
    from codbench.registry import load_plugin
    from codbench.testing import check_part, registered_parts

    for plugin in plugins or []:
        load_plugin(plugin)
    names = names or sorted({*registered_parts()} - {*registered_parts("codbench")})
    if not names:
        raise CodbenchError("No plugin registers a part. Name one, or pass --plugin FILE.")
    failed = 0
    for name in names:
        try:
            check_part(name)
            print(f"{name}: passed")
        except CodbenchError as error:
            failed += 1
            print(f"{name}: FAILED. {error}")
    if failed:
        raise CodbenchError(f"{failed} of {len(names)} parts failed.")
