-- How many rows the tenant's data keys have sealed. A key made before `keys_since` seals no more.
ALTER TABLE ledgers ADD COLUMN encryptions BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ledgers ADD COLUMN keys_since BIGINT NOT NULL DEFAULT 0;

-- From this format on, undo's copies count against the quota.
CREATE INDEX undo_by_tenant ON undo (tenant, run);
UPDATE ledgers SET bytes = bytes + (SELECT COALESCE(SUM(length(sealed)), 0) FROM undo WHERE undo.tenant = ledgers.tenant);

-- The steps of a previewed compile, each sealed under the key of its session. `runner` is the actor.
CREATE TABLE previews (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    holder BLOB NOT NULL,
    runner BLOB NOT NULL,
    run TEXT NOT NULL,
    sealed BLOB NOT NULL
);
CREATE INDEX previews_by_holder ON previews (holder);
CREATE INDEX previews_by_runner ON previews (runner, run);

CREATE INDEX memories_of_moods ON memories (holder, layer) WHERE layer = 'mood';
CREATE INDEX undo_by_kind ON undo (runner, audience, sensitivity, layer, space, run);
DROP INDEX undo_by_runner;
CREATE INDEX undo_by_runner ON undo (runner, run, audience);

-- The revision of memories that are being stored over several transactions, and are not to be read, or 0.
ALTER TABLE ledgers ADD COLUMN staged BIGINT NOT NULL DEFAULT 0;

-- It only orders listings. It is 0 for an older token, until the first listing fills it in.
ALTER TABLE tokens ADD COLUMN created_at BIGINT NOT NULL DEFAULT 0;
DROP INDEX tokens_by_owner;
DROP INDEX tokens_by_tenant;
DROP INDEX tokens_by_parent;
CREATE INDEX tokens_by_owner ON tokens (owner, created_at, id);
CREATE INDEX tokens_by_tenant ON tokens (tenant, created_at, id);
CREATE INDEX tokens_by_parent ON tokens (parent) WHERE sealed IS NOT NULL;
CREATE INDEX tokens_by_session ON tokens (owner, session);
