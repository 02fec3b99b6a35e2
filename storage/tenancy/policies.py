"""Each tenant's sealed policy."""

from typing import Any

from msgspec import msgpack
from msgspec.structs import replace

from ...model.errors import damaged
from ...model.policy import Policy
from ..crypto.keyring import Keyring
from ..crypto.sealing import NONCE_END, Key, Unsealable
from ..engine.database import Queries
from ..faults import Faults
from .transaction import TenantTransaction

# An envelope's nonce changes with every sealing, so this tells cheaply whether a policy has changed.
STAMP = f"substr(policy, 1, {NONCE_END})"


def seal(root: Key, policy: Policy) -> bytes:
    return root.seal(msgpack.encode(policy), ("policy",))


def read(db: Queries, keyring: Keyring, faults: Faults) -> tuple[bytes, Policy]:
    """Its stamp, and the policy."""
    try:
        [(sealed,)] = db.execute("SELECT policy FROM tenants WHERE name = ?", (keyring.tenant,))
        return sealed[:NONCE_END], msgpack.decode(
            keyring.root_for(db, sealed).open(sealed, ("policy",)), type=Policy
        )
    except (Unsealable, ValueError):
        faults.record(keyring.tenant, "policy")
        raise damaged("the tenant's policy") from None


def current(tx: TenantTransaction) -> Policy:
    return read(tx.db, tx.keyring, tx.faults)[1]


def update(tx: TenantTransaction, **fields: Any) -> None:
    sealed = seal(tx.keyring.root, replace(current(tx), **fields))
    tx.db.execute("UPDATE tenants SET policy = ? WHERE name = ?", (sealed, tx.keyring.tenant))
