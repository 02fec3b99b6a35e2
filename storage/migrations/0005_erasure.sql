-- The memory `id`, or a copy of it, was compiled from the session `holder`. If `whole` is 1 it goes with
-- that session, and otherwise only some of its lines do. `hides` is the shared memory that it supersedes.
CREATE TABLE origins (
    holder BLOB NOT NULL,
    id TEXT NOT NULL,
    whole BIGINT NOT NULL,
    hides TEXT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (holder, id)
);
CREATE INDEX origins_by_id ON origins (id);

-- What an earlier format may have compiled, and has yet to be sealed under its session's key.
CREATE TABLE unconverted (
    tenant TEXT NOT NULL,
    actor TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (tenant, actor, id)
);
INSERT INTO unconverted SELECT tenant, actor, id FROM memories WHERE layer <> 'contextual'
    UNION SELECT tenant, actor, id FROM undo WHERE layer <> 'contextual';
DELETE FROM previews;

-- A row that needs one of these keys is erased, and not damaged.
CREATE TABLE destroyed_keys (
    id BLOB PRIMARY KEY
);

-- The keys of `holder` are destroyed, and its rows have yet to be deleted. `owner` is who was erased.
CREATE TABLE erasures (
    holder BLOB PRIMARY KEY,
    tenant TEXT NOT NULL,
    owner BLOB NOT NULL,
    at BIGINT NOT NULL,
    revision BIGINT NOT NULL
);
CREATE INDEX erasures_by_owner ON erasures (owner);
CREATE INDEX erasures_by_tenant ON erasures (tenant);

-- For counting what survives an erasure. No turn does.
CREATE INDEX memories_by_writer ON memories (tenant, actor, session) WHERE layer <> 'contextual' OR session = '';

-- On PostgreSQL, a transaction has destroyed keys that the files of the table `name` may still have.
CREATE TABLE purges (
    name TEXT NOT NULL
);

-- PostgreSQL only. Its statistics keep samples of a column. Setting the type drops those that it has.
ALTER TABLE keys ALTER wrapped TYPE BLOB, ALTER wrapped SET STATISTICS 0;
-- PostgreSQL only.
ALTER TABLE tenants ALTER wrapped TYPE BLOB, ALTER wrapped SET STATISTICS 0;
-- PostgreSQL only.
ALTER TABLE store ALTER wrapped TYPE BLOB, ALTER wrapped SET STATISTICS 0;
-- PostgreSQL only.
ALTER TABLE memories ALTER sealed TYPE BLOB, ALTER sealed SET STATISTICS 0;
-- PostgreSQL only.
ALTER TABLE versions ALTER sealed TYPE BLOB, ALTER sealed SET STATISTICS 0;
-- PostgreSQL only.
ALTER TABLE undo ALTER sealed TYPE BLOB, ALTER sealed SET STATISTICS 0;
-- PostgreSQL only.
ALTER TABLE vectors ALTER sealed TYPE BLOB, ALTER sealed SET STATISTICS 0;
-- PostgreSQL only.
ALTER TABLE previews ALTER sealed SET STATISTICS 0;
-- PostgreSQL only. For the keys that were destroyed before this format.
INSERT INTO purges SELECT 'keys' FROM store;
