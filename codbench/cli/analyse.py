"""`codbench analyse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from codbench.cli._arguments import Data
from codbench.errors import CodbenchError

if TYPE_CHECKING:
    from codbench.report.analysis.pictures import NamedMaps
    from codbench.results.record import Record

app = typer.Typer()


@app.command()
def analyse(
    runs: Annotated[list[Path], typer.Argument(help="Records, or folders of records.")],
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("work_dirs/analysis"),
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="The test set, if the runs cover several.")
    ] = None,
    metric: Annotated[
        str, typer.Option(metavar="KEY", help="The score for classes and worst cases.")
    ] = "s_measure",
    attributes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="COD10K's Statistics-CAM.xlsx.")
    ] = None,
    maps: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Adds pictures: a folder at or above the runs' maps."),
    ] = None,
    data: Data = None,
    image: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Show this image. Repeat it.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=40, help="Images in each figure.")] = 6,
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="Adds its named maps.")
    ] = None,
    prompts: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="For --model. Default: the first run's, by name."),
    ] = None,
) -> None:
    """Report where runs succeed and fail: by image, by class, and in pictures."""
    from codbench.report.analysis.report import Options, choose_rows, write_analysis
    from codbench.report.columns import parse_keys
    from codbench.results.store import read_chosen

    if image and not (maps or model):
        raise CodbenchError("--image needs maps to show: add --maps or --model.")
    key, *more_keys = parse_keys(metric)
    if more_keys:
        raise CodbenchError("--metric takes one score.")
    rows = choose_rows(read_chosen(*runs), dataset)
    named_maps = _named_maps(model, rows[0].first, prompts) if model else None
    options = Options(key, count, image or (), attributes, data, maps or (), named_maps)
    print(write_analysis(rows, out, options))


def _named_maps(model: str, record: "Record", source: str | None) -> "NamedMaps":
    import numpy as np

    import codbench
    from codbench.geometry import size_of
    from codbench.io.images import read_image
    from codbench.io.pairing import Pair
    from codbench.prompts import open_prompts

    predictor, used = codbench.load(model), record.prompts

    def outputs(pair: Pair) -> dict[str, np.ndarray]:
        image, prompt = read_image(pair.image), None
        if used:
            prompt_set = open_prompts(source or used.name, [pair], used.type)
            prompt = prompt_set.prompt(pair.name, used.type, size_of(image))
        return predictor.outputs(image, prompt)

    return outputs
