"""Every way of saving a mask, a prediction or a photo gives the clean picture, or a clear error."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from codbench.errors import CodbenchError
from codbench.io.images import (
    read_header,
    read_image,
    read_mask,
    read_prediction,
    turn,
    write_png,
)

IDS = np.zeros((60, 90), np.uint8)
cv2.circle(IDS, (25, 28), 17, 1, -1)
IDS[10:30, 55:80], IDS[40:52, 60:70] = 2, 3
MASK = IDS > 0
WHITE = MASK.astype(np.uint8) * 255
SOFT = cv2.GaussianBlur(WHITE, (0, 0), 3)
OPAQUE = np.full_like(WHITE, 255)


def picture(*channels):
    return Image.fromarray(np.dstack(channels) if len(channels) > 1 else channels[0])


def paletted(indices, colours):
    result = Image.fromarray(indices)
    result.putpalette(np.ravel(colours).astype(np.uint8).tobytes())
    return result


def painted(*colours, dtype=np.uint8):
    return picture(np.array(colours, dtype)[IDS])


@pytest.fixture
def saved(tmp_path):
    def save(image, name="a.png", **options):
        image.save(tmp_path / name, **options)
        return tmp_path / name

    return save


MASKS = {
    "0/255": picture(WHITE),
    "0/1": picture(MASK.astype(np.uint8)),
    "0/128": picture(MASK.astype(np.uint8) * 128),
    "1-bit": picture(MASK),
    "16-bit": picture(MASK.astype(np.uint16) * 65535),
    "16-bit 0/255": picture(WHITE.astype(np.uint16)),
    "16-bit 0/1": picture(MASK.astype(np.uint16)),
    "16-bit ids": painted(0, 1, 300, 26001, dtype=np.uint16),
    "palette": paletted(MASK.astype(np.uint8), [[0, 0, 0], [255, 255, 255]]),
    "palette, white first": paletted((~MASK).astype(np.uint8), [[255, 255, 255], [0, 0, 0]]),
    "palette of classes": paletted(IDS, [[0, 0, 0], [128, 0, 0], [0, 128, 0], [64, 0, 0]]),
    "RGB": picture(WHITE, WHITE, WHITE),
    "RGB 0/1": picture(*[MASK.astype(np.uint8)] * 3),
    "RGBA": picture(WHITE, WHITE, WHITE, OPAQUE),
    "RGBA, unused alpha": picture(WHITE, WHITE, WHITE, 0 * WHITE),
    "white on clear": picture(OPAQUE, OPAQUE, OPAQUE, WHITE),
    "black on clear": picture(0 * WHITE, 0 * WHITE, 0 * WHITE, WHITE),
    "grey and alpha": picture(WHITE, OPAQUE),
    "red on black": picture(WHITE, 0 * WHITE, 0 * WHITE),
    "blue on black": picture(0 * WHITE, 0 * WHITE, WHITE),
    "ids": picture(IDS),
    "spread ids": painted(0, 85, 170, 255),
    "coloured ids": painted((0, 0, 0), (250, 10, 10), (0, 0, 90), (20, 160, 40)),
}


@pytest.mark.parametrize("kind", MASKS)
def test_every_kind_of_mask_reads_as_the_clean_one(saved, kind):
    mask = read_mask(saved(MASKS[kind]))
    assert mask.dtype == bool
    assert np.array_equal(mask, MASK)


@pytest.mark.parametrize("name", ["a.bmp", "a.tif", "a.webp"])
def test_masks_in_other_formats(saved, name):
    assert np.array_equal(read_mask(saved(picture(WHITE), name, lossless=True)), MASK)


@pytest.mark.parametrize(("count", "side"), [(20, 2), (100, 4), (200, 4), (400, 4)])
def test_many_instance_ids_are_all_object(saved, count, side):
    cells = np.arange(500).reshape(20, 25)
    ids = np.kron(np.where(cells <= count, cells, 0), np.ones((side, side), int))
    stored = ids.astype(np.uint8 if count < 256 else np.uint16)
    assert np.array_equal(read_mask(saved(picture(stored))), ids > 0)


@pytest.mark.parametrize("sigma", [0.4, 0.8, 2, 5, 12])
def test_soft_edges_are_cut_above_128(saved, sigma):
    soft = cv2.GaussianBlur(cv2.resize(WHITE, None, fx=4, fy=4, interpolation=0), (0, 0), sigma)
    assert np.array_equal(read_mask(saved(picture(soft))), soft > 128)


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_jpeg_noise_is_cut_above_128_at_every_quality(saved, mode):
    box, speck = np.zeros((2, 120, 160), np.uint8)
    box[20:68, 32:96], speck[50:55, 70:76] = 255, 255
    for clean in (WHITE, box, speck, 255 - speck, 0 * box):
        for quality in range(20, 101, 2):
            path = saved(picture(clean).convert(mode), "a.jpg", quality=quality)
            assert np.array_equal(read_mask(path), cv2.imread(str(path), 0) > 128), quality


@pytest.mark.parametrize(("value", "area"), [(0, 0), (1, 12), (255, 12)])
def test_empty_and_full_masks(saved, value, area):
    assert read_mask(saved(picture(np.full((3, 4), value, np.uint8)))).sum() == area


def bordered(inside):
    return np.where(MASK, inside, cv2.dilate(WHITE, np.ones((5, 5)))).astype(np.uint8)


@pytest.mark.parametrize(
    ("image", "values"),
    [
        (picture(bordered(1)), "0, 1, 255"),
        (picture(bordered(IDS)), "0, 1, 2, 3, 255"),
        (picture(bordered(128)), "0, 128, 255"),
        (picture(MASK.astype(np.uint8) + 1), "1, 2"),
        (paletted(bordered(1), [[0, 0, 0]] + [[128, 0, 0]] * 254 + [[224, 224, 192]]), "0, 1, 255"),
    ],
)
def test_an_unclear_mask_is_refused_with_its_name_and_values(saved, image, values):
    with pytest.raises(CodbenchError, match=f"odd.png holds the values {values}:"):
        read_mask(saved(image, "odd.png"))


def test_a_mask_in_false_colours_is_refused(saved):
    with pytest.raises(CodbenchError, match="no black background"):
        read_mask(saved(painted((68, 1, 84), *[(253, 231, 37)] * 3)))


PREDICTIONS = {
    "grey.png": picture(SOFT),
    "16-bit.png": picture(SOFT.astype(np.uint16) * 257),
    "8 bits in 16.png": picture(SOFT.astype(np.uint16)),
    "RGB.png": picture(SOFT, SOFT, SOFT),
    "RGBA.png": picture(SOFT, SOFT, SOFT, OPAQUE),
    "in all four channels.png": picture(SOFT, SOFT, SOFT, SOFT),
    "in alpha.png": picture(OPAQUE, OPAQUE, OPAQUE, SOFT),
    "grey and alpha.png": picture(SOFT, OPAQUE),
    "palette.png": paletted(255 - SOFT, np.repeat(np.arange(256)[::-1], 3)),
    "float.tif": picture(SOFT.astype(np.float32) / 255),
    "grey.bmp": picture(SOFT),
}


@pytest.mark.parametrize("name", PREDICTIONS)
def test_every_kind_of_prediction_reads_as_the_grey_one(saved, name):
    assert np.array_equal(read_prediction(saved(PREDICTIONS[name], name)), SOFT)


def test_logits_in_a_file_are_refused(saved):
    with pytest.raises(CodbenchError, match=r"a.tif.*from -9.0 to 246.0"):
        read_prediction(saved(picture(WHITE.astype(np.float32) - 9), "a.tif"))


def png(size, rows, depth=8, interlaced=False, extra=()):
    header = struct.pack(">IIBBBBB", *size, depth, 0, 0, 0, interlaced)
    chunks = [(b"IHDR", header), *extra, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def test_rarer_grey_pngs_decode_as_in_opencv(tmp_path):
    large = cv2.resize(SOFT, None, fx=4, fy=4, interpolation=0)
    size = large.shape[::-1]

    def rows(pixels):
        return b"".join(b"\0" + row.tobytes() for row in pixels)

    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2)]
    adam7 = b"".join(rows(large[y::dy, x::dx]) for y, dy, x, dx in [*passes, (1, 2, 0, 1)])
    for content in (
        png(size, adam7, interlaced=True),
        png(size, rows(large), extra=[(b"gAMA", struct.pack(">I", 100000))]),
        png(size, rows(large[:, ::2]), depth=4),
        png(size, rows(large)) + b"trailing bytes",
    ):
        (path := tmp_path / "a.png").write_bytes(content)
        assert np.array_equal(read_prediction(path), cv2.imread(str(path), 0))


@pytest.mark.parametrize("noise", [0, 200])
def test_written_maps_read_back(tmp_path, noise):
    pixels = cv2.resize(SOFT, (333, 217))
    pixels = np.maximum(pixels, np.random.default_rng(0).integers(noise + 1, size=pixels.shape))
    write_png(tmp_path / "new" / "é 图.png", pixels.astype(np.uint8))
    assert np.array_equal(read_prediction(tmp_path / "new" / "é 图.png"), pixels)


PHOTO = np.dstack([SOFT, 255 - SOFT, SOFT // 2 + 40])


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("png.jpg", "RGB", {"format": "PNG"}),
        ("a.JPG", "RGB", {}),
        ("a.jpeg", "CMYK", {}),
        ("a.jpeg", "L", {}),
        ("a.bmp", "RGB", {}),
        ("a.tif", "CMYK", {}),
        ("a.webp", "RGB", {}),
        ("a.png", "RGBA", {}),
        ("a.png", "P", {}),
    ],
)
def test_photos_read_as_rgb(saved, name, mode, options):
    stored = picture(PHOTO).convert(mode)
    photo = read_image(saved(stored, name, quality=95, **options))
    assert (photo.shape, photo.dtype) == (PHOTO.shape, np.uint8)
    assert np.abs(photo.astype(int) - np.asarray(stored.convert("RGB"))).mean() < 3


def test_a_16_bit_photo_is_scaled_not_clipped(saved):
    photo = read_image(saved(picture(SOFT.astype(np.uint16) * 257)))
    assert np.array_equal(photo, np.dstack([SOFT] * 3))


def oriented(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
@pytest.mark.parametrize("orientation", range(10))
def test_exif_orientation_is_applied_as_pillow_does(saved, name, orientation):
    path = saved(picture(WHITE), name, exif=oriented(orientation), lossless=True)
    with path.open("rb") as file:
        upright = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
    assert np.array_equal(read_image(path), upright)
    assert np.array_equal(read_prediction(path), np.asarray(upright)[..., 0])
    assert np.array_equal(read_mask(path), np.asarray(upright)[..., 0] > 128)
    assert read_header(path)[0] == upright.size


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turn_can_be_undone(orientation):
    assert np.array_equal(turn(turn(IDS, orientation), orientation, undo=True), IDS)


@pytest.mark.filterwarnings("ignore:.*EXIF")
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
@pytest.mark.parametrize("exif", [b"Exif\0\0nonsense", b"Exif\0\0II*\0\xff\xff", b"Exif\0\0MM"])
def test_damaged_exif_does_not_hide_a_good_photo(saved, name, exif):
    assert read_image(saved(picture(PHOTO), name, exif=exif, dpi=(72, 72))).shape == PHOTO.shape


@pytest.mark.parametrize("read", [read_image, read_mask, read_prediction])
@pytest.mark.parametrize("name", ["cut.png", "cut.jpg", "cut.bmp", "cut.webp", "cut.tif"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_truncated_file_is_refused_by_name(saved, read, name, kept):
    path = saved(picture(cv2.resize(WHITE, (400, 300))), name)
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(CodbenchError, match=name):
        read(path)


@pytest.mark.parametrize("read", [read_image, read_mask, read_prediction, read_header])
@pytest.mark.parametrize("side", [13_000, 60_000])
@pytest.mark.filterwarnings("ignore:Image size")
def test_too_many_pixels_are_refused_from_the_header(tmp_path, read, side):
    (tmp_path / "huge.png").write_bytes(png((side, side), b""))
    with pytest.raises(CodbenchError, match=r"huge.png has more than the limit of 160,000,000"):
        read(tmp_path / "huge.png")


def test_real_masks_are_cut_as_in_the_field(real_data):
    files = sorted(real_data.glob("**/GT/*.png"))[:2000]
    assert files
    for file in files:
        assert np.array_equal(read_mask(file), cv2.imread(str(file), 0) > 128), file.name
