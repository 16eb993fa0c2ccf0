"""Finished annotations as a training folder, COCO JSON, labelme JSON or a prompt file."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, get_args

from codbench.annotate.annotation import FINISHED, Annotation
from codbench.annotate.interchange import coco_object, labelme_shapes
from codbench.annotate.masks import image_mask, object_mask, prompt_of
from codbench.annotate.photos import upright_file
from codbench.annotate.workspace import Workspace
from codbench.errors import CodbenchError, some, suggest
from codbench.io.atomic import write_bytes, write_text
from codbench.io.images import write_png
from codbench.io.pairing import is_litter
from codbench.progress import track
from codbench.prompts import ImagePrompt, Prompt, PromptSet

Format = Literal["folder", "coco", "labelme", "prompts"]
CATEGORY = "camouflaged object"
Labelled = Iterable[tuple[str, Path, Annotation]]  # name, photo, annotation


class Finished:
    """A workspace's finished annotations, one at a time, and an account of the others."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.provenance: dict[str, dict] = {}
        self.unfinished: dict[str, list[str]] = {"draft": [], "skipped": []}

    def __iter__(self) -> Iterator[tuple[str, Path, Annotation]]:
        workspace = self.workspace
        names = [name for name in workspace.photos if workspace.file_of(name).exists()]
        for name in track(names, "Exporting", len(names)):
            annotation = workspace.read(name)
            if annotation and annotation.status in FINISHED:
                self.provenance[name] = {
                    **annotation.model_dump(include={"authors", "origin", "reviewer", "seconds"}),
                    "models": [each.model_dump() for each in annotation.models],
                }
                yield name, workspace.photo(name), annotation
            elif annotation:
                self.unfinished[annotation.status].append(name)
        if not self.provenance:
            raise CodbenchError(f"{workspace.work_dir} holds no finished annotation to export.")

    def summary(self, out: Path) -> str:
        lines = [f"Wrote {len(self.provenance)} of {len(self.workspace.photos)} images to {out}"]
        files = self.workspace.annotations.glob("*.json")
        stems = (file.stem for file in files if not is_litter(file.name))
        left_out = {
            "not accepted yet": self.unfinished["draft"],
            "skipped": self.unfinished["skipped"],
            "their image is gone": sorted({*stems} - self.workspace.photos.keys()),
        }
        lines += [f"Left out, {why}: {some(names)}" for why, names in left_out.items() if names]
        return "\n".join(lines)


def export(workspace: Workspace, kind: str, out: Path) -> str:
    """Write to `out`, which must be new: an earlier export may have been edited since."""
    if kind not in get_args(Format):
        raise CodbenchError(f"There is no format {kind!r}. {suggest(kind, get_args(Format))}")
    if (kind == "prompts") != bool(workspace.blind):
        raise CodbenchError("Blind mode exports prompts, and labelling exports masks.")
    if out.exists() and (kind == "prompts" or not out.is_dir() or any(out.iterdir())):
        raise CodbenchError(f"{out} exists already. Name a new place, or remove it first.")
    if kind == "prompts":
        return write_prompts(workspace, out)
    finished, parent = Finished(workspace), out.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    # Half an export must not pass for a whole data set.
    with tempfile.TemporaryDirectory(prefix=".", dir=parent) as scratch:
        (staged := Path(scratch, "export")).mkdir()
        {"folder": _folder, "coco": _coco, "labelme": _labelme}[kind](finished, staged)
        if kind != "labelme":  # whose tools read every JSON file in a folder
            _write_json(staged / "provenance.json", {"format": 1, "images": finished.provenance})
        if out.exists():
            for each in staged.iterdir():
                each.rename(out / each.name)
        else:
            staged.rename(out)
    return finished.summary(out)


def write_prompts(workspace: Workspace, out: Path) -> str:
    """An image with no object gets an empty prompt: leaving it out would flatter every model."""
    finished, images = Finished(workspace), {}
    for name, _, annotation in finished:
        prompt = Prompt(tuple(prompt_of(each.strokes) for each in annotation.objects))
        times = annotation.seconds, annotation.seconds_to_first_stroke
        images[name] = ImagePrompt(prompt, annotation.image.size, *times)
    by_people = all(each["origin"] == "human" for each in finished.provenance.values())
    subset = len(images) < len(workspace.photos)
    PromptSet(out.stem, "human" if by_people else "model-labelled", images, subset).save(out)
    return finished.summary(out)


def _folder(finished: Labelled, out: Path) -> None:
    (out / "Imgs").mkdir()
    for name, photo, annotation in finished:
        shutil.copyfile(photo, out / "Imgs" / photo.name)
        write_png(out / "GT" / f"{name}.png", image_mask(annotation.objects, annotation.image.size))


def _coco(finished: Labelled, out: Path) -> None:
    images: list[dict] = []
    objects: list[dict] = []
    for number, (name, photo, annotation) in enumerate(finished, 1):
        width, height = size = annotation.image.size
        file = _copy_upright(photo, name, out / "images")
        images.append({"id": number, "file_name": file, "width": width, "height": height})
        for labelled in annotation.objects:
            if (mask := object_mask(labelled, size)).any():
                ids = {"id": len(objects) + 1, "image_id": number, "category_id": 1}
                objects.append(ids | coco_object(mask))
    content = {
        "info": {"description": "Labelled with codbench annotate"},
        "licenses": [],
        "categories": [{"id": 1, "name": CATEGORY}],
        "images": images,
        "annotations": objects,
    }
    _write_json(out / "annotations.json", content)


def _labelme(finished: Labelled, out: Path) -> None:
    for name, photo, annotation in finished:
        width, height = size = annotation.image.size
        shapes = [
            {"label": CATEGORY, "group_id": number, "flags": {}, "description": ""} | shape
            for number, labelled in enumerate(annotation.objects, 1)
            for shape in labelme_shapes(object_mask(labelled, size))
        ]
        content: dict[str, object] = {
            "version": "5.4.0",
            "flags": {},
            "shapes": shapes,
            "imagePath": _copy_upright(photo, name, out),
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
        }
        _write_json(out / f"{name}.json", content)


def _copy_upright(photo: Path, name: str, folder: Path) -> str:
    """Other tools disagree about EXIF turns, so their copy has none."""
    content, kind = upright_file(photo)
    file = f"{name}.{'jpg' if kind == 'jpeg' else kind}"
    write_bytes(folder / file, content, durable=False)
    return file


def _write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content) + "\n", durable=False)
