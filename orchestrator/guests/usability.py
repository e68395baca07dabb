"""Refuses guests that could only give a meaningless result, or a wrong one that looks right."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from orchestrator.building.components import EGO, OBJECTS, SENSOR
from orchestrator.errors import InputError, listed
from orchestrator.guests.guest import Guest
from orchestrator.master.archive import open_fmu
from orchestrator.master.roles import role_of
from orchestrator.master.stock_pythonfmu import bundled_modules

ESSENTIAL_OUTPUTS = {
    EGO: ("x", "y", "yaw", "vx", "ax"),
    SENSOR: ("det[1].id",),
    OBJECTS: ("obj[1].x", "obj[1].y", "obj[1].yaw", "obj[1].visible"),
}
# A sensor may leave these out, since their defaults say "unknown". Any other would read as a measurement.
OPTIONAL_OF_A_SENSOR = ("age", "det[1].type", "det[1].message", "lane.")


def check_usable(guests: Sequence[Guest]) -> None:
    for guest in guests:
        if fault := next(faults(guest), None):
            role = "" if guest.instance == "controller" else f" --as {guest.instance}"
            raise InputError(f"{guest.fmu}: {fault}; see `ncapsim check {guest.fmu.name}{role}` and --map")
        for target, _ in guest.feeds:
            if any(target.startswith(f"{other.instance}.") for other in guests):
                raise InputError(
                    f"{guest.fmu}: feeds: {target} is not an input of one of our FMUs, since that one is "
                    "replaced; wire it under [inputs] in the map of the FMU that replaces it"
                )
    for first, second in combinations(guests, 2):
        if fed := dict(first.feeds).keys() & dict(second.feeds).keys():
            raise InputError(f"{first.fmu} and {second.fmu} both feed {min(fed)}")
        _check_modules(first, second)


def faults(guest: Guest) -> Iterator[str]:
    if guest.unwired and not guest.inputs:
        yield f"none of its inputs is wired ({listed(guest.unwired)})"
    if guest.is_added:
        return
    role = role_of(guest.instance)
    missing = [name for name in ESSENTIAL_OUTPUTS.get(role, ()) if not guest.gives(name)]
    if role == SENSOR:
        missing += [name for name in guest.lacks if not name.startswith((*OPTIONAL_OF_A_SENSOR, *missing))]
    if not any(guest.gives(link.signal.partition(".")[2]) for link in guest.outputs):
        yield f"it gives none of the signals of '{guest.instance}'"
    elif missing:
        yield f"as '{guest.instance}' it must give {', '.join(missing)}"


def _check_modules(first: Guest, second: Guest) -> None:
    archives = open_fmu(first.fmu), open_fmu(second.fmu)
    if all(archive.is_pythonfmu and not archive.is_ours for archive in archives):
        one, other = map(bundled_modules, archives)
        if clashes := sorted(name for name in one.keys() & other.keys() if one[name] != other[name]):
            raise InputError(
                f"{first.fmu} and {second.fmu} each hold a different Python module named '{clashes[0]}', "
                "so one would run the other's code; rename it in one of them"
            )
