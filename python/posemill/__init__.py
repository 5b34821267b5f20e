"""Turns folders of raw motion capture into training data."""

from ._native import __version__

__all__ = ["__version__"]
