"""Filling the pages of `book/` from results: the Jinja environment and what a page can use."""

import re
import textwrap
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, TemplateSyntaxError
from jinja2.ext import Extension
from markupsafe import Markup

from survutil.errors import BuildError
from survutil.pipeline.parameters.notation import as_typed
from survutil.pipeline.parameters.settings import Settings
from survutil.pipeline.running.execution import Outcome
from survutil.pipeline.site.escaping import escape, settle
from survutil.pipeline.sources import suggestion
from survutil.report import tallies, verdicts, wording

Context = dict[str, Any]
_TAG = r"\{%(?:(?!%\}).)*%\}|\{#\s(?:(?!#\}).)*#\}"
_WHOLE_LINE = re.compile(rf"^[ \t]*((?:{_TAG})+)[ \t]*\n", re.M | re.S)
_MYST_ID = re.compile(r"\{#(?=\w|\{\{)(?![^\n]*#\})")


def _listed(items: Iterable[Any] | None) -> Markup:
    """Escaped item by item, since a macro's markup may be among them."""
    each = [items] if isinstance(items, str) else items
    return Markup(wording.listed(None if each is None else map(escape, each)))


_FORMATTERS: dict[str, Callable[..., str]] = {
    "num": wording.number,
    "count": wording.count,
    "pct": wording.percent,
    "pval": wording.p_value,
    "listed": _listed,
}
_GRADING = (
    verdicts.graded,
    tallies.badge,
    tallies.tally,
    tallies.rerun_figures,
    tallies.arithmetic_figures,
    tallies.slips,
    tallies.paper_conclusions,
    tallies.own_questions,
)


class _ForMyst(Extension):
    """`{#id}` is no comment, and a line that holds only tags leaves no line behind."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return _WHOLE_LINE.sub(_swallow_line, _MYST_ID.sub('{{ "{#" | safe }}', source))


class Prose:
    """Strict, escaping templates, which can include those in a folder."""

    def __init__(self, folder: Path, context: Context) -> None:
        self._jinja = Environment(
            loader=FileSystemLoader(folder),
            undefined=StrictUndefined,
            autoescape=True,
            finalize=escape,
            keep_trailing_newline=True,
            optimized=False,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols", _ForMyst],
        )
        self._jinja.filters |= _FORMATTERS
        self._jinja.globals |= {each.__name__: each for each in _GRADING} | context

    def fill(self, source: str, where: str) -> str:
        try:
            return settle(self._jinja.from_string(source).render())
        except Exception as error:
            place = _place(error, source)
            raise BuildError(f"The prose of {where} failed: {error}\n{place}") from None

    def include(self, name: str) -> str:
        return self.fill(f'{{% include "{name}" %}}', name).strip("\n")


@dataclass(frozen=True)
class Lookup:
    """Recorded values by dotted key. An unknown key is an error, never an empty space."""

    values: Mapping[str, Any]

    def v(self, key: str) -> Any:
        if key not in self.values:
            hint = suggestion(key, list(self.values))[:200]
            raise LookupError(f"The chapter recorded no value {key}. {hint}")
        return self.values[key]

    def has(self, key: str) -> bool:
        return key in self.values

    def ci(self, key: str, digits: int = 3, percent: bool = False) -> str:
        return (wording.percent if percent else wording.number)(self._interval(key), digits)

    def side(self, key: str, null: float = 0) -> int:
        return wording.side(self._interval(key), null)

    def by_key(self, word: Callable[..., str]) -> Callable[..., str]:
        return lambda key, *arguments, **options: word(self.v(key), *arguments, **options)

    def _interval(self, key: str) -> wording.Interval:
        return self.v(key), self.v(f"{key}.low"), self.v(f"{key}.high")


def chapter_context(settings: Settings, outcome: Outcome) -> Context:
    results, lookup = outcome["results"], Lookup(outcome["results"]["values"])
    declared = [
        {"name": name, "type": each.type, "default": each.default, "help": each.help}
        | {"value": value, "typed": as_typed(value), "changed": name in settings.changed}
        for name, value in settings.published.items()
        for each in [settings.declared[name]]
    ]
    return {
        **results,
        **{name: lookup.by_key(word) for name, word in _FORMATTERS.items()},
        **{name: getattr(lookup, name) for name in ("v", "has", "ci", "side")},
        "files": outcome["files"],
        "quick": settings.quick,
        "own_data": settings.own_data,
        "command": settings.pinned(results).command,
        "declared": declared,
    }


def _swallow_line(found: re.Match[str]) -> str:
    """Move the line break inside the last tag, which keeps line numbers true."""
    tags = found[1]
    end = -3 if tags[-3] in "-+" else -2
    return f"{tags[:end]}\n{tags[end:]}"


def _place(error: Exception, source: str) -> str:
    """The template line that failed, after the one before it."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(each.filename, each.lineno) for each in frames if not each.filename.endswith(".py")]
    if isinstance(error, TemplateSyntaxError):
        places.append((error.filename or "<template>", error.lineno))
    file, line = places[-1] if places else ("<template>", 1)
    if not file.startswith("<"):
        return f"    in {Path(file).name}, line {line}"
    return textwrap.indent("\n".join(source.splitlines()[max((line or 1) - 2, 0) : line]), "    ")
