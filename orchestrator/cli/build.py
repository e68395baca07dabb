"""ncapsim build"""

from pathlib import Path
from typing import Annotated

from typer import Option

from orchestrator.cli import options


def build(
    out: options.OutFolder = Path("dist"),
    objects: Annotated[int, Option(metavar="N", help="Objects that the FMUs have room for.")] = 8,
    slots: Annotated[int, Option(metavar="N", help="Detections that a sensor can report.")] = 8,
) -> None:
    """Build the six FMUs."""
    from orchestrator import api
    from orchestrator.building.loader import loader_note

    for file in api.build(out, objects=objects, slots=slots):
        print(file)
    if note := loader_note():
        print(f"note: {note}")
