"""Which statements a token gets, and which of them hold, written with nothing from the server's code."""

import re

# Each use takes a new number, so that two rules on one subject always disagree.
SUBJECTS = {
    "methods": "start Kotlin webhook method names with `x{}_`",
    "lines": "keep lines under {} characters",
}
_RULE = re.compile(r"(?:Always|(In every project, always)) (\w+) [^.]*\.")


def rule_text(subject, number, everywhere):
    opening = "In every project, always" if everywhere else "Always"
    return f"{opening} {SUBJECTS[subject].format(number + 100)}."


def rule_in(note):
    """The match of the rule that a person's turn starts with, if any."""
    return _RULE.match(note.text) if note.role == "user" else None


def statement_id(memory):
    return f"{memory.id}.0"


def is_stated_by(token, note):
    return bool(rule_in(note)) and note.actor == token.actor and token.reads(note) and note.level != "secret"


def _is_for_one_project(note):
    travels = rule_in(note)[1] and note.space not in note.tenant.members
    return note.space != "default" and not travels


def _replaces(new, old):
    """A general rule only casts doubt on a project's own, and both are then given."""
    return (
        rule_in(new.now)[2] == rule_in(old.now)[2]
        and not new.dismissed
        and new.id not in old.restored_after
        and (_is_for_one_project(new.now) or not _is_for_one_project(old.now))
    )


def states(memories, token, space=None, sessions=None):
    """`memories` are oldest first. Returns each statement's turn, as "holds", "replaced" or "dismissed"."""
    seen = [
        memory
        for memory in memories
        if is_stated_by(token, note := memory.now)
        and (sessions is None or note.session in sessions)
        and (space in (None, note.space) or not _is_for_one_project(note))
    ]
    replaced = {old for n, old in enumerate(seen) if any(_replaces(new, old) for new in seen[n + 1 :])}
    return {m: "dismissed" if m.dismissed else "replaced" if m in replaced else "holds" for m in seen}
