"""A YAML file that a user wrote, read as data: bounded in size, and with every scalar as text."""

from pathlib import Path
from typing import Any

import yaml

from survutil.errors import InputError
from survutil.lists import TextLoader

MOST_BYTES, MOST_VALUES, DEEPEST = 4_000_000, 100_000, 8


class _BoundedLoader(TextLoader):
    """Refuses what would take minutes or gigabytes to read, and is nothing that a person types."""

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


def read_yaml(path: Path, kind: str) -> dict[str, Any]:
    """The mapping in a `kind` of file. The YAML library takes bytes, and so knows UTF-16."""
    try:
        with path.open("rb") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise InputError(f"it is larger than {MOST_BYTES // 10**6} MB")
        content = yaml.load(text, _BoundedLoader) or {}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path} cannot be a {kind}: {error}.") from None
    except yaml.reader.ReaderError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        problem = str(error).replace('"<byte string>"', path.name)
        raise InputError(f"{path} is not valid YAML: {problem}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold one `name: value` on each line.")
    return {str(name): value for name, value in content.items()}
