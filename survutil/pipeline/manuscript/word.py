"""A Word document in a journal's plain style. All that is written to it stays text."""

import io
import re
from base64 import b64decode
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.section import WD_ORIENTATION
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Inches, Pt, RGBColor

FONT = "Times New Roman"
TEXT_WIDTH, TALLEST_FIGURE = Cm(17), Cm(21)
# The size of type, the space before and after in points, and the spacing of lines.
STYLES = {
    "Normal": (11, 0, 8, 1.5),
    "Title": (16, 0, 12, 1.15),
    "Heading 1": (13, 18, 6, 1),
    "Heading 2": (11.5, 12, 4, 1),
    "Heading 3": (11, 10, 4, 1),
    "List Bullet": (11, 0, 4, 1.5),
    "Caption": (10, 10, 4, 1),
    "Figure Caption": (10, 6, 14, 1),
    "Figure": (11, 10, 0, 1),
    "Table Text": (8.5, 1.5, 1.5, 1),
    "Table Note": (8.5, 4, 14, 1),
    "Footer": (10, 0, 0, 1),
    "Bibliography": (10, 0, 4, 1.15),
}
UNNUMBERED = ("Caption", "Figure Caption", "Figure", "Table Text", "Table Note", "Footer")
# Advice, and notes on how a file was read, name a parameter as the command line does.
_PARAMETER = re.compile(r"`([a-z_]+)`")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def new_document(title: str) -> Any:
    """A4, with numbered pages and lines."""
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = legal(title)[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    for name, measures in STYLES.items():
        _set_style(document.styles, name, *measures)
    document.styles.add_style("Gap", WD_STYLE_TYPE.CHARACTER)
    numbers = document.styles.add_style("line number", WD_STYLE_TYPE.CHARACTER, builtin=True)
    numbers.style_id, numbers.font.name, numbers.font.size = "LineNumber", FONT, Pt(8)
    for language in document.styles.element.xpath("//w:lang"):
        language.set(qn("w:val"), "en-GB")
    (section,) = document.sections
    section.page_width, section.page_height = Cm(21), Cm(29.7)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Cm(2)
    (margins,) = document.element.xpath("//w:pgMar")
    margins.addnext(element("lnNumType", countBy=1, restart="continuous"))
    (footer,) = section.footer.paragraphs
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    number = element("fldSimple", instr="PAGE")
    number.append(footer.add_run("1")._r)
    footer._p.append(number)
    return document


def orient(document: Any, *, landscape: bool) -> None:
    """What follows goes on pages that are turned on their side, or upright."""
    wanted = WD_ORIENTATION.LANDSCAPE if landscape else WD_ORIENTATION.PORTRAIT
    if document.sections[-1].orientation != wanted:
        page = document.add_section()
        page.orientation = wanted
        page.page_width, page.page_height = page.page_height, page.page_width


def text_width(document: Any) -> float:
    """In points, on the page that is being written."""
    page = document.sections[-1]
    return page.page_width.pt - page.left_margin.pt - page.right_margin.pt


def element(tag: str, **attributes: object) -> Any:
    """A piece of Word's XML for which python-docx has no call."""
    return OxmlElement(f"w:{tag}", {qn(f"w:{k}"): str(v) for k, v in attributes.items()})


def legal(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def add_paragraph(document: Any, text: str, style: str = "Normal") -> Any:
    return document.add_paragraph(legal(text), style)


def add_part(document: Any, heading: str) -> None:
    """A heading that starts a page."""
    add_paragraph(document, heading, "Heading 1").paragraph_format.page_break_before = True


def add_sentences(paragraph: Any, sentences: Iterable[Mapping[str, Any]]) -> None:
    """Each has its `text`, and may be a `gap`."""
    for each in sentences:
        if paragraph.runs:
            paragraph.add_run(" ")
        text = each["text"]
        if each.get("gap") or each.get("kind") == "Method":
            text = _PARAMETER.sub(r"“\1”", text)
        if each.get("gap"):
            add_gap(paragraph, text)
        else:
            paragraph.add_run(legal(text))


def add_gap(paragraph: Any, text: str) -> None:
    """What the author must supply, marked so that the eye and a search both find it."""
    run = paragraph.add_run(legal(f"[Author: {text}]"), "Gap")
    run.font.highlight_color = WD_COLOR_INDEX.YELLOW


def add_caption(document: Any, name: str, text: str, style: str = "Caption") -> Any:
    paragraph = document.add_paragraph(style=style)
    paragraph.add_run(f"{name}. ").bold = True
    paragraph.add_run(legal(text))
    paragraph.paragraph_format.keep_together = True
    return paragraph


def add_figure(document: Any, png: str, inches: tuple[float, float], alt: str) -> None:
    """At its printed size, if the page has room."""
    width, height = map(Inches, inches)
    fitted = int(width * min(1, TEXT_WIDTH / width, TALLEST_FIGURE / height))
    paragraph = document.add_paragraph(style="Figure")
    paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
    picture = paragraph.add_run().add_picture(io.BytesIO(b64decode(png)), width=fitted)
    picture._inline.attrib.update({"distL": "0", "distR": "0"})
    picture._inline.docPr.set("descr", legal(alt))


def _set_style(
    styles: Any, name: str, size: float, before: float, after: float, lines: float
) -> None:
    if name not in styles:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    style = styles[name]
    # The theme's fonts would win over ours, and the title has a blue rule.
    for part in style.element.xpath(".//w:rFonts | .//w:pBdr | w:rPr/w:spacing"):
        part.getparent().remove(part)
    if name in UNNUMBERED:
        style.element.get_or_add_pPr().insert(0, element("suppressLineNumbers"))
    font, layout = style.font, style.paragraph_format
    font.name, font.size, font.color.rgb = FONT, Pt(size), RGBColor(0, 0, 0)
    font.bold, font.italic = name.startswith(("Title", "Heading")), name == "Heading 3"
    layout.space_before, layout.space_after, layout.line_spacing = Pt(before), Pt(after), lines
