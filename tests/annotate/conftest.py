import re
import subprocess
import sys
import threading
from contextlib import ExitStack

import cv2
import numpy as np
import pytest
from PIL import Image

import codbench
from codbench.annotate.annotation import Answer, LabelledObject, Stroke, Work
from codbench.annotate.assistant import Assistant
from codbench.annotate.tracker import Tracker
from codbench.annotate.workspace import Workspace

SIZE = (160, 120)


def picture(seed, size=SIZE):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return Image.fromarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))


@pytest.fixture
def photos(tmp_path):
    """a and b are plain. c is a, stored on its side with an EXIF turn."""
    folder = tmp_path / "photos"
    folder.mkdir()
    picture(0).save(folder / "a.jpg", quality=95)
    picture(1).save(folder / "b.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    picture(0).transpose(Image.ROTATE_90).save(folder / "c.JPG", quality=95, exif=exif)
    return folder


@pytest.fixture
def rectangle():
    """Makes an object whose mask is the pixels [top:bottom, left:right]."""

    def make(left, top, right, bottom, *strokes):
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) - 0.5
        return LabelledObject(
            strokes=[Stroke(tool="sketch", points=corners.tolist()), *strokes],
            answer=Answer(outline=[corners.tolist()]),
        )

    return make


@pytest.fixture
def accepted(rectangle):
    return Work(status="accepted", objects=[rectangle(10, 20, 50, 40)])


@pytest.fixture(scope="session")
def fill():
    return codbench.load("fill")


@pytest.fixture
def make_app(photos, fill):
    api = pytest.importorskip("codbench.annotate.api")
    with ExitStack() as stack:

        def make(token=None, predictor=fill, **options):
            workspace = Workspace(photos, origin="model-labelled", **options)
            stack.enter_context(workspace.claimed())
            assistant = None if workspace.blind else Assistant(predictor)
            return api.make_app(api.Routes(workspace, Tracker(workspace), assistant, "ada"), token)

        yield make


@pytest.fixture
def serve(make_app):
    """Serves the photos from a thread, on a free loopback port. Returns the address."""
    from codbench.annotate.server import listen, web_server

    with ExitStack() as stack:

        def start(**options):
            listener, server = listen("127.0.0.1", 0), web_server(make_app(**options))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return f"http://127.0.0.1:{listener.getsockname()[1]}/"

        yield start


@pytest.fixture
def launch(photos):
    """Runs the real command. Returns its process and the address that it printed."""
    pytest.importorskip("uvicorn")
    with ExitStack() as stack:

        def start(*options, port=0):
            words = ["annotate", photos, "--author", "ada", "--port", port, *options]
            command = [sys.executable, "-m", "codbench", *map(str, words)]
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            return process, re.search(r"http://\S+", process.stdout.readline().decode())[0]

        yield start
