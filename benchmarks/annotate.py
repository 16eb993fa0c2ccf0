"""The labelling page in Chromium: pen-up to mask beside encoding, and opening large folders."""

import argparse
import os
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

import codbench
from codbench.annotate.annotation import Work
from codbench.annotate.api import Routes, make_app
from codbench.annotate.assistant import Assistant
from codbench.annotate.server import listen, web_server
from codbench.annotate.tracker import Tracker
from codbench.annotate.workspace import Workspace
from codbench.data.splits import find_split
from codbench.engine.predictor import Predictor
from codbench.io.images import read_image

REPEATS = 7
# From pen-up until the mask's pixels are on its canvas; reading one back waits for the drawing.
STOPWATCH = """() => {
    window.delay = new Promise((resolve) => addEventListener("pointerup", (event) => {
        const changed = new MutationObserver(() => {
            if (saving.textContent === "Thinking…") return;
            changed.disconnect();
            requestAnimationFrame(() => {
                masks.getContext("2d").getImageData(0, 0, 1, 1);
                resolve(performance.now() - event.timeStamp);
            });
        });
        changed.observe(saving, { childList: true });
    }, { once: true, capture: true }));
}"""


@contextmanager
def opened(browser: Browser, folder: Path, predictor: Predictor) -> Iterator[tuple[Page, float]]:
    """The page, and the milliseconds from listing the folder to showing its first image."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    assistant = Assistant(predictor)
    start, workspace = time.perf_counter(), Workspace(folder, origin="model-labelled")
    with workspace.claimed(), listen("127.0.0.1", 0) as listener:
        server = web_server(make_app(Routes(workspace, Tracker(workspace), assistant, "script")))
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            page.goto(f"http://127.0.0.1:{listener.getsockname()[1]}/")
            page.wait_for_function("() => photo.naturalWidth > 0")
            yield page, 1000 * (time.perf_counter() - start)
        finally:
            page.close()
            server.should_exit = True
            thread.join()


def pen_up_to_mask(page: Page) -> float:
    box, delays = page.locator("#photo").bounding_box(), []
    turn = np.linspace(0, 6.2, 30)
    for radius in np.linspace(0.25, 0.35, REPEATS + 1):
        xs = box["x"] + box["width"] * (0.5 + radius * np.cos(turn))
        ys = box["y"] + box["height"] * (0.5 + radius * np.sin(turn))
        page.mouse.move(xs[0], ys[0])
        page.mouse.down()
        for x, y in zip(xs, ys, strict=True):
            page.mouse.move(x, y)
        page.evaluate(STOPWATCH)
        page.mouse.up()
        delays.append(page.evaluate("() => delay"))
        page.keyboard.press("z")
        page.wait_for_function("() => saving.textContent === 'Saved'")
    return statistics.median(delays[1:])  # the first may wait for the encoder


def milliseconds(work, *arguments) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work(*arguments)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def strokes(browser: Browser, predictor: Predictor, photo: Path, scratch: Path) -> None:
    print(f"| {predictor.name} | Encode, ms | Model's answer, ms | Pen-up to mask, ms ", end="")
    print("| Against encoding (target: under 0.2) |\n|---|---|---|---|---|")
    for size in ((1024, 683), (6000, 4000)):
        (folder := scratch / str(size[0])).mkdir()
        Image.fromarray(read_image(photo)).resize(size).save(file := folder / "a.jpg", quality=92)
        encoding = milliseconds(predictor.encode, file)
        loop = np.array([(1, 1), (3, 1), (3, 3), (1, 3)]) * size / 4
        asked = predictor.encode(file), codbench.Prompt.of(sketch=[loop]), (1024, 683)
        answering = milliseconds(predictor.answer, *asked)
        with opened(browser, folder, predictor) as (page, _):
            delay = pen_up_to_mask(page)
        figures = f"{encoding:.0f} | {answering:.0f} | {delay:.0f} | {delay / encoding:.2f}"
        print(f"| {size[0]} x {size[1]} | {figures} |")


def folder_of(count: int, labelled: int, photo: Path, scratch: Path) -> Path:
    (folder := scratch / f"{count}-{labelled}").mkdir()
    first = shutil.copyfile(photo, folder / "00000.jpg")
    for number in range(1, count):
        os.link(first, folder / f"{number:05}.jpg")
    with (workspace := Workspace(folder, origin="model-labelled")).claimed():
        if labelled:
            workspace.save("00000", Work(status="no-object"), "script", 0)
        for number in range(1, labelled):
            os.link(workspace.file_of("00000"), workspace.file_of(f"{number:05}"))
        Tracker(workspace)  # as the server that saved them would have left it
    return folder


def folders(browser: Browser, photo: Path, scratch: Path) -> None:
    """With `fill`, so that loading and running a model hides nothing."""
    cases, fill = [(10, 0), (10_000, 0), (10_000, 9_990)], codbench.load("fill")
    made, times = [folder_of(*case, photo, scratch) for case in cases], [[] for _ in cases]
    for _ in range(5):
        for folder, taken in zip(made, times, strict=True):
            with opened(browser, folder, fill) as (_, delay):
                taken.append(delay)
    print("| Images | Labelled | To the first image, ms | Against 10 images (target: under 2) |")
    print("|---|---|---|---|")
    medians = [statistics.median(each) for each in times]
    for (count, labelled), median in zip(cases, medians, strict=True):
        print(f"| {count:,} | {labelled:,} | {median:.0f} | {median / medians[0]:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="cod-sketch")
    options = parser.parse_args()
    photo = find_split("CAMO", options.data).pairs[0].image
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        strokes(browser, codbench.load(options.model), photo, Path(scratch))
        print()
        folders(browser, photo, Path(scratch))


if __name__ == "__main__":
    main()
