import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from codbench.annotate import tracker
from codbench.annotate.annotation import LabelledObject, Stroke, Work, read_annotation
from codbench.annotate.tracker import Tracker
from codbench.annotate.workspace import Conflict, Workspace
from codbench.errors import CodbenchError


@pytest.fixture
def workspace(photos):
    workspace = Workspace(photos)
    with workspace.claimed():
        yield workspace


def conflicts(workspace):
    return [read_annotation(path) for path in sorted(workspace.work_dir.glob("conflicts/*/*"))]


def test_a_stale_save_is_refused_and_neither_side_is_lost(workspace, accepted, rectangle):
    other = Work(objects=[rectangle(1, 1, 9, 9)])
    workspace.save("a", accepted, "ada", 0)
    with pytest.raises(Conflict):
        workspace.save("a", other, "bo", 0)
    assert workspace.read("a").work == accepted
    workspace.save("a", other, "bo", 0, overwrite=True)
    assert workspace.read("a").work == other
    assert [each.work for each in conflicts(workspace)] == [other, accepted]


def test_a_save_that_is_sent_twice_is_no_conflict(workspace, accepted):
    assert [workspace.save("a", accepted, "ada", 0).revision for _ in range(2)] == [1, 1]
    assert not conflicts(workspace)


def test_whoever_draws_is_an_author_and_a_reviewer_is_not(workspace, accepted, rectangle):
    workspace.save("a", accepted, "ada", 0)
    reviewed = workspace.save("a", accepted.model_copy(update={"reviewer": "bo"}), "bo", 1)
    assert (reviewed.authors, reviewed.reviewer) == (["ada"], "bo")
    redrawn = workspace.save("a", Work(objects=[rectangle(1, 1, 9, 9)]), "cy", 2)
    assert (redrawn.authors, redrawn.reviewer) == (["ada", "cy"], None)


def test_a_programs_work_never_becomes_human(photos, accepted, rectangle):
    with (by_program := Workspace(photos, origin="model-labelled")).claimed():
        by_program.save("a", accepted, "script", 0)
    edited = Work(objects=[*accepted.objects, rectangle(1, 1, 9, 9)])
    assert Workspace(photos).save("a", edited, "ada", 1).origin == "model-labelled"


def test_a_photo_may_be_saved_again_but_not_replaced(workspace, accepted, photos):
    workspace.save("a", accepted, "ada", 0)
    photo = Image.open(photos / "a.jpg").copy()
    photo.save(photos / "a.jpg", quality=70, comment="tagged")
    assert workspace.read("a").work == accepted
    photo.rotate(180).save(photos / "a.jpg")
    with pytest.raises(CodbenchError, match="no longer the picture"):
        workspace.save("a", Work(), "ada", 1)


@pytest.mark.parametrize(
    ("edit", "message"),
    [(lambda text: text[:50], "damaged"), (lambda text: text.replace('t":1', 't":2'), "Upgrade")],
)
def test_an_unreadable_annotation_is_never_overwritten(workspace, accepted, edit, message):
    workspace.save("a", accepted, "ada", 0)
    workspace.file_of("a").write_text(text := edit(workspace.file_of("a").read_text()))
    with pytest.raises(CodbenchError, match=message):
        workspace.save("a", Work(), "ada", 1, overwrite=True)
    assert workspace.file_of("a").read_text() == text
    assert Tracker(workspace).stages["a"] == "draft"


def test_one_server_at_a_time_and_one_mode_to_a_folder(workspace, photos):
    with pytest.raises(CodbenchError, match="Another"), Workspace(photos).claimed():
        pass
    with pytest.raises(CodbenchError, match="not blind prompts"):
        Workspace(photos, workspace.work_dir, blind="sketch")


def test_a_finished_blind_prompt_cannot_change(photos):
    def sketch(x, tool="sketch"):
        strokes = [Stroke(tool=tool, points=[(x, 0), (9, 9), (0, 9)])]
        return Work(status="accepted", objects=[LabelledObject(strokes=strokes)])

    blind = Workspace(photos, blind="sketch")
    with pytest.raises(CodbenchError, match="nothing else"):
        blind.save("a", sketch(1, "scribble"), "ada", 0)
    blind.save("a", sketch(1), "ada", 0)
    with pytest.raises(CodbenchError, match="cannot change"):
        blind.save("a", sketch(2), "ada", 1)


def test_passes_and_search(workspace, accepted):
    workspace.save("a", accepted, "ada", 0)
    workspace.save("b", Work(status="skipped"), "ada", 0)
    found = Tracker(workspace)
    passes = {each: list(found.following(None, each)) for each in ("label", "skipped", "review")}
    assert passes == {"label": ["c"], "skipped": ["b"], "review": ["a"]}
    assert list(found.following("b", "all")) == ["c", "a"]
    assert [found.find(text) for text in ("2", " c.JPG", "A")] == ["b", "c", "a"]


def test_a_restart_reads_only_the_annotations_that_changed(workspace, accepted, monkeypatch):
    for name in "abc":
        workspace.save(name, accepted, "ada", 0)
    Tracker(workspace)
    workspace.save("b", Work(status="no-object"), "ada", 1)
    workspace.file_of("c").unlink()
    read = []
    monkeypatch.setattr(tracker, "read_annotation", lambda p: read.append(p) or read_annotation(p))
    assert Tracker(workspace).stages == {"a": "accepted", "b": "no-object", "c": "new"}
    assert read == [workspace.file_of("b")]


SAVE_FOREVER = """
import itertools, sys
from pathlib import Path
from codbench.annotate.annotation import Work
from codbench.annotate.workspace import Workspace

workspace = Workspace(Path(sys.argv[1]))
drawn = Work(objects=[{"strokes": [{"tool": "sketch", "points": [(1.25, 2.5)] * 20_000}]}])
with workspace.claimed():
    stored = workspace.read("b")
    for revision in itertools.count(stored.revision if stored else 0):
        workspace.save("b", drawn.model_copy(update={"seconds": revision + 1.0}), "ada", revision)
        print(revision + 1, flush=True)
"""


def test_kill_9_during_a_save_leaves_every_annotation_whole(photos, accepted):
    workspace = Workspace(photos)
    with workspace.claimed():
        workspace.save("a", accepted, "ada", 0)
    for delay in np.random.default_rng(0).uniform(0, 5e-4, 3):
        command = [sys.executable, "-c", SAVE_FOREVER, photos]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as saver:
            confirmed = [saver.stdout.readline()]
            while len(os.listdir(workspace.annotations)) < 3:  # noqa: PTH208 - until it is writing
                assert saver.poll() is None
            time.sleep(delay)
            saver.kill()
            confirmed += saver.stdout.readlines()
        with workspace.claimed():
            assert sorted(each.name for each in workspace.annotations.iterdir()) == [
                "a.json",
                "b.json",
            ]
        assert workspace.read("a").work == accepted
        last = json.loads(workspace.file_of("b").read_text())
        assert last["seconds"] == last["revision"] >= int(confirmed[-1])
        assert len(last["objects"][0]["strokes"][0]["points"]) == 20_000
