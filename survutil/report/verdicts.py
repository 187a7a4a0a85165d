"""Graded conclusions and claims as HTML, for JupyterLab and for the site alike.

The pipeline imports this module, so it needs no statistics library.
"""

from collections.abc import Collection, Mapping, Sequence

from markupsafe import Markup

from survutil.report import tallies, wording
from survutil.report.tallies import (
    Entry,
    arithmetic_figures,
    own_questions,
    paper_conclusions,
    rerun_figures,
    tally,
)

Anchors = Mapping[str, str]
# The site has book.css; a notebook has only this.
NOTEBOOK_STYLE = (
    "<style>.graded table :is(th, td) {text-align: left !important; vertical-align: top}"
    ".graded small {display: block; opacity: 0.75} .graded .verdict {font-weight: 600}</style>"
)
_CONCLUSIONS, _QUESTIONS = "The paper's conclusions", "Our own questions"
_FIGURES, _SUMS = "The printed figures", "The paper's arithmetic"
_ON_OWN_DATA = (
    "This run applies a published method to your cohort. It cannot test what the paper reported "
    "of its own patients, so those claims are recorded as untested."
)


def graded(entry: Entry) -> Markup:
    """A verdict or a grade, with the size of any gap, and its reason or its condition."""
    shown, note = entry.get("shown", {}), entry.get("reason") or entry.get("condition")
    if note and shown.get("without_condition") and not entry.get("reason"):
        note += f"; otherwise we get {shown['without_condition']}"
    slip = f"one slip: {entry['slip']}" if entry.get("slip") else ""
    notes = Markup().join(map(_small, [shown.get("gap"), slip, note]))
    return tallies.badge(tallies.verdict_word(entry), tallies.outcome(entry)) + notes


def verdict_tables(results: Entry, anchors: Anchors) -> str:
    """One line of HTML, or none for a chapter that grades nothing.

    `anchors` gives the id on the page of each label that an entry may name as its evidence.
    """
    if not (results["claims"] or results["conclusions"]):
        return ""
    if _main_kind(results) == "user":
        return _block(_element("p", _ON_OWN_DATA))
    openings, body = _openings(results), Markup()
    for title, table in _tables(results, anchors).items():
        opening = _element("p", openings[title]) if title in openings else Markup()
        body += _element("h3", title) + opening + table
    return _block(body)


def section_tables(results: Entry, labels: Collection[str]) -> str:
    """The same rows, for only those entries whose evidence is one of these labels."""
    cited = {
        part: [entry for entry in results[part] if entry.get("evidence") in labels]
        for part in ("claims", "conclusions")
    }
    if _main_kind(results) == "user" or not any(cited.values()):
        return ""
    tables = Markup().join(_tables({**results, **cited}, anchors={}).values())
    return _block(_element("p", _element("strong", "Graded here")) + tables, "section-grades")


def _main_kind(results: Entry) -> str:
    return next((source["kind"] for source in results["data"]), "")


def _block(body: Markup, kind: str = "") -> str:
    classes = f"graded tex2jax_ignore mathjax_ignore {kind}".strip()
    return " ".join(_element("div", body, classes).split())


def _tables(results: Entry, anchors: Anchors) -> dict[str, Markup]:
    """A table for each kind of entry that there is, by its title."""
    claims, conclusions = results["claims"], results["conclusions"]
    ours = "Ours (simulated)" if _main_kind(results) == "simulated" else "Ours"
    test, tables = "Our test, with 95% intervals", {}
    for title, entries, headings in [
        (_CONCLUSIONS, paper_conclusions(conclusions), ("The paper concludes", test, "Grade")),
        (_QUESTIONS, own_questions(conclusions), ("We ask", test, "Answer")),
    ]:
        if entries:
            tables[title] = _table(headings, [_conclusion_row(each, anchors) for each in entries])
    for title, entries, columns in [
        (_FIGURES, rerun_figures(claims), ("Figure", "Paper", ours, "Verdict")),
        (_SUMS, arithmetic_figures(claims), ("Arithmetic", "Paper", "Worked out", "Check")),
    ]:
        if entries:
            rows = [_claim_row(claim, anchors) for claim in entries]
            tables[title] = _table(columns, rows, numeric=(1, 2))
    return tables


def _openings(results: Entry) -> dict[str, str]:
    """What to say above each table, by its title."""
    figures = rerun_figures(results["claims"])
    sums = arithmetic_figures(results["claims"])
    rerun = Markup("Of {} to re-run on patients: {}.").format(
        wording.counted(len(figures), "printed figure"), tally(figures)
    )
    if any(claim.get("rule") == "chance" for claim in figures):
        rerun += (
            ' A figure that depends on an unpublished split is "consistent" if it lies within the '
            "range where 99 in 100 of our own repeats are expected to fall; that range stands "
            "under our value, which is one such repeat."
        )
    if "self_test.differs" in results["values"]:
        rerun += (
            ' Graded the same way, as if each were a paper, our own repeats get "differs" '
            f"{wording.percent(results['values']['self_test.differs'], 1)} of the time."
        )
    arithmetic = Markup(
        "These checks re-run nothing: they ask whether the paper agrees with itself. Of {}: {}. "
        "Under each result stands the range that rounding allows."
    ).format(wording.counted(len(sums), "figure"), tally(sums))
    questions = "The paper does not ask these, so they count neither for nor against it."
    return {_QUESTIONS: questions, _FIGURES: rerun, _SUMS: arithmetic}


def _conclusion_row(conclusion: Entry, anchors: Anchors) -> tuple[str, ...]:
    lines = [conclusion.get("test", ""), *conclusion.get("shown", {}).get("estimates", [])]
    test = Markup("<br>").join(lines)
    if lines[1:]:
        asserted = "“Yes”" if conclusion["own"] else "Support"
        intervals = "every interval" if lines[2:] else "the interval"
        test += _small(f"{asserted} needs {intervals} {conclusion['side']} {conclusion['bar']:g}")
    return _named(conclusion["statement"], conclusion, anchors), test, graded(conclusion)


def _claim_row(claim: Entry, anchors: Anchors) -> tuple[str, ...]:
    shown = claim.get("shown") or {key: wording.cell(claim[key]) for key in ("printed", "value")}
    what = _named(claim.get("what", claim["id"]), claim, anchors)
    if "formula" in claim:
        inputs = wording.listed(f"{name}={text}" for name, text in claim["given"].items())
        what += _small(_element("code", claim["formula"]) + f" with {inputs.replace('-', '−')}")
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


def _named(text: str, entry: Entry, anchors: Anchors) -> Markup:
    """Linked to its evidence, with its place in the paper, which is never a table of ours."""
    anchor = anchors.get(entry.get("evidence", ""))
    name = Markup('<a href="#{}">{}</a>').format(anchor, text) if anchor else text
    return name + _small(f"In the paper: {entry['where']}" if entry.get("where") else "")


def _small(text: str | None) -> Markup:
    return " " + _element("small", text) if text else Markup()


def _element(tag: str, content: str, classes: str = "") -> Markup:
    """Text is escaped, and markup is not."""
    attribute = Markup(' class="{}"').format(classes) if classes else ""
    return Markup("<{0}{1}>{2}</{0}>").format(tag, attribute, content)
