"""Who may read or change what. Every access decision is made here."""

from typing import NamedTuple

from ..model.errors import Fault, Reason, quote
from ..model.memory import (
    CURATED_LAYERS,
    NO_SESSION,
    STANDING_LAYERS,
    TURN_LAYER,
    Label,
    Memory,
    Owner,
    Sensitivity,
)
from ..model.principal import Op, Principal, Rights
from .narrowing import allowed, covers

SERVER_ID = "server"
_WRITING_OPS = frozenset({Op.WRITE, Op.FORGET, Op.BACKFILL, Op.CURATE})
_ADMIN_OPS = frozenset({Op.ISSUE, Op.AUDIT})


def _within(names: frozenset[str] | None, name: str) -> bool:
    return names is None or name in names


class Caller(NamedTuple):
    """The memories that one call may read: its principal's, and what the request opted into."""

    principal: Principal
    all_owners: bool = False
    secret: bool = False

    def admits(self, sensitivity: Sensitivity, layer: str, space: str) -> bool:
        """The part of the rule that does not depend on the owner."""
        rights = self.principal.rights
        return (
            Sensitivity.PUBLIC <= sensitivity <= rights.clearance
            and (self.secret or sensitivity != Sensitivity.SECRET)
            and _within(rights.layers_allow, layer)
            and _within(rights.spaces_allow, space)
            and (self.all_owners or space not in self.principal.barred_spaces)
        )

    def reads(self, label: Label) -> bool:
        who = self.principal
        if not self.admits(label.sensitivity, label.layer, label.space):
            return False
        if self.all_owners:
            return who.rights.can_admin
        if not label.actor:
            return False
        if label.session_bound:
            return bool(label.session) and (label.actor, label.session) == (who.actor, who.session)
        return label.shared or label.actor == who.actor

    def lists(self, label: Label) -> bool:
        """Listing turns gives a transcript, so `sessions_read` applies as well."""
        return self.reads(label) and (
            label.layer != TURN_LAYER or self.sees_session(label.actor, label.session)
        )

    def sees_session(self, actor: str, session: str) -> bool:
        names = self.principal.rights.sessions_read
        return names is None or (actor == self.principal.actor and session in names)

    def knows_sessions_of(self, actor: str) -> bool:
        """A session's name is its owner's business, even on a shared memory."""
        return self.all_owners or actor == self.principal.actor


def server_caller(tenant: str, clearance: Sensitivity) -> Caller:
    """For the server's own background work. No token resolves to this principal."""
    who = Principal(id=SERVER_ID, tenant=tenant, actor="", rights=Rights(clearance), created_at=0)
    return Caller(who, all_owners=True, secret=True)


def upkeep_principal(tenant: str, actor: str) -> Principal:
    """For scheduled upkeep: the actor, with no admin's rights. No token resolves to this either."""
    ops = frozenset({Op.MAINTAIN.value, Op.SESSION.value})
    rights = Rights(can_admin=False, ops_allow=ops)
    return Principal(id=SERVER_ID, tenant=tenant, actor=actor, rights=rights, created_at=0)


def require(who: Principal, op: Op) -> None:
    if not _within(who.rights.ops_allow, op):
        raise Fault(
            Reason.OP_DENIED,
            f'this token lacks the op "{op}" ({allowed(who.rights.ops_allow)})',
            f"ask an admin for a token with --ops {op}",
        )
    if op in _WRITING_OPS:
        require_can_write(who)
    if op in _ADMIN_OPS:
        require_admin(who, f'the op "{op}"')


def require_can_write(who: Principal) -> None:
    if not who.rights.can_write:
        raise Fault(Reason.READ_ONLY, "this token is read-only", "use a token with can_write")


def require_admin(who: Principal, what: str) -> None:
    if not who.rights.can_admin:
        raise Fault(Reason.ADMIN_REQUIRED, f"{what} needs can_admin", "use an admin's token")


def require_kind(who: Principal, operator: bool) -> None:
    """The operator runs the service and reaches no memory; a tenant's token is the reverse."""
    if who.operator != operator:
        needed = "the operator token" if operator else "a tenant's token"
        raise Fault(Reason.WRONG_TOKEN_KIND, f"this call takes {needed}", f"use {needed}")


def require_clearance(who: Principal, level: Sensitivity) -> None:
    if level > who.rights.clearance:
        raise Fault(
            Reason.CLEARANCE_TOO_LOW,
            f'"{level}" is above this token\'s clearance, "{who.rights.clearance}"',
            f"choose a lower sensitivity, or ask an admin for a token with --clearance {level}",
        )


def require_layer(who: Principal, layer: str) -> None:
    if not _within(who.rights.layers_allow, layer):
        raise Fault(
            Reason.LAYER_DENIED,
            f"this token may not use the layer {quote(layer)} ({allowed(who.rights.layers_allow)})",
            f"ask an admin for a token with --layers {layer}",
        )


def require_space(who: Principal, space: str, all_owners: bool = False) -> None:
    if space in who.barred_spaces and not (all_owners and who.rights.can_admin):
        what = f"the space {quote(space)} is for its members, and {quote(who.actor)} is not one"
        raise Fault(Reason.NOT_A_MEMBER, what, "ask an admin to add you with `sealmem space add`")
    if not _within(who.rights.spaces_allow, space):
        raise Fault(
            Reason.SPACE_DENIED,
            f"this token may not use the space {quote(space)} ({allowed(who.rights.spaces_allow)})",
            "name an allowed space, or ask an admin for a token whose --spaces has this one",
        )


def require_label(who: Principal, label: Label, all_owners: bool = False) -> None:
    """The caller may put a memory under this label."""
    require_can_write(who)
    require_clearance(who, label.sensitivity)
    require_layer(who, label.layer)
    require_space(who, label.space, all_owners)
    if label.session_bound and not label.session:
        raise Fault(
            Reason.SESSION_REQUIRED,
            f'a "{label.sensitivity}" memory belongs to a session, and there is none',
            "open a session and write with its token (--session NAME)",
        )
    if label.layer in CURATED_LAYERS:
        require(who, Op.CURATE)
        require(who, Op.WRITE)
    if label.layer in STANDING_LAYERS and label.shared:
        require_admin(who, f'sharing the layer "{label.layer}", which enters everyone\'s prompt,')


def require_new(caller: Caller, label: Label) -> None:
    """The caller may add a memory under this label, whose owner is the caller or, for an import, nobody."""
    who = caller.principal
    require_label(who, label)
    if label.session == NO_SESSION:
        if not (caller.all_owners and label.session_bound):
            what = "only a private or secret memory can be without an owner, and it is then for admins alone"
            raise Fault(Reason.NOT_OWNER, what, "import it as an admin, with all_owners (--all-owners)")
    elif label.session != who.session:
        raise PermissionError("a new memory's session must be the caller's")
    if label.actor != who.actor:
        raise PermissionError("a new memory's owner must be the caller")


def require_owner(who: Principal, memory: Memory) -> None:
    """The caller may change or forget this memory, which it can read."""
    require_can_write(who)
    if memory.actor != who.actor and not who.rights.can_admin:
        raise Fault(
            Reason.NOT_OWNER,
            f"the memory {memory.id} belongs to {quote(memory.actor)}",
            "ask its owner or an admin, or supersede it if it is not protected",
        )


def require_within_reach(caller: Caller, label: Label) -> None:
    """An admin's edit may not put a memory where only its owner would see it, unless the call says so."""
    if not caller.reads(label):
        hint = "leave it shared, or pass all_owners (--all-owners)"
        raise Fault(Reason.NOT_OWNER, "this would move the memory among another person's own", hint)


def require_supersede(who: Principal, memory: Memory) -> None:
    require_label(who, memory.label)
    if memory.protected or not memory.label.shared:
        require_owner(who, memory)


def require_transcript(who: Principal, session: str) -> None:
    if not _within(who.rights.sessions_read, session):
        raise Fault(
            Reason.SESSION_DENIED,
            f"this token may not use the session {quote(session)} ({allowed(who.rights.sessions_read)})",
            "ask an admin for a token whose --sessions-read has it",
        )


def require_open(who: Principal, session: str) -> None:
    require(who, Op.SESSION)
    if who.session:
        raise Fault(
            Reason.SESSION_DENIED,
            f"this token is bound to the session {quote(who.session)}",
            "use the unbound token that opened it",
        )
    require_transcript(who, session)


def require_session(who: Principal, session: str) -> None:
    """The caller is in this session, or could open it."""
    if session != who.session:
        require_open(who, session)


def may_enter(who: Principal, session: str) -> bool:
    try:
        require_session(who, session)
        require_transcript(who, session)
    except Fault:
        return False
    return session != NO_SESSION


def may_echo(who: Principal, label: Label) -> bool:
    """Whether Write may return what it stored, which after an update is more than it was sent."""
    return _within(who.rights.ops_allow, Op.READ) and label.sensitivity < Sensitivity.SECRET


def require_unlimited(who: Principal, what: str) -> None:
    """For acts that reach every memory of an owner.

    It asks about the token alone: a refusal that hung on what is stored would reveal hidden memories.
    """
    rights = who.rights
    for limited, reason in (
        (rights.clearance < Sensitivity.SECRET, Reason.CLEARANCE_TOO_LOW),
        (rights.layers_allow is not None, Reason.LAYER_DENIED),
        (rights.spaces_allow is not None, Reason.SPACE_DENIED),
    ):
        if limited:
            hint = "use a token with secret clearance and no limit on layers or spaces"
            raise Fault(reason, f"{what} reaches memories that this token may not read", hint)


def require_whole_actor(who: Principal, what: str) -> None:
    require_unlimited(who, what)
    if who.session or who.rights.sessions_read is not None or not _within(who.rights.ops_allow, Op.SESSION):
        hint = "use an unbound token that may open any session"
        raise Fault(Reason.SESSION_DENIED, f"{what} reaches all of the actor's sessions", hint)


def require_erase(caller: Caller, owner: Owner) -> None:
    who = caller.principal
    require(who, Op.FORGET)
    require_unlimited(who, "erasing")
    if caller.all_owners:
        require_admin(who, "all_owners")
    elif owner.actor != who.actor:
        hint = "an admin can do it with all_owners (--all-owners)"
        raise Fault(Reason.NOT_OWNER, "this would erase another person's memories", hint)
    elif owner.session:
        require_session(who, owner.session)
    else:
        require_whole_actor(who, "erasing an actor")


def require_revoke(who: Principal, descendant: bool, include_issued: bool) -> None:
    """`descendant`: the target is the caller's own token, or was derived from it."""
    if include_issued:
        require_admin(who, "include_issued")
    if not descendant and not who.rights.can_admin:
        raise token_not_found()


def require_rotate(who: Principal, target: Principal) -> None:
    """Whoever rotates a token gets its new secret, and so must already hold all that it grants."""
    if who.id in (target.id, *target.lineage):
        require(who, Op.DERIVE)
    else:
        require_issuer(who)
    outlives = who.expires_at is not None and (
        target.expires_at is None or target.expires_at > who.expires_at
    )
    if outlives or not covers(who.rights, target.rights):
        hint = "rotate it with a token that has all its rights, or revoke it and issue another"
        raise Fault(Reason.WIDER_THAN_CALLER, "that token may do more than this call", hint)


def require_issuer(who: Principal) -> None:
    require(who, Op.ISSUE)
    if who.lineage:
        # An issued token outlives its issuer, so this one would escape its parent's revocation.
        raise Fault(Reason.WRONG_TOKEN_KIND, "a derived token cannot issue", "use the token it came from")


def token_not_found() -> Fault:
    return Fault(
        Reason.TOKEN_NOT_FOUND,
        "there is no such token that this one may manage",
        "find its id with `sealmem token list`, or ask an admin",
    )
