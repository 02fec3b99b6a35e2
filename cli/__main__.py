"""`python -m sealmem.cli`, by which the DSH plugin starts a server without relying on PATH."""

from .main import main

main()
