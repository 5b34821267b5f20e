"""A self-contained HTML page, to show in a notebook or to save."""

import html
from pathlib import Path

from . import _native
from ._paths import PathLike, expanded


class Page:
    """A page that needs no network. As a cell's last value, it shows in the notebook."""

    def __init__(self, text: str, height: int = 640) -> None:
        self._text = text
        self._height = height

    @property
    def html(self) -> str:
        """The whole document."""
        return self._text

    def save(self, path: PathLike) -> Path:
        """Writes the page. It replaces an earlier page of posemill's, but not a run's report."""
        target = Path(expanded(path))
        if target.suffix.lower() == ".svg":
            raise ValueError("a page is HTML; the command `posemill view` draws strips as SVG")
        _native.save_page(target, self._text)
        return target

    def _repr_html_(self) -> str:
        # A frame of its own keeps the page apart from the notebook and from other pages.
        return (
            f'<iframe sandbox="allow-scripts" title="posemill" height="{self._height}" '
            f'style="width: 100%; border: 0" srcdoc="{html.escape(self._text)}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Page of {len(self._text) / 1e6:.1f} MB; `save` writes it to a file>"
