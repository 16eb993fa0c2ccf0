"""Retakes leaderboard.png. Run `codbench leaderboard` first. Needs Playwright and Chromium."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent
SITE = HERE.parents[1] / "leaderboards/site"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("page", nargs="?", default="index.html", help="Such as sketch.html.")
parser.add_argument("--dataset", default="", help="Show this test set only.")
arguments = parser.parse_args()

with sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1240, "height": 800})
    page.goto((SITE / arguments.page).as_uri())
    page.get_by_label("Test set").select_option(arguments.dataset)
    board = page.locator(".board:visible").first
    board.locator(".plots").evaluate("details => details.open = true")
    board.locator("svg").first.wait_for()
    bottom = board.evaluate("board => board.getBoundingClientRect().bottom + scrollY")
    clip = {"x": 0, "y": 0, "width": 1240, "height": bottom + 12}
    page.screenshot(path=HERE / "leaderboard.png", full_page=True, clip=clip)
