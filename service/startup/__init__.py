"""Settings, the home folder, the listener, and putting a server together."""
