"""A call as work that can be stopped."""

import grpc

from ...model.principal import Principal
from ...model.work import Work


class CallWork(Work):
    def __init__(self, who: Principal, context: grpc.ServicerContext) -> None:
        super().__init__(who.tenant)
        self._context = context

    def seconds_left(self) -> float:
        return self._context.time_remaining() if self._context.is_active() else 0
