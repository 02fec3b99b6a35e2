"""The access rules, written again with nothing from the server's code."""

from dataclasses import dataclass, field, replace

LEVELS = ["public", "internal", "personal", "private", "secret"]
LAYERS = ["knowledge", "fact", "manual", "contextual"]
SPACES = ["default", "shop"]


@dataclass(eq=False)
class Token:
    client: object = field(repr=False)
    tenant: int
    actor: str
    session: str = ""
    clearance: str = "secret"
    layers: frozenset | None = None
    spaces: frozenset | None = None
    can_write: bool = True
    parent: "Token | None" = field(default=None, repr=False)
    revoked: bool = False

    @property
    def alive(self):
        return not self.revoked and (self.parent is None or self.parent.alive)

    @property
    def depth(self):
        return self.parent.depth + 1 if self.parent else 0

    @property
    def unlimited(self):
        return (self.clearance, self.layers, self.spaces, self.can_write) == ("secret", None, None, True)

    def admits(self, note):
        return (
            LEVELS.index(note.level) <= LEVELS.index(self.clearance)
            and note.layer in (self.layers or LAYERS)
            and note.space in (self.spaces or SPACES)
        )

    def in_audience(self, note):
        own = note.actor == self.actor and (not note.bound or note.session == self.session)
        return note.tenant == self.tenant and (note.shared or own)

    def reads(self, note):
        return self.admits(note) and self.in_audience(note)

    def reaches(self, note):
        """With the sessions that it could open."""
        return (self if self.session else replace(self, session=note.session)).reads(note)

    def writes(self, note):
        in_every_prompt = note.layer == "manual" and note.shared
        return (
            self.can_write
            and self.admits(note)
            and not in_every_prompt
            and bool(note.session or not note.bound)
        )


@dataclass(frozen=True)
class Note:
    text: str
    tenant: int
    actor: str
    session: str
    level: str
    layer: str
    space: str
    expired: bool = False

    @property
    def shared(self):
        return self.level in LEVELS[:2]

    @property
    def bound(self):
        return self.level in LEVELS[3:]

    @property
    def turn(self):
        return self.layer == "contextual" and bool(self.session)

    @property
    def category(self):
        return self.level, self.layer, self.space, self.bound and self.session

    def erased_with(self, tenant, actor, session):
        """An empty session stands for the whole actor."""
        if (self.tenant, self.actor) != (tenant, actor):
            return False
        if session:
            return self.session == session and (self.bound or self.turn)
        return self.turn or not self.shared
