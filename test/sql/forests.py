"""Trees made by hand, their files in each library's format, and answers from their definitions."""

import itertools
import json
import math
import struct
from dataclasses import dataclass

import numpy as np


@dataclass
class Split:
    """Its sides are Splits or leaves' values. A threshold may be the set of codes that go left."""

    feature: int
    threshold: object
    left: object
    right: object
    missing_left: bool = False


def random_tree(random, splits, features, sets=0.0):
    if splits == 0:
        return float(random.integers(-64, 64)) / 8  # so that sums are exact
    on_left = int(random.binomial(splits - 1, 0.4))
    is_set = random.random() < sets
    threshold = ({int(code) for code in random.integers(0, 4, 2)} if is_set
                 else float(np.float32(random.normal())))
    return Split(int(random.choice(features)), threshold,
                 random_tree(random, on_left, features, sets),
                 random_tree(random, splits - 1 - on_left, features, sets),
                 not is_set and random.random() < 0.5)


def nodes_of(tree):
    nodes, pending = [], [tree]
    while pending:
        nodes.append(pending.pop())
        if isinstance(nodes[-1], Split):
            pending += [nodes[-1].right, nodes[-1].left]
    return nodes


def _sizes(nodes):
    """The nodes in each one's subtree. Every leaf stands for one training row."""
    sizes = [1] * len(nodes)
    for i in reversed(range(len(nodes))):
        if isinstance(nodes[i], Split):
            sizes[i] += sizes[i + 1] + sizes[i + 1 + sizes[i + 1]]
    return sizes


def _xgboost_tree(tree):
    nodes = nodes_of(tree)
    sizes = _sizes(nodes)
    keys = ("left_children right_children split_indices split_conditions default_left split_type "
            "categories categories_nodes categories_segments categories_sizes")
    arrays = {key: [] for key in keys.split()}
    for i, node in enumerate(nodes):
        if not isinstance(node, Split):
            fields = -1, -1, 0, node, 0, 0
        elif isinstance(node.threshold, set):
            fields = i + 1 + sizes[i + 1], i + 1, node.feature, 0, int(not node.missing_left), 1
            arrays["categories_nodes"].append(i)
            arrays["categories_segments"].append(len(arrays["categories"]))
            arrays["categories_sizes"].append(len(node.threshold))
            arrays["categories"] += sorted(node.threshold)
        else:
            fields = (i + 1, i + 1 + sizes[i + 1], node.feature, node.threshold,
                      int(node.missing_left), 0)
        for array, field in zip(arrays.values(), fields):
            array.append(field)
    return {**arrays, "sum_hessian": [(size + 1) // 2 for size in sizes],
            "tree_param": {"size_leaf_vector": "1"}}


def xgboost_document(trees, width, names=()):
    return {"version": [2, 1, 0], "learner": {
        "feature_names": list(names), "objective": {"name": "reg:squarederror"},
        "learner_model_param": {"num_feature": str(width), "base_score": "0"},
        "gradient_booster": {"name": "gbtree", "model": {
            "trees": [_xgboost_tree(tree) for tree in trees], "tree_info": [0] * len(trees),
            "iteration_indptr": list(range(len(trees) + 1))}}}}


def xgboost_file(*arguments):
    return json.dumps(xgboost_document(*arguments))


def ubjson(item):
    """With counted arrays, and typed ones for floats."""
    def length(count):
        return b"U" + bytes([count]) if count < 256 else b"l" + struct.pack(">i", count)

    if isinstance(item, dict):
        return b"{" + b"".join(ubjson(key)[1:] + ubjson(item[key]) for key in item) + b"}"
    if isinstance(item, list) and any(isinstance(x, float) for x in item):
        return b"[$d#" + length(len(item)) + struct.pack(f">{len(item)}f", *item)
    if isinstance(item, list):
        return b"[#" + length(len(item)) + b"".join(map(ubjson, item))
    if isinstance(item, str):
        return b"S" + length(len(item.encode())) + item.encode()
    return b"i" + struct.pack("b", item) if abs(item) < 128 else b"L" + struct.pack(">q", item)


def _lightgbm_tree(tree):
    nodes = nodes_of(tree)
    sizes = _sizes(nodes)
    splits = [i for i, node in enumerate(nodes) if isinstance(node, Split)]
    leaves = [i for i, node in enumerate(nodes) if not isinstance(node, Split)]
    number = {**{i: n for n, i in enumerate(splits)}, **{i: ~n for n, i in enumerate(leaves)}}
    sets = [i for i in splits if isinstance(nodes[i].threshold, set)]
    arrays = {
        "num_leaves": [len(leaves)],
        "split_feature": [nodes[i].feature for i in splits],
        "threshold": [sets.index(i) if i in sets else nodes[i].threshold for i in splits],
        "decision_type": [9 if i in sets else 8 + 2 * nodes[i].missing_left for i in splits],
        "left_child": [number[i + 1] for i in splits],
        "right_child": [number[i + 1 + sizes[i + 1]] for i in splits],
        "leaf_value": [nodes[i] for i in leaves],
        "leaf_count": [1] * len(leaves),
        "internal_count": [(sizes[i] + 1) // 2 for i in splits],
        "cat_boundaries": range(len(sets) + 1),
        "cat_threshold": [sum(1 << code for code in nodes[i].threshold) for i in sets],
    }
    return "".join(f"{key}={' '.join(map(str, array))}\n" for key, array in arrays.items())


def lightgbm_file(trees, width, names=()):
    return (f"tree\nnum_tree_per_iteration=1\nmax_feature_idx={width - 1}\nobjective=regression\n"
            f"feature_names={' '.join(names)}\n\n"
            + "".join(f"Tree={i}\n{_lightgbm_tree(tree)}\n" for i, tree in enumerate(trees))
            + "end of trees\n")


FILES = {"xgboost": xgboost_file, "lightgbm": lightgbm_file}


def goes_left(library, split, value):
    if math.isnan(value):
        return split.missing_left
    if isinstance(split.threshold, set):
        return np.trunc(value) in split.threshold and (value >= 0 or library == "lightgbm")
    if library == "xgboost":
        return float(np.float32(value)) < split.threshold
    return value <= split.threshold


def margin(library, trees, row):
    """`row` is a list, or a dict of a sparse row's entries."""
    absent = math.nan if library == "xgboost" else 0
    total = 0
    for node in trees:
        while isinstance(node, Split):
            value = row.get(node.feature, absent) if isinstance(row, dict) else row[node.feature]
            node = node.left if goes_left(library, node, value) else node.right
        total += node
    return total


def shapley_values(library, trees, row):
    """From every subset of the features, and then the bias."""
    def expected(node, known):
        if not isinstance(node, Split):
            return node, 1
        (left, lefts), (right, rights) = expected(node.left, known), expected(node.right, known)
        if node.feature in known:
            return left if goes_left(library, node, row[node.feature]) else right, lefts + rights
        return (left * lefts + right * rights) / (lefts + rights), lefts + rights

    n = len(row)
    worth = {frozenset(known): sum(expected(tree, known)[0] for tree in trees)
             for size in range(n + 1) for known in itertools.combinations(range(n), size)}
    return [sum((worth[known | {i}] - worth[known]) / (n * math.comb(n - 1, len(known)))
                for known in worth if i not in known) for i in range(n)] + [worth[frozenset()]]
