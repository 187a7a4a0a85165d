"""The compiled search for splits. It allocates nothing: `growing` hands it its arrays.

Both kinds of tree split on observed less expected events. A log-rank tree works these residuals
out afresh in each node, and scales their sum by its hypergeometric variance. A boosted tree keeps
those of its root, which are the gradient of Cox's likelihood, and fits them by least squares.

A row's residual and a count of 1 are packed into one integer, its tally. One addition then
updates both in a histogram, and sums are exact, so that equal splits tie on every processor.

numba does not notice a change to a function in another file, so these stay together.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.random import Generator

from survutil.models.trees.binning import Binned

compiled = njit(cache=True, error_model="numpy")
# Unlike `njit`, this builds no entry from Python for each part, which is slow to compile.
part = register_jitable(error_model="numpy", forceinline=True)

ANY_DEPTH = 2**31
# A value midway between two bins goes left, however its units were rounded.
MIDWAY = 0.5 + 1e-9


class Rules(NamedTuple):
    """scikit-learn's settings. A `learning_rate` of 0 grows log-rank trees, and any other boosts.

    With `random_cuts`, a column offers only so many of its cut points, drawn at random.
    """

    max_features: int
    min_samples_leaf: int = 1
    min_samples_split: int = 2
    max_depth: int = ANY_DEPTH
    random_cuts: int = 0
    learning_rate: float = 0.0


class Work(NamedTuple):
    """The search's arrays, which `growing` describes."""

    rows: np.ndarray
    spare: np.ndarray
    exposure: np.ndarray
    tally: np.ndarray
    times: np.ndarray
    cuts: np.ndarray
    slots: np.ndarray
    joined: np.ndarray
    columns: np.ndarray
    histograms: np.ndarray
    owners: np.ndarray
    pending: np.ndarray
    count_bits: int
    scale: float


@compiled
def grow_trees(
    data: Binned,
    bags: np.ndarray,
    rules: Rules,
    work: Work,
    rng: Generator,
    nodes: np.ndarray,
    roots: np.ndarray,
    reached: np.ndarray,
) -> int:
    """Fill `nodes` with a tree for each of `roots`, and return how many nodes that took."""
    boosting, used, steps = rules.learning_rate > 0, 0, data.step[0]
    for tree in range(len(roots)):
        weight, size = bags[0 if boosting else tree], 0
        for row in range(len(weight)):
            work.rows[size] = row
            size += weight[row] > 0
            if not boosting:
                work.exposure[row] = weight[row]
        roots[tree] = used
        _queue(work.pending[0], used, -1, 0, size, 0)
        used, waiting = used + 1, 1
        while waiting:
            waiting -= 1
            task = work.pending[waiting]
            at, first, last, depth = task.node, task.first, task.last, task.depth
            node, rows = nodes[at], work.rows[first:last]
            divisible = depth < rules.max_depth and len(rows) >= max(
                rules.min_samples_split, 2 * rules.min_samples_leaf
            )
            times = work.times[:0]
            if depth == 0 or not boosting:
                times = work.times[: _risk_sets(rows, weight, data, work)]
                node.value = _accumulate_hazard(times, steps)
                divisible = divisible and node.value > 0
                if divisible or boosting:
                    _tally_residuals(rows, weight, data.event, work)
            cut = (
                _best_split(task, nodes, times, weight, data, rules, work, rng) if divisible else -1
            )
            if cut < 0:
                node.column = -1
                if boosting:
                    node.value = _take_step(rows, rules.learning_rate, work)
                else:
                    for row in rows:
                        reached[tree, row] = at
                continue
            middle = first + _partition(rows, data.codes[node.column], cut, work.spare)
            # The smaller child goes first: the stack stays short, and the larger can subtract.
            left_on_top = int(middle - first < last - middle)
            _queue(work.pending[waiting + left_on_top], used, at, first, middle, depth + 1)
            _queue(work.pending[waiting + 1 - left_on_top], used + 1, at, middle, last, depth + 1)
            node.child, used, waiting = used, used + 2, waiting + 2
    return used


@part
def _queue(task: np.record, node: int, parent: int, first: int, last: int, depth: int) -> None:
    task.node, task.parent, task.first, task.last, task.depth = node, parent, first, last, depth


@part
def _risk_sets(rows: np.ndarray, weight: np.ndarray, data: Binned, work: Work) -> int:
    """List the rows' event times, latest first, and note in `spare` where each row joins."""
    now, at_risk, deaths, step, died = 0, 0.0, 0, 0, False
    for i in range(len(rows)):
        row = rows[i]
        earlier = died & (data.step[row] != step)
        step, died = data.step[row], data.event[row]
        now += earlier
        at_risk += work.exposure[row]
        deaths = deaths * (1 - earlier) + weight[row] * died
        time = work.times[np.uint64(now)]
        time.step, time.end, time.at_risk, time.deaths = step, i + 1, at_risk, deaths
        work.spare[i] = now
    return now + 1


@part
def _accumulate_hazard(times: np.ndarray, steps: int) -> float:
    """Set each time's cumulative hazard, and return its sum over all `steps` event times."""
    hazard, total = 0.0, 0.0
    for now in range(len(times) - 1, -1, -1):
        time = times[now]
        rise = time.deaths / time.at_risk
        hazard += rise
        total += rise * (steps - time.step + 1)
        time.hazard = hazard
    return total


@part
def _tally_residuals(rows: np.ndarray, weight: np.ndarray, event: np.ndarray, work: Work) -> None:
    for i in range(len(rows)):
        row = rows[i]
        residual = weight[row] * event[row] - work.exposure[row] * work.times[work.spare[i]].hazard
        work.tally[row] = (int(residual * work.scale) << work.count_bits) + 1


@part
def _best_split(
    task: np.record,
    nodes: np.ndarray,
    times: np.ndarray,
    weight: np.ndarray,
    data: Binned,
    rules: Rules,
    work: Work,
    rng: Generator,
) -> int:
    """Set the node's column and threshold, and return the last bin to go left, or -1 if none.

    As in scikit-learn, columns are drawn beyond `max_features` until one of them varies.
    """
    node, rows, columns = nodes[task.node], work.rows[task.first : task.last], work.columns
    boosting, bits, size = rules.learning_rate > 0, work.count_bits, len(rows)
    best, best_bin, varied, count_mask = 0.0, -1, False, (1 << bits) - 1
    level = task.depth % len(work.owners) if boosting else 0
    for drawn in range(len(columns)):
        if drawn >= rules.max_features and varied:
            break
        swap = drawn + int(rng.random() * (len(columns) - drawn))
        columns[drawn], columns[swap] = columns[swap], columns[drawn]
        column = columns[drawn]
        histogram = work.histograms[level, column, : data.sizes[column]]
        if boosting and _can_subtract(task, nodes, work.owners[:, column], level):
            _subtract(work.histograms[level - 1, column], histogram)
        else:
            _fill(histogram, rows, data.codes[column], work.tally)
        work.owners[level, column] = task.node
        cuts = work.cuts[: _occupied_bins(histogram, work.cuts)]
        varied |= len(cuts) > 1
        mean = (cuts[-1].left >> bits) / size
        cuts = cuts[: _allowed_cuts(cuts, size, count_mask, rules, rng)]
        if len(cuts) and not boosting:
            codes, slots = data.codes[column], work.slots[: len(histogram)]
            _log_rank_variances(cuts, rows, times, codes, weight, slots, work.joined)
        winner = -1
        for cut in cuts:
            count = cut.left & count_mask
            excess = (cut.left >> bits) - count * mean
            variance = count * (size - count) if boosting else cut.variance
            if excess * excess > best * variance and variance > 0:
                best, winner = excess * excess / variance, cut.bin
        if winner >= 0:
            above = winner + 1
            while histogram[above] == 0:
                above += 1
            low, high = data.highest[column, winner], data.lowest[column, above]
            node.threshold = low if rules.random_cuts else low + MIDWAY * (high - low)
            node.column, best_bin = column, winner
    return best_bin


@part
def _fill(histogram: np.ndarray, rows: np.ndarray, codes: np.ndarray, tally: np.ndarray) -> None:
    for at in range(len(histogram)):
        histogram[at] = 0
    for i in range(len(rows)):
        histogram[codes[rows[i]]] += tally[rows[i]]


@part
def _can_subtract(task: np.record, nodes: np.ndarray, owners: np.ndarray, level: int) -> bool:
    """Whether the histograms of a node's parent and sibling are both still at hand."""
    sibling = 2 * nodes[task.parent].child + 1 - task.node
    return task.depth > 0 and owners[level - 1] == task.parent and owners[level] == sibling


@part
def _subtract(parent: np.ndarray, sibling: np.ndarray) -> None:
    for at in range(len(sibling)):
        sibling[at] = parent[at] - sibling[at]


@part
def _occupied_bins(histogram: np.ndarray, cuts: np.ndarray) -> int:
    """List a cut after each bin that holds rows, with the tally to its left."""
    count, left = 0, 0
    for at in range(len(histogram)):
        left += histogram[at]
        cuts[count].bin, cuts[count].left = at, left
        count += histogram[at] != 0
    return count


@part
def _allowed_cuts(cuts: np.ndarray, size: int, mask: int, rules: Rules, rng: Generator) -> int:
    """Move to the front the cuts that leave both sides large enough, or a random few of them."""
    first, last = 0, len(cuts)
    while cuts[first].left & mask < rules.min_samples_leaf:
        first += 1
    while last > first and size - (cuts[last - 1].left & mask) < rules.min_samples_leaf:
        last -= 1
    wanted, kept = rules.random_cuts or len(cuts), 0
    for at in range(first, last):
        cuts[kept].bin, cuts[kept].left = cuts[at].bin, cuts[at].left
        kept += last - at <= wanted - kept or rng.random() * (last - at) < wanted - kept
    return kept


@part
def _log_rank_variances(
    cuts: np.ndarray,
    rows: np.ndarray,
    times: np.ndarray,
    codes: np.ndarray,
    weight: np.ndarray,
    slots: np.ndarray,
    joined: np.ndarray,
) -> None:
    """Set every cut's variance in one walk back through time.

    A bin's slot is the first cut that sends it left, and `joined` is the weight at risk there.
    """
    for at in range(len(slots)):
        slots[at] = 0
    for cut in cuts:
        cut.variance, slots[cut.bin + 1] = 0.0, 1
    slot = 0
    for at in range(len(slots)):
        slot += slots[at]
        slots[at], joined[at] = slot, 0
    start = 0
    for time in times:
        for row in rows[start : time.end]:
            joined[slots[codes[row]]] += weight[row]
        start, total, left = time.end, int(time.at_risk), 0
        spread = time.deaths * (total - time.deaths) / (time.at_risk**2 * max(total - 1, 1))
        for at in range(len(cuts)):
            left += joined[at]
            cuts[at].variance += spread * (left * (total - left))


@part
def _partition(rows: np.ndarray, codes: np.ndarray, cut: int, spare: np.ndarray) -> int:
    """Put the rows that go left first, keeping each side in order, and count them."""
    left = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[np.uint64(left)], spare[np.uint64(i - left)] = row, row
        left += codes[row] <= cut
    right = rows[left:]
    for i in range(len(right)):
        right[i] = spare[i]
    return left


@part
def _take_step(rows: np.ndarray, learning_rate: float, work: Work) -> float:
    """Raise the log hazard of a leaf's rows by a share of their mean residual, and return it."""
    total = 0
    for row in rows:
        total += work.tally[row]
    step = learning_rate * (total >> work.count_bits) / (work.scale * len(rows))
    # The C library's exponential differs by processor in its last digit, and this series does not.
    small, ratio = min(max(step, -50.0), 50.0) / 1024, 1.0
    for term in range(8, 0, -1):
        ratio = 1 + ratio * small / term
    for _ in range(10):
        ratio *= ratio
    for row in rows:
        work.exposure[row] = min(max(work.exposure[row] * ratio, 1e-100), 1e100)
    return step
