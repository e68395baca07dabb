"""Presents a model to pythonfmu."""

from __future__ import annotations

import json
import math
import sys
import traceback
from pathlib import Path
from typing import Any, ClassVar
from xml.etree.ElementTree import Element

from pythonfmu import Fmi2Slave

from . import state
from .description import model_description
from .variables import Capacity, Kind, Model, Value, Variable, variables_of

START_VALUES_FILE = "start_values.json"

# pythonfmu drops a reference to the entry module's globals at each instantiate, so one is added here.
ENTRY_GLOBALS: list[dict[str, Any]] = []

# The objects that hold some variables, and the attributes' names.
Places = tuple[list[object], list[str]]
MAX_LISTS_KEPT = 1000


class ModelError(Exception):
    """pythonfmu logs an exception's repr, so this one's is a plain message."""

    def __repr__(self) -> str:
        return str(self)


def _explained(error: Exception, when: str) -> ModelError:
    if isinstance(error, ModelError):
        return error
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "/".join(Path(frame.filename).parts[-2:])
    return ModelError(f"{error} ({type(error).__name__} {when}, {place} line {frame.lineno})")


def _intended_step(time: float, step: float) -> float:
    """Some hosts give the difference of two times. Its rounding error would make their results differ."""
    if not 0.0 < step < math.inf:
        raise ModelError(f"the step must be above 0 and finite, not {step}")
    whole_nanoseconds = round(step, 9)
    is_noise = abs(step - whole_nanoseconds) <= 2 * math.ulp(time + step)
    return whole_nanoseconds if is_noise and whole_nanoseconds else step


class Slave(Fmi2Slave):  # type: ignore[misc]
    """The builder writes one subclass for each FMU, which fills in the class attributes."""

    model_class: ClassVar[type[Model]]
    capacity: ClassVar[Capacity]
    content_guid: ClassVar[str]

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if sys.path.count(self.resources) > 1:  # pythonfmu adds it at every instantiate
            sys.path.remove(self.resources)
        self._variables = variables_of(self.model_class, self.capacity)
        self._start_values = json.loads((Path(self.resources) / START_VALUES_FILE).read_bytes())
        self._start_time = 0.0
        self._step_size = math.nan
        self._started = self._initialised = self._stepped = False
        self._use(self.model_class(self.capacity))
        if self._start_values:
            for variable in self._variables:
                if variable.name in self._start_values:
                    self._set_parameter(variable, self._start_values[variable.name])

    def _use(self, model: Model) -> None:
        self._model = model
        # Masters ask for the same references at every step, so each list is resolved once.
        self._readers: dict[tuple[Kind | int, ...], Places] = {}
        self._writers: dict[tuple[Kind | int, ...], Places] = {}

    def to_xml(self, model_options: object = None) -> Element:
        summary = (self.model_class.__doc__ or "").partition("\n")[0]
        return model_description(
            self.modelName, summary, self.content_guid, self._variables, self._start_values
        )

    def setup_experiment(self, start_time: float, stop_time: float | None, tolerance: float | None) -> None:
        self._start_time = start_time
        self._started = False

    def exit_initialization_mode(self) -> None:
        self._start()
        self._initialised = True

    def _start(self) -> None:
        if not self._started:
            try:
                self._model.start(self._start_time)
            except Exception as error:
                raise _explained(error, "at the start") from None
            self._started = True

    def do_step(self, current_time: float, step_size: float) -> bool:
        if step_size != self._step_size:
            step_size = self._step_size = _intended_step(current_time, step_size)
        try:
            if self._stepped:
                self._model.step(current_time, step_size)
            else:
                self._first_step(current_time, step_size)
        except Exception as error:
            raise _explained(error, f"at {current_time:g} s") from None
        return True

    def _first_step(self, time: float, duration: float) -> None:
        if not self._initialised:
            raise ModelError("a step was asked for before the end of initialisation")
        given = [value for places in self._writers.values() for value in map(getattr, *places)]
        self._model.inputs_ready = any(given) or not given
        self._model.step(time, duration)
        self._model.inputs_ready = self._stepped = True

    def _lookup(self, kind: Kind, references: list[int]) -> list[Variable]:
        for reference in references:
            if not 0 <= reference < len(self._variables) or self._variables[reference].kind != kind:
                raise ModelError(f"no {kind} variable has the value reference {reference}")
        return [self._variables[reference] for reference in references]

    def _places(self, variables: list[Variable]) -> Places:
        return [variable.owner(self._model) for variable in variables], [str(v.path[-1]) for v in variables]

    def _get(self, kind: Kind, references: list[int]) -> list[Any]:
        key = (kind, *references)
        places = self._readers.get(key)
        if places is None:
            places = self._places(self._lookup(kind, references))
            if len(self._readers) < MAX_LISTS_KEPT:
                self._readers[key] = places
        if not self._started and any(v.causality == "output" for v in self._lookup(kind, references)):
            self._start()
        return list(map(getattr, *places))

    def _set(self, kind: Kind, references: list[int], values: list[Any]) -> None:
        key = (kind, *references)
        places = self._writers.get(key)
        if places is not None:
            any(map(setattr, *places, values))  # runs the loop in C
            return
        variables = self._lookup(kind, references)
        inputs = self._places([variable for variable in variables if variable.causality == "input"])
        if len(inputs[0]) == len(variables) and len(self._writers) < MAX_LISTS_KEPT:
            self._writers[key] = inputs
        for variable, value in zip(variables, values, strict=True):
            if variable.causality == "input":
                setattr(variable.owner(self._model), str(variable.path[-1]), value)
            else:
                self._set_parameter(variable, value)

    def _set_parameter(self, variable: Variable, value: Value) -> None:
        if variable.causality == "output":
            raise ModelError(f"{variable.name} is an output and cannot be set")
        owner, attribute = variable.owner(self._model), str(variable.path[-1])
        if value == getattr(owner, attribute):
            return
        if self._initialised:
            raise ModelError(f"{variable.name} is a parameter and cannot change after initialisation")
        if fault := variable.fault(value):
            raise ModelError(f"{variable.name} {fault}")
        setattr(owner, attribute, value)
        self._started = False

    def get_real(self, vrs: list[int]) -> list[float]:
        return self._get("Real", vrs)

    def get_integer(self, vrs: list[int]) -> list[int]:
        return self._get("Integer", vrs)

    def get_boolean(self, vrs: list[int]) -> list[bool]:
        return self._get("Boolean", vrs)

    def get_string(self, vrs: list[int]) -> list[str]:
        return self._get("String", vrs)

    def set_real(self, vrs: list[int], values: list[float]) -> None:
        self._set("Real", vrs, values)

    def set_integer(self, vrs: list[int], values: list[int]) -> None:
        self._set("Integer", vrs, values)

    def set_boolean(self, vrs: list[int], values: list[bool]) -> None:
        self._set("Boolean", vrs, values)

    def set_string(self, vrs: list[int], values: list[str]) -> None:
        self._set("String", vrs, values)

    def _get_fmu_state(self) -> bytes:
        flags = self._start_time, self._started, self._initialised, self._stepped
        return state.save((self.content_guid, self._model, flags))

    def _set_fmu_state(self, saved: bytes) -> None:
        try:
            guid, model, flags = state.restore(saved)
        except Exception:
            guid = None
        if guid != self.content_guid:
            raise ModelError("the saved state is damaged, or comes from another FMU or another build of it")
        self._start_time, self._started, self._initialised, self._stepped = flags
        self._use(model)

    @staticmethod
    def _fmu_state_to_bytes(saved: bytes) -> bytes:
        return saved

    @staticmethod
    def _fmu_state_from_bytes(saved: bytes) -> bytes:
        return saved
