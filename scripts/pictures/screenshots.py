"""posemill's pages in Chromium. Each has its own background, so it reads on any."""

import io
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from command import posemill
from PIL import Image, ImageOps
from playwright.sync_api import Page, expect, sync_playwright
from posemill import explore

#: Left alone, Chromium calls its maker's hosts at every start.
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
#: The picture's pixels for each of the page's.
SHARPNESS = 1.5
BORDER = "#c5c9cf"
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def shown(address: str, picture: Path, width: int, height: int) -> Iterator[Page]:
    """The page, paused. What its window shows is saved when the block ends."""
    name = os.environ.get("POSEMILL_CHROMIUM", "chromium")
    program = shutil.which(name) or sys.exit(f"no {name} on PATH; set POSEMILL_CHROMIUM")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, args=FLAGS).new_page(
            viewport={"width": width, "height": height},
            device_scale_factor=SHARPNESS,
            reduced_motion="reduce",
        )
        page.goto(address)
        yield page
        page.evaluate("new Promise(go => requestAnimationFrame(() => requestAnimationFrame(go)))")
        image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    ImageOps.expand(image, 1, BORDER).save(picture, quality=85)


def file(path: str) -> str:
    return Path(path).resolve().as_uri()


def scroll_to(page: Page, heading: str) -> None:
    found = page.get_by_role("heading", name=heading)
    found.evaluate("heading => scrollBy(0, heading.getBoundingClientRect().top - 16)")


def explorer(picture: Path) -> None:
    posemill(
        "run pipelines/basic.toml --input data/samples/studio --input data/faulty --output out/raw"
    )
    with explore("out/raw") as server, shown(server.url, picture, 1280, 760) as page:
        page.get_by_role("button", name="Worst first").click()
        expect(page.locator(".clip b").first).to_have_text("noisy_walk")
        # The command for a rebuild has the path of the scratch folder.
        page.locator("footer > :has(#rebuild)").evaluate("line => line.style.display = 'none'")
        page.keyboard.press("j")
        page.locator(".viewer-frame").fill("12")
        page.keyboard.press("Enter")
        for _ in range(4):
            page.keyboard.press("a")
        page.wait_for_timeout(2000)


def report(picture: Path) -> None:
    posemill("run pipelines/train.toml")
    with shown(file("out/train/report.html"), picture, 1100, 930):
        pass


def retarget_report(picture: Path) -> None:
    rig = "data/characters/hero.glb"
    posemill(f"retarget data/samples/game --to {rig} --library out/hero.glb --report out/hero.html")
    with shown(file("out/hero.html"), picture, 1100, 810) as page:
        scroll_to(page, "Worst pairs")


def comparison(picture: Path) -> None:
    """Of the candidates that the guide's first example makes."""
    guide = (Path(__file__).resolve().parents[2] / "docs/guide/evaluation.md").read_text()
    subprocess.run([sys.executable, "-c", guide.split("```python")[1].split("```")[0]], check=True)
    posemill("compare data/samples/studio out/model out/smoothed --report out/compare.html")
    with shown(file("out/compare.html"), picture, 1100, 460) as page:
        scroll_to(page, "Error against time")
