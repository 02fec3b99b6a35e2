"""The client."""

from .access import Access
from .administration import Administration
from .statements import Statements
from .upkeep import Upkeep


class Client(Upkeep, Statements, Access, Administration):
    """The whole API, combined from its five base classes. `Caller` says how calls are made."""
