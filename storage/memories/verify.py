"""Opening every stored version, to find those that were damaged or tampered with."""

from ..crypto.sealing import Unsealable
from ..engine.database import Row, chunks, marks
from ..reader import Reader
from . import columns as rows


def verify(reader: Reader) -> tuple[int, list[str]]:
    """How many memories were examined, and the ids of those with a version that fails."""
    # Keys come from their stored rows again, as they would after a restart.
    reader.keyring.forget_cached()
    examined, failed = 0, set[str]()
    for audience in reader.audiences:
        for page in reader.pages(audience):
            current = [row for row in page if _covered(reader, row)]
            examined += len(current)
            older = [
                row
                for ids in chunks([row[rows.ID] for row in current])
                for row in reader.db.execute(
                    f"SELECT {rows.COLUMNS} FROM versions WHERE id IN ({marks(ids)})", ids
                )
                if _covered(reader, row)
            ]
            failed.update(row[rows.ID] for row in current + older if not reader.try_unseal(row))
    return examined, sorted(failed)


def _covered(reader: Reader, row: Row) -> bool:
    if not reader.caller.all_owners:
        return row[rows.ACTOR] == reader.caller.principal.actor and reader.claims_readable(row)
    try:
        return reader.caller.reads(rows.claimed_label(row))
    except Unsealable:
        # With no owner or level it is nobody's, and only an admin will ever be told of it.
        return True
