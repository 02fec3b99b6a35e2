"""Vote: a reader confirms or refutes a memory."""

from sealmem.v1 import upkeep_pb2 as pb

from ...model.errors import invalid
from ..call import Call

_AGREES = {pb.STANCE_CONFIRM: True, pb.STANCE_REFUTE: False, pb.STANCE_WITHDRAW: None}


def vote(request: pb.VoteRequest, call: Call) -> pb.VoteResponse:
    if request.stance not in _AGREES:
        raise invalid("stance is not one that this server knows", "use confirm, refute or withdraw")
    with call.writer() as writer:
        memory = writer.vote(request.id, _AGREES[request.stance])
    return pb.VoteResponse(confirmed=len(memory.confirmed_by), refuted=len(memory.refuted_by))
