"""The calls of a tenant's admin and of the operator."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Self, Unpack

from sealmem.v1 import access_pb2, admin_pb2

from ..common.files import replacing
from . import types as t
from .caller import Caller, Ttl
from .convert import build, parse
from .errors import invalid

_LONG_SECONDS = 86_400


class Administration(Caller):
    # For an admin

    def issue(self, actor: str, *, ttl: Ttl = None, **narrowing: Unpack[t.Narrowing]) -> Self:
        """A client with a new token for `actor`."""
        return self._grant("Issue", access_pb2.IssueRequest, narrowing, actor=actor, ttl=ttl)

    def remove_actor(self, actor: str, *, include_issued: bool = False) -> t.Removed:
        """End all their tokens and memberships. Their memories stay until `erase_actor`."""
        request = build(access_pb2.RemoveActorRequest, {"actor": actor, "include_issued": include_issued})
        return parse(self._call("RemoveActor", request), t.Removed)

    def update_space(
        self, name: str, *, add: Sequence[str] = (), remove: Sequence[str] = (), open: bool = False
    ) -> t.Space:
        request = build(
            access_pb2.UpdateSpaceRequest, {"name": name, "add": add, "remove": remove, "open": open}
        )
        return parse(self._call("UpdateSpace", request).space, t.Space)

    def spaces(self) -> list[t.Space]:
        """Returns the spaces that have a member list."""
        return list(self._pages("ListSpaces", access_pb2.ListSpacesRequest(), "spaces", t.Space))

    # For an admin, or the operator

    def audit(
        self,
        *,
        actor: str | None = None,
        action: str | None = None,
        since: t.When | None = None,
        until: t.When | None = None,
    ) -> Iterator[t.AuditEntry]:
        """Yields the audit log's entries, newest first."""
        request = build(
            admin_pb2.ListAuditRequest, {"actor": actor, "action": action, "since": since, "until": until}
        )
        return self._pages("ListAudit", request, "entries", t.AuditEntry)

    def verify_audit(self) -> t.AuditCheck:
        return parse(self._call("VerifyAudit", admin_pb2.VerifyAuditRequest()), t.AuditCheck)

    # For the operator

    def create_tenant(self, name: str, *, admin: str | None = None) -> Self:
        """A client for the new tenant's first admin."""
        request = build(admin_pb2.CreateTenantRequest, {"name": name, "admin": admin})
        return self.with_token(self._call("CreateTenant", request).grant.token)

    def tenants(self) -> list[t.Tenant]:
        return list(self._pages("ListTenants", admin_pb2.ListTenantsRequest(), "tenants", t.Tenant))

    def set_quota(
        self, tenant: str, *, max_memories: int | None = None, max_bytes: int | None = None
    ) -> None:
        values = {"tenant": tenant, "max_memories": max_memories, "max_bytes": max_bytes}
        self._call("SetQuota", build(admin_pb2.SetQuotaRequest, values))

    def rotate_master_key(self, *, generate: bool = False) -> int:
        """Returns how many keys were wrapped again."""
        return int(
            self._call("RotateMasterKey", admin_pb2.RotateMasterKeyRequest(generate=generate)).rewrapped
        )

    def retire_keys(self, *, generate: bool = False) -> int:
        """Replace the master key and every tenant's key together. Returns how many keys changed."""
        request = admin_pb2.RotateMasterKeyRequest(generate=generate, replace_tenant_keys=True)
        return int(
            self._transport.call("RotateMasterKey", request, self._metadata(), _LONG_SECONDS).rewrapped
        )

    def rotate_data_keys(self, tenant: str | None = None) -> Iterator[int]:
        """Yields how many rows are done. It runs while it is iterated, and a later call finishes it."""
        request = build(admin_pb2.RotateDataKeysRequest, {"tenant": tenant})
        return (
            reply.resealed
            for reply in self._transport.stream("RotateDataKeys", request, self._metadata(), _LONG_SECONDS)
        )

    def backup(self, keyring: Path, data: Path | None = None, *, overwrite: bool = False) -> None:
        """Write the keyring and, if it is named, the data. A file appears only once it is whole."""
        paths = {"keyring": keyring} | ({"data": data} if data else {})
        if taken := [path for path in paths.values() if path.exists() and not overwrite]:
            raise invalid(f"{taken[0]} exists", "name another file, or pass --overwrite")
        if data and data.resolve() == keyring.resolve():
            raise invalid("the keyring and the data are the same file", "name two")
        request = admin_pb2.BackupRequest(keyring_only=not data)
        with ExitStack() as stack:
            files = {kind: _draft(path, stack) for kind, path in paths.items()}
            for part in self._transport.stream("Backup", request, self._metadata(), _LONG_SECONDS):
                files[part.file].write(part.content)
                # A full disk must show before either file replaces an older backup.
                files[part.file].flush()


def _draft(path: Path, stack: ExitStack) -> IO[bytes]:
    draft = stack.enter_context(replacing(path))
    draft.touch(0o600)
    return stack.enter_context(draft.open("wb"))
