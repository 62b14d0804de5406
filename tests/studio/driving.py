"""The studio as a user meets it: the command in a process of its own, and its page in Chromium."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
_PATIENCE = 120_000  # The first run converts the model.
_OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync"
)


@contextmanager
def browser():
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE.split())


class Studio:
    """`faults` are the page's errors, and its requests to anywhere but its own server."""

    def __init__(self, chromium, video, run, *options):
        self._command = [
            sys.executable,
            "-m",
            "masktrail",
            "studio",
            video,
            "-o",
            run,
            "--no-browser",
            *options,
        ]
        self.page, self.faults, self.port = chromium.new_page(viewport={"width": 1440, "height": 900}), [], 0
        self.page.set_default_timeout(_PATIENCE)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on(
            "request", lambda request: request.url.startswith(self.url) or self.faults.append(request.url)
        )

    def __enter__(self):
        self.start()
        try:
            self.page.goto(self.url)
            self.page.wait_for_selector("#picture[data-frame]")
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.page.close()
        self.server.send_signal(signal.SIGINT)
        self.server.communicate(timeout=60)

    def start(self):
        """Start the server, on the port that it had before if it had one."""
        self.server = subprocess.Popen(
            [*self._command, "--port", str(self.port)], stdout=subprocess.PIPE, text=True
        )
        self.url, self.port = re.search(
            r"(http://127\.0\.0\.1:(\d+)/)$", self.server.stdout.readline()
        ).groups()

    def kill(self):
        self.server.kill()
        self.server.communicate()

    def place(self, x, y):
        """Where a pixel of the frame is on the page."""
        box = self.page.locator("#picture").bounding_box()
        script = "async (point) => (await import('./view.js')).toStage(...point)"
        right, down = self.page.evaluate(script, [x + 0.5, y + 0.5])
        return box["x"] + right, box["y"] + down

    def painted(self):
        self.page.evaluate("() => new Promise(requestAnimationFrame)")

    def saved(self):
        self.painted()
        expect(self.page.locator("#saved")).to_have_text("Saved")

    def idle(self):
        self.saved()
        expect(self.page.locator("#stop")).to_be_hidden()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.saved()

    def click(self, x, y, **options):
        self.page.mouse.click(*self.place(x, y), **options)
        self.saved()

    def drag(self, x0, y0, x1, y1):
        self.page.mouse.move(*self.place(x0, y0))
        self.page.mouse.down()
        self.page.mouse.move(*self.place(x1, y1), steps=3)
        self.page.mouse.up()
        self.saved()

    def type(self, field, text):
        self.page.fill(field, text)
        self.press("Enter")

    def go(self, index):
        self.type("#frame", str(index))
        self.shows(index)

    def shows(self, index):
        self.page.wait_for_selector(f'#picture[data-frame="{index}"]')
