"""The library's reference, as Markdown made from the docstrings of `survutil.__all__`."""

import inspect
import re
import subprocess
import sys
import textwrap
from itertools import groupby
from typing import Any

import survutil
from survutil.errors import BuildError
from survutil.pipeline import cache, fingerprints
from survutil.startup import hurry

_PARTS = {
    "data": "Cohorts",
    "datasets": "Cohorts",
    "errors": "Cohorts",
    "models": "Models",
    "evaluation": "Evaluation",
    "report": "Reports",
}
_SECTION = re.compile(r"^([A-Z][a-z]+(?: [A-Za-z]+)?):\n((?:(?: +.*)?\n)+)", re.M)
_FIELD = re.compile(r"^([\w*][\w*, ]*): ", re.M)
_WITH_FIELDS = ("Args", "Attributes", "Raises")
_EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.M)
_WIDEST = 76


def api_reference() -> str:
    """Reading the docstrings imports every library, so another process does it, once."""
    key = fingerprints.digest([fingerprints.package_digest(), fingerprints.installed()])
    if (text := cache.load("api", key)) is None:
        done = subprocess.run(
            [sys.executable, "-P", "-X", "utf8", "-m", __name__], capture_output=True
        )
        if done.returncode:
            raise BuildError(f"The library's docstrings could not be read.\n{done.stderr.decode()}")
        cache.store("api", key, text := done.stdout.decode())
    return text


def entry(name: str, thing: Any) -> str:
    """A function, or a class with the documented members that this package gives it."""
    parts = [f"### `{name}`", _signature(f"su.{name}", thing), _prose(inspect.getdoc(thing) or "")]
    for own, member in vars(thing).items() if inspect.isclass(thing) else []:
        is_ours = inspect.isfunction(member) or isinstance(member, property)
        if is_ours and member.__doc__ and not own.startswith("_"):
            call = f"({', '.join(_parameters(member)[1:])})" if callable(member) else ""
            meaning = textwrap.indent(_prose(inspect.cleandoc(member.__doc__)), "  ")
            parts.append(f"`.{own}{call}`\n:{meaning[1:]}")
    return "\n\n".join(parts)


def _signature(name: str, thing: Any) -> str:
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return ""
    lines = [f"{name}("]
    for word in _parameters(thing):
        if len(lines[-1] + word) > _WIDEST:
            lines[-1:] = [lines[-1].rstrip(), "    "]
        lines[-1] += f"{word}, "
    call = "\n".join(lines).removesuffix(", ")
    return f"```python\n{call})\n```"


def _parameters(thing: Any) -> list[str]:
    """Names and defaults, with a `*` before those that must be named."""
    words: list[str] = []
    for each in inspect.signature(thing).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        # An object's repr may hold its address, which would differ from build to build.
        words.append(re.sub(r"=.*<.*", "=...", str(each.replace(annotation=each.empty))))
    return words


def _prose(docstring: str) -> str:
    """Google's sections get a label, their fields become a list, and a doctest is fenced."""
    return _EXAMPLE.sub("```pycon\n\\g<0>\n```", _SECTION.sub(_section, f"{docstring}\n")).strip()


def _section(found: re.Match[str]) -> str:
    title, body = found[1], textwrap.dedent(found[2]).strip("\n")
    if title.startswith("Example"):
        return f"{body}\n\n"
    if title in _WITH_FIELDS:
        body = _FIELD.sub(r"- `\1`: ", body)
    return f"**{'Arguments' if title == 'Args' else title}**\n\n{body}\n\n"


def _whole_reference() -> str:
    def part(name: str) -> str:
        return _PARTS.get(getattr(survutil, name).__module__.split(".")[1], "Other")

    order = [*_PARTS.values(), "Other"]
    names = sorted(survutil.__all__, key=lambda name: order.index(part(name)))
    sections = []
    for title, group in groupby(names, key=part):
        entries = {name: entry(name, getattr(survutil, name)) for name in group}
        links = ", ".join(f"[`{name}`](#{_label(name)})" for name in entries)
        sections += [f"## {title}", links]
        sections += [f"({_label(name)})=\n{text}" for name, text in entries.items()]
    return "\n\n".join(sections)


def _label(name: str) -> str:
    """Labels ignore case, and a class may share its name with a function."""
    return f"api-{'class-' if name[0].isupper() else ''}{name.lower().replace('_', '-')}"


if __name__ == "__main__":
    hurry()
    print(_whole_reference())
