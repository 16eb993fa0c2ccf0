"""Retakes annotate.jpg, on scikit-image's CC0 photo of a cat. Needs Playwright and Chromium."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, sync_playwright
from skimage.data import chelsea

TURN = np.linspace(0.4, 6.9, 50)[:, None]
WOBBLE = 1 + 0.08 * np.sin(3 * TURN) + 0.01 * TURN
STROKES = [
    ("Box", [(292, 108), (344, 163)]),
    ("Box", [(228, 222), (294, 268)]),
    ("Sketch", (172, 116) + (38, 31) * WOBBLE * np.hstack([np.cos(TURN), np.sin(TURN)])),
]


def draw(page: Page, tool: str, points: np.ndarray) -> None:
    page.locator("#tools").get_by_text(tool).click()
    box = page.locator("#photo").bounding_box()
    places = np.array(points) * box["width"] / chelsea().shape[1] + (box["x"], box["y"])
    page.mouse.move(*places[0])
    page.mouse.down()
    for place in places:
        page.mouse.move(*place)
    page.mouse.up()
    page.wait_for_function("() => saving.textContent === 'Saved'")


with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    Image.fromarray(chelsea()).save(Path(folder, "chelsea.png"))
    options = ["--model", "sam2-tiny", "--author", "demo", "--model-labelled", "--port", "0"]
    command = [sys.executable, "-m", "codbench", "annotate", folder, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            browser = driver.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
            page = browser.new_page(viewport={"width": 1180, "height": 740})
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            page.get_by_text("Object 1: draw it").wait_for()
            for each in STROKES:
                draw(page, *each)
            page.screenshot(path=Path(__file__).with_name("annotate.jpg"), quality=88)
        finally:
            server.terminate()
