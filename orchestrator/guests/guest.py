"""Another maker's FMU, with its map resolved."""

from dataclasses import dataclass
from pathlib import Path

from fmus.fmi.variables import Kind, Value
from orchestrator.guests.map_file import BetweenRuns


@dataclass(frozen=True)
class Link:
    """Ties a variable of the FMU to a name on the bench. What arrives is `gain` × what leaves + `offset`."""

    variable: str
    signal: str
    kind: Kind  # of the end that receives
    gain: float = 1.0
    offset: float = 0.0
    when_empty: float | None = None
    unit: str = ""  # of an output's signal

    def carried(self, value: Value) -> Value:
        if isinstance(value, str):
            return value
        scaled = self.gain * value + self.offset
        if self.kind == "Boolean":
            return scaled != 0
        return round(scaled) if self.kind == "Integer" else scaled


@dataclass(frozen=True)
class Guest:
    instance: str
    fmu: Path
    sha256: str
    is_added: bool  # it takes the place of none of ours
    inputs: tuple[Link, ...]
    outputs: tuple[Link, ...]
    parameters: tuple[Link, ...]
    feeds: tuple[tuple[str, str], ...]  # INSTANCE.INPUT of ours, and the signal among `outputs` that feeds it
    constants: tuple[tuple[str, Value], ...]
    unwired: tuple[str, ...]  # inputs that keep their start values
    step: float | None
    between_runs: BetweenRuns

    def gives(self, output: str) -> bool:
        return any(link.signal == f"{self.instance}.{output}" for link in self.outputs)
