"""The web console: pages rendered on the server, each with the signed-in person's token."""
