"""The DSH plugin's files, which `sealmem dsh install` copies."""
