"""Listening for the page."""

import secrets
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address
from threading import Event, Thread

import uvicorn

from masktrail.core import MasktrailError
from masktrail.edit import Editor
from masktrail.studio.app import create_app
from masktrail.studio.jobs import Jobs

USUAL_PORT = 8765


def serve(
    editor: Editor,
    announce: Callable[[str], None],
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    detectors: Sequence[str] = (),
) -> None:
    """Serve the studio until Ctrl-C. `announce` is given its address, with the token if it needs one.

    Without a `port`, the usual one is taken if it is free. `detectors` are offered beside the built-in ones.
    """
    jobs = Jobs()
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        token = token_for(address)
        name = socket.gethostname() if ip_address(address).is_unspecified else address
        url = f"http://{f'[{name}]' if ':' in name else name}:{port}/" + (f"?token={token}" if token else "")
        config = uvicorn.Config(
            create_app(editor, jobs, token, detectors),
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=120,
        )
        ending = Event()
        preparing = Thread(target=_prepare, args=[editor, jobs, ending])
        preparing.start()
        try:
            announce(url)
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        finally:
            ending.set()
            jobs.stop()
            preparing.join()


def token_for(address: str) -> str | None:
    """Other machines can reach any address but a loopback one."""
    return None if ip_address(address).is_loopback else secrets.token_urlsafe(24)


def _listen(host: str, port: int | None) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        reason = str(error.strerror).partition(" (")[0]
        raise MasktrailError(f"cannot listen on {host}, port {port}: {reason}") from None
    # Connections inherit this. Without it, a small answer waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _prepare(editor: Editor, jobs: Jobs, ending: Event) -> None:
    """Load the model, and then make the previews in idle moments."""
    # A model that does not load is no reason not to view and edit. The first click will say what is wrong.
    with suppress(MasktrailError, OSError):
        editor.segmenter.warm_up(editor.video.picture(0))
    with suppress(MasktrailError):
        for _ in editor.video.previews.making():
            while not (jobs.idle or ending.wait(0.2)):
                pass
            if ending.is_set():
                return
