import math
import socket
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from video.footage import SIZE, encode, numbers

from masktrail.core import MasktrailError, Span
from masktrail.video import live, open_video, receiver


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("live") / "a.ts", 200).read_bytes()


@contextmanager
def served(body, status="200 OK", promised=None, stall=False):
    """The host and port of a loopback server that answers one request."""
    done = threading.Event()

    def answer():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.recv(65536)
            head = f"HTTP/1.1 {status}\r\nContent-Length: {promised or len(body)}\r\n\r\n"
            connection.sendall(head.encode() + body)
            if stall:
                done.wait()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            done.set()


@pytest.mark.parametrize("kind", [str, Path])
def test_a_stream_is_read_once_and_keeps_its_secrets(content, kind):
    with served(content) as host:
        video = open_video(kind(f"http://user:secret@{host}/secret/secret.ts?token={'secret' * 60}"))
        assert (video.source, video.name) == (f"http://{host}", "127.0.0.1")
        assert (video.live, video.path, video.length, video.size, video.fps) == (True, None, None, SIZE, 25)
        assert numbers([video.picture(0)]) == [0]
        pictures = list(video.pictures())
    assert numbers(pictures) == [picture.index for picture in pictures] == list(range(200))
    assert (pictures[-1].time, video.broke_off) == (pytest.approx(199 / 25), None)
    with pytest.raises(MasktrailError, match="frame 0 has passed"):
        video.picture(0)
    with pytest.raises(MasktrailError, match="cannot be read backwards"):
        video.pictures_backwards()


def test_a_file_over_http_waits_for_a_slow_reader(content, monkeypatch):
    monkeypatch.setattr(receiver, "_RECORDING_SPEED", math.inf)
    with served(content) as host:
        pictures = [time.sleep(0.004) or picture for picture in open_video(f"http://{host}/").pictures()]
    assert numbers(pictures) == list(range(200))


def test_a_file_over_http_goes_on_at_the_byte_where_it_broke_off(content):
    starts = []

    class Ranges(BaseHTTPRequestHandler):
        def do_GET(self):
            starts.append(start := int(self.headers["Range"].removeprefix("bytes=").partition("-")[0]))
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(content[start : start + len(content) // 2])

    with ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        video = open_video(f"http://127.0.0.1:{server.server_port}/a.ts")
        received = numbers(video.pictures())
        server.shutdown()
    assert (received, video.broke_off) == (list(range(200)), None)
    assert len(content) // 2 in starts


@pytest.mark.parametrize("command", [["info"], ["convert", "--to", "coco", "-o", "out"]])
def test_a_url_in_the_place_of_a_path_is_not_repeated(cli, command):
    result = cli(*command, "rtsp://admin:secret@camera/live?token=secret")
    assert result.code == 1
    assert "secret" not in result.err


def test_a_span_of_a_stream(content):
    with served(content) as host:
        video = open_video(f"http://{host}/")
        assert numbers(video.pictures(Span(5, 20, 7))) == [5, 12, 19]
        video.close()
        assert not list(video.pictures(Span(20)))


@pytest.mark.parametrize("stall", [False, True], ids=["dropped", "stalled"])
def test_a_lost_connection_keeps_the_frames_before_it(content, monkeypatch, stall):
    monkeypatch.setattr(live, "_PATIENCE_SECONDS", 0.5)
    with served(content[: len(content) * 9 // 10], promised=len(content), stall=stall) as host:
        video = open_video(f"http://{host}/a.ts?token=secret")
        received = numbers(video.pictures())
    assert received[:160] == list(range(160))
    assert video.broke_off.startswith(f"http://{host} breaks off at frame {len(received)}: ")
    assert "secret" not in video.broke_off


@pytest.mark.parametrize(("status", "cause"), [("404 Not Found", "404"), ("200 OK", "not a video")])
def test_a_refusal_names_the_cause_and_no_secret(status, cause):
    with served(b"<html></html>", status) as host, pytest.raises(MasktrailError, match=cause) as caught:
        open_video(f"http://user:secret@{host}/?token=secret")
    assert "secret" not in str(caught.value)
    assert caught.value.__suppress_context__


@pytest.mark.parametrize(
    ("rest", "host"),
    [
        ("admin:secret@camera:554/live", "camera:554"),
        ("admin:sec@ret@camera/live", "camera"),
        ("admin:sec/ret@camera/live", ""),
        ("camera/user=admin&password=secret", "camera"),
        ("camera?token=sec@ret", ""),
        ("[::1]:9000?passphrase=secret", "[::1]:9000"),
    ],
)
def test_only_the_host_of_a_url_is_kept(rest, host):
    assert live._host(rest) == host


@pytest.mark.parametrize("start", ["", "rtsp:", "rtsp//", "'rtsp://"])
def test_a_mistyped_url_is_not_repeated(start):
    with pytest.raises(MasktrailError, match="scheme://host/path") as caught:
        open_video(f"{start}admin:secret@127.0.0.1/live")
    assert "secret" not in str(caught.value)


def test_an_unknown_scheme():
    with pytest.raises(MasktrailError, match="neither a file nor a stream"):
        open_video("nonsense://127.0.0.1/a.mp4")


@pytest.mark.parametrize("source", [9999, "9999"])
def test_a_camera_that_is_not_there(source):
    with pytest.raises(MasktrailError, match="camera 9999 cannot be opened"):
        open_video(source)
