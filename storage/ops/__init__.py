"""The operator's work: tenants, backups, key rotation and deleting what has expired."""
