-- Each actor's choices about upkeep, sealed under the tenant's key.
CREATE TABLE preferences (
    holder BLOB PRIMARY KEY,
    tenant TEXT NOT NULL,
    actor TEXT NOT NULL,
    sealed BLOB NOT NULL,
    revision BIGINT NOT NULL
);
CREATE INDEX preferences_by_tenant ON preferences (tenant, revision);

-- How far compile has come through a session's turns of one sensitivity and space.
CREATE TABLE progress (
    holder BLOB NOT NULL,
    sensitivity BIGINT NOT NULL,
    space TEXT NOT NULL,
    summarized BIGINT NOT NULL,
    mined BIGINT NOT NULL,
    PRIMARY KEY (holder, sensitivity, space)
);

-- Rows of `memories` and `versions` around a run of upkeep, each still sealed as it was.
-- `image` is before, older or after. Forgetting the memory `anchor` also deletes the row.
CREATE TABLE undo (
    id TEXT NOT NULL,
    tenant TEXT NOT NULL,
    actor TEXT NOT NULL,
    session TEXT NOT NULL,
    sensitivity BIGINT NOT NULL,
    layer TEXT NOT NULL,
    space TEXT NOT NULL,
    version BIGINT NOT NULL,
    audience BLOB NOT NULL,
    holder BLOB NOT NULL,
    lookup BLOB,
    fingerprint BLOB NOT NULL,
    sealed BLOB NOT NULL,
    run TEXT NOT NULL,
    task TEXT NOT NULL,
    runner BLOB NOT NULL,
    image TEXT NOT NULL,
    anchor TEXT NOT NULL
);
CREATE INDEX undo_by_runner ON undo (runner, run);
CREATE INDEX undo_by_id ON undo (id, run);
CREATE INDEX undo_by_anchor ON undo (anchor);
CREATE INDEX undo_by_holder ON undo (holder, lookup);
