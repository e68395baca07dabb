"""What `ncapsim check` says of a guest's wiring."""

from collections import Counter
from collections.abc import Iterator, Sequence

from orchestrator.errors import listed
from orchestrator.guests.bench import Bench
from orchestrator.guests.guest import Guest, Link
from orchestrator.guests.suggestions import suggestions
from orchestrator.guests.trial import SUITE
from orchestrator.master.archive import Archive
from orchestrator.master.roles import index_in
from orchestrator.protocol.suite import load_suite

FRESH_STARTS = {"reset": "a reset", "instantiate": "a new instance", "process": "a new process"}


def findings(guest: Guest, archive: Archive, bench: Bench) -> Iterator[str]:
    description = archive.description
    tool = f", made by {description.generationTool}" if description.generationTool else ""
    role = f"added as '{guest.instance}'" if guest.is_added else f"as the {guest.instance}"
    yield f"{archive.path.name}: FMI {description.fmiVersion} co-simulation{tool}, {role}"
    step = f"its own step of {guest.step:g} s" if guest.step else "the bench's step"
    yield f"It takes {step}, and {FRESH_STARTS[guest.between_runs]} for each run."
    feeds = {signal: target for target, signal in guest.feeds}
    close = suggestions(archive, guest.instance, bench)
    used = {link.variable for link in guest.outputs}
    unused = [name for name in archive.with_causality("output") if name not in used]

    def hinted(name: str) -> str:
        return name + (f"  (close to {close[name]})" if close.get(name) else "")

    taken = {link.variable for link in guest.parameters} | dict(guest.constants).keys()
    settable = [
        f"{guest.instance}.{name}" for name in archive.with_causality("parameter") if name not in taken
    ]
    sections = {
        "Inputs": _wires(guest.inputs, "<-", {}),
        "Outputs": _wires(guest.outputs, "->", feeds),
        "Parameters from the bench": _wires(guest.parameters, "<-", {}),
        "Constants": [f"{name} = {value}" for name, value in guest.constants],
        "For --set": [listed(settable)] if settable else [],
        "Inputs not wired, which keep their start values": [*map(hinted, guest.unwired)],
        "Outputs not used": [*map(hinted, unused)],
        "Missing, so left at their defaults": [", ".join(guest.lacks)] if guest.lacks else [],
    }
    if guest.instance == "controller":
        sections["Ground truth, which marks its results as off the protocol"] = guest.ground_truth
        sections[f"Tests of {SUITE} in which it cannot score"] = list(_lost_tests(guest))
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}:"
            yield from (f"  {line}" for line in lines)


def _wires(links: Sequence[Link], arrow: str, renamed: dict[str, str]) -> list[str]:
    """Later slots and objects that are wired by their names are only counted."""
    shown = [
        link
        for link in links
        if index_in(link.signal) in (None, 1) or not link.signal.endswith(link.variable)
    ]
    width = max((len(link.variable) for link in shown), default=0)
    lines = [
        f"{link.variable:{width}} {arrow} {renamed.get(link.signal, link.signal)}"
        + (f"  ({link.change})" if link.change else "")
        for link in shown
    ]
    more = len(links) - len(shown)
    return [*lines, f"and {more} more, of later slots or objects"] if more else lines


def _lost_tests(controller: Guest) -> Iterator[str]:
    lost = [
        test for test in load_suite(SUITE).tests if test.needs and not any(map(controller.gives, test.needs))
    ]
    for needs, count in Counter(test.needs for test in lost).items():
        families = dict.fromkeys(test.id.partition("-")[0] for test in lost if test.needs == needs)
        yield f"{count} {'needs' if count == 1 else 'need'} {' or '.join(needs)} (in {', '.join(families)})"
