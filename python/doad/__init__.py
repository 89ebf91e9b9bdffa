"""Direction finding: doad's estimator, and clients of its daemon."""

from ._native import version as __version__
from .clients import Listener, Sender
from .finder import Finder, Result, Tracks

__all__ = ["Finder", "Listener", "Result", "Sender", "Tracks", "__version__"]
