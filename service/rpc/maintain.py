"""Maintain: checks a request, and hands it to its task."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from sealmem.v1 import upkeep_pb2 as pb

from ...auth import decisions
from ...model import limits
from ...model.errors import invalid
from ...model.plan import Step
from ..call import Call
from ..upkeep import calibrate, merge, plans, report, scrub, status, undoing
from ..upkeep.compile import compiler, threads
from ..upkeep.plans import Plan
from ..upkeep.running import Outcome, Runner, count_edits
from ..upkeep.scope import Scope

Planner = Callable[[Scope, Outcome], Iterator[Step]]
# A plan names each step of its preview, and must fit in a reply.
_MOST_STEPS = 100_000


def maintain(request: pb.MaintainRequest, call: Call) -> pb.MaintainResponse:
    if request.task not in _TASKS:
        raise invalid(
            "task is not one that this server knows", f"use one of: {', '.join(map(_name, _TASKS))}"
        )
    task, takes = _TASKS[request.task]
    for field, _ in request.ListFields():
        if field.name not in ("task", "apply", *takes.split()):
            raise invalid(f"{_name(request.task)} does not take {field.name}", "leave it out")
    if request.plan and not request.apply:
        raise invalid("a plan is for applying", "set apply, or leave the plan out")
    limits.check_count("ids", request.ids, limits.BATCH)
    decisions.may_maintain(call.who, _name(request.task), request.apply)
    return task(request, Scope(call, request.all_owners, request.all_sessions))


def _name(task: int) -> str:
    return pb.Task.Name(task).removeprefix("TASK_").lower()


def _begin(request: pb.MaintainRequest, scope: Scope) -> tuple[Runner, Plan | None]:
    plan = plans.opened(request, scope.call) if request.plan else None
    if plan:
        scope.at = plan.at
    return Runner(scope, _name(request.task), request.apply), plan


def _finish(request: pb.MaintainRequest, runner: Runner, plan: Plan) -> pb.MaintainResponse:
    worth_applying = not request.apply and (runner.affected or plan.preview)
    sealed = plans.seal(plan, request, runner.scope.call) if worth_applying else ""
    reply = report.reply(runner.scope, runner, request.apply, sealed)
    if runner.run and runner.affected:
        reply.run = runner.run.id
    return reply


def _clean_up(request: pb.MaintainRequest, scope: Scope, planner: Planner) -> pb.MaintainResponse:
    runner, previewed = _begin(request, scope)
    marks = set()

    def wanted(step: Step) -> bool:
        marks.add(mark := plans.mark(step))
        return previewed is None or mark in previewed.marks

    runner.take(islice(filter(wanted, planner(scope, runner)), _MOST_STEPS))
    if previewed:
        runner.skipped = (len(set(request.ids)) or previewed.affected) - runner.affected
    return _finish(request, runner, Plan(scope.at, runner.affected, marks=frozenset(marks)))


def _scrub(request: pb.MaintainRequest, scope: Scope) -> pb.MaintainResponse:
    return _clean_up(request, scope, partial(scrub.plan, only=set(request.ids)))


def _merge(request: pb.MaintainRequest, scope: Scope) -> pb.MaintainResponse:
    return _clean_up(request, scope, partial(merge.plan, only=set(request.ids)))


def _calibrate(request: pb.MaintainRequest, scope: Scope) -> pb.MaintainResponse:
    measured = calibrate.measure(scope)
    reply = _clean_up(request, scope, partial(calibrate.plan, measured=measured))
    reply.calibration.CopyFrom(pb.Calibration(**measured._asdict()))
    return reply


def _compile(request: pb.MaintainRequest, scope: Scope) -> pb.MaintainResponse:
    runner, previewed = _begin(request, scope)
    # The rest of the time is for storing and answering.
    work = compiler.Compiler(runner, 0.8 * scope.call.seconds_left())
    if previewed:
        steps = scope.reader().previewed(previewed.preview)
        # Those that quoted a memory which has been forgotten since are gone.
        runner.skipped = previewed.edits - count_edits(steps)
        work.run(steps)
    else:
        work.run()
    preview = ""
    if work.steps and not request.apply:
        with scope.writer(scope.own.session) as writer:
            preview = writer.save_preview(work.steps)
    reply = _finish(
        request, runner, Plan(scope.at, runner.affected, preview=preview, edits=count_edits(work.steps))
    )
    reply.pending_turns, reply.model_error = threads.count(threads.pending(scope)), work.model_error
    return reply


def _undo(request: pb.MaintainRequest, scope: Scope) -> pb.MaintainResponse:
    if request.apply and not request.run:
        raise invalid("applying an undo needs the run", "pass the run that the preview names")
    known, reply = scope.runs(), pb.MaintainResponse()
    if run := undoing.choose(known, request.run):
        reply = report.reply(scope, undoing.take_back(scope, run, known[run], request.apply), request.apply)
        reply.run = run.id
    reply.runs.extend(report.runs(scope.runs() if request.apply else known))
    return reply


# Each task, with the fields that it takes besides `apply`.
_TASKS = {
    pb.TASK_STATUS: (status.status, "all_owners all_sessions"),
    pb.TASK_FLUSH: (status.flush, "all_owners"),
    pb.TASK_VERIFY: (status.verify, "all_owners"),
    pb.TASK_REINDEX: (status.reindex, "all_owners"),
    pb.TASK_SCRUB: (_scrub, "all_owners all_sessions plan ids"),
    pb.TASK_CALIBRATE: (_calibrate, "all_sessions plan"),
    pb.TASK_MERGE: (_merge, "all_owners all_sessions plan ids"),
    pb.TASK_COMPILE: (_compile, "all_sessions plan"),
    pb.TASK_UNDO: (_undo, "all_owners all_sessions run"),
}
