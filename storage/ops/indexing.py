"""Finding the audiences whose stored segments may be behind, and deleting what destroyed ones left."""

from ..store import Store


def large_audiences(store: Store, rows: int) -> list[tuple[str, bytes]]:
    """The tenant and name of each audience that has at least this many memories."""
    sql = "SELECT audience FROM memories GROUP BY audience HAVING COUNT(*) >= ?"
    one = "SELECT tenant, audience FROM memories WHERE audience = ? LIMIT 1"
    return [
        (tenant, name)
        for found in store.db.execute(sql, (rows,))
        for tenant, name in store.db.execute(one, found)
    ]


def changed_audiences(store: Store, tenant: str, revision: int) -> list[tuple[str, bytes]]:
    since = "WHERE tenant = ? AND revision > ?"
    sql = f"SELECT audience FROM memories {since} UNION SELECT audience FROM removals {since}"
    return [(tenant, audience) for (audience,) in store.db.execute(sql, (tenant, revision) * 2) if audience]


def delete_keyless_parts(store: Store) -> None:
    sql = "SELECT segment, number FROM segment_parts WHERE segment NOT IN (SELECT id FROM segments)"
    for part in store.db.execute(sql):
        with store.db.transaction() as db:
            # Its segment may have been in the middle of being stored.
            kept = "SELECT 1 FROM segments WHERE id = segment"
            db.execute(
                f"DELETE FROM segment_parts WHERE segment = ? AND number = ? AND NOT EXISTS ({kept})", part
            )
