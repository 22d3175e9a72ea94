"""A trained model read from its bytes, and the answers that follow from the definitions."""

import itertools
import math
import struct
from dataclasses import dataclass

import numpy as np


@dataclass
class Node:
    """A leaf has no sides. `share` is the part of its parent's training weight that it has."""

    value: float = 0.0
    feature: int = -1
    threshold: float = 0.0
    missing_left: bool = False
    sides: tuple = ()
    share: float = 1.0

    def goes_right(self, x):
        values = x[..., self.feature]
        return np.where(np.isnan(values), not self.missing_left, values > self.threshold)

    def leaves(self, x, rows, depth=0):
        """Each leaf, with its rows of `x` and its depth."""
        if not self.sides:
            return [(self, rows, depth)]
        right = self.goes_right(x[rows])
        return (self.sides[0].leaves(x, rows[~right], depth + 1)
                + self.sides[1].leaves(x, rows[right], depth + 1))

    def expected(self, row, known):
        if not self.sides:
            return self.value
        if self.feature in known:
            return self.sides[int(self.goes_right(row))].expected(row, known)
        return sum(side.share * side.expected(row, known) for side in self.sides)


def sections(model):
    ends = struct.unpack_from("<17I", model, 40)
    assert ends[-1] == len(model)
    return [model[start:end] for start, end in zip((108, *ends), ends)]


class Trained:
    """It reads version 2 as docs/model-format.md describes it."""

    def __init__(self, model):
        parts = sections(model)
        self.width, outputs = struct.unpack_from("<2I", model, 16)
        self.intercepts = np.frombuffer(parts[7])
        numbers = np.frombuffer(parts[8]) if parts[8] else np.zeros(self.width * (outputs + 1))
        self.weights = numbers[:-self.width].reshape(self.width, outputs)
        self.means = numbers[-self.width:]
        splits, leaves = struct.iter_unpack("<2Id", parts[11]), iter(np.frombuffer(parts[12]))
        shares = struct.iter_unpack("<2d", parts[16])

        def read(count, share):
            if count == 0:
                return Node(next(leaves), share=share)
            (feature, left, threshold), (left_share, right_share) = next(splits), next(shares)
            sides = read(left // 8, left_share), read(count - 1 - left // 8, right_share)
            return Node(0, feature, threshold, bool(left & 1), sides, share)

        records = [(0, 0, 0), *struct.iter_unpack("<3I", parts[10])]
        self.trees = [(output, read(end - start, 1))
                      for (start, _, _), (end, _, output) in zip(records, records[1:])]

    def margins(self, row, known):
        """What to expect of a row of which only these features are known."""
        values = [row[i] if i in known and np.isfinite(row[i]) else self.means[i]
                  for i in range(self.width)]
        margins = self.intercepts + values @ self.weights
        for output, tree in self.trees:
            margins[output] += tree.expected(row, known)
        return margins

    def shapley_values(self, row):
        """For each output, those of the features from all their subsets, and then the bias."""
        n = self.width
        worth = {frozenset(known): self.margins(row, known)
                 for size in range(n + 1) for known in itertools.combinations(range(n), size)}
        return np.transpose([
            sum((worth[known | {i}] - worth[known]) / (n * math.comb(n - 1, len(known)))
                for known in worth if i not in known) for i in range(n)] + [worth[frozenset()]])


def _best_split(x, rows, gradients, curvatures, min_rows, l2):
    """The gain and the two sides, from every threshold of every feature, missing on either side."""
    def worth(sides):
        return (sides @ gradients[rows]) ** 2 / np.maximum(sides @ curvatures[rows] + l2, 1e-30)

    columns = x[rows].T
    above = [column > np.unique(column[~np.isnan(column)])[:, None] for column in columns]
    right = np.vstack(above + [side | np.isnan(column) for side, column in zip(above, columns)])
    gains = worth(right) + worth(~right) - worth(np.ones(len(rows)))
    gains[np.minimum(right.sum(1), (~right).sum(1)) < min_rows] = 0
    return gains.max(), rows[~right[gains.argmax()]], rows[right[gains.argmax()]]


def exhaustive_leaves(x, gradients, curvatures, leaves, depth, min_rows, l2):
    """The rows of each leaf of the tree that always makes the split which gains most."""
    def leaf(rows, level):
        split = _best_split(x, rows, gradients, curvatures, min_rows, l2)
        return rows, level, split if level < depth else (0,)

    grown = [leaf(np.arange(len(x)), 0)]
    while len(grown) < leaves:
        grown.sort(key=lambda each: each[2][0])
        if grown[-1][2][0] <= 0:
            break
        _, level, (_, *sides) = grown.pop()
        grown += [leaf(side, level + 1) for side in sides]
    return sorted(rows.tolist() for rows, _, _ in grown)
