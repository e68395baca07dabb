"""Resolves a guest FMU's variables and its map against the bench, checking each type and unit."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fmus.fmi.variables import Capacity, Causality, Value, Variable
from orchestrator.building.components import CONTROLLER, DRIVER, EGO, OBJECTS, SENSOR, Component
from orchestrator.errors import InputError, unknown
from orchestrator.files import load
from orchestrator.guests.guest import Guest, Link
from orchestrator.guests.map_file import BetweenRuns, MapFile, Tie
from orchestrator.master.archive import Archive, open_fmu
from orchestrator.master.roles import ROLES, declaration, declared, role_of
from orchestrator.units import Unit, conversion, unit_named
from orchestrator.values import checked

# Without these, what the other FMUs work out would be wrong and still look right.
ESSENTIAL_OUTPUTS = {
    EGO: ("x", "y", "yaw", "vx", "ax"),
    SENSOR: ("det[1].id", "det[1].distance"),
    OBJECTS: ("obj[1].x", "obj[1].y", "obj[1].yaw", "obj[1].visible"),
    CONTROLLER: (),
    DRIVER: (),
}
SI_BASES = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")


class Bench:
    """The names that a guest may use: those of our roles, of the sensors and of the added FMUs."""

    def __init__(self, sensors: Collection[str], added: Mapping[str, Archive]) -> None:
        self.instances = [*ROLES, *sensors]
        self.added = added

    def find(self, name: str, causality: Causality) -> Variable | None:
        instance, _, local = name.partition(".")
        if instance in self.added:
            variable = self.added[instance].variables.get(local)
        else:
            variable = declaration(role_of(instance), local) if instance in self.instances else None
        return variable if variable and variable.causality == causality else None

    def names(self, causality: Causality) -> list[str]:
        tables = {instance: declared(role_of(instance), Capacity(1, 1)) for instance in self.instances}
        tables |= {instance: archive.variables for instance, archive in self.added.items()}
        return [
            f"{instance}.{name}"
            for instance, variables in tables.items()
            for name, variable in variables.items()
            if variable.causality == causality
        ]

    def get(self, name: str, causality: Causality) -> Variable:
        if variable := self.find(name, causality):
            return replace(variable, name=name)
        what = "signal" if causality == "output" else causality
        raise ValueError(unknown(f"bench {what}", name, self.names(causality)))


def link_guests(fmus: Mapping[str, Path], maps: Mapping[str, Path], sensors: Collection[str]) -> list[Guest]:
    """`fmus` and `maps` are by instance. One that is named like no role and no sensor is added."""
    archives = {instance: open_fmu(path) for instance, path in fmus.items()}
    added = {name: archive for name, archive in archives.items() if name not in ROLES and name not in sensors}
    bench = Bench(sensors, added)
    return [Linker(name, archive, maps.get(name), bench).guest() for name, archive in archives.items()]


def check_usable(guest: Guest) -> None:
    """Refuse a guest that could only give a meaningless result."""
    advice = f"see `ncapsim check {guest.fmu.name}` and give a map with --map"
    if guest.unwired and not guest.inputs:
        raise InputError(
            f"{guest.fmu}: none of its inputs is wired ({', '.join(guest.unwired[:5])}); {advice}"
        )
    if guest.is_added:
        return
    if not guest.outputs:
        raise InputError(f"{guest.fmu}: it gives none of the signals of '{guest.instance}'; {advice}")
    if missing := [name for name in ESSENTIAL_OUTPUTS[role_of(guest.instance)] if not guest.gives(name)]:
        raise InputError(f"{guest.fmu}: as '{guest.instance}' it must give {', '.join(missing)}; {advice}")


class Linker:
    def __init__(self, instance: str, archive: Archive, map_path: Path | None, bench: Bench) -> None:
        self.instance = instance
        self.archive = archive
        self.map_path = map_path
        self.map = load(MapFile, map_path) if map_path else MapFile()
        self.bench = bench
        self.role: Component | None = None if instance in bench.added else role_of(instance)
        self.constants: dict[str, Value] = {}

    def guest(self) -> Guest:
        if self.role and self.role not in ESSENTIAL_OUTPUTS:
            raise InputError(
                f"{self.archive.path}: the {self.instance} judges the run and cannot be replaced"
            )
        inputs = self._incoming("input", self.map.inputs)
        parameters = self._incoming("parameter", self.map.parameters)
        feeds = self._feeds()
        given = {link.variable for link in inputs} | self.constants.keys()
        return Guest(
            instance=self.instance,
            fmu=self.archive.path,
            sha256=self.archive.sha256,
            is_added=self.role is None,
            inputs=inputs,
            outputs=(*self._outputs(), *feeds.values()),
            parameters=parameters,
            feeds=tuple((target, link.signal) for target, link in feeds.items()),
            constants=tuple(self.constants.items()),
            unwired=tuple(name for name in self._own("input") if name not in given),
            step=self.map.step or self._fixed_step(),
            between_runs=self.map.between_runs or self._between_runs(),
        )

    @contextmanager
    def _at(self, table: str, key: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            in_map = key in getattr(self.map, table)
            place = f"{self.map_path}: {table}.{key}" if in_map else f"{self.archive.path}: {key}"
            raise InputError(f"{place}: {error}") from None

    def _own(self, causality: Causality) -> dict[str, Variable]:
        return {name: v for name, v in self.archive.variables.items() if v.causality == causality}

    def _own_variable(self, name: str | None, causality: Causality) -> Variable:
        variable = self.archive.variables.get(name or "")
        if variable is None or variable.causality != causality:
            raise ValueError(
                unknown(f"{causality} of {self.archive.path.name}", name or "", self._own(causality))
            )
        return variable

    def _incoming(self, causality: Causality, mapped: Mapping[str, Tie]) -> tuple[Link, ...]:
        by_name = {
            name: Tie.model_validate({"from": namesake})
            for name in self._own(causality)
            if (namesake := self._namesake(name, causality))
        }
        links = []
        for name, tie in (by_name | dict(mapped)).items():
            with self._at(f"{causality}s", name):
                own = self._own_variable(name, causality)
                if tie.source is None:
                    self.constants[name] = self._constant(own, tie.value)
                    continue
                source = self.bench.get(tie.source, "output" if causality == "input" else "parameter")
                if tie.when_empty is not None and ".det[" not in tie.source:
                    raise ValueError("when_empty is for a signal of a detection slot")
                gain, offset = self._scale(tie, source, own, own)
                links.append(Link(name, tie.source, own.kind, gain, offset, tie.when_empty))
        return tuple(links)

    def _namesake(self, name: str, causality: Causality) -> str | None:
        if causality == "input":  # a misspelt signal is then refused, not left unwired
            instance, dot, _ = name.partition(".")
            return name if dot and instance in (*self.bench.instances, *self.bench.added) else None
        # A controller's tuning is its own, even where our controller uses the same word.
        own_role = [f"{self.instance}.{name}"] if self.role not in (None, CONTROLLER) else []
        return next((source for source in (name, *own_role) if self.bench.find(source, "parameter")), None)

    @staticmethod
    def _constant(own: Variable, value: Value | None) -> Value:
        try:
            return checked(own, value)
        except ValueError as error:
            raise ValueError(f"the value {error}") from None

    def _outputs(self) -> Iterator[Link]:
        own = {name: v for name, v in self._own("output").items() if v.kind != "String"}
        if self.role is None:
            if self.map.outputs:
                raise InputError(
                    f"{self.map_path}: outputs: '{self.instance}' takes the place of none of our FMUs, so its "
                    "outputs keep their own names; use [feeds] to wire one to an input of ours"
                )
            yield from (Link(name, f"{self.instance}.{name}", v.kind, unit=v.unit) for name, v in own.items())
            return
        prefix = f"{self.instance}."
        ties = {
            name.removeprefix(prefix): (name, Tie.model_validate({"from": name}))
            for name in own
            if self.bench.find(prefix + name.removeprefix(prefix), "output")
        }
        ties |= {key.removeprefix(prefix): (key, tie) for key, tie in self.map.outputs.items()}
        for local, (key, tie) in ties.items():
            with self._at("outputs", key):
                yield self._outgoing(tie, self.bench.get(prefix + local, "output"), prefix + local)

    def _feeds(self) -> dict[str, Link]:
        links = {}
        for target, tie in self.map.feeds.items():
            with self._at("feeds", target):
                links[target] = self._outgoing(
                    tie, self.bench.get(target, "input"), f"{self.instance}.{target}"
                )
        return links

    def _outgoing(self, tie: Tie, target: Variable, signal: str) -> Link:
        if tie.source is None or tie.when_empty is not None:
            raise ValueError("value and when_empty are for the FMU's inputs; name one of its outputs")
        own = self._own_variable(tie.source, "output")
        return Link(own.name, signal, target.kind, *self._scale(tie, own, target, own), unit=target.unit)

    def _scale(self, tie: Tie, source: Variable, target: Variable, own: Variable) -> tuple[float, float]:
        """The gain and offset from source to target, one of which is the FMU's `own`."""
        if source.kind != target.kind and (source.kind, target.kind) != ("Integer", "Real"):
            clash = (
                f"the type does not fit: {source.name} is {source.kind} and {target.name} is {target.kind}"
            )
            if "String" in (source.kind, target.kind):
                raise ValueError(clash)
            if not tie.convert:
                raise ValueError(f"{clash}; if that is meant, add convert = true to its entry in the map")
        bench = target if own is source else source
        own_unit = own.unit or tie.unit
        if own.unit and tie.unit and own.unit != tie.unit and not self._same_unit(own.unit, tie.unit):
            raise ValueError(
                f"the map gives the unit {tie.unit}, but the FMU says {own.name} is in {own.unit}"
            )
        if not own_unit or not bench.unit or own_unit == bench.unit:
            return tie.gain, tie.offset
        units = self._unit(own_unit), unit_named(bench.unit)
        change = conversion(*units) if own is source else conversion(*reversed(units))
        if change is None:
            raise ValueError(
                f"the unit does not fit: {own.name} is in {own_unit} and {bench.name} in {bench.unit}"
            )
        return tie.gain * change[0], tie.gain * change[1] + tie.offset

    def _same_unit(self, stated: str, mapped: str) -> bool:
        try:
            change = conversion(self._unit(stated), unit_named(mapped))
        except ValueError:
            return False
        return change is not None and abs(change[0] - 1) < 1e-3

    def _unit(self, name: str) -> Unit:
        """The FMU's own definition if it has one; else the usual meaning of the name."""
        for unit in self.archive.description.unitDefinitions:
            base = unit.baseUnit
            if (
                unit.name == name
                and base
                and (exponents := {b: getattr(base, b) for b in SI_BASES if getattr(base, b)})
            ):
                return Unit(exponents, base.factor, base.offset)
        return unit_named(name)

    def _fixed_step(self) -> float | None:
        description = self.archive.description
        step = description.coSimulation.fixedInternalStepSize
        if not step and not description.coSimulation.canHandleVariableCommunicationStepSize:
            step = description.defaultExperiment and description.defaultExperiment.stepSize
        return float(step) or None if step else None

    def _between_runs(self) -> BetweenRuns:
        if self.archive.description.coSimulation.canBeInstantiatedOnlyOncePerProcess:
            return "process"
        # Many FMUs fail at a reset or keep state through it. pythonfmu's do not, but fail when made often.
        return "reset" if self.archive.is_pythonfmu else "instantiate"
