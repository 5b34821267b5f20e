"""What needs PyTorch. It is imported only when a stream is made."""

import importlib
from typing import Any

from ._stream import Stream

# By name, so that type checks give the same result with PyTorch and without.
_IterableDataset: Any = importlib.import_module("torch.utils.data").IterableDataset


class TorchStream(Stream, _IterableDataset):  # type: ignore[misc]
    """A `DataLoader` iterates only what derives from its own class."""
