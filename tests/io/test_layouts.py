from pathlib import Path, PurePosixPath

import pytest

from codbench.errors import CodbenchError
from codbench.io.layouts import (
    EXPECTED,
    find_other_folders,
    find_standard_split,
    pair_folders,
)
from codbench.io.pairing import read_list

SMALL = {
    "CAMO": ["camourflage_00012"],
    "CHAMELEON": ["animal-1", "animal-2"],
    "COD10K": ["COD10K-CAM-1-Aquatic-1-BatFish-2"],
    "NC4K": ["1", "10"],
    "train": ["COD10K-CAM-1-Aquatic-1-BatFish-1", "camourflage_00001"],
    "NonCAM-train": ["COD10K-NonCAM-1-Amphibian-1"],
    "NonCAM-test": ["COD10K-NonCAM-1-Amphibian-2"],
}
SETS = ("CAMO", "CHAMELEON", "COD10K", "NC4K")


def put(root, images, masks, stems):
    for folder, suffix in ((root / images, ".jpg"), (root / masks, ".png")):
        folder.mkdir(parents=True, exist_ok=True)
        for stem in stems:
            (folder / f"{stem}{suffix}").touch()


def bundles(root, stems, test="TestDataset", train="TrainValDataset"):
    put(root / train, "Imgs", "GT", stems["train"])
    for name in SETS:
        put(root / test / name, "Imgs", "GT", stems[name])
        (root / test / name / "Edge").mkdir()
    put(root / "__MACOSX" / test / "CAMO", "Imgs", "GT", ["litter"])


def renamed_bundles(root, stems):
    bundles(root, stems, "test-bundle/COD-TestDataset", "train-bundle/COD-TrainDataset")


def raw(root, stems):
    camo = [stem for stem in stems["train"] if stem.startswith("camo")]
    cod10k = [stem for stem in stems["train"] if stem.startswith("COD")]
    put(root / "CAMO-V.1.0-CVIU2019", "Images/Train", "GT", camo)
    put(root / "CAMO-V.1.0-CVIU2019", "Images/Test", "GT", stems["CAMO"])
    put(root / "COD10K-v3/Train", "Image", "GT_Object", cod10k + stems["NonCAM-train"])
    put(root / "COD10K-v3/Test", "Image", "GT_Object", stems["COD10K"] + stems["NonCAM-test"])
    for other in ("Test/GT_Edge", "Test/GT_Instance", "Info"):
        (root / "COD10K-v3" / other).mkdir()
    for name in ("NC4K", "CHAMELEON"):
        put(root / name, "Imgs", "GT", stems[name])


def ugtr(root, stems):
    put(root / "COD_train/0", "Image", "GT", stems["train"])
    for name, folder in zip(SETS, ("CAMO_test", "CHAMELEON", "COD10K_test", "NC4K"), strict=True):
        put(root / folder, "Image", "GT", stems[name])


def side_by_side(root, stems):
    bundles(root, stems)
    raw(root / "downloads", stems)


def names(split):
    return [pair.name for pair in split.pairs]


def assert_holds(root, stems):
    for name in (*SETS, "train"):
        split = find_standard_split(root, name)
        assert names(split) == sorted(stems[name])
        assert (split.expected, split.masks_without_image) == (EXPECTED[name], ())
        assert all(pair.mask.parent.name in ("GT", "GT_Object") for pair in split.pairs)
    parts = [names(find_standard_split(root, part)) for part in ("COD10K-train", "CAMO-train")]
    assert parts[0] + parts[1] == sorted(stems["train"]) and all(parts)
    assert find_other_folders(root) == {}


@pytest.mark.parametrize("layout", [bundles, renamed_bundles, raw, ugtr, side_by_side])
def test_every_layout_gives_the_same_splits(tmp_path, layout):
    layout(tmp_path, SMALL)
    assert_holds(tmp_path, SMALL)


@pytest.mark.parametrize("layout", [bundles, raw])
def test_the_real_lists_give_the_standard_counts(tmp_path, real_data, layout):
    files = {name: f"split-lists/{name}_test.lst" for name in SETS}
    files["train"] = "split-lists/train.lst"
    files |= {f"NonCAM-{part}": f"cod10k-info/NonCAM_{part}.txt" for part in ("train", "test")}
    paths = {name: real_data.parent / file for name, file in files.items()}
    if not all(path.exists() for path in paths.values()):
        pytest.skip("the lists are not beside the data")
    stems = {
        name: [PurePosixPath(line.split()[0]).stem for line in path.read_text().splitlines()]
        for name, path in paths.items()
    }
    assert [len(stems[name]) for name in (*SETS, "train")] == [250, 76, 2026, 4121, 4040]
    layout(tmp_path, stems)
    assert_holds(tmp_path, stems)
    for name, path in paths.items():
        assert read_list(path, set(stems[name])) == sorted(stems[name])


def test_the_root_may_be_a_set_itself_or_relative_or_a_link(tmp_path, monkeypatch):
    put(tmp_path / "disk/x7", "Imgs", "GT", ["a"])
    (tmp_path / "NC4K").symlink_to(tmp_path / "disk/x7")
    assert names(find_standard_split(tmp_path / "NC4K", "NC4K")) == ["a"]
    put(tmp_path / "CAMO", "Imgs", "GT", ["b"])
    monkeypatch.chdir(tmp_path / "CAMO/GT")
    assert find_standard_split(Path(".."), "CAMO").pairs[0].mask.parent == tmp_path / "CAMO/GT"


@pytest.mark.parametrize(
    ("images", "masks", "name"),
    [
        ("TrainDataset/CAMO/Imgs", "TrainDataset/CAMO/GT", "TrainDataset/CAMO"),
        ("camouflage/images/test", "camouflage/masks/test", "camouflage/test"),
        ("train/images", "train/masks", "./train"),
    ],
)
def test_other_folders_are_not_taken_for_standard_splits(tmp_path, images, masks, name):
    put(tmp_path, images, masks, ["a"])
    assert find_standard_split(tmp_path, "CAMO") is find_standard_split(tmp_path, "train") is None
    assert find_other_folders(tmp_path) == {name: (tmp_path / images, tmp_path / masks)}


def test_a_plain_folder_does_not_hide_the_sets_inside_it(tmp_path):
    put(tmp_path, "images", "masks", ["mine"])
    bundles(tmp_path, SMALL)
    assert names(find_standard_split(tmp_path, "CAMO")) == SMALL["CAMO"]
    assert list(find_other_folders(tmp_path)) == [tmp_path.name]


def test_a_missing_mask_is_an_error_and_a_missing_image_is_reported(tmp_path):
    put(tmp_path, "photos", "truth/v2", "abc")
    folders = tmp_path / "photos", tmp_path / "truth/v2"
    (folders[0] / "a.jpg").unlink()
    assert pair_folders("mine", *folders).masks_without_image == ("a",)
    (folders[1] / "b.png").unlink()
    with pytest.raises(CodbenchError, match=r"no mask in .*: b"):
        pair_folders("mine", *folders)
    (tmp_path / "list.txt").write_text("c.jpg\n")
    assert names(pair_folders("mine", *folders, listed=tmp_path / "list.txt")) == ["c"]


def test_a_missing_root_is_named(tmp_path):
    with pytest.raises(CodbenchError, match="nowhere does not exist"):
        find_standard_split(tmp_path / "nowhere", "CAMO")
