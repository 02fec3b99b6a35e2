-- A model is known by its vectors for a few fixed sentences, since a name may come to mean another.
CREATE TABLE embedders (
    id BLOB PRIMARY KEY,
    probes BLOB NOT NULL
);

-- One row for each memory, sealed under the memory's key, with the vectors of all its passages.
CREATE TABLE vectors (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    audience BLOB NOT NULL,
    model BLOB NOT NULL,
    passages BIGINT NOT NULL,
    sealed BLOB NOT NULL,
    revision BIGINT NOT NULL
);
CREATE INDEX vectors_by_audience ON vectors (audience, revision, id);
CREATE INDEX vectors_by_tenant ON vectors (tenant, revision, id);
