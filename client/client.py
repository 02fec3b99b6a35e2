"""The client."""

from .access import Access
from .administration import Administration
from .upkeep import Upkeep


class Client(Upkeep, Access, Administration):
    """The whole API, combined from its four base classes. `Caller` says how calls are made."""
