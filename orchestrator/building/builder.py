"""Builds a component into an .fmu, cached by content and the same byte for byte each time."""

import hashlib
import json
import subprocess
import sys
import uuid
import zipfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import fmus
from fmus.fmi.slave import START_VALUES_FILE
from fmus.fmi.variables import Capacity, Value
from orchestrator.building.components import COMPONENTS, Component
from orchestrator.building.pages import as_html, page_text
from orchestrator.cache import cache_folder
from orchestrator.errors import FmuError
from orchestrator.files import replacing

SOURCES = Path(fmus.__file__).parent

# pythonfmu runs this text again at each instantiate and takes the deepest slave class that it finds there.
ENTRY_MODULE = """\
from {package}.{folder} import model
from {package}.fmi import slave, variables

slave.ENTRY_GLOBALS.append(globals())


class {name}(slave.Slave):
    model_class = model.{name}
    capacity = variables.{capacity!r}
    content_guid = "{guid}"
"""

Files = dict[str, bytes]


def build_fmu(
    component: Component,
    capacity: Capacity = Capacity(),  # noqa: B008
    start_values: Mapping[str, Value] | None = None,
) -> Path:
    """The FMU in the cache, built first if it is not there. `start_values` replace parameters' defaults."""
    sources = _sources(component)
    # Two FMUs in one process share one table of modules, so different code needs different names.
    package = f"ncapsim_{_digest(sources)[:16]}"
    resources = {f"{package}/{name}": content for name, content in sources.items()}
    resources[START_VALUES_FILE] = json.dumps(dict(start_values or {}), sort_keys=True).encode()
    page = page_text(component)
    recipe = f"{component} {capacity} {version('pythonfmu')} {page}".encode() + Path(__file__).read_bytes()
    digest = _digest(resources | {"recipe": recipe})
    target = cache_folder() / "built" / digest[:24] / f"{component.name}.fmu"
    if not target.exists():
        entry = ENTRY_MODULE.format(
            package=package,
            folder=component.folder,
            name=component.name,
            capacity=capacity,
            guid=uuid.UUID(digest[:32]),
        )
        files = _run_pythonfmu(f"{component.name}_{digest[:16]}.py", entry, resources)
        files["documentation/index.html"] = as_html(component.name, page).encode()
        write_archive(target, files)
    return target


def _sources(component: Component) -> Files:
    """The component's own code and all the shared code."""
    others = {other.folder for other in COMPONENTS.values()} - {component.folder}
    paths = (path.relative_to(SOURCES) for path in SOURCES.rglob("*.py"))
    return {path.as_posix(): (SOURCES / path).read_bytes() for path in paths if path.parts[0] not in others}


def _digest(files: Files) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name} {len(content)} ".encode() + content)
    return digest.hexdigest()


def _run_pythonfmu(entry_name: str, entry: str, resources: Files) -> Files:
    with TemporaryDirectory(prefix="ncapsim-build-") as temporary:
        folder = Path(temporary)
        for name, content in {**resources, entry_name: entry.encode()}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        project_files = sorted({name.partition("/")[0] for name in resources})
        # In a process of its own, because pythonfmu's builder imports the model and keeps it by name.
        command = [sys.executable, "-B", "-m", "pythonfmu", "build", "-f", entry_name, "-d", "built.fmu"]
        done = subprocess.run([*command, *project_files], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise FmuError(f"pythonfmu could not build {entry_name}:\n{done.stderr}")
        with zipfile.ZipFile(folder / "built.fmu") as archive:
            return {name: archive.read(name) for name in archive.namelist()}


def write_archive(target: Path, files: Files) -> None:
    """Write a zip file whose bytes depend on the files' names and contents alone."""
    with replacing(target) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
