"""Memories as plain files: export, and import from those and from other tools' stores."""

from . import export
from .importing import Import, Outcome
from .loading import FORMATS, files_at, load
from .records import Loaded, Options

__all__ = ["FORMATS", "Import", "Loaded", "Options", "Outcome", "export", "files_at", "load"]
