-- What Resume and Route may give this session, sealed under the tenant's key. NULL is everything.
ALTER TABLE sessions ADD COLUMN injection BLOB;
