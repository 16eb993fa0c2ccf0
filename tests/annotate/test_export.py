import base64
import io
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from codbench.annotate.annotation import LabelledObject, Stroke, Work
from codbench.annotate.interchange import coco_object, labelme_shapes
from codbench.annotate.workspace import Workspace
from codbench.data.splits import find_split
from codbench.prompts import read_prompts

# pycocotools 2.0.11 calls NumPy in a way that NumPy 2 warns about.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


def region(left, top, right, bottom):
    mask = np.zeros((120, 160), bool)
    mask[top:bottom, left:right] = True
    return mask


def random_mask(seed):
    rng = np.random.default_rng(seed)
    cells = rng.random(rng.integers(1, 12, 2)) < rng.choice([0.2, 0.5, 0.8, 1])
    cells.flat[rng.integers(cells.size)] = True
    return np.kron(cells, np.ones(rng.choice([1, 2, 40], 2), bool))


def draw_as_labelme(shapes, shape):
    canvas = Image.new("1", shape[::-1])
    for each in shapes:
        points = [tuple(point) for point in each["points"]]
        if each["shape_type"] == "polygon":
            ImageDraw.Draw(canvas).polygon(points, fill=1, outline=1)
        else:
            patch = Image.open(io.BytesIO(base64.b64decode(each["mask"])))
            canvas.paste(1, (*points[0], points[1][0] + 1, points[1][1] + 1), patch)
    return np.asarray(canvas)


@pytest.fixture
def labelled(photos, rectangle):
    """a has two objects, b none, and the turned photo c one."""
    two = [rectangle(10, 20, 50, 40), rectangle(100, 0, 160, 120)]
    with (workspace := Workspace(photos)).claimed():
        workspace.save("a", Work(status="accepted", objects=two), "ada", 0)
        workspace.save("b", Work(status="no-object", reviewer="bo"), "ada", 0)
        workspace.save("c", Work(status="accepted", objects=two[:1]), "ada", 0)
    return workspace


def test_the_folder_is_a_training_set(labelled, photos, tmp_path, cli):
    before = {path: path.read_bytes() for path in photos.glob("*.*")}
    cli("export-labels", photos, tmp_path / "new" / "set")
    masks = [pair.upright_mask() for pair in find_split(tmp_path / "new/set", None).pairs]
    first = region(10, 20, 50, 40)
    assert np.array_equal(masks, [first | region(100, 0, 160, 120), first & False, first])
    credit = json.loads((tmp_path / "new/set/provenance.json").read_text())["images"]["b"]
    assert (credit["authors"], credit["reviewer"], credit["origin"]) == (["ada"], "bo", "human")
    assert before == {path: path.read_bytes() for path in photos.glob("*.*")}


def test_pycocotools_reads_the_coco_export(labelled, photos, tmp_path, cli):
    coco_module = pytest.importorskip("pycocotools.coco")
    cli("export-labels", photos, tmp_path / "coco", "--format", "coco")
    coco = coco_module.COCO(tmp_path / "coco/annotations.json")
    assert [len(coco.getAnnIds(imgIds=number)) for number in coco.getImgIds()] == [2, 0, 1]
    assert np.array_equal(coco.annToMask(coco.anns[2]), region(100, 0, 160, 120))
    assert np.array_equal(coco.annToMask(coco.anns[3]), region(10, 20, 50, 40))
    plain, turned = (
        np.asarray(Image.open(tmp_path / "coco/images" / coco.imgs[each]["file_name"]), int)
        for each in (1, 3)
    )
    assert np.abs(plain - turned).mean() < 3  # upright, to a reader that ignores EXIF


@pytest.mark.parametrize("seed", range(30))
def test_coco_objects_equal_those_of_pycocotools(seed):
    tools = pytest.importorskip("pycocotools.mask")
    mask = random_mask(seed)
    ours, theirs = coco_object(mask), tools.encode(np.asfortranarray(mask, np.uint8))
    assert ours["segmentation"]["counts"] == theirs["counts"].decode()
    assert (ours["area"], list(ours["bbox"])) == (tools.area(theirs), tools.toBbox(theirs).tolist())


@pytest.mark.parametrize("seed", range(30))
def test_labelme_shapes_give_the_mask_back_with_its_holes(seed):
    mask = random_mask(seed)
    assert np.array_equal(draw_as_labelme(labelme_shapes(mask), mask.shape), mask)


def test_the_labelme_export_groups_shapes_by_object(labelled, photos, tmp_path, cli):
    cli("export-labels", photos, tmp_path / "out", "--format", "labelme")
    files = [json.loads(path.read_text()) for path in sorted((tmp_path / "out").glob("*.json"))]
    assert [[shape["group_id"] for shape in each["shapes"]] for each in files] == [[1, 2], [], [1]]
    assert np.array_equal(draw_as_labelme(files[2]["shapes"], (120, 160)), region(10, 20, 50, 40))
    assert Image.open(tmp_path / "out" / files[2]["imagePath"]).size == (160, 120)


def test_what_is_left_out_is_named(labelled, photos, tmp_path, cli):
    labelled.save("b", Work(status="skipped"), "ada", 1)
    (photos / "c.JPG").unlink()
    assert cli("export-labels", photos, tmp_path / "out").out.splitlines() == [
        f"Wrote 1 of 2 images to {tmp_path / 'out'}",
        "Left out, skipped: b",
        "Left out, their image is gone: c",
    ]


def test_an_export_replaces_nothing_and_leaves_no_half(labelled, photos, tmp_path, cli):
    assert "exists already" in cli("export-labels", photos, photos, status=1).err
    labelled.file_of("c").write_text("{")
    assert "c.json is a damaged" in cli("export-labels", photos, tmp_path / "out", status=1).err
    assert list(tmp_path.iterdir()) == [photos]


@pytest.mark.parametrize("origin", ["human", "model-labelled"])
def test_bench_takes_blind_prompts_as_they_are(photos, tmp_path, cli, origin):
    corners = [(10, 20), (49, 20), (49, 39), (10, 39)]
    drawn = [LabelledObject(strokes=[Stroke(tool="sketch", points=corners)])]
    with (blind := Workspace(photos, blind="sketch", origin=origin)).claimed():
        work = Work(status="accepted", objects=drawn, seconds=21, seconds_to_first_stroke=4)
        blind.save("c", work, "ada", 0)
        blind.save("b", Work(status="no-object", seconds=30), "ada", 0)
    cli("export-labels", photos, file := tmp_path / "mine.json", "--format", "prompts")
    prompts = read_prompts(file)
    assert (prompts.origin, prompts.subset, prompts.names) == (origin, True, ("b", "c"))
    assert (prompts.images["c"].seconds, prompts.images["c"].seconds_to_first_stroke) == (21, 4)

    (masks := tmp_path / "GT").mkdir()
    for name in "abc":
        Image.fromarray(region(10, 20, 50, 40)).save(masks / f"{name}.png")
    dataset = dict(images=str(photos), masks=str(masks), name="mine")
    suite = dict(models=["fill"], datasets=[dataset], prompts=[str(file)], prompt_types=["sketch"])
    (tmp_path / "suite.py").write_text("\n".join(f"{k} = {v!r}" for k, v in suite.items()))
    cli("bench", tmp_path / "suite.py", "--out", tmp_path / "out")
    (record,) = (json.loads(each.read_text()) for each in tmp_path.glob("out/records/*/*.json"))
    assert record["prompts"]["origin"] == origin
    assert record["per_image"]["mae"] == pytest.approx([40 * 20 / (160 * 120), 0], abs=1e-5)
