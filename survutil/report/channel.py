"""How a notebook hands its results to the pipeline: as cell outputs of these media types."""

import os
from typing import Literal

MEDIA_TYPE = "application/vnd.survutil.results+json"
FORMAT = 1

# With this variable set, each table, figure and sentence also goes out as data of this media type.
MANUSCRIPT_VARIABLE = "SURVUTIL_MANUSCRIPT"
PIECE_TYPE = "application/vnd.survutil.manuscript+json"
# What a sentence of the Methods is about, which decides its paragraph. "title" is no part of them.
Topic = Literal[
    "title",
    "patients",
    "outcome",
    "variables",
    "description",
    "curves",
    "regression",
    "subgroups",
    "checks",
    "thresholds",
    "size",
    "models",
    "validation",
    "missing",
    "performance",
    "further",
    "reporting",
]


def manuscript_wanted() -> bool:
    return bool(os.environ.get(MANUSCRIPT_VARIABLE))
