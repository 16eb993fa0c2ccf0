"""`codbench train` and `codbench export`."""

from pathlib import Path
from typing import Annotated

import typer

from codbench.cli._arguments import ConfigOptions, Data, Device, Launcher, Plugins, load_plugins

app = typer.Typer()


@app.command()
def train(
    config: Annotated[str, typer.Argument(metavar="CONFIG", help="A shipped name, or a file.")],
    data: Data = None,
    work_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: work_dirs/CONFIG.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the last checkpoint.")
    ] = False,
    init: Annotated[
        Path | None, typer.Option(metavar="CKPT", help="Start from these weights.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Sets randomness.seed.")] = None,
    amp: Annotated[bool, typer.Option("--amp", help="Sets runtime.precision=bf16.")] = False,
    cfg_options: ConfigOptions = None,
    plugin: Plugins = None,
    device: Device = None,
    launcher: Launcher = "none",
    local_rank: Annotated[int, typer.Option("--local-rank", "--local_rank", hidden=True)] = 0,
) -> None:
    """Train a config. With no data folder, it trains on the synthetic set."""
    from mmengine import dist

    from codbench.engine import training
    from codbench.engine.config import load_config, parse_options
    from codbench.engine.devices import join_process_group

    load_plugins(plugin)
    flags = {
        "load_from": init,
        "randomness.seed": seed,
        "runtime.precision": "bf16" if amp else None,
    }
    options = parse_options(cfg_options) | {k: v for k, v in flags.items() if v is not None}
    settings = load_config(config, options)
    join_process_group(launcher)
    folder = work_dir or Path("work_dirs", Path(config).name.removesuffix(".py"))
    result = training.train(settings, data, folder, resume, device)
    if dist.is_main_process():
        print(result)


@app.command()
def export(
    checkpoint: Annotated[Path, typer.Argument(metavar="CKPT")],
    out: Annotated[Path, typer.Argument(metavar="OUT.safetensors")],
    half: Annotated[bool, typer.Option("--half", help="Store kernels as float16.")] = False,
    plugin: Plugins = None,
) -> None:
    """Write a checkpoint's trained parts alone. The pretrained ones load from their source."""
    from codbench.engine import restoring

    load_plugins(plugin)
    restoring.export(checkpoint, out, half)
    print(f"{out}: {out.stat().st_size / 1e6:.1f} MB")
