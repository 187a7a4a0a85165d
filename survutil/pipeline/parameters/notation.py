"""How values are typed on the command line and in parameter files.

Every scalar stays text until its declared type converts it, so `007` and `no` keep their spelling.
"""

import json
from types import NoneType
from typing import Any, get_args, get_origin

from survutil.lists import split_list, split_mapping
from survutil.pipeline.parameters.declarations import choices, members

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}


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
