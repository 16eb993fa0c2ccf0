import shutil

import pytest

from codbench.io.shipped import REPORTED_ROOT
from codbench.report.leaderboard import write_leaderboard
from codbench.results.store import write_record

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

MARKUP = "</script><b>x</b>"


@pytest.fixture(scope="module")
def site(make, tmp_path_factory):
    folder = tmp_path_factory.mktemp("boards")
    cost = dict(parameters=25_000_000, latency_ms=80, hardware="CPU")
    provenance = dict(command="codbench train beta --seed 0", config={"neck": MARKUP})
    for record in [
        make("beta", 0.1, seen_in_training=["image-002"], **cost, **provenance),
        make("alpha", 0.2, **cost | dict(hardware="GPU")),
        make(MARKUP, 0.4),
        make("partial", 0.05, count=6, expected=12),
        make("alpha", test_name="reef", scene=1),
        make("drawn", prompt="sketch/human/drawn"),
        make("traced", prompt="sketch/simulated/outline"),
        make("fill", 0.4, prompt="sketch/simulated/outline", trained=False),
        make("no edge loss", group="losses"),
    ]:
        write_record(folder / "records", record)
    shutil.copytree(REPORTED_ROOT, folder / "reported")
    write_leaderboard(folder)
    return folder / "site"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, site):
    """The first page. A console error, or a request that leaves the folder, fails the test."""
    page, problems = browser.new_page(), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda sent: sent.url.startswith(site.as_uri()) or problems.append(sent.url))
    page.goto((site / "index.html").as_uri())
    yield page
    page.close()
    assert problems == []


def main_board(page):
    return page.locator(".board", has_text="beta")


def names(board):
    return board.locator("tbody").first.locator("tr:visible a")


def test_sorting_by_keyboard(page):
    board = main_board(page)
    expect(names(board)).to_have_text(["beta", "alpha", MARKUP])
    board.get_by_role("button", name="MAE").focus()
    page.keyboard.press("Enter")
    expect(board.locator("[aria-sort=ascending]").first).to_have_text("MAE")
    page.keyboard.press("Space")
    expect(names(board)).to_have_text([MARKUP, "alpha", "beta"])


def test_filters_and_metrics(page):
    page.get_by_label("Method").fill("ALPHA")
    expect(page.locator("tbody tr:visible a")).to_have_text(["alpha", "alpha"])
    page.get_by_label("Test set").select_option("reef")
    expect(page.locator("h2:visible")).to_have_text(["reef"])
    page.get_by_label("max F").check()
    page.get_by_label("MAE").uncheck()
    expect(page.locator("th[data-key]:visible")).to_have_text(
        ["S", "weighted F", "mean E", "max F"]
    )
    page.get_by_label("Method").fill("nobody")
    expect(page.get_by_role("status")).to_have_text("No row matches.")


def test_plots_follow_the_table_and_keep_machines_apart(page):
    board = main_board(page)
    board.locator(".plots").evaluate("details => details.open = true")
    expect(board.locator("polyline")).to_have_count(9)
    expect(board.locator("figcaption", has_text="latency")).to_contain_text(["CPU", "GPU"])
    expect(board.locator(".key li").last).to_have_text(f"#3 {MARKUP}")
    page.get_by_label("Method").fill("beta")
    expect(board.locator("polyline")).to_have_count(3)
    expect(board.locator("circle")).to_have_count(2)


def test_a_run_has_its_page(page):
    names(main_board(page)).first.click()
    expect(page.locator("h1")).to_have_text("beta on pond")
    page.get_by_text("Config").click()
    for text in ("codbench train beta --seed 0", MARKUP, "25,000,000", "Without leaks"):
        expect(page.get_by_text(text)).to_be_visible()
    page.get_by_role("link", name="Rank 1 of 3").click()
    expect(main_board(page)).to_be_in_viewport()


def test_no_sorting_moves_a_row_to_another_table_and_every_page_fits_a_phone(page):
    members = """() => [...document.querySelectorAll('tbody')].map(
        body => [...body.querySelectorAll('.name > :first-child')]
            .map(name => name.textContent).sort())"""
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("nav a")).to_have_text(["No prompt", "Sketch", "Ablations", "Reported"])
    tables = []
    for index in range(4):
        page.locator("nav a").nth(index).click()
        page.wait_for_load_state()
        tables += (before := page.evaluate(members))
        page.evaluate("document.querySelectorAll('th button').forEach(button => button.click())")
        assert page.evaluate(members) == before
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for alone in (["partial"], ["drawn"], ["fill", "traced"]):
        assert alone in tables
    assert all(len(table) == len(set(table)) for table in tables)  # SAM's prompts stand apart
    expect(page.locator("[data-key=e_not_stated] button")).to_have_count(0)
