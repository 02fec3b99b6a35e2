"""Opening every stored version, to find those that were damaged or tampered with."""

from ..crypto.sealing import Unsealable
from ..engine.database import Row, chunks, marks
from ..reader import View
from . import columns as rows


def verify(view: View) -> tuple[int, list[str]]:
    """How many memories were examined, and the ids of those with a version that fails."""
    # Keys come from their stored rows again, as they would after a restart.
    view.keyring.forget_cached()
    examined, failed = 0, set[str]()
    for audience in view.audiences:
        for page in view.pages(audience):
            current = [row for row in page if _covered(view, row)]
            examined += len(current)
            older = [
                row
                for ids in chunks([row[rows.ID] for row in current])
                for row in view.db.execute(
                    f"SELECT {rows.COLUMNS} FROM versions WHERE id IN ({marks(ids)})", ids
                )
                if _covered(view, row)
            ]
            failed.update(row[rows.ID] for row in current + older if not view.try_unseal(row))
    return examined, sorted(failed)


def _covered(view: View, row: Row) -> bool:
    if not view.reach.all_owners:
        return row[rows.ACTOR] == view.reach.principal.actor and view.claims_readable(row)
    try:
        return view.reach.reads(rows.claimed_label(row))
    except Unsealable:
        # With no owner or level it is nobody's, and only an admin will ever be told of it.
        return True
