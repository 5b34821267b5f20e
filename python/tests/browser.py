"""Drives the pages in the system's Chromium. Tests get it through the `browser` fixture."""

import os
import shutil
from pathlib import Path

# A name that runs code wherever a page takes text for markup.
HOSTILE = "</script><img src=x onerror=alert(1)>"
# A file's name cannot hold a slash. Joined to a folder, HOSTILE makes a file in a folder named "<".
HOSTILE_STEM = "<img src=x onerror=alert(1)>"

# Width and height in pixels: a laptop and a phone.
WIDE = (1280, 800)
NARROW = (390, 800)

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")

# Left alone, Chromium calls its maker's hosts at every start.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium():
    """The program that POSEMILL_CHROMIUM names, or else the first on PATH; None without one."""
    chosen = os.environ.get("POSEMILL_CHROMIUM")
    return next(filter(None, map(shutil.which, [chosen] if chosen else NAMES)), None)


class Browser:
    """Opens pages, and notes in `faults` all that a self-contained page must never do."""

    def __init__(self, chromium):
        self.chromium = chromium
        self.contexts = []
        self.faults = []

    def open(self, path, size=WIDE, **options):
        """Playwright's page for a file or an explorer's address. `options` are a context's."""
        is_served = str(path).startswith("http://127.0.0.1:")
        address = path if is_served else Path(path).resolve().as_uri()
        own = ("data:", "blob:", *([address.split("?")[0]] if is_served else []))
        viewport = {"width": size[0], "height": size[1]}
        context = self.chromium.new_context(viewport=viewport, offline=not is_served, **options)
        self.contexts.append(context)
        page = context.new_page()

        def on_console(message):
            if message.type == "error":
                self.faults.append(f"console: {message.text}")

        def on_dialog(dialog):
            self.faults.append(f"dialog: {dialog.message}")
            dialog.dismiss()

        def on_request(request):
            if request.url != address and not request.url.startswith(own):
                self.faults.append(f"request: {request.url}")

        page.on("console", on_console)
        page.on("dialog", on_dialog)
        page.on("request", on_request)
        page.on("pageerror", lambda error: self.faults.append(f"error: {error}"))
        page.goto(address)
        return page

    def close(self):
        for context in self.contexts:
            context.close()


def settle(page):
    """Waits until what was asked of the page so far is drawn."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def picture(page, selector="canvas"):
    """What the first matching canvas holds, as text that is equal for equal pictures."""
    settle(page)
    return page.locator(selector).first.evaluate("canvas => canvas.toDataURL()")


def screenshot(page, name):
    """Saves the whole page as NAME.png in the folder POSEMILL_SCREENSHOTS, if that is set."""
    if folder := os.environ.get("POSEMILL_SCREENSHOTS"):
        settle(page)
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)
