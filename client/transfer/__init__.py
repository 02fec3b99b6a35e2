"""Memories as plain files: export, and import from those and from other tools' stores."""

from sealmem.client.transfer import export
from sealmem.client.transfer.importing import Import, Outcome
from sealmem.client.transfer.loading import FORMATS, files_at, load
from sealmem.client.transfer.records import Loaded, Options

__all__ = ["FORMATS", "Import", "Loaded", "Options", "Outcome", "export", "files_at", "load"]
