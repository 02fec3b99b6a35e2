-- A stored part of the search index of `audience`: its rows with a revision after `after` and up to `upto`.
-- `wrapped` is its own key, under the tenant's. The columns before it are the associated data of both.
CREATE TABLE segments (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    audience BLOB NOT NULL,
    after BIGINT NOT NULL,
    upto BIGINT NOT NULL,
    version TEXT NOT NULL,
    passages BIGINT NOT NULL,
    extras BIGINT NOT NULL,
    wrapped BLOB NOT NULL
);
CREATE INDEX segments_by_audience ON segments (audience, upto);
CREATE INDEX segments_by_tenant ON segments (tenant);
-- PostgreSQL only.
ALTER TABLE segments ALTER wrapped SET STATISTICS 0;

-- A segment's one envelope, cut up so that no write is long. Without its row in `segments` nothing opens it.
CREATE TABLE segment_parts (
    segment TEXT NOT NULL,
    number BIGINT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (segment, number)
);
