import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps
from skimage import data

from codbench.data import audit as audit_module
from codbench.data.audit import audit
from codbench.io.digests import array_digest, set_fingerprint

MASK = np.eye(8, dtype=bool)


def texture(seed):
    noise = np.random.default_rng(seed).random((300, 400), np.float32)
    mixed = sum(cv2.GaussianBlur(noise, (0, 0), sigma) * sigma for sigma in (1.5, 4, 10))
    return Image.fromarray(cv2.normalize(mixed, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))


def put(folder, stem, picture, quality=90):
    for sub in ("Imgs", "GT"):
        (folder / sub).mkdir(parents=True, exist_ok=True)
    picture.save(folder / "Imgs" / f"{stem}.jpg", quality=quality)
    Image.fromarray(MASK).save(folder / "GT" / f"{stem}.png")


def groups(root):
    return [[copy.stem for copy in group] for group in audit(root).groups]


def watermarked(picture):
    picture.paste("white", (20, 20, 140, 50))
    return picture


EDITS = {
    "re-encoded": lambda picture: picture,
    "halved": lambda picture: picture.reduce(2),
    "stretched": lambda picture: picture.resize((600, 250)),
    "brighter": lambda picture: ImageEnhance.Brightness(picture).enhance(1.2),
    "cropped": lambda picture: picture.crop((40, 20, picture.width - 30, picture.height - 30)),
    "turned": lambda picture: picture.rotate(90, expand=True),
    "mirrored": ImageOps.mirror,
    "watermarked": watermarked,
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_copy_is_found(tmp_path, edit):
    for name, picture in dict(a=Image.fromarray(data.astronaut()), b=texture(0)).items():
        put(tmp_path, name, picture)
        put(tmp_path, f"{name}2", EDITS[edit](picture), quality=40)
    put(tmp_path, "other", texture(1))
    assert groups(tmp_path) == [["a", "a2"], ["b", "b2"]]


def test_pictures_that_are_only_alike_are_no_pair(tmp_path):
    half = texture(0)
    half.paste(texture(1).crop((0, 0, 400, 140)))
    gravel = Image.fromarray(data.gravel())
    pictures = [texture(0), half, gravel.crop((0, 0, 256, 512)), gravel.crop((256, 0, 512, 512))]
    pictures += [watermarked(texture(seed)) for seed in (2, 3)]
    pictures += [Image.new("L", size, 40 * size[0]) for size in ((1, 1), (2, 3000), (5, 5))]
    for index, picture in enumerate(pictures):
        put(tmp_path, index, picture)
    assert groups(tmp_path) == []


@pytest.fixture
def leaky(tmp_path):
    root = tmp_path / "data"
    for seed in range(3):
        put(root / "TrainValDataset", f"t{seed}", texture(seed))
    put(root / "CAMO", "same", texture(0))
    put(root / "CAMO", "smaller", texture(1).reduce(2))
    put(root / "CAMO", "clean", texture(7))
    put(root / "NC4K", "shared", texture(7))
    return root


def test_the_report_tells_equal_files_from_copies_and_counts_leaks(cli, leaky):
    lines = cli("data", "audit", "--data", leaky).out.splitlines()
    assert lines[:3] == [
        "train/t0 = CAMO/same",
        "train/t1 ~ CAMO/smaller",
        "CAMO/clean = NC4K/shared",
    ]
    assert "CAMO: 2 of 3 images are also in train." in lines
    assert len(json.loads(cli("data", "audit", leaky, "--json").out)["groups"]) == 3


def test_leaks_are_added_to_those_of_other_training_sets(cli, leaky, tmp_path):
    path = tmp_path / "leaks.json"
    other = dict(training_set="x", training_fingerprint="z", test_set="CAMO", images={"p": "q"})
    path.write_text(json.dumps({"format": 1, "leaks": [other]}))
    for _ in range(2):
        cli("data", "audit", leaky, "--leaks", path)
    camo, nc4k, kept = json.loads(path.read_text())["leaks"]
    assert (camo["images"], nc4k["images"], kept) == ({"same": "t0", "smaller": "t1"}, {}, other)
    digests = dict.fromkeys(["t0", "t1", "t2"], array_digest(MASK))
    assert camo["training_fingerprint"] == set_fingerprint(digests)


@pytest.mark.parametrize("text", ['{"format": 2, "leaks": []}', "my notes", "[]"])
def test_another_file_is_not_overwritten(cli, leaky, tmp_path, text):
    (path := tmp_path / "leaks.json").write_text(text)
    assert "leaks.json" in cli("data", "audit", leaky, "--leaks", path, status=1).err
    assert path.read_text() == text


def test_unreadable_files_and_oversized_jobs_stop_the_audit(cli, leaky, monkeypatch):
    (leaky / "CAMO/Imgs/clean.jpg").write_bytes(b"")
    assert "clean.jpg" in cli("data", "audit", leaky, status=1).err
    monkeypatch.setattr(audit_module, "MAX_IMAGES", 6)
    assert "up to 6 images" in cli("data", "audit", leaky, status=1).err


def test_the_known_duplicates_of_the_real_sets(real_data):
    result = audit(real_data)
    splits_by_stem = {c.stem: {o.split for o in group} for group in result.groups for c in group}
    assert splits_by_stem["COD10K-CAM-2-Terrestrial-23-Cat-1506"] >= {"train", "COD10K"}
    assert all("CAMO" in splits_by_stem[f"animal-{number}"] for number in (17, 25, 60))
    stems = [{copy.stem for copy in group} for group in result.groups]
    assert any({"animal-39", "COD10K-CAM-1-Aquatic-3-Crab-19"} <= group for group in stems)
    # Two shots of one goat on one hillside.
    assert not any({"camourflage_00141", "camourflage_00750"} <= group for group in stems)
