"""Opening every stored row of some memories, to find the damaged ones."""

from collections.abc import Callable, Iterable

from ...model import work
from ..engine.database import Row
from ..engine.tables import MEMORY_COLUMNS, sealed_by
from . import columns, finding
from .rows import Rows


def verify(rows: Rows, audiences: Iterable[bytes], covers: Callable[[Row], bool]) -> tuple[int, list[str]]:
    """How many memories it examined, and the damaged ones. `covers` picks the memories and their copies."""
    # Keys come from their stored rows again, as they would after a restart.
    rows.keyring.forget_cached()
    examined, failed = 0, set[str]()
    for page in (page for audience in audiences for page in rows.pages(audience)):
        ids = [row[columns.ID] for row in work.checked(page) if covers(row)]
        examined += len(ids)
        for table in sealed_by("data key"):
            for row in work.checked(finding.rows_of(rows, ids, table.name)):
                hidden = table.columns == MEMORY_COLUMNS and not covers(row)
                if not hidden and rows.lost(table.name, row):
                    failed.update({row[columns.ID]} & rows.damaged)
    return examined, sorted(failed)
