"""The results file: its shape, and how it is written and read."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from survutil.errors import InputError
from survutil.pipeline.sources import read_text
from survutil.report.channel import FORMAT

ResultsFile = dict[str, Any]
Scalar = bool | int | float | str | None


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Source(_Strict):
    name: str
    kind: Literal["paper", "stand-in", "simulated", "user"]
    sha256: str
    rows: int | None


class _Claim(_Strict):
    id: str
    printed: Any
    value: Any
    range: Any
    verdict: str


class _Conclusion(_Strict):
    id: str
    statement: str
    grade: str


class _Shape(_Strict):
    format: int
    chapter: str
    parameters: dict[str, Any]
    data: list[_Source]
    values: dict[str, Scalar | list[Scalar]]
    claims: list[_Claim]
    conclusions: list[_Conclusion]
    environment: dict[str, Any]


_SIDE_FILES = TypeAdapter(dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Any])


def fault(results: Any, files: Any = None) -> str | None:
    """The first way in which results, or their side files, depart from the format."""
    try:
        _Shape.model_validate(results)
        _SIDE_FILES.validate_python(files or {})
    except ValidationError as error:
        first = error.errors()[0]
        return f"{' > '.join(map(str, first['loc'][:3]))}: {first['msg']}"
    if results["format"] != FORMAT:
        return f"it has format {results['format']}, and this version reads format {FORMAT}"
    return None


def as_json(value: Any) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def result_files(results: ResultsFile, files: dict[str, Any]) -> dict[str, str]:
    """A chapter's results file and side files, as text by file name."""
    chapter = results["chapter"]
    beside = {f"{chapter}.{name}.json": as_json(content) for name, content in files.items()}
    return {f"{chapter}.json": as_json(results), **beside}


def read_results(path: Path) -> ResultsFile:
    try:
        results = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    if problem := fault(results):
        raise InputError(f"{path} is not a results file: {problem}.")
    return results


def read_folder(folder: Path) -> list[ResultsFile]:
    """The results in an output folder, in a folder of results files, or in one such file."""
    if folder.is_file():
        return [read_results(folder)]
    inner = folder / "results" if (folder / "results").is_dir() else folder
    paths = [path for path in sorted(inner.glob("*.json")) if "." not in path.stem]
    if not paths:
        raise InputError(f"{folder} holds no results. Give a folder that build or run wrote.")
    return [read_results(path) for path in paths]


def data_used(results: ResultsFile) -> str:
    return "; ".join(f"{each['name']} ({each['kind']})" for each in results["data"]) or "none"
