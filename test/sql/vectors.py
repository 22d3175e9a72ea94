"""Sets of vectors that are hard on a search, and the forms in which SQL can be given them."""

import json

import numpy as np

from support import encode

METRICS = ["cosine", "dot", "distance"]
FORMS = {
    "float32": lambda v: encode(v.astype("float32")),
    "float64": encode,
    "sparse": lambda v: encode(v, v != 0),
    "raw": lambda v: v.astype("float32").tobytes(),
    "json": lambda v: json.dumps(v.tolist()),
}
SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "offset": lambda rng, size: rng.normal(size=size) + 1e6,
    "far apart": lambda rng, size: rng.normal(size=size) + 1e7 * rng.integers(-1, 2, (size[0], 1)),
    "ties": lambda rng, size: rng.integers(-1, 2, size).astype(float),
    "mostly zeros": lambda rng, size: rng.normal(size=size) * (rng.random(size) < 0.1),
    "nearly equal": lambda rng, size: rng.normal(size=size[1]) + 1e-6 * rng.normal(size=size),
    "scales": lambda rng, size: (rng.normal(size=size).T * 10 ** rng.uniform(-36, 36, size[0])).T,
}


def draw_vectors(rng, count, length=None):
    """SQL values of one length, in one form or a mix, of which a few are missing or hold a NaN."""
    length = length or rng.choice([1, 3, 17, 70])
    matrix = SHAPES[rng.choice(list(SHAPES))](rng, (count, length))
    forms = list(FORMS) if rng.random() < 0.2 else [rng.choice(list(FORMS))]
    absent = [None, "", encode(np.full(length, np.nan))]
    return [
        absent[rng.integers(3)] if rng.random() < 0.03 else FORMS[rng.choice(forms)](vector)
        for vector in matrix
    ]


def draw_settings(rng, db):
    """Neither may change a result."""
    db.execute(f"PRAGMA threads = {rng.choice([0, 2])}")
    db.call("tensor_memory_limit", int(rng.choice([1 << 16, 1 << 30])))
