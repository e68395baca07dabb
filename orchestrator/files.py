"""Reads the TOML files that users write, and writes files atomically."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from orchestrator.errors import InputError, unknown

SHIPPED = Path(__file__).parent.parent / "scenarios"
MAX_FILE_BYTES = 5_000_000
MAX_FAULTS_SHOWN = 8


def _known_format(version: int) -> int:
    if version != 1:
        raise ValueError(f"this ncapsim reads format 1, not {version}; a newer file needs a newer ncapsim")
    return version


Format = Annotated[int, AfterValidator(_known_format)]

# For a word from a fixed list, which users type in any letter case: `Annotated[Literal["a", "b"], AnyCase]`.
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class Section(BaseModel):
    """A table in a user's file. Unknown keys, NaN and infinity are errors."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            fields = {field.alias or name: field for name, field in cls.model_fields.items()}
            for key, value in table.items():
                if key not in fields:
                    raise ValueError(unknown("key", str(key), fields))
                if isinstance(value, bool) and fields[key].annotation in (
                    float,
                    int,
                    float | None,
                    int | None,
                ):
                    raise ValueError(f"{key} must be a number, not {str(value).lower()}")
        return table


SectionT = TypeVar("SectionT", bound=Section)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line}: the text is not UTF-8; save the file as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path}: tables or lists are nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def load(section: type[SectionT], path: Path) -> SectionT:
    return validated(section, read_toml(path), str(path))


def validated(section: type[SectionT], table: Mapping[str, Any], source: str) -> SectionT:
    """Check a table from `source`, a file's name, and name the key and the cause of each fault."""
    try:
        return section.model_validate(table)
    except ValidationError as error:
        faults = dict.fromkeys(f"{source}: {_describe(fault, table)}" for fault in error.errors())
        raise InputError("\n".join(list(faults)[:MAX_FAULTS_SHOWN])) from None


def _describe(fault: ErrorDetails, table: Mapping[str, Any]) -> str:
    place = _place(fault["loc"], table)
    context = fault.get("ctx", {})
    if fault["type"] == "missing":
        cause = f"{fault['loc'][-1]} is missing"
    elif fault["type"] == "value_error":
        cause = str(context["error"])
    elif fault["type"] == "union_tag_invalid":
        cause = unknown("kind", context["tag"], context["expected_tags"].replace("'", "").split(", "))
    elif fault["type"] == "union_tag_not_found":
        cause = f"the key {context['discriminator']} is missing"
    else:
        cause = fault["msg"][0].lower() + fault["msg"][1:]
        if isinstance(fault["input"], str | int | float):
            cause += f", not {str(fault['input'])[:80]!r}"
    return f"{place}: {cause}" if place else cause


def _place(location: tuple[int | str, ...], table: Any) -> str:
    """The keys that lead to a fault, less pydantic's own labels. Lists count from 1, as objects do."""
    place = ""
    for key in location:
        if isinstance(key, int) and isinstance(table, list | tuple) and key < len(table):
            place, table = f"{place}[{key + 1}]", table[key]
        elif isinstance(table, Mapping) and key in table:
            place, table = f"{place}.{key}", table[key]
    return place.removeprefix(".")


def find_shipped(folder: str, what: str, name: str) -> Path:
    """The data file of that name in a folder of scenarios/."""
    shipped = {path.stem: path for path in sorted((SHIPPED / folder).glob("*.toml"))}
    if name.lower() not in shipped:
        raise InputError(unknown(what, name, shipped))
    return shipped[name.lower()]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a file to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
