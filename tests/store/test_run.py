import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from masktrail.core import Frame, Instance, Mask, MasktrailError, MasktrailWarning, Span
from masktrail.follow import Prompt, stored_prompts
from masktrail.store import Run


def execute(folder, script):
    with closing(sqlite3.connect(folder / "run.sqlite")) as database:
        database.executescript(script)


@pytest.fixture
def folder(tmp_path):
    execute(tmp_path, Path(__file__).with_name("version_1.sql").read_text())
    return tmp_path


def test_format_version_1_opens_whole(folder):
    square = Mask.from_crop(np.ones((2, 2), bool), 1, 1, (4, 5))
    car = Instance(7, (1, 1, 3, 3), square, "car", 0.5, model_labelled=True)
    with Run.open(folder) as run:
        clip = run.clip()
    assert (clip.name, clip.span) == ("flight", Span(2, 4))
    assert list(clip.frames) == [
        Frame(2, (car, Instance(8, (0.5, 0, 2, 1), label="bus")), (4, 5), 0.08, "b.jpg", (1, 0, 2, 0, 1, 0)),
        Frame(3, (), (4, 5), 0.12, "c.jpg"),
    ]
    assert stored_prompts(folder) == [Prompt(7, 2, box=(1, 1, 3, 3))]


@pytest.mark.parametrize(
    ("script", "message"),
    [("PRAGMA user_version = 99", "format version 99"), ("PRAGMA application_id = 0", "not a masktrail run")],
)
def test_a_database_of_another_kind_is_refused(folder, script, message):
    execute(folder, script)
    with pytest.raises(MasktrailError, match=message):
        Run.open(folder)


def test_reading_an_unfinished_run_says_so(folder):
    with Run.open(folder) as run:
        run.update({"complete": False})
        with pytest.warns(MasktrailWarning, match="unfinished"):
            run.clip()


def test_a_full_disk_is_one_error_and_keeps_the_frames_before(tmp_path):
    mask = Mask.from_array([[1, 0]] * 3000)
    with Run.create(tmp_path / "run.sqlite", {}) as run:
        run._database.execute("PRAGMA max_page_count = 10")
        with pytest.raises(MasktrailError, match="disk is full"):
            for index in range(10_000):
                run.update({"last": index}, Frame(index, (Instance(1, mask.box, mask),), mask.size))
        assert [len(frame.instances) for frame in run.frames()] == [1] * (run.settings["last"] + 1)
