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

LOOPS = [(315, 135, 30, 30), (263, 243, 40, 32), (170, 115, 46, 40)]  # centre x, y, and radii


def sketch(page: Page, x: float, y: float, across: float, down: float) -> None:
    box, turn = page.locator("#photo").bounding_box(), np.linspace(0.4, 6.9, 50)
    wobble = 1 + 0.06 * np.sin(3 * turn) + 0.01 * turn
    loop = np.column_stack([x + across * wobble * np.cos(turn), y + down * wobble * np.sin(turn)])
    places = loop * box["width"] / chelsea().shape[1] + (box["x"], box["y"])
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
            for each in LOOPS:
                sketch(page, *each)
            page.screenshot(path=Path(__file__).with_name("annotate.jpg"), quality=88)
        finally:
            server.terminate()
