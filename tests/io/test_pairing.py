import unicodedata

import numpy as np
import pytest
from PIL import Image

from codbench.errors import CodbenchError
from codbench.io.images import read_image
from codbench.io.pairing import Pair, list_pictures, read_list


def touch(folder, *names):
    for name in names:
        (folder / name).touch()


def test_any_name_and_suffix_is_found_and_litter_is_not(tmp_path):
    touch(tmp_path, "a.b.c.JPG", "two words.jpeg", "章鱼.bmp", "d.tif", "e.webp", "f.png.png")
    touch(tmp_path, unicodedata.normalize("NFD", "é.png"))
    touch(tmp_path, ".DS_Store", "._d.png", "Thumbs.db", "notes.txt")
    (tmp_path / "__MACOSX").mkdir()
    assert list(list_pictures(tmp_path)) == ["a.b.c", "d", "e", "f.png", "two words", "é", "章鱼"]


def test_two_files_with_one_stem_are_both_named(tmp_path):
    touch(tmp_path, "a.jpg", "a.png")
    with pytest.raises(CodbenchError, match=r"a\.jpg and .*a\.png"):
        list_pictures(tmp_path)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(CodbenchError, match="nowhere"):
        list_pictures(tmp_path / "nowhere")


@pytest.mark.parametrize(
    "text",
    [
        "a.1\nb 2\n",
        "\ufeffa.1\r\n\r\nb 2\r\n\r\n",
        " b 2.JPG \ra.1.jpg\ra.1.jpg",
        "a.1.jpg 1\nb 2.jpg 1",
        "a.1\t1\nb 2\t0",
        '"a.1.jpg",1\n"b 2.jpg",1',
        "set/Image/a.1.jpg set/GT/b.png\nmy set\\Image\\b 2.jpg set\\GT\\b.png",
        '"set/a.1.jpg","set/b.png"\n"set/b 2.jpg";"set/b.png"',
    ],
)
def test_lists_as_people_write_them(tmp_path, text):
    (tmp_path / "list.txt").write_bytes(text.encode())
    assert read_list(tmp_path / "list.txt", {"a.1", "b 2", "b"}) == ["a.1", "b 2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a\ntypo.jpg 1", "absent: typo"), ("a 2.jpg", "a 2"), ("\n", "no images")],
)
def test_a_list_must_name_images_that_exist(tmp_path, text, message):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(CodbenchError, match=message):
        read_list(tmp_path / "list.txt", {"a"})


@pytest.mark.parametrize("orientation", [0, 1, 5, 6, 7, 8])
@pytest.mark.parametrize("mask_is", ["upright", "as stored", "tagged too"])
def test_a_mask_lies_over_its_turned_image(tmp_path, orientation, mask_is):
    stored = np.zeros((32, 48), np.uint8)
    stored[:8, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    pair = Pair("a", tmp_path / "a.jpg", tmp_path / "a.png")
    Image.fromarray(stored).save(pair.image, exif=exif)
    upright = read_image(pair.image)[..., 0] > 128
    tag = {"exif": exif} if mask_is == "tagged too" else {}
    Image.fromarray(upright if mask_is == "upright" else stored).save(pair.mask, **tag)
    assert pair.image_size() == ((32, 48) if orientation >= 5 else (48, 32))
    assert np.array_equal(pair.upright_mask(), upright)
