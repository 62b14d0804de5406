import json
from html.parser import HTMLParser

import numpy as np
import pytest
from metrics.scenes import SIZE, clip, thing
from PIL import Image

from masktrail.formats import write

LABEL = '<script>alert("x")</script>{{ 7 * 7 }}'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = [], [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Truth as jsonl, a good and a poor run, and the frames."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "frames").mkdir()
    for index in range(5):
        Image.fromarray(np.full((*SIZE, 3), 90, np.uint8)).save(f"frames/{index}.png")
    scene = [thing(1, label=LABEL), thing(2, 100, label="bus")]
    write(clip(*[scene] * 5), "jsonl", "truth.jsonl")
    write(clip(*[scene] * 5), "run", "good")
    write(clip(*[[thing(1, width=8, label=LABEL)]] * 5), "run", "poor")
    write(clip(*[scene] * 3), "run", "short")


@pytest.mark.parametrize(
    ("kind", "group", "figure"),
    [("vos", "overall", "J&F-Mean"), ("vis", "summary", "AP"), ("mot", "combined", "HOTA")],
)
def test_runs_compare_side_by_side_in_one_page(cli, tmp_path, kind, group, figure):
    inputs = "--gt", "truth.jsonl", "--pred", "good", "--pred", "poor", "--video", "frames"
    for _ in range(2):
        result = cli("eval", kind, *inputs, "--json", "out/scores.json", "--report", "out/report.html")
        assert (result.code, result.err) == (0, "")
    scores = json.loads((tmp_path / "out/scores.json").read_text())
    assert scores["poor"][group][figure] < scores["good"][group][figure] == 1
    assert result.out.splitlines()[-2].split()[:2] == ["good", "100.0"]
    page = Page(tmp_path / "out/report.html")
    assert page.sources
    assert all(source.startswith("data:image/jpeg") for source in page.sources)
    assert "polyline" in page.tags
    assert "script" not in page.tags
    assert kind == "vos" or LABEL in page.text


def test_a_short_run_needs_frames(cli, tmp_path):
    command = "eval", "vos", "--gt", "truth.jsonl", "--pred", "short", "--json", "scores.json"
    result = cli(*command)
    assert result.code == 1
    assert "short" in result.err
    assert "lacks frame 3 of truth.jsonl" in result.err
    assert not (tmp_path / "scores.json").exists()
    assert cli(*command, "--frames", ":3").code == 0


def test_an_option_of_another_score_is_refused(cli):
    result = cli("eval", "vos", "--gt", "truth.jsonl", "--pred", "good", "--class-agnostic")
    assert (result.code, result.err) == (1, "error: `eval vos` does not take --class-agnostic\n")


def test_the_report_repeats_the_warnings(cli, tmp_path):
    write(clip(*[[thing(1, label=LABEL), thing(2, 100, label="kite")]] * 5), "run", "kites")
    result = cli("eval", "vis", "--gt", "truth.jsonl", "--pred", "kites", "--report", "report.html")
    assert result.err.startswith("warning: the truth has no class kite")
    assert "the truth has no class kite" in Page(tmp_path / "report.html").text


@pytest.mark.parametrize("option", ["--json", "--report"])
@pytest.mark.parametrize("name", ["truth.jsonl", "good/run.sqlite", "frames"])
def test_an_output_never_replaces_an_input(cli, tmp_path, option, name):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    result = cli("eval", "mot", "--gt", "truth.jsonl", "--pred", "good", option, name)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_youtube_vos_labels_give_seen_and_unseen(cli, tmp_path):
    person, kangaroo = thing(1, label="person"), thing(2, 100, label="kangaroo")
    late = [person], [person, kangaroo], [person, kangaroo]
    write(clip(*late, indices=[0, 5, 10]), "youtube-vos", "valid")
    write(clip(*[[person, thing(2, 100, 10)]] * 11), "run", "dense")
    result = cli("eval", "vos", "--gt", "valid", "--pred", "dense", "--json", "scores.json")
    assert (result.code, result.err) == (0, "")
    overall = json.loads((tmp_path / "scores.json").read_text())["overall"]
    assert [overall[name] for name in ("J-Seen", "F-Seen", "J-Unseen")] == [1, 1, 0.5]
    assert overall["G"] == pytest.approx((2.5 + overall["F-Unseen"]) / 4)
