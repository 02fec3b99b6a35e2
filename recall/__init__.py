"""Analysis, index, ranking, routing and packing."""
