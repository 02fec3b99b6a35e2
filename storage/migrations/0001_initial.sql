-- Written once for every engine. Times are microseconds since the epoch.
-- `holder`, `audience` and `owner` are keyed digests of a tenant, an actor or a session.

-- The store's own key, wrapped by the master key.
CREATE TABLE store (
    name TEXT PRIMARY KEY,
    wrapped BLOB NOT NULL
);

-- The operator is the tenant with no name. `policy` is sealed under the tenant's key.
CREATE TABLE tenants (
    name TEXT PRIMARY KEY,
    wrapped BLOB NOT NULL,
    policy BLOB NOT NULL,
    created_at BIGINT NOT NULL
);

-- Every change holds its tenant's row here, so revisions are in commit order.
CREATE TABLE ledgers (
    tenant TEXT PRIMARY KEY,
    revision BIGINT NOT NULL,
    memories BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    audit BLOB NOT NULL
);

-- Data keys, wrapped by their tenant's key.
CREATE TABLE keys (
    id BLOB PRIMARY KEY,
    tenant TEXT NOT NULL,
    holder BLOB NOT NULL,
    wrapped BLOB NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX keys_by_holder ON keys (holder, created_at);
CREATE INDEX keys_by_tenant ON keys (tenant);

-- An erased session keeps its row, without its names. `injection` is sealed under the tenant's key.
CREATE TABLE sessions (
    holder BLOB PRIMARY KEY,
    tenant TEXT NOT NULL,
    actor TEXT NOT NULL,
    session TEXT NOT NULL,
    opened_at BIGINT NOT NULL,
    erased_at BIGINT,
    injection BLOB
);
CREATE INDEX sessions_by_actor ON sessions (tenant, actor);

-- A revoked token keeps its row, without its names or `sealed`, so no edit brings it back.
CREATE TABLE tokens (
    digest BLOB PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    tenant TEXT NOT NULL,
    actor TEXT NOT NULL,
    session TEXT NOT NULL,
    parent TEXT NOT NULL,
    issuer TEXT NOT NULL,
    expires_at BIGINT,
    owner BLOB NOT NULL,
    sealed BLOB,
    revoked_at BIGINT
);
CREATE INDEX tokens_by_owner ON tokens (owner);
CREATE INDEX tokens_by_tenant ON tokens (tenant);
CREATE INDEX tokens_by_parent ON tokens (parent);
CREATE INDEX tokens_by_issuer ON tokens (issuer);

-- `sealed` is the whole memory. The columns before it are its associated data.
CREATE TABLE memories (
    id TEXT PRIMARY KEY,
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
    revision BIGINT NOT NULL
);
CREATE INDEX memories_by_audience ON memories (audience, revision, id);
CREATE INDEX memories_by_tenant ON memories (tenant, revision, id);
-- Led by `holder`, so that one session's entries share a few pages.
CREATE INDEX memories_by_lookup ON memories (holder, lookup);
CREATE INDEX memories_by_fingerprint ON memories (holder, fingerprint);

-- Earlier versions, each still sealed as it was.
CREATE TABLE versions (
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
    PRIMARY KEY (id, version)
);
CREATE INDEX versions_by_holder ON versions (holder);

-- A memory left an audience. Search indexes catch up from this and from `memories`.
CREATE TABLE removals (
    tenant TEXT NOT NULL,
    revision BIGINT NOT NULL,
    audience BLOB NOT NULL,
    id TEXT NOT NULL
);
CREATE INDEX removals_by_tenant ON removals (tenant, revision);

-- The keys of forgotten turns, so that importing their session again leaves them out.
CREATE TABLE tombstones (
    holder BLOB NOT NULL,
    digest BLOB NOT NULL,
    sensitivity BIGINT NOT NULL,
    layer TEXT NOT NULL,
    space TEXT NOT NULL
);
CREATE INDEX tombstones_by_holder ON tombstones (holder, digest);

-- Request ids. `outcome` holds ids and counts, never text.
CREATE TABLE requests (
    id BLOB PRIMARY KEY,
    tenant TEXT NOT NULL,
    content BLOB NOT NULL,
    outcome TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- `hash` covers the columns before it, and the hash of the entry before.
CREATE TABLE audit (
    tenant TEXT NOT NULL,
    number BIGINT NOT NULL,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    entry TEXT NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (tenant, number)
);
