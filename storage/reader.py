"""The reader: the only way to read a memory. It is opened for one caller."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from msgspec.structs import replace

from ..auth import decisions
from ..auth.caller import Caller
from ..model import plan, writing
from ..model.errors import damaged, not_found
from ..model.memory import Label, Memory, Owner, Progress, Sensitivity
from ..model.plan import Edit, Step
from ..model.run import Run
from .engine.database import Row
from .engine.tables import MEMORY_COLUMNS, sealed_by
from .memories import columns, removal, tombstones, vectors
from .memories.rows import EVERYONE, Rows
from .tenancy import sessions
from .upkeep import previews, progress, undo


class Reader:
    """Each memory that it returns has passed `_readable`."""

    def __init__(self, rows: Rows, caller: Caller) -> None:
        decisions.may_read(caller)
        self._rows = rows
        self.caller = caller
        self.who = who = caller.principal
        owners = [Owner()]
        if who.actor and who.rights.clearance >= Sensitivity.PERSONAL:
            owners.append(Owner(who.actor))
        if who.actor and who.session and who.rights.clearance >= Sensitivity.PRIVATE:
            owners.append(Owner(who.actor, who.session))
        # The names of the audiences that the caller belongs to, widest first.
        self.audiences = [EVERYONE] if caller.all_owners else [rows.keyring.name_of(one) for one in owners]

    def _readable(self, row: Row) -> bool:
        """Storage's own owner check, and then the rule. Opening the row proves the columns that they use."""
        if (label := columns.claimed_label(row)) is None:
            self._rows.faults.record(self._rows.tenant, f"memory {row[columns.ID]}")
            return False
        return self._owned(row[columns.TENANT], row[columns.AUDIENCE]) and self.caller.reads(label)

    def _owned(self, tenant: str, audience: bytes) -> bool:
        return tenant == self.who.tenant and (self.caller.all_owners or audience in self.audiences)

    def _open(self, found: Iterable[Row], strict: bool = True) -> list[Memory]:
        memories = []
        for row in filter(self._readable, found):
            if memory := self._rows.unseal(row):
                memories.append(memory)
            elif strict:
                raise damaged(f"the memory {row[columns.ID]}")
        return memories

    def get(self, id: str) -> Memory:
        if not (found := self._open(self._rows.by_ids([id]))):
            raise not_found(id)
        return found[0]

    def get_many(self, ids: Iterable[str]) -> dict[str, Memory]:
        """Those of `ids` that are readable and sound."""
        return {memory.id: memory for memory in self._open(self._rows.by_ids(ids), strict=False)}

    def history(self, memory: Memory) -> list[Memory]:
        """The earlier versions that the caller may read, newest first."""
        return self._open(self._rows.where("versions", "id = ? ORDER BY version DESC", (memory.id,)))

    def by_key(self, label: Label, key: str) -> Memory | None:
        return next((m for m in self._matching(label, "lookup", [key]) if m.label.same_scope(label)), None)

    def _matching(self, label: Label, column: str, values: Sequence[str]) -> list[Memory]:
        return self._open(self._rows.by_digests(label.key_owner, label.actor, column, values))

    def for_reply(self, memories: Sequence[Memory]) -> list[Memory]:
        """Without links to hidden memories, or the names of other people's sessions."""
        linked = {id for m in memories for id in (*m.sources, m.supersedes, m.superseded_by) if id}
        readable = self.get_many(linked)
        shown = []
        for memory in memories:
            if linked:
                memory = replace(
                    memory,
                    sources=tuple(id for id in memory.sources if id in readable),
                    supersedes=memory.supersedes if memory.supersedes in readable else "",
                    superseded_by=memory.superseded_by if memory.superseded_by in readable else "",
                )
            shown.append(
                memory if self.caller.knows_sessions_of(memory.actor) else replace(memory, session="")
            )
        return shown

    def private_sessions(self) -> set[str]:
        """The sessions that the caller could enter, and would find a private or secret memory in."""
        found = sessions.with_private(self._rows, self.who.actor)
        names = {name for name, *category in found if self.caller.admits(*category)}
        return {name for name in names if decisions.can_enter(self.who, name)}

    def backfill_digest(self, content: bytes) -> str:
        return self._rows.keyring.root.digest("backfill", self.who.actor, self.who.session, content).hex()

    def preview_backfill(self, turns: Sequence[Memory]) -> writing.Backfilled:
        keys = writing.keys_by_label(turns)
        decisions.may_backfill(self.caller, keys)
        if sessions.erased(self._rows, Owner(self.who.actor, self.who.session)):
            return writing.Backfilled(erased=True)
        stored, forgotten = [], set[str]()
        for label, names in keys.items():
            stored += self._matching(label, "lookup", names)
            forgotten |= tombstones.forgotten_turns(self._rows, self.caller, label, names)
        return writing.sort_turns(turns, stored, forgotten, compare=self.caller.sees_text)

    def verify(self) -> tuple[int, list[str]]:
        """How many of the caller's own memories were examined, and the ids of those with a damaged row."""
        # Keys come from their stored rows again, as they would after a restart.
        self._rows.keyring.forget_cached()
        examined, failed = 0, set[str]()
        for page in (page for audience in self.audiences for page in self._rows.pages(audience)):
            ids = [row[columns.ID] for row in page if self._verifies(row)]
            examined += len(ids)
            for table in sealed_by("data key"):
                for row in self._rows.by_ids(ids, table.name):
                    hidden = table.columns == MEMORY_COLUMNS and not self._verifies(row)
                    if not hidden and self._rows.open(table.name, row) is None:
                        failed.add(row[columns.ID])
        return examined, sorted(failed)

    def _verifies(self, row: Row) -> bool:
        if not self.caller.all_owners:
            return row[columns.ACTOR] == self.who.actor and self._readable(row)
        # A row with no owner or level is nobody's, and only an admin will ever be told of it.
        return (label := columns.claimed_label(row)) is None or self.caller.reads(label)

    def without_vectors(
        self, model: bytes, after: vectors.Cursor, count: int
    ) -> tuple[list[Memory], vectors.Cursor]:
        """The next memories that the model has not embedded, and the cursor past them."""
        decisions.may_embed(self.who)
        found = vectors.lacking(self._rows, model, after, self.who.rights.clearance, count)
        return self._open(found, strict=False), (found[-1][-1], found[-1][columns.ID]) if found else after

    def count_without_vectors(self, model: bytes, after: vectors.Cursor, highest: Sensitivity) -> int:
        return sum(
            count
            for count, audience, *category in vectors.count_lacking(self._rows, model, after, highest)
            if self._owned(self.who.tenant, audience) and self.caller.admits(*category)
        )

    def summary_key(self, thread: Label) -> str:
        return removal.summary_key(self._rows, thread)

    def progress(self, threads: Collection[Label]) -> dict[Label, Progress]:
        return progress.read(self._rows, list(filter(self.caller.reads, threads)))

    def was_forgotten(self, memory: Memory) -> bool:
        """Whether the caller forgot a fact or lesson that says the same."""
        return memory.actor == self.who.actor and tombstones.forgotten(self._rows, self.caller, memory)

    def previewed(self, id: str) -> list[Step]:
        steps = previews.load(self._rows, self.who.actor, id)
        return [step for step in steps if all(self._lists_anywhere(e.memory.label) for e in step.edits)]

    def runs(self, all_sessions: bool) -> dict[Run, Counter[Label]]:
        """The caller's runs of upkeep, newest first, with what each changed of the memories that it lists."""
        lists = self._lists_anywhere if all_sessions else self.caller.lists
        runs = undo.runs(self._rows, self.who.actor).items()
        shown = {
            run: Counter({label: n for label, n in labels.items() if lists(label)}) for run, labels in runs
        }
        return {run: labels for run, labels in shown.items() if labels}

    def _lists_anywhere(self, label: Label) -> bool:
        """From the label's own session, if the caller could enter that."""
        session = label.session if decisions.can_enter(self.who, label.session) else self.who.session
        return self.caller._replace(principal=replace(self.who, session=session)).lists(label)

    def reversals(self, run: Run, private_only: bool) -> list[Edit]:
        """The edits that take one of the caller's runs back, in the order to apply them."""
        audience = self.audiences[-1] if private_only else None
        before, after = (
            [
                m
                for m in self._open(undo.copies(self._rows, self.who.actor, run, image, audience))
                if self.caller.lists(m.label)
            ]
            for image in ("before", "after")
        )
        return plan.reversals(before, after)
