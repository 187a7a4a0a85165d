import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it.renderer import RendererHTML
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.mdit import create_md_parser

from survutil.errors import BuildError
from survutil.pipeline.site.templates import Lookup, Prose

EXTENSIONS = {"amsmath", "attrs_block", "attrs_inline", "colon_fence", "deflist", "dollarmath"}
MYST = create_md_parser(MdParserConfig(enable_extensions=EXTENSIONS), RendererHTML)
PIECES = [*"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ 1a年", "<b>", "```", "1. ", "&lt;", "&#x003c;", "$$"]
AWKWARD = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


def fill(source, templates=".", **context):
    return Prose(templates, context).fill(source, "a page")


def as_html(source, value):
    return BeautifulSoup(MYST.render(fill(source, x=value)), "html.parser")


@pytest.mark.parametrize(
    ("source", "tag"),
    [
        ("{{ x }}", "p"),
        ("## {{ x }}", "h2"),
        ("- {{ x }}", "li"),
        ("| a |\n| - |\n| {{ x }} |", "td"),
        ("| a |\n| - |\n| `{{ x }}` |", "code"),
        ('<div title="{{ x }}">{{ x }}</div>', "div"),
        ("```bash\n{{ x }}\n```", "code"),
        ("{{ [x] | listed }}", "p"),
    ],
)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(value=AWKWARD)
def test_a_value_stays_text(source, tag, value):
    page, plain = as_html(source, value), as_html(source, "plain")
    assert [each.name for each in page.find_all()] == [each.name for each in plain.find_all()]
    assert page.find(tag).text.strip("\u200b \n") == value.strip()


@settings(derandomize=True, deadline=None)
@given(AWKWARD)
def test_a_value_in_mathematics_holds_no_tex(value):
    inside = re.fullmatch(r"\$a (.*) b\$", fill("$a {{ x }} b$", x=value))[1]
    assert not set(re.sub(r"\\unicode\{x\w\w\}", "", inside)) & set("\\{}$%&#^_~")


def test_a_line_break_in_a_value_starts_no_block():
    assert fill("{{ x }}", x="a\n\n    b").splitlines() == ["a     b"]


def test_ordinary_values_stay_readable_and_usable_as_labels():
    assert fill("(c-{{ x }})= {{ 0.16 | pct }}", x="cox.ph_test-1") == "(c-cox.ph_test-1)= 16%"


def test_only_whole_line_tags_lose_their_line(tmp_path):
    (tmp_path / "part.md").write_text("{# A note. #}\npart {{ x }}\n")
    source = (
        "{#name}\none{% if x %} two{% endif %}\n  {% for n in [1, 2] %}\n"
        '{% if x %}- {{ n }}{% endif %}\n  {% endfor %}\n{% include "part.md" %}\nend\n'
    )
    assert fill(source, tmp_path, x=1) == "{#name}\none two\n- 1\n- 2\npart 1\nend\n"


@pytest.mark.parametrize(
    ("line", "words"),
    [("{{ absent }}", "undefined"), ('{{ v("maen") }}', "Did you mean mean?"), ("{% if %}", "")],
)
def test_a_mistake_names_its_page_and_line(line, words):
    with pytest.raises(BuildError) as caught:
        fill(f"{{% set a = 1 %}}\nfirst\n{line}\nlast", v=Lookup({"mean": 1}).v)
    assert all(part in str(caught.value) for part in ("a page", words, line))


def test_intervals_in_words():
    values = {"c": 0.643, "c.low": 0.591, "c.high": 0.695, "d": 1, "d.low": None, "d.high": None}
    lookup = Lookup(values)
    assert lookup.ci("c") == "0.643 (0.591 to 0.695)"
    assert lookup.ci("c", 0, percent=True) == "64% (59% to 70%)"
    assert lookup.ci("d", 1) == "1.0"
    assert [lookup.side("c", null) for null in (0.5, 0.591, 0.7)] == [1, 0, -1]
    assert lookup.side("d") == 0
