"""Graded conclusions and claims as HTML, for JupyterLab and for the site alike.

The pipeline imports this module, so it needs no statistics library.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from survutil.report import wording

Entry = Mapping[str, Any]
VERDICTS = ("reproduced", "consistent", "differs", "untested")
# The site has book.css; a notebook has only this.
NOTEBOOK_STYLE = (
    "<style>.graded table :is(th, td) {text-align: left !important; vertical-align: top}"
    ".graded small {display: block; opacity: 0.75} .graded .verdict {font-weight: 600}</style>"
)
_ON_OWN_DATA = (
    "This run applies a published method to your cohort. It cannot test what the paper reported "
    "of its own patients, so those claims are recorded as untested."
)


def badge(word: str, kind: str = "") -> Markup:
    return Markup('<span class="verdict verdict-{}">{}</span>').format(kind or word, word)


def graded(entry: Entry) -> Markup:
    """A claim's verdict or a conclusion's grade, always with its condition or its reason."""
    note = entry.get("reason") or entry.get("condition")
    otherwise = entry.get("shown", {}).get("without_condition")
    if note and otherwise and not entry.get("reason"):
        note += f"; otherwise we get {otherwise}"
    return badge(entry.get("verdict") or entry["grade"]) + _small(note)


def tally(claims: Sequence[Entry]) -> Markup:
    """How many claims have each verdict, and how many of those rest on a condition."""
    parts = []
    for verdict in VERDICTS:
        if not (found := [claim for claim in claims if claim["verdict"] == verdict]):
            continue
        word = "differ" if verdict == "differs" and len(found) > 1 else verdict
        part = badge(f"{len(found)} {word}", verdict)
        hedged = sum(bool(claim.get("condition")) for claim in found)
        if hedged and verdict != "untested":
            part += f" ({'all' if hedged == len(found) > 1 else hedged} on a stated condition)"
        parts.append(part)
    return Markup(wording.listed(parts))


def verdict_tables(results: Entry, anchors: Mapping[str, str]) -> str:
    """One line of HTML, or none for a chapter that grades nothing.

    `anchors` gives the id on the page of each label that an entry may name as its evidence.
    """
    if not (results["claims"] or results["conclusions"]):
        return ""
    if any(source["kind"] == "user" for source in results["data"][:1]):
        body = _element("p", _ON_OWN_DATA)
    else:
        body = _conclusions(results["conclusions"], anchors) + _claims(results, anchors)
    return " ".join(_element("div", body, "graded tex2jax_ignore mathjax_ignore").split())


def _conclusions(conclusions: Sequence[Entry], anchors: Mapping[str, str]) -> Markup:
    if not conclusions:
        return Markup()
    rows = [
        (_linked(each["statement"], each, anchors), _test(each), graded(each))
        for each in conclusions
    ]
    headings = ("Conclusion", "Our test, with 95% intervals", "Grade")
    return _element("h3", "The paper's conclusions") + _table(headings, rows)


def _test(conclusion: Entry) -> str:
    estimates = [
        wording.number((each["value"], each["low"], each["high"]), 3)
        for each in conclusion.get("estimates", [])
    ]
    return ": ".join(filter(None, [conclusion.get("test"), "; ".join(estimates)]))


def _claims(results: Entry, anchors: Mapping[str, str]) -> Markup:
    if not (claims := results["claims"]):
        return Markup()
    words = Markup("Of {}: {}.").format(
        wording.counted(len(claims), "printed figure"), tally(claims)
    )
    if any(claim.get("rule") == "chance" for claim in claims):
        words += (
            ' A figure that depends on an unpublished split is "consistent" if it lies within the '
            "range where 99 in 100 of our own repeats fall; that range stands under our value."
        )
    if "self_test.differs" in results["values"]:
        words += (
            ' Graded the same way, as if each were a paper, our own repeats get "differs" '
            f"{wording.percent(results['values']['self_test.differs'], 1)} of the time."
        )
    rows = [_claim_row(claim, anchors) for claim in claims]
    table = _table(("Figure", "Paper", "Ours", "Verdict"), rows, numeric=(1, 2))
    return _element("h3", "The printed figures") + _element("p", words) + table


def _claim_row(claim: Entry, anchors: Mapping[str, str]) -> tuple[str, ...]:
    shown = claim.get("shown") or {key: wording.cell(claim[key]) for key in ("printed", "value")}
    what = _linked(claim.get("what", claim["id"]), claim, anchors) + _small(claim.get("where"))
    ours = (shown["value"] or "–") + _small(shown.get("range"))
    return what, shown["printed"], ours, graded(claim)


def _table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[int] = ()
) -> Markup:
    def row(tag: str, cells: Sequence[str]) -> Markup:
        kinds = ["text-right" if at in numeric else "" for at in range(len(cells))]
        return _element("tr", Markup().join(map(_element, [tag] * len(cells), cells, kinds)))

    head = _element("thead", row("th", headings))
    body = _element("tbody", Markup().join(row("td", cells) for cells in rows))
    return _element("div", _element("table", head + body, "table"), "scroll")


def _linked(text: str, entry: Entry, anchors: Mapping[str, str]) -> str:
    anchor = anchors.get(entry.get("evidence", ""))
    return Markup('<a href="#{}">{}</a>').format(anchor, text) if anchor else text


def _small(text: str | None) -> Markup:
    return " " + _element("small", text) if text else Markup()


def _element(tag: str, content: str, classes: str = "") -> Markup:
    """Text is escaped, and markup is not."""
    attribute = Markup(' class="{}"').format(classes) if classes else ""
    return Markup("<{0}{1}>{2}</{0}>").format(tag, attribute, content)
