"""`codbench preview`."""

from pathlib import Path
from typing import Annotated

import typer

from codbench.cli._arguments import Data, Device, Plugins, load_plugins

app = typer.Typer()


@app.command()
def preview(
    images: Annotated[
        str, typer.Argument(metavar="IMAGES", help="A dataset, a folder of images, or one image.")
    ],
    model: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="MODEL", help="Show its confidence. May be repeated."),
    ] = None,
    prompts: Annotated[
        str, typer.Option(metavar="SOURCE", help="A style, a prompt file or a folder.")
    ] = "rough",
    prompt_type: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE", help="point, box, scribble or sketch. May be repeated."),
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=50, help="How many images.")] = 6,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .jpg, .pdf or .svg.")] = Path(
        "preview.png"
    ),
    data: Data = None,
    plugin: Plugins = None,
    device: Device = None,
) -> None:
    """Draw prompts, and models' confidence maps, over a few images."""
    from codbench.bench.preview import write_preview
    from codbench.engine.predictor import load

    load_plugins(plugin)
    models = [load(name, device) for name in model or ()]
    drawn = write_preview(images, data, prompts, prompt_type or (), models, count, out)
    print(f"Drew {drawn} image{'s' * (drawn != 1)} in {out}.")
