"""The Methods section, from the sentences that the run's values gave and from its record."""

from collections.abc import Iterator, Sequence
from typing import Any

from survutil.pipeline.manuscript import word
from survutil.pipeline.manuscript.outline import Piece
from survutil.pipeline.manuscript.references import References
from survutil.pipeline.results_file import ResultsFile
from survutil.report.channel import Topic
from survutil.report.wording import listed

# Under each heading, the topics of each paragraph.
HEADINGS: dict[str, list[list[Topic]]] = {
    "Study design and patients": [["patients"]],
    "Outcome and variables": [["outcome"], ["variables"]],
    "Statistical analysis": [
        ["description", "curves"],
        ["regression", "subgroups", "checks", "thresholds"],
        ["size", "models", "validation"],
        ["missing"],
        ["performance", "further"],
        ["reporting"],
    ],
}
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "scikit-survival", "lifelines")


def in_order(said: Sequence[Piece], results: ResultsFile) -> list[Piece]:
    """Each sentence once, by its topic."""
    sentences = {each["text"]: each for each in [*said, *_from_the_record(said, results)]}.values()
    topics = [topic for paragraphs in HEADINGS.values() for each in paragraphs for topic in each]
    return [each for topic in topics for each in sentences if each["topic"] == topic]


def add_methods(document: Any, sentences: Sequence[Piece], references: References) -> None:
    word.add_paragraph(document, "Methods", "Heading 1")
    for heading, paragraphs in HEADINGS.items():
        found = [[each for each in sentences if each["topic"] in topics] for topics in paragraphs]
        if any(found):
            word.add_paragraph(document, heading, "Heading 2")
        for own in filter(None, found):
            word.add_sentences(document.add_paragraph(), (_cited(each, references) for each in own))


def _cited(sentence: Piece, references: References) -> Piece:
    if not sentence.get("cites"):
        return sentence
    return {
        "text": f"{sentence['text'].removesuffix('.')}\xa0{references.cite(sentence['cites'])}."
    }


def _from_the_record(said: Sequence[Piece], results: ResultsFile) -> Iterator[Piece]:
    design = "Give the design, setting and dates, who was eligible, and how they were recruited."
    yield {"topic": "patients", "text": design, "gap": True}
    if results["claims"] or not said:
        own = "Add the steps that this chapter codes for itself. Its page describes them."
        yield {"topic": "reporting", "text": own, "gap": True}
    if said:
        intervals = "Estimates are given with 95% confidence intervals in brackets."
        yield {"topic": "reporting", "text": intervals, "abstract": True}
        clear = "Tests were two-sided, and “clearly” marks a statistically significant result."
        yield {"topic": "reporting", "text": clear}
    python, versions = results["environment"]["python"], results["environment"]["packages"]
    libraries = listed(f"{name} {versions[name]}" for name in LIBRARIES)
    text = (
        f"The analysis used survutil {versions['survutil']} in Python {python}, with {libraries}."
    )
    if "seed" in results["parameters"]:
        text += f" The random seed was {results['parameters']['seed']}."
    yield {"topic": "reporting", "text": text}
