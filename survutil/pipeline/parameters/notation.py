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

MOST_BYTES, MOST_VALUES, DEEPEST = 4_000_000, 100_000, 8
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


class _BoundedLoader(TextLoader):
    """Refuses what would take minutes or gigabytes to read, and is no parameter's value."""

    depth = values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.values += 1
        if self.values > MOST_VALUES:
            raise InputError(f"it holds more than {MOST_VALUES:,} values")
        if self.depth > DEEPEST:
            raise InputError(f"its values are nested more than {DEEPEST} deep")
        if self.depth > 1 and self.check_event(yaml.AliasEvent):
            raise InputError("an alias (*name) may stand only for a whole parameter")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def read_parameter_file(path: Path) -> dict[str, Any]:
    """The YAML library takes the bytes, and knows UTF-16 by its mark."""
    try:
        with path.open("rb") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise InputError(f"it is larger than {MOST_BYTES // 10**6} MB")
        content = yaml.load(text, _BoundedLoader) or {}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path} cannot be a parameter file: {error}.") from None
    except yaml.reader.ReaderError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        problem = str(error).replace('"<byte string>"', path.name)
        raise InputError(f"{path} is not valid YAML: {problem}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold one `name: value` on each line.")
    return {str(name): value for name, value in content.items()}


def shaped(value: Any, annotation: Any, *, whole: bool = False) -> Any:
    """Text turned into the list, mapping, choice or null that the type asks for.

    Text that YAML has already parted from its neighbours is `whole`, and is not split again.
    """
    alternatives = members(annotation)
    if isinstance(value, str):
        for choice in choices(annotation):
            if str(choice) == value:
                return choice
        if NoneType in alternatives and value in ("", "null"):
            return None
        if bool in alternatives and value.lower() in _TRUTH:
            return _TRUTH[value.lower()]
    holds = {get_origin(each) or each: (get_args(each) or (str,))[-1] for each in alternatives}
    if isinstance(value, str) and not whole:
        if dict in holds and (list not in holds or value.startswith("{")):
            pairs, is_yaml = split_mapping(value).items(), value.startswith("{")
            return {key: shaped(item, holds[dict], whole=is_yaml) for key, item in pairs}
        value = split_list(value) if list in holds else value
    if list in holds and isinstance(value, str | list):
        return [
            shaped(item, holds[list]) for item in ([value] if isinstance(value, str) else value)
        ]
    if dict in holds and isinstance(value, dict):
        return {key: shaped(item, holds[dict], whole=True) for key, item in value.items()}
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
