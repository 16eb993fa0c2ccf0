"""`codbench test` and `codbench predict`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from codbench.cli._arguments import (
    ConfigOptions,
    Data,
    Device,
    Launcher,
    Model,
    Plugins,
    Precision,
    PromptKind,
    load_plugins,
)

app = typer.Typer()


@app.command()
def test(
    model: Model,
    weights: Annotated[
        Path | None, typer.Argument(metavar="[WEIGHTS]", help="Weights, when MODEL is a config.")
    ] = None,
    data: Data = None,
    datasets: Annotated[
        list[str] | None,
        typer.Option("--datasets", metavar="NAME ...", help="Default: every test set found."),
    ] = None,
    prompts: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="A style, a prompt file or a folder.")
    ] = None,
    prompt_type: PromptKind = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "--work-dir", metavar="DIR", help="Default: beside the checkpoint."),
    ] = None,
    cfg_options: ConfigOptions = None,
    plugin: Plugins = None,
    device: Device = None,
    precision: Precision = None,
    launcher: Launcher = "none",
    local_rank: Annotated[int, typer.Option("--local-rank", "--local_rank", hidden=True)] = 0,
) -> None:
    """Predict and score the test sets. Writes records and maps."""
    from mmengine import dist

    from codbench.engine.config import parse_options
    from codbench.engine.devices import join_process_group
    from codbench.engine.predicting import check_prompt_options
    from codbench.engine.predictor import load
    from codbench.engine.trials import find_test_splits, plan_trials
    from codbench.report.run_summary import summarise

    load_plugins(plugin)
    join_process_group(launcher)
    predictor = load(model, device, precision, parse_options(cfg_options), weights)
    check_prompt_options(predictor, prompts, prompt_type)
    splits = find_test_splits(predictor.config, data, datasets)
    types = [prompt_type] if prompt_type else predictor.prompt_types[:1]
    trials = plan_trials(
        predictor.config, predictor.prompt_types, splits, [prompts] if prompts else None, types
    )
    out = out or _default_out(Path(model))

    flags = {"--prompts": prompts, "--prompt-type": prompt_type, "--precision": precision}
    words = [Path(model).name, *([weights.name] if weights else [])]
    words += [word for flag, value in flags.items() if value for word in (flag, Path(value).name)]
    words += ["--cfg-options", *cfg_options] if cfg_options else []
    records = [
        trial.run(
            predictor,
            out,
            command=shlex.join(["codbench", "test", *words, "--datasets", trial.split.name]),
        )
        for trial in trials
    ]
    if dist.is_main_process():
        print(f"{summarise(records)}\nRecords and maps are in {out}.")


@app.command()
def predict(
    model: Model,
    images: Annotated[list[Path], typer.Argument(metavar="IMAGES...", help="Files or folders.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets <stem>.png for each image.")],
    prompts: Annotated[
        str | None, typer.Option(metavar="FILE", help="A prompt file, or a folder of drawings.")
    ] = None,
    prompt_type: PromptKind = None,
    overlays: Annotated[
        bool, typer.Option("--overlays", help="Also draw each map over its image, in DIR/overlays.")
    ] = False,
    weights: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Weights, when MODEL is a config.")
    ] = None,
    cfg_options: ConfigOptions = None,
    plugin: Plugins = None,
    device: Device = None,
    precision: Precision = None,
) -> None:
    """Write a map of the camouflaged object for each image."""
    from codbench.engine.config import parse_options
    from codbench.engine.predicting import find_images, predict_files
    from codbench.engine.predictor import load

    load_plugins(plugin)
    files = find_images(images, out)
    predictor = load(model, device, precision, parse_options(cfg_options), weights)
    count = predict_files(predictor, files, out, prompts, prompt_type, overlays)
    print(f"Wrote {count} map{'s' * (count != 1)} to {out}.")


def _default_out(model: Path) -> Path:
    if (model / "model.safetensors").is_file():
        return model
    return model.parent if model.suffix == ".safetensors" else Path("work_dirs", model.stem)
