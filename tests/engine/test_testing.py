import shutil

import numpy as np
import pytest
from PIL import Image

import codbench
from codbench.errors import CodbenchError
from codbench.io.images import read_prediction
from codbench.metrics import score_folders
from codbench.results.store import read_records


def test_the_record_is_the_score_of_the_saved_maps(cli, tiny_checkpoint, tiny_data, tmp_path):
    assert "(synthetic)" in cli("test", tiny_checkpoint, "--out", tmp_path).out
    (record,) = read_records(tmp_path / "records")
    (maps,) = tmp_path.glob("maps/*/exam")
    assert record.scores == score_folders(maps, tiny_data / "exam/GT").scores
    assert (record.test_set.count, record.training_set.count, record.seed) == (5, 12, 0)
    assert record.synthetic and record.schedule == "tiny" and record.trained
    assert min(record.latency_ms, record.training_seconds, record.parameters) > 0

    cli("predict", tiny_checkpoint, tiny_data / "exam/Imgs", "--out", tmp_path / "p", "--overlays")
    for name in record.names:
        assert (tmp_path / f"p/{name}.png").read_bytes() == (maps / f"{name}.png").read_bytes()
        assert Image.open(tmp_path / f"p/overlays/{name}.jpg").mode == "RGB"


def test_no_score_on_training_images_under_any_name(
    cli, tiny_checkpoint, tiny_config, tiny_data, tmp_path
):
    copy = shutil.copytree(tiny_data / "learn", tmp_path / "fresh")
    assert (
        "trained on 12 of the 12" in cli("test", tiny_checkpoint, "--datasets", copy, status=1).err
    )
    elsewhere = f"data.train={tiny_data / 'exam'}"
    cli(
        "train",
        tiny_config,
        "--init",
        tiny_checkpoint,
        "--work-dir",
        tmp_path,
        "--cfg-options",
        elsewhere,
    )
    assert "trained on 12 of the 12" in cli("test", tmp_path, "--datasets", copy, status=1).err


@pytest.mark.parametrize("mask_is_turned_too", [False, True])
def test_an_exif_turn_changes_no_score(
    cli, tiny_checkpoint, tiny_data, tmp_path, mask_is_turned_too
):
    turned = shutil.copytree(tiny_data / "exam", tmp_path / "turned")
    exif = Image.Exif()
    exif[0x0112] = 6
    for photo in (turned / "Imgs").iterdir():
        Image.open(photo).rotate(90, expand=True).save(photo, exif=exif)
        if mask_is_turned_too:
            Image.open(turned / "GT" / photo.name).rotate(90, expand=True).save(
                turned / "GT" / photo.name
            )
    cli("test", tiny_checkpoint, "--datasets", tiny_data / "exam", turned, "--out", tmp_path)
    clean, other = read_records(tmp_path / "records")
    assert clean.per_image == other.per_image


def test_predict_never_writes_over_images_or_masks(cli, tiny_checkpoint, tiny_data, tmp_path):
    data = shutil.copytree(tiny_data / "exam", tmp_path / "exam")
    before = {path: path.read_bytes() for path in data.rglob("*.png")}
    for out in ("Imgs", "GT"):
        cli("predict", tiny_checkpoint, data / "Imgs", "--out", data / out, status=1)
    assert before == {path: path.read_bytes() for path in data.rglob("*.png")}


def test_predict_goes_on_past_a_bad_file(cli, tiny_checkpoint, tiny_data, tmp_path):
    photos = shutil.copytree(tiny_data / "exam/Imgs", tmp_path / "photos")
    (photos / "a broken.v2.jpg").write_bytes(b"no picture")
    outcome = cli("predict", tiny_checkpoint, photos, "--out", tmp_path / "new/maps", status=1)
    assert "1 of 6 images got no map" in outcome.err and "a broken.v2.jpg" in outcome.err
    assert [read_prediction(each).ndim for each in (tmp_path / "new/maps").iterdir()] == [2] * 5


def test_paths_arrays_and_pillow_images_give_one_map(tiny_checkpoint, tiny_data):
    model, path = codbench.load(tiny_checkpoint), next((tiny_data / "exam/Imgs").iterdir())
    picture = Image.open(path)
    expected = model.predict(str(path))
    assert expected.shape == picture.size[::-1] and expected.dtype == np.uint8
    for image in (picture, np.asarray(picture), np.asarray(picture.convert("RGBA"))):
        assert (model.predict(image) == expected).all()
    with pytest.raises(CodbenchError, match="uint8"):
        model.predict(np.zeros((3, 8, 8)))
    with pytest.raises(CodbenchError, match="takes no prompt"):
        model.predict(path, codbench.Prompt.of(point=[1, 1]))


def test_an_untrained_config_is_no_model():
    with pytest.raises(CodbenchError, match="needs training"):
        codbench.load("sinetv2-cpu")


def test_predict_replaces_its_own_maps_and_no_others(cli, tiny_checkpoint, tiny_data, tmp_path):
    for _ in range(2):
        cli("predict", tiny_checkpoint, tiny_data / "exam/Imgs", "--out", tmp_path / "maps")
    masks = shutil.copytree(tiny_data / "exam/GT", tmp_path / "masks")
    refused = cli("predict", tiny_checkpoint, tiny_data / "exam/Imgs", "--out", masks, status=1)
    assert "will not write over" in refused.err


def test_other_weights_never_replace_a_record(
    cli, tiny_checkpoint, tiny_config, tiny_data, tmp_path
):
    from codbench.data.synthetic import write_synthetic_set

    write_synthetic_set(tmp_path / "more", 4, seed=9)
    out = ["--out", tmp_path / "out"]
    for name, words in {
        "tuned": [
            "--init",
            tiny_checkpoint.parent,
            "--cfg-options",
            f"data.train={tmp_path / 'more'}",
        ],
        "longer": ["--cfg-options", "train_cfg.max_epochs=4", "name=tiny"],
    }.items():
        cli("train", tiny_config, "--work-dir", tmp_path / name, *words)
    for model in (tiny_checkpoint, tiny_checkpoint.with_stem("iter_9"), tmp_path / "tuned"):
        cli("test", model, *out)
    assert "another model called tiny" in cli("test", tmp_path / "longer", *out, status=1).err
    rows = {
        (each.method, each.training_set.name) for each in read_records(tmp_path / "out/records")
    }
    assert rows == {
        ("tiny", "learn"),
        ("tiny [iteration 9]", "learn"),
        ("tiny", "more after learn"),
    }


def test_load_uses_or_refuses_each_argument(cli, tiny_checkpoint, tiny_config, tmp_path):
    larger = codbench.load(tiny_config, options={"model.input_size": 64}, weights=tiny_checkpoint)
    assert (larger.model.frame.side, larger.name) == (64, "tiny [input_size=64]")
    assert larger.training.image_set.count == 12
    assert "own weights" in cli("test", tiny_checkpoint, tiny_checkpoint, status=1).err
    for option, message in (("randomness.seed=9", "no longer"), ("runtime.precision=fp16", "fp16")):
        assert message in cli("test", tiny_checkpoint, "--cfg-options", option, status=1).err
    taken = shutil.copy(tiny_checkpoint, tmp_path)
    assert "new file" in cli("export", tiny_checkpoint.parent, taken, status=1).err
