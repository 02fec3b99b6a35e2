"""What the mock model is told to say, and what it was asked."""

import json

from support import backfill, conversation


def says(model, *facts, summary="They talked.", lesson=None):
    """Each fact is a text, or a dict of fields."""
    listed = [{"text": fact, "turns": [1]} if isinstance(fact, str) else fact for fact in facts]
    model.answer = json.dumps({"summary": summary, "facts": listed, "lesson": lesson})


def asked(model):
    return [json.loads(request["messages"][1]["content"]) for request in model.requests]


def talk(client, session, *turns, **common):
    """Keys come from the texts, so a later call adds to the session."""
    backfill(
        client, conversation(session, *({"text": t, "key": t[:100]} for t in turns), role="user", **common)
    )


def compiled(client, **options):
    return client.maintain("compile", apply=True, **options)


def layer(client, name, **options):
    return sorted(memory.text for memory in client.memories(layers=[name], **options))


def profile(client, **options):
    return {m.key: m.text.splitlines()[1:] for m in client.memories(layers=["profile"], **options)}
