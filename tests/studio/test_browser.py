"""The page in a real Chromium, with the real model."""

import io
import json
import re

import numpy as np
import pytest
from follow import balls
from PIL import Image
from playwright.sync_api import expect
from studio.driving import CHROMIUM, Studio, browser

from masktrail.core import Mask, Picture
from masktrail.store import Run
from masktrail.video import write_video

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

MARKUP = '<img src=x onerror="document.title=1"> =1+1'


@pytest.fixture(scope="module")
def chromium():
    with browser() as launched:
        yield launched


def stored(folder):
    with Run.open(folder) as run:
        return {frame.index: balls.masks_in(frame) for frame in run.frames()}


def colour_at(studio, x, y):
    left, top = studio.place(x, y)
    shot = studio.page.screenshot(clip={"x": left, "y": top, "width": 1, "height": 1})
    return np.array(Image.open(io.BytesIO(shot)).convert("RGB"), int)[0, 0]


def test_prompt_follow_correct_undo_kill_reopen_and_export(chromium, frames, tmp_path):
    with Studio(chromium, frames, tmp_path, "--preset", "fast") as studio:
        page = studio.page
        studio.type("#new-class", MARKUP)
        studio.click(50, 50)
        studio.click(80, 50, button="right")
        studio.drag(250, 110, 290, 150)
        expect(page.locator("#objects .title")).to_have_text([f"{MARKUP} 1", f"{MARKUP} 2"])
        assert page.title().startswith("balls")
        assert balls.agree(stored(tmp_path)[0], balls.rolling(0)[1])

        page.get_by_role("button", name="Follow 2 objects").click()
        page.wait_for_selector("#picture[data-frame]:not([data-frame='0'])")
        assert len(stored(tmp_path)) < 40, "results are shown as they come"
        page.click("#stop")
        studio.idle()
        studio.press("f")
        studio.shows(39)
        studio.idle()
        followed = stored(tmp_path)
        assert all(balls.agree(followed[index], balls.rolling(index)[1], 0.8) for index in range(40))

        # The second ball's mask is moved on to the grass, and then put right by a click.
        studio.go(5)
        studio.click(240, 130)
        studio.press("Delete", "Home", "d")
        expect(page.locator("#toasts")).to_have_text(f"Frame 6: {MARKUP} 2 is back")
        studio.go(5)
        studio.press("b")
        studio.drag(150, 160, 160, 160)
        assert stored(tmp_path)[5][2].iou(followed[5][2]) == 0
        studio.press("v")
        studio.click(240, 130)
        studio.press("ArrowRight")
        expect(page.locator("#hint")).not_to_contain_text("Correct")
        studio.idle()
        corrected = stored(tmp_path)
        assert all(balls.agree(corrected[index], balls.rolling(index)[1], 0.8) for index in range(40))
        assert all(corrected[index][1] == followed[index][1] for index in range(40))
        assert all(corrected[index] == followed[index] for index in range(15, 40))

        studio.press(*["Control+z"] * 3)
        assert stored(tmp_path) == followed
        studio.press(*["Control+Shift+z"] * 3)
        studio.type("#name", "Blue")
        studio.kill()
        expect(page.locator("#offline-dialog")).to_be_visible()
        with page.expect_event("load"):
            studio.start()
        studio.shows(5)
        assert stored(tmp_path) == corrected
        expect(page.locator("#objects .title").last).to_contain_text("Blue")
        studio.press("Control+z")
        expect(page.locator("#objects .title").last).to_have_text(f"{MARKUP} 2")

        page.get_by_role("button", name="Export and train").click()
        expect(page.locator("#training")).to_contain_text(f"masktrail train ht-vis --data {tmp_path}")
        page.click("#export-now")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download tracks.jsonl").click()
        lines = [json.loads(line) for line in download.value.path().read_text().splitlines()]
        assert [
            {item["id"]: Mask.from_rle(**item["mask"]) for item in line["instances"]} for line in lines
        ] == list(corrected.values())
        assert {(item["label"], item["model_labelled"]) for line in lines for item in line["instances"]} == {
            (MARKUP, True)
        }
        assert not studio.faults
    assert studio.server.returncode == 0


def test_playing_zooming_to_one_pixel_of_4k_and_editing_tracks(chromium, tmp_path):
    def picture(index):
        pixels = np.full((2160, 3840, 3), 30 * index, np.uint8)
        pixels[1000:1010, 3000:3010] = 255, 0, 0
        return Picture(index, index / 30, pixels)

    write_video(tmp_path / "wide.mp4", map(picture, range(8)))
    with Studio(chromium, tmp_path / "wide.mp4", tmp_path) as studio:
        page, ruler = studio.page, studio.page.locator("#timeline").bounding_box()
        for key, index in ("End", 7), ("ArrowLeft", 6), ("Space", 7), ("Home", 0), ("ArrowRight", 1):
            studio.press(key)
            studio.shows(index)
            assert np.abs(colour_at(studio, 500, 500) - 30 * index).max() < 8
        page.mouse.click(ruler["x"] + ruler["width"] / 2, ruler["y"] + 10)
        studio.shows(3)

        page.mouse.move(*studio.place(3005, 1005))
        for _ in range(7):
            page.mouse.wheel(0, -240)
        expect(page.locator("#zoom-level")).to_have_text(re.compile(r"\d{4}%"))
        studio.press("b", *"[[[[[")
        studio.drag(3002, 1004, 3006, 1004)
        assert stored(tmp_path)[3][1].box == (3002, 1004, 3007, 1005)
        page.mouse.move(0, 0)
        studio.painted()
        assert colour_at(studio, 3004, 1004)[2] > 80 > colour_at(studio, 3004, 1005)[2]

        studio.press("ArrowRight")
        studio.shows(4)
        studio.click(3003, 1003)
        studio.press("s", "Home")
        studio.shows(0)
        assert {index: list(masks) for index, masks in stored(tmp_path).items()} == {3: [1], 4: [2]}
        page.mouse.click(ruler["x"] + 60, ruler["y"] + 56)  # The first object's name.
        studio.go(4)
        page.locator("#objects button").click(modifiers=["Shift"])
        studio.press("m", "l")
        studio.type("#class", "speck")
        studio.press("i", "c")
        with Run.open(tmp_path) as run:
            assert (run.count_objects(), run.frames_with(1)) == ({"speck": 1}, [3, 4])
            assert run.complete_regions == {4: [(0, 0, 3840, 2160)]}
        studio.press("Shift+Delete", "?")
        expect(page.locator("#shortcuts")).to_contain_text("Next doubtful frame")
        assert stored(tmp_path) == {3: {}, 4: {}}
        assert not studio.faults
