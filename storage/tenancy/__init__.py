"""What a tenant has besides memories: tokens, sessions, member lists, quotas and an audit log."""
