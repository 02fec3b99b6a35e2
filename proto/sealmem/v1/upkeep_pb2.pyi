import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from sealmem.v1 import types_pb2 as _types_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Task(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TASK_UNSPECIFIED: _ClassVar[Task]
    TASK_STATUS: _ClassVar[Task]
    TASK_FLUSH: _ClassVar[Task]
    TASK_VERIFY: _ClassVar[Task]
    TASK_REINDEX: _ClassVar[Task]
    TASK_SCRUB: _ClassVar[Task]
    TASK_CALIBRATE: _ClassVar[Task]
    TASK_MERGE: _ClassVar[Task]
    TASK_COMPILE: _ClassVar[Task]
    TASK_UNDO: _ClassVar[Task]

class Effect(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EFFECT_UNSPECIFIED: _ClassVar[Effect]
    EFFECT_ADD: _ClassVar[Effect]
    EFFECT_UPDATE: _ClassVar[Effect]
    EFFECT_SUPERSEDE: _ClassVar[Effect]
    EFFECT_REMOVE: _ClassVar[Effect]
    EFFECT_KEEP: _ClassVar[Effect]

class Stance(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STANCE_UNSPECIFIED: _ClassVar[Stance]
    STANCE_CONFIRM: _ClassVar[Stance]
    STANCE_REFUTE: _ClassVar[Stance]
    STANCE_WITHDRAW: _ClassVar[Stance]
TASK_UNSPECIFIED: Task
TASK_STATUS: Task
TASK_FLUSH: Task
TASK_VERIFY: Task
TASK_REINDEX: Task
TASK_SCRUB: Task
TASK_CALIBRATE: Task
TASK_MERGE: Task
TASK_COMPILE: Task
TASK_UNDO: Task
EFFECT_UNSPECIFIED: Effect
EFFECT_ADD: Effect
EFFECT_UPDATE: Effect
EFFECT_SUPERSEDE: Effect
EFFECT_REMOVE: Effect
EFFECT_KEEP: Effect
STANCE_UNSPECIFIED: Stance
STANCE_CONFIRM: Stance
STANCE_REFUTE: Stance
STANCE_WITHDRAW: Stance

class MaintainRequest(_message.Message):
    __slots__ = ("task", "apply", "all_owners", "all_sessions", "plan", "ids", "run")
    TASK_FIELD_NUMBER: _ClassVar[int]
    APPLY_FIELD_NUMBER: _ClassVar[int]
    ALL_OWNERS_FIELD_NUMBER: _ClassVar[int]
    ALL_SESSIONS_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    task: Task
    apply: bool
    all_owners: bool
    all_sessions: bool
    plan: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    run: str
    def __init__(self, task: _Optional[_Union[Task, str]] = ..., apply: _Optional[bool] = ..., all_owners: _Optional[bool] = ..., all_sessions: _Optional[bool] = ..., plan: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ..., run: _Optional[str] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("memory", "effect", "cluster")
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    memory: _types_pb2.Memory
    effect: Effect
    cluster: str
    def __init__(self, memory: _Optional[_Union[_types_pb2.Memory, _Mapping]] = ..., effect: _Optional[_Union[Effect, str]] = ..., cluster: _Optional[str] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("id", "task", "at", "changed")
    ID_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    id: str
    task: Task
    at: _timestamp_pb2.Timestamp
    changed: int
    def __init__(self, id: _Optional[str] = ..., task: _Optional[_Union[Task, str]] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., changed: _Optional[int] = ...) -> None: ...

class Calibration(_message.Message):
    __slots__ = ("samples", "stated", "observed", "offset")
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    STATED_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    samples: int
    stated: float
    observed: float
    offset: float
    def __init__(self, samples: _Optional[int] = ..., stated: _Optional[float] = ..., observed: _Optional[float] = ..., offset: _Optional[float] = ...) -> None: ...

class MaintainResponse(_message.Message):
    __slots__ = ("examined", "affected", "ids", "applied", "layers", "sensitivities", "spaces", "pending", "faults", "embedder", "changes", "plan", "run", "runs", "skipped", "calibration", "pending_turns", "model_error", "chat_model", "days")
    class LayersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class SensitivitiesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class SpacesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class DaysEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    EXAMINED_FIELD_NUMBER: _ClassVar[int]
    AFFECTED_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    APPLIED_FIELD_NUMBER: _ClassVar[int]
    LAYERS_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITIES_FIELD_NUMBER: _ClassVar[int]
    SPACES_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    FAULTS_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_FIELD_NUMBER: _ClassVar[int]
    PENDING_TURNS_FIELD_NUMBER: _ClassVar[int]
    MODEL_ERROR_FIELD_NUMBER: _ClassVar[int]
    CHAT_MODEL_FIELD_NUMBER: _ClassVar[int]
    DAYS_FIELD_NUMBER: _ClassVar[int]
    examined: int
    affected: int
    ids: _containers.RepeatedScalarFieldContainer[str]
    applied: bool
    layers: _containers.ScalarMap[str, int]
    sensitivities: _containers.ScalarMap[str, int]
    spaces: _containers.ScalarMap[str, int]
    pending: int
    faults: int
    embedder: str
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    plan: str
    run: str
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    skipped: int
    calibration: Calibration
    pending_turns: int
    model_error: str
    chat_model: str
    days: _containers.ScalarMap[str, int]
    def __init__(self, examined: _Optional[int] = ..., affected: _Optional[int] = ..., ids: _Optional[_Iterable[str]] = ..., applied: _Optional[bool] = ..., layers: _Optional[_Mapping[str, int]] = ..., sensitivities: _Optional[_Mapping[str, int]] = ..., spaces: _Optional[_Mapping[str, int]] = ..., pending: _Optional[int] = ..., faults: _Optional[int] = ..., embedder: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., plan: _Optional[str] = ..., run: _Optional[str] = ..., runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ..., skipped: _Optional[int] = ..., calibration: _Optional[_Union[Calibration, _Mapping]] = ..., pending_turns: _Optional[int] = ..., model_error: _Optional[str] = ..., chat_model: _Optional[str] = ..., days: _Optional[_Mapping[str, int]] = ...) -> None: ...

class VoteRequest(_message.Message):
    __slots__ = ("id", "stance")
    ID_FIELD_NUMBER: _ClassVar[int]
    STANCE_FIELD_NUMBER: _ClassVar[int]
    id: str
    stance: Stance
    def __init__(self, id: _Optional[str] = ..., stance: _Optional[_Union[Stance, str]] = ...) -> None: ...

class VoteResponse(_message.Message):
    __slots__ = ("confirmed", "refuted")
    CONFIRMED_FIELD_NUMBER: _ClassVar[int]
    REFUTED_FIELD_NUMBER: _ClassVar[int]
    confirmed: int
    refuted: int
    def __init__(self, confirmed: _Optional[int] = ..., refuted: _Optional[int] = ...) -> None: ...

class Preferences(_message.Message):
    __slots__ = ("time_zone", "schedule", "turn_days")
    TIME_ZONE_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    TURN_DAYS_FIELD_NUMBER: _ClassVar[int]
    time_zone: str
    schedule: _types_pb2.Names
    turn_days: int
    def __init__(self, time_zone: _Optional[str] = ..., schedule: _Optional[_Union[_types_pb2.Names, _Mapping]] = ..., turn_days: _Optional[int] = ...) -> None: ...

class GetPreferencesRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetPreferencesResponse(_message.Message):
    __slots__ = ("preferences", "effective")
    PREFERENCES_FIELD_NUMBER: _ClassVar[int]
    EFFECTIVE_FIELD_NUMBER: _ClassVar[int]
    preferences: Preferences
    effective: Preferences
    def __init__(self, preferences: _Optional[_Union[Preferences, _Mapping]] = ..., effective: _Optional[_Union[Preferences, _Mapping]] = ...) -> None: ...

class SetPreferencesRequest(_message.Message):
    __slots__ = ("preferences",)
    PREFERENCES_FIELD_NUMBER: _ClassVar[int]
    preferences: Preferences
    def __init__(self, preferences: _Optional[_Union[Preferences, _Mapping]] = ...) -> None: ...

class SetPreferencesResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
