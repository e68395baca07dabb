"""Opens an .fmu file: unpacks it safely into the cache and reads what it says of itself."""

import hashlib
import math
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

import fmpy

from fmus.fmi.variables import Causality, Kind, Value, Variable
from orchestrator.cache import cache_folder
from orchestrator.errors import InputError

MAX_UNPACKED_BYTES = 2 * 10**9
MAX_FILES = 100_000

FMI3_INTEGERS = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
KINDS: dict[str, Kind] = {
    **dict.fromkeys(["Real", "Float32", "Float64"], "Real"),
    **dict.fromkeys(["Integer", "Enumeration", *FMI3_INTEGERS], "Integer"),
    "Boolean": "Boolean",
    "String": "String",
}
CAUSALITIES: dict[str, Causality] = {"parameter": "parameter", "input": "input", "output": "output"}


@dataclass(frozen=True, eq=False)
class Archive:
    path: Path
    sha256: str
    folder: Path
    description: Any  # FMPy's ModelDescription
    variables: dict[str, Variable]  # the scalar parameters, inputs and outputs
    addresses: dict[str, tuple[str, int]]  # each one's FMI type and value reference

    @property
    def is_pythonfmu(self) -> bool:
        return (self.description.generationTool or "").startswith("PythonFMU")


def open_fmu(path: Path) -> Archive:
    try:
        status = path.stat()
        return _open(path.absolute(), status.st_mtime_ns, status.st_size, cache_folder())
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}") from None


@lru_cache(maxsize=64)
def _open(path: Path, _modified: int, _size: int, cache: Path) -> Archive:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    folder = cache / "unpacked" / sha256[:24]
    if not folder.exists():
        _unpack(path, folder)
    description = _read_description(path, folder)
    scalars = [
        scalar
        for scalar in description.modelVariables
        if scalar.causality in CAUSALITIES and scalar.type in KINDS and not scalar.dimensions
    ]
    return Archive(
        path,
        sha256,
        folder,
        description,
        {scalar.name: _variable(scalar) for scalar in scalars},
        {scalar.name: (scalar.type, scalar.valueReference) for scalar in scalars},
    )


def _unpack(path: Path, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory(dir=folder.parent) as temporary:
            _check_entries(path, archive.infolist())
            partial = Path(temporary) / "fmu"
            archive.extractall(partial)
            try:
                partial.rename(folder)
            except OSError:
                if not folder.exists():  # else another process has just unpacked the same file
                    raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{path}: not an FMU, since it cannot be read as a zip archive: {error}") from None


def _check_entries(path: Path, entries: list[zipfile.ZipInfo]) -> None:
    if len(entries) > MAX_FILES:
        raise InputError(f"{path}: it holds {len(entries)} files; the limit is {MAX_FILES}")
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**9} GB")
    for entry in entries:
        name = PureWindowsPath(entry.filename)  # which takes both kinds of slash
        if name.anchor or ".." in name.parts:
            raise InputError(f"{path}: the entry '{entry.filename}' has an unsafe path, outside the archive")
    if not any(entry.filename == "modelDescription.xml" for entry in entries):
        raise InputError(f"{path}: not an FMU, since it has no modelDescription.xml")


def _read_description(path: Path, folder: Path) -> Any:
    try:
        description = fmpy.read_model_description(folder, validate=False)
    except Exception as error:  # FMPy raises the bare class
        raise InputError(f"{path}: modelDescription.xml cannot be read: {error}") from None
    if not description.fmiVersion.startswith(("2.", "3.")):
        raise InputError(f"{path}: it is FMI {description.fmiVersion}; export it as FMI 2.0 or 3.0")
    if description.coSimulation is None:
        raise InputError(f"{path}: it is for model exchange only; export it for co-simulation")
    platform = fmpy.platform if description.fmiVersion.startswith("2.") else fmpy.platform_tuple
    binary = f"binaries/{platform}/{description.coSimulation.modelIdentifier}{fmpy.sharedLibraryExtension}"
    if not (folder / binary).is_file():
        others = ", ".join(sorted(other.name for other in folder.glob("binaries/*"))) or "none"
        raise InputError(f"{path}: it has no binary for this platform ({binary}); it has: {others}")
    return description


def _variable(scalar: Any) -> Variable:
    def stated(attribute: str) -> Any:
        return getattr(scalar, attribute) or getattr(scalar.declaredType, attribute, None)

    kind = KINDS[scalar.type]
    return Variable(
        CAUSALITIES[scalar.causality],
        kind,
        _start(kind, scalar.start),
        stated("unit") or "",
        scalar.description or "",
        float(stated("min") or -math.inf),
        float(stated("max") or math.inf),
        name=scalar.name,
    )


def _start(kind: Kind, text: str | None) -> Value:
    if kind == "Real":
        return float(text or 0)
    if kind == "Integer":
        return int(text or 0)
    return text in ("true", "1") if kind == "Boolean" else text or ""
