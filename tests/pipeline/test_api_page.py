import subprocess
import sys

from bs4 import BeautifulSoup
from toybook import CHECKOUT

import survutil as su
from survutil.pipeline.site.api import entry


class Scale:
    """Multiplies.

    Args:
        by: The factor,
            which may be 0.
        **more: Ignored.

    Examples:
        >>> Scale(2).of(3)
        6
    """

    def __init__(self, by: float, *, key=print, **more): ...

    def of(self, x: float = 1):
        """The product."""


def test_a_docstring_becomes_markdown():
    assert entry("Scale", Scale).split("\n\n") == [
        "### `Scale`",
        "```python\nsu.Scale(by, *, key=..., **more)\n```",
        "Multiplies.",
        "**Arguments**",
        "- `by`: The factor,\n    which may be 0.\n- `**more`: Ignored.",
        "```pycon\n>>> Scale(2).of(3)\n6\n```",
        "`.of(x=1)`\n: The product.",
    ]


def test_the_page_has_every_public_name_and_the_command_imports_none(toy):
    toy.write("docs/api.md", (CHECKOUT / "docs/api.md").read_text())
    toy.edit("_toc.yml", "notebooks/alpha", "docs/api")
    script = (
        "import sys; from survutil.cli import main; code = main(['build']); "
        "sys.exit(code or ' '.join({'numpy', 'pandas'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    page = BeautifulSoup(toy.read("_build/html/docs/api.html"), "html.parser")
    assert sorted(each.text for each in page.select("article h3 code")) == sorted(su.__all__)
