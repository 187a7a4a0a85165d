"""How values are typed on the command line and in parameter files.

Every scalar stays text until its declared type converts it, so `007` and `no` keep their spelling.
"""

import json
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin

import yaml

from survutil.errors import InputError
from survutil.lists import TextLoader, split_list, split_mapping
from survutil.pipeline.parameters.declarations import choices, members
from survutil.pipeline.sources import read_text

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


def read_parameter_file(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(read_text(path), TextLoader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold one `name: value` on each line.")
    return {str(name): value for name, value in content.items()}


def shaped(value: Any, annotation: Any) -> Any:
    """Text turned into the list, mapping, choice or null that the type asks for."""
    alternatives = members(annotation)
    if isinstance(value, str):
        for choice in choices(annotation):
            if str(choice) == value:
                return choice
        if NoneType in alternatives and value in ("", "null"):
            return None
        if bool in alternatives and value.lower() in _TRUTH:
            return _TRUTH[value.lower()]
    for member in alternatives:
        kind, inner = get_origin(member) or member, (get_args(member) or (str,))[-1]
        if kind is list and isinstance(value, str | list):
            items = split_list(value) if isinstance(value, str) else value
            return [shaped(item, inner) for item in items]
        if kind is dict and isinstance(value, str | dict):
            pairs = split_mapping(value) if isinstance(value, str) else value
            return {key: shaped(item, inner) for key, item in pairs.items()}
    return value


def as_typed(value: Any) -> str:
    """The text that gives this value on the command line."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and value and not isinstance(value[0], list | dict):
        items = [as_typed(item) for item in value]
        if split_list(",".join(items)) == items and items != ["null"]:
            return ",".join(items)
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)
