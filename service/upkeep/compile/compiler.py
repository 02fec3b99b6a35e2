"""Compile: for each thread with new turns, one step with its summary, its facts and how far it came."""

import logging
import time
from collections.abc import Iterator, Sequence

from msgspec import msgpack
from msgspec.structs import replace

from ....model import limits, work
from ....model.errors import Fault, Reason
from ....model.memory import SUMMARY_LAYER, Compiled, Memory, Progress
from ....model.plan import Advance, Edit, Step
from ....model.redaction import redact
from ....recall.text import summary
from ...call import Call
from ...models.chat import Chat
from ...models.errors import EndpointError, TooLong
from ...rpc import preferences
from ..running import Runner
from . import profile, reading, threads
from .facts import Facts, compiled_memory
from .threads import Thread

log = logging.getLogger("sealmem.upkeep")

# What one run takes on. The rest stays pending.
_PLAN_BYTES = limits.MIB
_THREAD_TURNS = 1000
_WINDOW_TURNS, _WINDOW_CHARACTERS = 24, 12_000
_BAD_THREADS = 3
_SUMMARY_SOURCES = 32


class _Asking(work.Work):
    """Gives a scheduled compile its tenant's turn at the model, and ends its wait when the server stops."""

    def __init__(self, call: Call) -> None:
        super().__init__(call.who.tenant)
        self._call = call

    def seconds_left(self) -> float:
        return self._call.seconds_left()


class Compiler:
    def __init__(self, runner: Runner, seconds: float) -> None:
        """It asks its model nothing after `seconds`."""
        self._runner = runner
        self._scope = runner.scope
        self._zone = preferences.zone(self._scope.call)
        self._end = time.monotonic() + seconds
        self._slowest = 0.0
        self._failures = 0
        self._planned: dict[str, Memory] = {}
        self.steps: list[Step] = []
        self.model_error = ""

    def run(self, previewed: list[Step] | None = None) -> None:
        if previewed is None:
            # One at a time, so that what the model has done is kept whatever happens to the next.
            for step in self._steps():
                self.steps.append(step)
                self._runner.take([step])
        else:
            self._runner.examined = sum(_turns_read(step) for step in previewed)
            self._runner.take(previewed)
        self._runner.take(profile.plan(self._scope, self._zone, {} if self._runner.run else self._planned))

    def _steps(self) -> Iterator[Step]:
        size = 0
        for thread in threads.pending(self._scope):
            if size > _PLAN_BYTES or not self._seconds_left():
                return
            if step := self._step(thread):
                size += len(msgpack.encode(step))
                yield step

    def _step(self, thread: Thread) -> Step | None:
        scope, label, start = self._scope, thread.label, thread.reached
        reader = scope.reader(label.session)
        key = reader.summary_key(label)
        old = reader.by_key(label.compiled(SUMMARY_LAYER), key)
        # A turn may have been hidden since the index found it.
        turns = [
            replace(turn, text=reading.ends(turn.text))
            for turn in scope.read(label.session, thread.waiting[:_THREAD_TURNS])
            if turn.label == label
        ]
        facts, text = Facts(scope, label, self._planned), old.text if old else ""
        if thread.for_model and (chat := scope.call.services.chat):
            text, turns = self._read(chat, facts, text, turns, start.mined)
        elif turns:
            text = summary.roll(text, turns, len(turns) / thread.turns)
        if not turns:
            return None
        self._runner.examined += len(turns)
        last = turns[-1].position
        end = Progress(max(start.summarized, last), max(start.mined, last * thread.for_model))
        edits = list(facts.edits.values())
        if not (old and old.protected):
            edits.insert(0, self._summary(thread, key, old, text, turns))
        sources = facts.repeated | {turn.id: turn.version for turn in turns}
        return Step(label.session, edits, sources, Advance(label, start, end, len(turns)))

    def _summary(self, thread: Thread, key: str, old: Memory | None, text: str, turns: list[Memory]) -> Edit:
        label, latest = thread.label, max(turn.occurred_at for turn in turns)
        base = old or compiled_memory(self._scope, label.compiled(SUMMARY_LAYER), text, key=key)
        new = replace(
            base,
            text=text,
            occurred_at=max(latest, old.occurred_at) if old else latest,
            sources=tuple(dict.fromkeys((*base.sources, *(turn.id for turn in turns))))[-_SUMMARY_SOURCES:],
            compiled=Compiled(label.session, (label.sensitivity, thread.reached)),
        )
        self._planned[new.id] = new
        return Edit(old, new)

    def _read(
        self, chat: Chat, facts: Facts, text: str, turns: list[Memory], mined: int
    ) -> tuple[str, list[Memory]]:
        """The summary, and the turns that the model got through."""
        done, most = 0, _WINDOW_TURNS
        while done < len(turns) and self._failures < _BAD_THREADS and self._seconds_left() > self._slowest:
            window = _window(turns[done : done + most])
            known, began = facts.known(window), time.monotonic()
            seconds = min(self._scope.call.services.settings.chat_seconds, self._seconds_left())
            try:
                with work.doing(_Asking(self._scope.call)):
                    read = reading.read(chat, text, known, window, self._zone, seconds)
            except Fault as fault:
                if fault.reason is not Reason.CANCELLED:
                    raise
                break
            except EndpointError as error:
                # Another thread may fare better with a model that answers, but not with one that is down.
                answered = isinstance(error, reading.BadReply | TooLong) or error.status == 400
                if len(window) > 1 and (isinstance(error, TooLong) or (answered and most == _WINDOW_TURNS)):
                    most = len(window) // 2
                    continue
                self._failures += 1 if answered else _BAD_THREADS
                self.model_error = str(error)
                log.warning("the chat model failed, and turns stay pending: %s", error)
                break
            self._slowest = max(self._slowest, time.monotonic() - began)
            facts.take(read, known, window, mined)
            text, done = redact(read.summary.strip())[0], done + len(window)
        return text, turns[:done]

    def _seconds_left(self) -> float:
        return max(0, min(self._end - time.monotonic(), self._scope.call.seconds_left()))


def _turns_read(step: Step) -> int:
    return step.advance.turns if step.advance else 0


def _window(turns: Sequence[Memory]) -> Sequence[Memory]:
    size = 0
    for count, turn in enumerate(turns):
        size += len(turn.text)
        if count and size > _WINDOW_CHARACTERS:
            return turns[:count]
    return turns
