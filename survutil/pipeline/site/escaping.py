"""Keeping substituted values as text in MyST, HTML, mathematics, code and CSV.

`escape` writes punctuation as character references, which are inert everywhere and read as text in
Markdown and HTML. `settle` then respells them in the places that do not read such references.
"""

import re
from typing import Any

from markupsafe import Markup

from survutil.report.wording import NOT_ESTIMABLE

_ACTIVE = re.compile(
    r"""[!"#$%&'*:<>@\[\\\]^_`{|}~]"""  # anywhere
    r"|^[-+=(.) ]| $"  # at an edge
    r"|^\d+[.)](?= |$)"  # would number a list
)
_BREAK = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")
_REFERENCE = re.compile(r"&#x00([0-7][0-9a-f]);")
_HARMLESS = re.compile(r"(?<=[^\W_])(?:&#x0025;|&#x005f;(?=[^\W_]))")
_VERBATIM = re.compile(
    r"(?P<block>^ *(?P<fence>`{3,})(?:[a-z]+|\{code(?:-block)?\}[^\n]*)\n.*?^ *(?P=fence) *$)"
    r"|(?P<maths>^ *```\{math\}.*?^ *```|\{math\}`[^`]+`|\\begin\{(?P<name>[a-z*]+)\}.*?"
    r"\\end\{(?P=name)\}|(?<!\\)\$\$.+?\$\$|(?<!\\)\$(?:[^$\n]|\n(?!\n))+\$)"
    r"|(?P<role>\{[\w:-]+\}`[^`]+`)"
    r"|(?<!`)`(?P<span>[^`\n]+)`(?!`)",
    re.M | re.S,
)


def escape(value: Any) -> Markup:
    """A value as one line of inert text. Markup passes through."""
    if isinstance(value, Markup):
        return value
    text = _BREAK.sub(" ", NOT_ESTIMABLE if value is None else str(value))
    return Markup(_ACTIVE.sub(lambda found: f"{found[0][:-1]}&#x{ord(found[0][-1]):04x};", text))


def settle(page: str) -> str:
    """A rendered page with its escaped values spelt as each place needs them."""
    return _HARMLESS.sub(lambda found: _decoded(found[0]), _VERBATIM.sub(_respelt, page))


def _respelt(found: re.Match[str]) -> str:
    text = found[0]
    if not _REFERENCE.search(text):
        return text
    if found["block"]:
        # A value that begins a line with backticks must not close the block.
        return _decoded(re.sub(r"(?m)^( |&#x0020;)*(?=&#x0060;)", "\u200b", text))
    if found["maths"]:
        return _REFERENCE.sub(r"\\unicode{x\1}", text.replace("&#x003c; ", "< "))
    if found["role"]:
        return _decoded(text.replace("&#x0060;", "'").replace("&#x007c;", "∣"))
    return f'<code class="literal">{escape(_decoded(found["span"]))}</code>'


def _decoded(text: str) -> str:
    return _REFERENCE.sub(lambda found: chr(int(found[1], 16)), text)
