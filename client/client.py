"""The client."""

from sealmem.client.access import Access
from sealmem.client.administration import Administration
from sealmem.client.upkeep import Upkeep


class Client(Upkeep, Access, Administration):
    """The whole API: `Memories` and these three. `Caller` says how calls are made."""
