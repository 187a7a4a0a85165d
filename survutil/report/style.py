"""One look for every figure. Each model keeps its name and colour through the book."""

import io
import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast
from unicodedata import east_asian_width
from zlib import crc32

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, MaxNLocator

Drawing = TypeVar("Drawing", bound=Callable[..., Any])
WIDEST_SHEET = 3

# Okabe and Ito's colour-blind-safe palette, less its yellow, and two of Paul Tol's.
BLUE, RED, GREEN, PINK = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, INDIGO, WINE = "#E69F00", "#56B4E9", "#332288", "#882255"
INK, GREY = "#22272e", "#7a828c"
PALETTE = [BLUE, RED, GREEN, PINK, ORANGE, SKY, INDIGO, WINE]

MODELS = {
    "cox": ("Cox", BLUE),
    "cox_spline": ("Cox with splines", SKY),
    "cox_levels": ("Cox with indicators", INDIGO),
    "hunted": ("Hunting + Cox", ORANGE),
    "blind": ("Random pick + Cox", GREY),
    "lasso": ("LASSO", PINK),
    "always": ("Unpenalised predictors alone", INDIGO),
    "survival_svm": ("Survival SVM", WINE),
    "forest": ("Forest", GREEN),
    "rsf": ("Forest", GREEN),
    "rsf_tuned": ("Retuned forest", PINK),
    "boosting": ("Boosting", RED),
    "gbm": ("Boosting", RED),
    "gbm_tuned": ("Retuned boosting", WINE),
    "cwgb": ("Componentwise boosting", ORANGE),
    "deepsurv": ("DeepSurv", WINE),
    "score": ("Existing score", ORANGE),
    "published": ("the published model", ORANGE),
    "new_baseline": ("New baseline", SKY),
    "new_slope": ("New slope", GREEN),
    "refit": ("Refit", BLUE),
    "truth": ("True risk", INK),
    "null": ("No predictors", GREY),
    "ensemble": ("Weighted vote", RED),
    "equal_vote": ("Equal vote", ORANGE),
    "stacking": ("Stacking", PINK),
    "best_member": ("Best member", GREEN),
    "logistic": ("Logistic regression", BLUE),
    "marker": ("One marker alone", INK),
    "random_forest": ("Random forest", GREY),
    "adaboost": ("AdaBoost", GREY),
    "gradient_boosting": ("Gradient boosting", GREY),
    "svm": ("SVM", GREY),
    "knn": ("Nearest neighbours", GREY),
    "naive_bayes": ("Naive Bayes", GREY),
    "decision_tree": ("Decision tree", GREY),
    "mlp": ("Neural network", GREY),
    "extra_trees": ("Extra trees", GREY),
}

STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "survutil",
    "text.parse_math": False,
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.formatter.useoffset": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.7,
}


class Plot(Figure):
    """A figure that a notebook displays by itself, though pyplot never hears of it."""

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        styled(self.savefig)(text, format="svg")
        return text.getvalue()


def use_style() -> None:
    """Make the book's look matplotlib's default, in place of any `matplotlibrc`.

    A chapter calls this once, for what it draws by hand. Our own figures do not need it.

    >>> import matplotlib
    >>> with matplotlib.rc_context():
    ...     su.use_style()
    ...     matplotlib.rcParams["axes.spines.top"]
    False
    """
    matplotlib.style.use(["default", STYLE])


def styled(function: Drawing) -> Drawing:
    """The function, drawing in the book's look, and leaving matplotlib's settings as they were."""

    @wraps(function)
    def draw(*arguments: Any, **options: Any) -> Any:
        with matplotlib.rc_context():
            use_style()
            return function(*arguments, **options)

    return cast(Drawing, draw)


def model_name(key: str) -> str:
    """What the book calls a model. A name that it does not know stands as it is.

    >>> su.model_name("cox_spline"), su.model_name("mine")
    ('Cox with splines', 'mine')
    """
    return MODELS.get(key, (key, INK))[0]


def colour(key: str) -> str:
    return MODELS[key][1] if key in MODELS else PALETTE[crc32(key.encode()) % len(PALETTE)]


@styled
def panel(
    x: str = "", y: str = "", title: str = "", size: tuple[float, float] = (3.5, 3.0)
) -> Axes:
    """Labelled axes to draw on and pass to `show`. Two of the default size fit side by side.

    >>> su.panel("Time", "Risk").get_xlabel()
    'Time'
    """
    return _labelled(Plot(size, layout="constrained"), x, y, title, size)


def sheet(
    titles: Sequence[str], x: str, y: str, size: tuple[float, float]
) -> tuple[Figure, list[Axes]]:
    """One figure with a panel of this size for each title."""
    if len(titles) == 1:
        axes = panel(x, y, titles[0], size)
        return figure_of(axes), [axes]
    across, down = min(len(titles), WIDEST_SHEET), -(-len(titles) // WIDEST_SHEET)
    figure = Plot((size[0] * across, size[1] * down), layout="constrained")
    parts = figure.subfigures(down, across, squeeze=False).ravel()
    return figure, [
        _labelled(part, x, y, title, size) for part, title in zip(parts, titles, strict=False)
    ]


def figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)


def _labelled(figure: Any, x: str, y: str, title: str, size: tuple[float, float]) -> Axes:
    axes, across, up = figure.subplots(), int(size[0] * 11), int(size[1] * 11)
    axes.set(xlabel=wrap(x, across), ylabel=wrap(y, up))
    figure.suptitle(wrap(title, across), x=0.02, ha="left", size=9.5, weight="bold")
    return axes


def wrap(text: object, width: int = 26, most_lines: int | None = 3) -> str:
    """Lines of `width` letters, where a Chinese character counts as two.

    Too long a text loses its middle, since names that begin alike differ at their ends.
    """
    padded = "".join(each + "\0" if east_asian_width(each) in "WF" else each for each in str(text))
    lines = textwrap.wrap(padded, width)
    if most_lines and len(lines) > most_lines:
        lines[most_lines - 1 :] = ["…" + padded[1 - width :].lstrip()]
    return "\n".join(lines).replace("\0", "").strip()


def legend(axes: Axes, columns: int = 2) -> None:
    """A key below the plot, where it hides nothing. Labels that start with "_" are kept."""
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    letters = int(axes.figure.bbox.width / axes.figure.dpi * 12 / columns)
    labels = [wrap(line.get_label(), letters) for line in lines]
    axes.figure.legend(lines, labels, loc="outside lower center", ncols=columns, handlelength=1.6)


def percent_axis(axis: Axis, ticks: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.4g}%"))


def dashed(axes: Axes, *, x: float | None = None, y: float | None = None) -> None:
    """A reference line."""
    for draw, position in ((axes.axvline, x), (axes.axhline, y)):
        if position is not None:
            draw(position, c=GREY, ls="--", lw=0.9)
