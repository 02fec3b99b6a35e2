-- The memory `id` is removed, and had more older versions than that transaction could delete.
CREATE TABLE leftover_versions (
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (tenant, id)
);

DROP INDEX erasures_by_owner;
DROP INDEX erasures_by_tenant;
CREATE INDEX erasures_by_owner ON erasures (tenant, owner);
