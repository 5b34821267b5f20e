"""What the results that have a table and a page share."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from ._page import Page


class Result(Mapping[str, Any]):
    """A command's JSON, which prints as what needs action, and then its table."""

    def __init__(self, content: dict[str, Any], actions: list[str], page: Page) -> None:
        self._content, self._actions, self._page = content, actions, page

    @abstractmethod
    def table(self) -> str:
        """The command's output."""

    def report(self) -> Page:
        """The command's page, which is also how the result shows in a notebook."""
        return self._page

    def __getitem__(self, key: str) -> Any:
        return self._content[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._content)

    def __len__(self) -> int:
        return len(self._content)

    def _repr_html_(self) -> str:
        return self._page._repr_html_()

    def __repr__(self) -> str:
        return "\n".join([*self._actions, self.table()])
