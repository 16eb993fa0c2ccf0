import numpy as np
import pytest
from PIL import Image

PHOTO = np.random.default_rng(0).integers(0, 255, (60, 80, 3), np.uint8)
MASK = np.pad(np.full((20, 40), 255, np.uint8), 20)


def put(folder, stem, mask=MASK):
    for name, pixels in ((f"Imgs/{stem}.jpg", PHOTO), (f"GT/{stem}.png", mask)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)


def test_counts_and_notes_are_no_faults(cli, tmp_path):
    camo = tmp_path / "TestDataset/CAMO"
    for stem, mask in dict(a=MASK, trimmed=MASK[:58], blank=MASK * 0, lone=MASK).items():
        put(camo, stem, mask)
    (camo / "Imgs/lone.jpg").unlink()
    put(tmp_path / "mine", "b")
    out = cli("data", "check", "--data", tmp_path).out
    for expected in (
        "CAMO: 3 of 250 pairs",
        "without an image, left out (1): lone",
        "trimmed (image 80x60, mask 80x58)",
        "empty masks (1): blank",
        "NC4K: not found",
        "mine: 1 pairs",
    ):
        assert expected in out


def test_every_fault_is_listed_in_one_run(cli, tmp_path):
    bordered = MASK // 255
    bordered[:5] = 255
    for stem, mask in dict(cut=MASK, turned=MASK.T, unclear=bordered).items():
        put(tmp_path / "mine", stem, mask)
    cut = tmp_path / "mine/Imgs/cut.jpg"
    cut.write_bytes(cut.read_bytes()[:-900])
    put(tmp_path / "NC4K", "bare")
    (tmp_path / "NC4K/GT/bare.png").unlink()
    outcome = cli("data", "check", tmp_path, status=1)
    faults = [line for line in outcome.out.splitlines() if "FAULT" in line]
    for fault, name in zip(faults, ["bare", "cut.jpg", "turned.png", "unclear.png"], strict=True):
        assert name in fault


@pytest.mark.parametrize(("folder", "message"), [("", "no dataset"), ("typo", "does not exist")])
def test_a_folder_without_data_is_an_error(cli, tmp_path, folder, message):
    assert message in cli("data", "check", tmp_path / folder, status=1).err


def test_the_folder_must_be_named(cli):
    assert "--data" in cli("data", "check", status=1).err


def test_chameleon_has_two_masks_of_another_size(cli, real_data):
    out = cli("data", "check", real_data / "TestDataset/CHAMELEON").out
    assert "76 of 76" in out and "(2): animal-62" in out and "animal-74" in out
