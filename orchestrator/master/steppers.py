"""Advances one instance by one step, through FMI calls whose arguments are made once."""

import ctypes
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fmus.fmi.variables import Kind
from orchestrator.guests.guest import Guest, Link
from orchestrator.master.instance import STATUS_NAMES, WARNING, Instance
from orchestrator.master.roles import declaration, role_of
from orchestrator.master.table import SignalTable

Call = partial[int]
TIME_TOLERANCE = 1e-9


def _bound(instance: Instance, function: str, *arguments: Any) -> Call:
    return partial(instance.function(function), ctypes.c_void_p(instance.fmu.component), *arguments)


def _transfer(
    instance: Instance, verb: str, accessor: str, names: Sequence[str], buffer: NDArray[Any]
) -> Call:
    """One get or set of many variables, straight to or from a numpy buffer."""
    references = (ctypes.c_uint * len(names))(*(instance.archive.addresses[name][1] for name in names))
    count = ctypes.c_size_t(len(names))
    counts_values = [count] if instance.prefix == "fmi3" else []
    return _bound(
        instance, verb + accessor, references, count, buffer.ctypes.data_as(ctypes.c_void_p), *counts_values
    )


def _call_all(instance: Instance, calls: Iterable[Call]) -> None:
    for call in calls:
        if (status := call()) > WARNING:
            raise instance.failure(f"returned {STATUS_NAMES.get(status, status)} from {call.func.__name__}")


class OwnStepper:
    """One of our FMUs: it reads and writes the table's own memory, with one call for each type."""

    def __init__(self, instance: Instance, table: SignalTable, now: ctypes.c_double, step: float) -> None:
        self.instance = instance
        self._reads = [_transfer(instance, "Get", *block) for block in table.outputs_of(instance.name)]
        writes = {block[0]: _transfer(instance, "Set", *block) for block in table.inputs_of(instance.name)}
        rest = [_bound(instance, "DoStep", now, ctypes.c_double(step), 1), *self._reads]
        self._table = table
        self._all_calls = [*writes.values(), *rest]
        # An input holds its value, and Integers and Booleans seldom change.
        self._usual_calls = [*(call for kind, call in writes.items() if kind == "Real"), *rest]

    def read(self) -> None:
        _call_all(self.instance, self._reads)

    def advance(self) -> None:
        _call_all(self.instance, self._all_calls if self._table.wholes_changed else self._usual_calls)


class _Channel:
    """A guest's variables of one FMI type, and their conversions."""

    def __init__(self, instance: Instance, verb: str, accessor: str, links: list[Link]) -> None:
        self.buffer = np.zeros(len(links), instance.dtype(accessor))
        self.call = _transfer(instance, verb, accessor, [link.variable for link in links], self.buffer)
        self._gains = np.array([link.gain for link in links])
        self._offsets = np.array([link.offset for link in links])
        self._booleans = self._of_kind(links, "Boolean")
        self._integers = self._of_kind(links, "Integer")

    @staticmethod
    def _of_kind(links: list[Link], kind: Kind) -> NDArray[np.intp] | None:
        found = np.flatnonzero([link.kind == kind for link in links])
        return found if len(found) else None

    def converted(self, values: NDArray[Any]) -> NDArray[np.float64]:
        result: NDArray[np.float64] = values * self._gains + self._offsets
        if self._booleans is not None:
            result[self._booleans] = np.sign(np.abs(result[self._booleans]))  # NaN stays NaN, to be found
        if self._integers is not None:
            result[self._integers] = np.rint(result[self._integers])
        return result


def _channels(instance: Instance, verb: str, links: Iterable[Link]) -> list[tuple[_Channel, list[Link]]]:
    by_accessor: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        by_accessor[instance.accessor(instance.archive.addresses[link.variable][0])].append(link)
    return [(_Channel(instance, verb, accessor, group), group) for accessor, group in by_accessor.items()]


class GuestStepper:
    """Another maker's FMU, with its map's conversions and perhaps a step of its own.

    Each of its steps takes the inputs of its start, and its outputs show once the bench has reached its end.
    """

    def __init__(
        self, instance: Instance, guest: Guest, table: SignalTable, now: ctypes.c_double, step: float
    ) -> None:
        self.instance = instance
        self._table, self._now, self._bench_step = table, now, step
        self._step = guest.step or step
        self._steps_taken = 0
        self._has_unread_outputs = False
        self._own_time = ctypes.c_double()
        self._ended = ctypes.c_bool()
        self._do_step = self._step_call()
        live = [link for link in guest.inputs if link.signal in table.columns]
        self._idle = {link.variable: idle_value(link) for link in guest.inputs if link not in live}
        self._writers = [self._writer(*found) for found in _channels(instance, "Set", live)]
        self._readers = [
            (channel, table.indices(link.signal for link in links))
            for channel, links in _channels(instance, "Get", guest.outputs)
        ]

    def _step_call(self) -> Call:
        arguments = [self._own_time, ctypes.c_double(self._step), True]
        if self.instance.prefix == "fmi3":
            results = (ctypes.c_bool(), self._ended, ctypes.c_bool(), ctypes.c_double())
            arguments += [ctypes.pointer(result) for result in results]
        return _bound(self.instance, "DoStep", *arguments)

    def _writer(self, channel: _Channel, links: list[Link]) -> Callable[[], Call]:
        before = self._table.before
        sources = self._table.indices(link.signal for link in links)
        guarded = np.flatnonzero([link.when_empty is not None for link in links])
        slot_ids = self._table.indices(links[index].signal.rpartition(".")[0] + ".id" for index in guarded)
        when_empty = np.array([links[index].when_empty for index in guarded])

        def fill() -> Call:
            values = channel.converted(before[sources])
            if len(guarded):
                values[guarded] = np.where(before[slot_ids] == 0, when_empty, values[guarded])
            channel.buffer[:] = values
            return channel.call

        return fill

    def read(self) -> None:
        for channel, targets in self._readers:
            _call_all(self.instance, [channel.call])
            self._table.values[targets] = channel.converted(channel.buffer)

    def advance(self) -> None:
        if not self._steps_taken:
            self.instance.set(self._idle)
        end = self._now.value + self._bench_step
        while (start := self._steps_taken * self._step) < end - TIME_TOLERANCE:
            if start + self._step > end + TIME_TOLERANCE:
                self._read_if_reached(end)
            self._own_time.value = start
            _call_all(self.instance, [*(fill() for fill in self._writers), self._do_step])
            if self._ended.value:
                raise self.instance.failure("ended the simulation early")
            self._steps_taken += 1
            self._has_unread_outputs = True
        self._read_if_reached(end)

    def _read_if_reached(self, time: float) -> None:
        if self._has_unread_outputs and self._steps_taken * self._step <= time + TIME_TOLERANCE:
            self._has_unread_outputs = False
            self.read()


def idle_value(link: Link) -> Any:
    """An input's value when its slot or object is not in use."""
    if link.when_empty is not None:
        return link.when_empty if link.kind == "Real" else round(link.when_empty)
    instance, _, local = link.signal.partition(".")
    variable = declaration(role_of(instance), local)
    return link.carried(variable.start if variable else 0)
