"""The manual's pictures are those that scripts/pictures makes."""

import re
import subprocess
import sys

from running import REPOSITORY
from test_package import ENVIRONMENT, PAGES

PICTURES = REPOSITORY / "docs/pictures"
# The test of strips holds this one to the commands beside it.
STRIP = REPOSITORY / "docs/jump.svg"


def script(*arguments):
    words = [sys.executable, REPOSITORY / "scripts/pictures", *arguments]
    ran = subprocess.run(words, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def test_the_manual_shows_the_script_s_pictures_and_no_others():
    shown = set()
    for page in PAGES:
        for alt_text, link in re.findall(r"!\[([^]]*)\]\(([^)]+)\)", page.read_text()):
            assert alt_text, f"{page}: {link}"
            shown.add((page.parent / link).resolve())
    made = {PICTURES / name for name in script("--list").split()}
    assert shown - {STRIP} == made == set(PICTURES.iterdir())


def test_the_script_draws_every_picture(chromium, tmp_path):
    script("--output", tmp_path)
    for kept in PICTURES.iterdir():
        assert 0.5 < (tmp_path / kept.name).stat().st_size / kept.stat().st_size < 2, kept.name
