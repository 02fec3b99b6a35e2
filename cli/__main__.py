"""`python -m sealmem.cli`, by which the DSH plugin starts a server without relying on PATH."""

from sealmem.cli.main import main

main()
