"""What a conversation has chosen to be given."""

from msgspec import Struct


class Injection(Struct, frozen=True, omit_defaults=True):
    """Sealed whole, as MessagePack."""

    # None is every layer.
    layers: frozenset[str] | None = None
    recent: bool = True
    route: bool = True

    def has(self, layer: str) -> bool:
        return self.layers is None or layer in self.layers
