"""Words, dates, excerpts and summaries. Nothing here knows of an index."""
