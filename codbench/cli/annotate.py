"""`codbench annotate` and `codbench export-labels`."""

import getpass
from pathlib import Path
from typing import Annotated

import typer

from codbench.cli._arguments import Device, Plugins, load_plugins
from codbench.errors import CodbenchError

app = typer.Typer()

Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder of photos.")]
WorkDir = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where the annotations are. Default: a subfolder of FOLDER."),
]
BlindType = Annotated[
    str | None,
    typer.Option(metavar="TYPE", help="Of blind prompts: sketch (default), box, point, scribble."),
]


@app.command()
def annotate(
    folder: Folder,
    model: Annotated[
        str, typer.Option(help="A prompted checkpoint or ready model.")
    ] = "cod-sketch",
    author: Annotated[str | None, typer.Option(help="Default: your login name.")] = None,
    work_dir: WorkDir = None,
    blind: Annotated[bool, typer.Option("--blind", help="Collect prompts; show no mask.")] = False,
    prompt_type: BlindType = None,
    time_limit: Annotated[
        int | None, typer.Option(min=1, metavar="SECONDS", help="For each image in blind mode.")
    ] = None,
    model_labelled: Annotated[
        bool, typer.Option("--model-labelled", help="A program draws, not a person.")
    ] = False,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8765, or else a free one.")
    ] = None,
    browser: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    device: Device = None,
    plugin: Plugins = None,
) -> None:
    """Label photos in the browser: draw a rough sketch, and a model makes the mask."""
    from codbench.annotate.server import serve
    from codbench.annotate.workspace import Workspace
    from codbench.prompts.prompt import checked_type

    if not blind and (prompt_type or time_limit):
        raise CodbenchError("--prompt-type and --time-limit need --blind.")
    collected = checked_type(prompt_type or "sketch") if blind else None
    workspace = Workspace(
        folder, work_dir, collected, time_limit, "model-labelled" if model_labelled else "human"
    )
    if plugin:
        load_plugins(plugin)
    serve(workspace, model, author or getpass.getuser(), host, port, device, browser)


@app.command()
def export_labels(
    folder: Folder,
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help="A new folder; for prompts, a new JSON file.")
    ],
    kind: Annotated[
        str, typer.Option("--format", help="folder, coco, labelme, or blind mode's prompts.")
    ] = "folder",
    work_dir: WorkDir = None,
    prompt_type: BlindType = None,
) -> None:
    """Export what was finished in `codbench annotate`."""
    from codbench.annotate.export import export
    from codbench.annotate.workspace import Workspace
    from codbench.prompts.prompt import checked_type

    collected = checked_type(prompt_type or "sketch") if kind == "prompts" else None
    print(export(Workspace(folder, work_dir, collected), kind, out))
