"""Links to the source folders under their installed names, for mypy, import-linter and editors."""
