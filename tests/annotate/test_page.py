"""The page in Chromium, against a server on loopback, with the model `fill`."""

import shutil
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest

from codbench import Prompt
from codbench.annotate.masks import image_mask
from codbench.annotate.workspace import Workspace
from codbench.engine.checkpoint import read_checkpoint
from codbench.io.images import read_mask
from codbench.prompts import read_prompts

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

SIZE = (160, 120)
LOOP = [(20, 20), (70, 24), (80, 70), (40, 90), (18, 60), (20, 24)]
FAR_LOOP = [(120, 20), (150, 20), (150, 50), (120, 50), (120, 22)]
STOP_THE_CLOCK = "window.now = 0; performance.now = () => window.now; null"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


class Tab:
    def __init__(self, page):
        self.page, self.press = page, page.keyboard.press

    def shows(self, **texts):
        for element, text in texts.items():
            expect(self.page.locator(f"#{element}")).to_have_text(text)

    def on_screen(self, points):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        box = self.page.locator("#photo").bounding_box()
        return ((np.array(points) + 0.5) * box["width"] / SIZE[0] + (box["x"], box["y"])).tolist()

    def draw(self, points, button="left", saved=True):
        first, *rest = self.on_screen(points)
        self.page.mouse.move(*first)
        self.page.mouse.down(button=button)
        for place in rest:
            self.page.mouse.move(*place)
        self.page.mouse.up(button=button)
        if saved:
            self.shows(saving="Saved")

    def zoom_to(self, percent):
        while (now := int(self.page.inner_text("#zoom")[:-1])) != percent:
            self.press("-" if now > percent else "+")
            expect(self.page.locator("#zoom")).not_to_have_text(f"{now}%")

    def painted(self, points):
        """Whether the mask layer covers each of these points of the image."""
        return self.page.evaluate(
            """places => places.map(([x, y]) => {
                const { left, top } = masks.getBoundingClientRect();
                return masks.getContext("2d").getImageData(x - left, y - top, 1, 1).data[3] > 0;
            })""",
            self.on_screen(points),
        )


@pytest.fixture
def visit(browser):
    """Opens a tab. A script error, or a request to anywhere else, fails the test."""
    context = browser.new_context(viewport={"width": 1000, "height": 640}, has_touch=True)
    problems = []

    def open_tab(address, name="a"):
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda sent: sent.url.startswith(address) or problems.append(sent.url))
        page.goto(address)
        (tab := Tab(page)).shows(name=name)
        return tab

    yield open_tab
    context.close()
    assert problems == []


def stored(photos, name, **options):
    return Workspace(photos, **options).read(name)


def mask_of(photos, name):
    return image_mask(stored(photos, name).objects, SIZE)


def test_draw_accept_restart_export_and_train(launch, visit, photos, tmp_path, cli, fill):
    process, address = launch("--model", "fill", "--model-labelled")
    tab = visit(address)
    tab.draw(LOOP)
    assert tab.painted([(50, 50), (130, 30)]) == [True, False]
    tab.press("Enter")
    tab.shows(name="b")
    tab.draw(FAR_LOOP)

    process.kill()
    process.wait()
    tab.draw(LOOP, saved=False)
    tab.shows(saving="Not saved")
    launch("--model", "fill", "--model-labelled", port=urlsplit(address).port)
    tab.shows(saving="Saved")
    tab.page.close()

    tab = visit(address, "b")
    assert tab.painted([(50, 50), (130, 30), (100, 100)]) == [True, True, False]
    tab.press("Enter")
    tab.shows(name="c", counts="2 of 3 done")
    tab.press("ArrowRight")
    tab.shows(name="a", status="Accepted", credit="ada with fill")
    tab.page.get_by_label("Export").select_option("Training folder")
    expect(tab.page.get_by_role("alert")).to_contain_text("Wrote 2 of 3 images")

    (exported,) = (photos / "codbench-labels/exports").iterdir()
    expected = fill.predict(photos / "a.jpg", Prompt.of(sketch=[LOOP])) > 127
    assert np.array_equal(read_mask(exported / "GT/a.png"), expected)
    options = [f"data.train={exported}", "train_cfg.max_epochs=1", "train_dataloader.batch_size=2"]
    cli("train", "conv-demo", "--work-dir", tmp_path / "run", "--cfg-options", *options)
    assert read_checkpoint(tmp_path / "run/model.safetensors").history.image_set.count == 2


def test_the_same_stroke_gives_the_same_mask_at_any_zoom_and_turn(serve, visit, photos):
    tab, shown = visit(serve()), {}
    for name, percent in [("a", 50), ("b", 200), ("c", 200)]:
        tab.shows(name=name)
        tab.zoom_to(percent)
        if name == "b":
            tab.draw([(10, 10), (40, 30)], button="middle", saved=False)  # pans
        tab.draw(LOOP)
        shown[name] = tab.page.evaluate("[photo.naturalWidth, photo.naturalHeight]")
        tab.press("ArrowRight")
    assert shown == {name: list(SIZE) for name in "abc"}
    assert mask_of(photos, "a").sum() > 3000
    assert all(np.array_equal(mask_of(photos, name), mask_of(photos, "a")) for name in "bc")


def test_corrections_objects_and_undo(serve, visit, photos):
    tab, probes = visit(serve()), [(50, 50), (30, 35), (100, 100), (130, 30)]

    def check(*expected):
        tab.shows(saving="Saved")
        mask = mask_of(photos, "a")
        assert [mask[y, x] for x, y in probes] == tab.painted(probes) == list(map(bool, expected))

    tab.draw(LOOP)
    tab.draw(probes[:1], button="right")
    check(0, 1, 0, 0)
    tab.press("e")
    tab.draw(probes[1:2])
    tab.press("b")
    tab.draw(probes[2:3])
    check(0, 0, 1, 0)
    tab.press("n")
    tab.press("2")
    tab.draw([(150, 50), (120, 20)])
    check(0, 0, 1, 1)
    assert len(stored(photos, "a").objects) == 2
    tab.press("Delete")
    check(0, 0, 1, 0)
    for _ in range(5):
        tab.press("Control+z")
    check(1, 1, 0, 0)
    tab.press("Control+Shift+z")
    check(0, 1, 0, 0)


def test_a_tighter_loop_is_another_try_and_a_small_one_is_a_hole(serve, visit):
    tab, centre = visit(serve()), np.array([48, 52])
    for scale in (1.2, 1, 0.3):
        tab.draw(centre + scale * (LOOP - centre))
    assert tab.painted([(17, 18), (30, 30), centre]) == [False, True, False]
    for key in ("e", "Enter"):
        tab.press(key)
    tab.shows(name="b")
    expect(tab.page.locator("[data-tool=sketch]")).to_have_attribute("aria-pressed", "true")


def test_no_object_skip_and_review(serve, visit, photos):
    tab = visit(serve())
    tab.press("Enter")
    expect(tab.page.get_by_role("alert")).to_contain_text("Draw the object first")
    for key, following in [("0", "b"), ("s", "c")]:
        tab.press(key)
        tab.shows(name=following)
    tab.draw(LOOP)
    tab.press("Enter")
    expect(tab.page.get_by_role("alert")).to_contain_text("Nothing is left to label")
    tab.page.get_by_label("Your name").fill("<b>bo</b>")
    tab.page.get_by_label("Your name").press("Enter")
    tab.page.get_by_label("Pass").select_option("Review")
    tab.shows(name="a")
    tab.press("Enter")
    tab.shows(name="c", counts="2 of 3 done, 1 skipped, 1 reviewed")
    tab.press("ArrowRight")
    tab.shows(status="Approved by <b>bo</b>")
    assert [stored(photos, each).status for each in "abc"] == ["no-object", "skipped", "accepted"]


@pytest.mark.parametrize(("choice", "x"), [("Keep mine", 130), ("Show the other version", 50)])
def test_a_second_tab_asks_before_it_overwrites(serve, visit, photos, choice, x):
    address = serve()
    first, second = visit(address), visit(address)
    first.draw(LOOP)
    second.draw(FAR_LOOP, saved=False)
    second.page.get_by_role("button", name=choice).click()
    second.shows(saving="Saved")
    assert second.painted([(x, 40), (180 - x, 40)]) == [True, False]
    assert mask_of(photos, "a")[40, [x, 180 - x]].tolist() == [True, False]


def test_a_stroke_is_saved_while_the_model_is_still_busy(serve, visit, photos, fill, monkeypatch):
    released, encode = threading.Event(), fill.encode
    monkeypatch.setattr(fill, "encode", lambda path: released.wait(60) and encode(path))
    tab = visit(serve())
    with tab.page.expect_response("**/api/save?*"):
        tab.draw(LOOP, saved=False)
    assert stored(photos, "a").objects[0].answer is None
    tab.press("Enter")
    released.set()
    tab.shows(name="b")
    assert stored(photos, "a").status == "accepted" and mask_of(photos, "a")[50, 50]


def test_a_finger_and_a_pen_draw_and_two_fingers_zoom(serve, visit, photos):
    tab = visit(serve())
    send = tab.page.context.new_cdp_session(tab.page).send

    def touch(*fingers):
        for step, places in enumerate(zip(*map(tab.on_screen, fingers), strict=True)):
            points = [dict(x=x, y=y, id=index) for index, (x, y) in enumerate(places)]
            kind = "touchMove" if step else "touchStart"
            send("Input.dispatchTouchEvent", dict(type=kind, touchPoints=points))
        send("Input.dispatchTouchEvent", dict(type="touchEnd", touchPoints=[]))

    touch(LOOP)
    zoom = tab.page.inner_text("#zoom")
    touch([(40, 60), (50, 60), (60, 60)], [(120, 60), (110, 60), (100, 60)])
    expect(tab.page.locator("#zoom")).not_to_have_text(zoom)
    kinds = ["mousePressed", *["mouseMoved"] * len(FAR_LOOP), "mouseReleased"]
    for kind, (x, y) in zip(
        kinds, tab.on_screen([*FAR_LOOP[:1], *FAR_LOOP, (120, 22)]), strict=True
    ):
        pen = dict(type=kind, x=x, y=y, pointerType="pen", button="left")
        send("Input.dispatchMouseEvent", pen)
    touch(LOOP)  # a palm, now that there is a pen
    tab.shows(saving="Saved")
    assert [len(each.strokes) for each in stored(photos, "a").objects] == [1, 1]
    assert mask_of(photos, "a")[40, [50, 100, 130]].tolist() == [True, False, True]


def test_blind_mode_shows_no_mask_and_keeps_the_time(serve, visit, photos):
    tab = visit(serve(blind="sketch", time_limit=30), name="")  # a name may tell the species
    tab.shows(number="#1")
    tab.page.evaluate(STOP_THE_CLOCK)

    def wait(seconds):
        tab.page.evaluate(f"window.now += {seconds * 1000}")

    expect(tab.page.locator("#cover")).to_be_visible()
    wait(100)  # the clock has not started
    tab.press("Enter")
    tab.draw([(-3, 10), (-2, 40), (-3, 70)], saved=False)  # beside the image: no mark
    wait(4)
    tab.draw(LOOP)
    assert tab.painted([(50, 50)]) == [False]
    wait(17)
    tab.press("Enter")
    tab.shows(number="#2")
    wait(10)
    tab.draw(FAR_LOOP)
    tab.page.reload()
    tab.shows(number="#2", clock="20 s left")
    tab.page.evaluate(STOP_THE_CLOCK)
    tab.press("Enter")
    wait(25)
    tab.shows(number="#3")
    expect(tab.page.locator("#cover")).to_be_visible()
    tab.page.get_by_label("Export").select_option("Prompt file")
    expect(tab.page.get_by_role("alert")).to_contain_text("Wrote 2 of 3 images")
    images = read_prompts(next(photos.glob("codbench-blind-sketch/exports/*.json"))).images
    times = [(each.seconds_to_first_stroke, each.seconds) for each in images.values()]
    assert times == [(4, 21), (10, 30)]
    assert np.allclose(images["a"].prompt.objects[0].sketch[0], LOOP, atol=0.02)
