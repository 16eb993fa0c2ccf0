"""Requests go to the application in this process, or to the real command on loopback."""

import importlib
import io
import signal
import sys
import threading

import numpy as np
import pytest
from PIL import Image

from codbench import Prompt
from codbench.annotate.annotation import LabelledObject, Stroke
from codbench.annotate.assistant import Assistant
from codbench.annotate.masks import object_mask
from codbench.errors import CodbenchError
from codbench.io.images import read_image
from codbench.prompts import read_prompts

TestClient = pytest.importorskip("fastapi.testclient").TestClient

OWN = "http://127.0.0.1:8765"
LOOP = [[20.3, 20.1], [90.7, 30.2], [70.1, 100.9], [25.5, 80.4]]
SKETCH = {"strokes": [{"tool": "sketch", "points": LOOP}]}


def keyed(client):
    client.params = {"key": client.get("/api/settings").json()["key"]}
    return client


def call(client, route, body=None, headers=None, **query):
    method, params = "GET" if body is None else "POST", {**client.params, **query}
    return client.request(method, f"/api/{route}", params=params, json=body, headers=headers)


def saving(**work):
    return {"work": work, "author": "ada", "revision": 0}


@pytest.fixture
def client(make_app):
    return keyed(TestClient(make_app(), base_url=OWN))


def test_the_answer_is_the_models_prediction(client, fill, photos):
    answer = call(client, "answer", SKETCH, name="c").json()
    expected = fill.predict(photos / "c.JPG", Prompt.of(sketch=[LOOP])) > 127
    assert np.array_equal(
        object_mask(LabelledObject(**SKETCH, answer=answer), (160, 120)), expected
    )
    assert answer["model"] == {"name": "fill", "digest": fill.digest}


def test_the_next_images_are_encoded_ahead_and_once(fill, photos, monkeypatch):
    encoded, encode, all_done = [], fill.encode, threading.Event()

    def counting(path):
        encoded.append(path)
        if len(encoded) == 3:
            all_done.set()
        return encode(path)

    monkeypatch.setattr(fill, "encode", counting)
    assistant, files = Assistant(fill), sorted(photos.iterdir())
    assistant.prepare(files)
    assert all_done.wait(60)
    for file in files:
        assert assistant.answer(file, [Stroke(tool="sketch", points=LOOP)]).outline
    assert encoded == files


@pytest.mark.parametrize(
    ("name", "mode", "orientation"),
    [("x.tif", "RGB", 6), ("x.png", "L", 3), ("x.jpg", "CMYK", 1), ("x.webp", "RGB", 8)],
)
def test_the_browser_gets_what_the_model_sees(make_app, photos, name, mode, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.open(photos / "b.png").convert(mode).save(photos / name, exif=exif)
    client = keyed(TestClient(make_app(), base_url=OWN))
    sent = Image.open(io.BytesIO(call(client, "photo", name="x").content))
    assert sent.format in ("JPEG", "PNG") and not sent.getexif()
    assert np.abs(np.asarray(sent, int) - read_image(photos / name)).mean() < 2


def test_a_damaged_photo_is_named_and_can_be_passed(client, photos):
    (photos / "a.jpg").write_bytes((photos / "a.jpg").read_bytes()[:900])
    opened = call(client, "open", name="a").json()
    assert "a.jpg" in opened["problem"] and opened["upcoming"] == ["b", "c"]


def test_nothing_outside_the_folder_is_served(make_app, photos, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "private.png")
    (photos / "link.png").symlink_to(tmp_path / "private.png")
    client = keyed(TestClient(make_app(), base_url=OWN))
    for name in ("link", "../private", "../private.png", str(tmp_path / "private.png")):
        assert call(client, "photo", name=name).status_code == 400
        assert call(client, "save", saving(status="no-object"), name=name).status_code == 400
    assert client.get("/%2e%2e/api.py").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": OWN, "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # through ssh -L
        ({"Host": "[::1]:8765"}, 200),
        ({"Host": "other.invalid:8765"}, 403),
        ({"Host": "127.0.0.1.other.invalid"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_its_own_page_is_answered(client, photos, headers, status):
    assert call(client, "photo", None, headers, name="a").status_code == status
    assert call(client, "save", saving(status="skipped"), headers, name="a").status_code == status
    assert (photos / "codbench-labels/annotations/a.json").exists() == (status == 200)


def test_another_address_needs_the_token(make_app):
    from codbench.annotate.server import token_for

    assert token_for("127.0.0.1") is None and token_for("::1") is None
    token = token_for("0.0.0.0")
    assert len(token) > 20 and token != token_for("0.0.0.0")
    tablet = TestClient(make_app(token))
    for path in ("/", "/api/settings", "/?token=wrong", "/?token=é"):
        assert tablet.get(path).status_code == 403
    assert token not in str(tablet.get("/", params={"token": token}).url)
    assert call(keyed(tablet), "photo", name="a").status_code == 200
    assert call(tablet, "photo", None, {"Origin": OWN}, name="a").status_code == 403


def test_a_request_has_a_size_limit(client):
    assert client.post("/api/save", content=bytes(16 * 2**20 + 1)).status_code == 413
    assert client.post("/api/save", content=iter([b"{}"])).status_code == 411


def test_a_page_of_another_folder_cannot_save(client, make_app, tmp_path):
    other = TestClient(make_app(work_dir=tmp_path / "other"), base_url=OWN)
    other.params = client.params
    assert "another folder" in call(other, "save", saving(), name="a").json()["error"]


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (dict(status="accepted"), "needs an object"),
        (dict(status="accepted", objects=[SKETCH]), "before its mask"),
        (dict(status="no-object", objects=[SKETCH]), "cannot have marks"),
        (dict(objects=[{"strokes": [{"tool": "point", "points": [[1e9, 0]]}]}]), "less than"),
        (dict(objects=[{"strokes": [{"tool": "brush", "points": LOOP}]}]), "width"),
    ],
)
def test_work_that_makes_no_sense_is_refused(client, work, message):
    assert message in call(client, "save", saving(**work), name="a").json()["error"]


def test_blind_mode_gives_no_mask_and_writes_its_prompts_on_ctrl_c(launch, photos):
    httpx = pytest.importorskip("httpx")
    process, address = launch("--blind")
    assert address.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=address, trust_env=False) as client:
        assert "no mask" in call(keyed(client), "answer", SKETCH, name="a").json()["error"]
        call(client, "save", saving(status="accepted", objects=[SKETCH]), name="a")
    process.send_signal(signal.SIGINT)
    assert process.wait() == 0
    prompts = read_prompts(photos / "codbench-blind-sketch/blind-sketch.json")
    assert prompts.images["a"].prompt.objects[0].sketch[0].tolist() == LOOP


def test_mistakes_on_the_command_line(cli, photos):
    assert str(photos) in cli("annotate", photos.parent, status=1).err
    assert "--blind" in cli("annotate", photos, "--time-limit", 30, status=1).err
    assert "sketch" in cli("annotate", photos, "--blind", "--prompt-type", "scetch", status=1).err
    assert "no finished" in cli("export-labels", photos, photos.parent / "out", status=1).err


def test_a_model_that_takes_no_prompt_is_refused(fill, monkeypatch):
    monkeypatch.setattr(fill.model, "prompt_types", ())
    with pytest.raises(CodbenchError, match="takes no prompt"):
        Assistant(fill)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "codbench.annotate.server", raising=False)
    with pytest.raises(CodbenchError, match=r"codbench\[annotate\]"):
        importlib.import_module("codbench.annotate.server")
