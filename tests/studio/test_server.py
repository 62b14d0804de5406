import io
import re
import socket
from pathlib import Path
from threading import Event
from zipfile import ZipFile

import pytest
from fastapi.testclient import TestClient

from masktrail import studio
from masktrail.core import MasktrailError, extras
from masktrail.edit import Editor
from masktrail.studio.app import create_app
from masktrail.studio.jobs import Jobs
from masktrail.studio.server import token_for

STROKE = {"index": 0, "id": None, "points": [[50, 50]], "width": 9}


@pytest.fixture
def editor(frames, tmp_path):
    with Editor(frames, tmp_path / "run") as opened:
        yield opened


@pytest.fixture
def jobs():
    return Jobs()


@pytest.fixture
def client(editor, jobs):
    """Calls the application in this process, through no socket."""
    return TestClient(create_app(editor, jobs), "http://127.0.0.1:8765")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:9000", "origin": "http://localhost:9000", "sec-fetch-site": "same-origin"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example:8765", "origin": "http://localhost.other.example:8765"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:8766"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"x-serving": "an earlier server"}, 409),
    ],
)
def test_only_the_studios_own_page_may_look_or_edit(client, editor, headers, status):
    assert client.get("/api/frames/0/picture", headers=headers).status_code == status
    assert client.post("/api/edits/paint", json=STROKE, headers=headers).status_code == status
    assert editor.run.ids() == [1] * (status == 200)


def test_any_address_but_loopback_needs_its_token(editor, jobs):
    assert token_for("127.0.0.1") is token_for("::1") is None
    token = token_for("0.0.0.0")
    client = TestClient(create_app(editor, jobs, token), "http://studio.example:8765")
    for path in "/", "/main.js", "/api/run", "/?token=wrong%C3%A9", f"/api/run?token={token}":
        assert client.get(path).status_code == 403
    assert token not in str(client.get(f"/?token={token}").url)
    assert client.get("/api/run").json()["name"] == "balls"
    assert (
        client.post("/api/edits/undo", json={}, headers={"origin": "http://other.example"}).status_code == 403
    )


def test_only_the_page_and_the_exports_are_served(client, editor, jobs, tmp_path):
    (private := tmp_path / "private.txt").write_text("private")
    client.post("/api/edits/paint", json=STROKE)
    client.post("/api/jobs/export", json={"format": "davis"})
    jobs._thread.join()
    (tmp_path / "run/masks/link.png").symlink_to(private)
    assert ZipFile(io.BytesIO(client.get("/api/exports/davis").content)).namelist() == ["00000.png"]
    for path in (
        "/%2e%2e/app.py",
        "/run.sqlite",
        "/api/exports/run.sqlite",
        "/api/exports/..%2Fprivate.txt",
        "/docs",
    ):
        assert client.get(path).status_code in (400, 404)
    detect = client.post("/api/jobs/detect", json={"frames": {}, "model": str(tmp_path)})
    assert "--detector" in detect.json()["error"]


def test_the_page_names_no_other_site(client):
    assert client.get("/").headers["content-security-policy"].startswith("default-src 'self'")
    text = "".join(file.read_text() for file in Path(studio.__file__).with_name("static").iterdir())
    assert set(re.findall(r"https?://[^/\"]+", text)) == {"http://www.w3.org"}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("edits/paint", {}),
        ("edits/paint", STROKE | {"index": 10**30}),
        ("edits/paint", STROKE | {"points": [[1]]}),
        ("edits/paint", STROKE | {"more": 1}),
        ("edits/paint", []),
        ("edits/mark_complete", {"frames": {"start": 3, "stop": 2}}),
        ("edits/mark_complete", {"frames": {"start": 3, "stop": 4}, "box": [0, 0, "inf", 5]}),
        ("edits/unmark", {"frames": {"start": 10**30}}),
        ("edits/export", {"format": "coco"}),
        ("jobs/follow", {"ids": "all"}),
        ("frames/-1/prepare", {}),
    ],
)
def test_a_bad_request_gets_one_line(client, editor, path, body):
    answer = client.post(f"/api/{path}", json=body)
    assert answer.status_code in (400, 422)
    assert len(answer.json()["error"].splitlines()) == 1
    assert not len(editor.run)


def test_the_state_holds_only_what_has_changed(client):
    client.post("/api/edits/paint", json=STROKE)
    revision = client.get("/api/state").json()["revision"]
    assert "tracks" not in client.get(f"/api/state?since={revision}").json()
    client.post("/api/edits/paint", json=STROKE | {"index": 5})
    state = client.get(f"/api/state?since={revision}").json()
    assert (state["ids"], [track["id"] for track in state["tracks"]]) == ([1, 2], [2])


@pytest.mark.parametrize(("kind", "status"), [("follow", 200), ("detect", 400)])
def test_an_edit_stops_following_and_waits_for_detection(client, jobs, kind, status):
    def work(watch):
        while not watch.stopped:
            Event().wait(0.01)
        raise MasktrailError("it broke")

    jobs.start(kind, work)
    assert client.post("/api/edits/paint", json=STROKE).status_code == status
    assert jobs.latest.running == (kind == "detect")
    client.post("/api/jobs/stop")
    assert client.get("/api/state").json()["job"]["error"] == "it broke"


def test_a_port_that_is_taken_is_one_line(cli, frames, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = ours.getsockname()[1]
        result = cli("studio", frames, "-o", tmp_path, "--no-browser", "--port", port)
    assert (result.code, result.err) == (
        1,
        f"error: cannot listen on 127.0.0.1, port {port}: Address already in use\n",
    )


def test_without_the_extra_one_line_names_it(cli, frames, tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    result = cli("studio", frames, "-o", tmp_path / "run")
    assert result.code == 1
    assert re.fullmatch(r"error: .*\[studio\].*\n", result.err)
    assert not (tmp_path / "run").exists()
