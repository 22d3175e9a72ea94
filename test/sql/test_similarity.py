"""The scores against exact arithmetic, and the searches against plain SQL over those scores."""

import json
from decimal import Decimal

import numpy as np
import pytest
from vectors import FORMS, METRICS, SHAPES, draw_settings, draw_vectors

from support import Decoded, encode, to_array


def exact_scores(a, b):
    a, b = ([Decimal(float(x)) for x in v] for v in (a, b))
    dot = sum(x * y for x, y in zip(a, b))
    lengths = (sum(x * x for x in a) * sum(y * y for y in b)).sqrt()
    distance = sum((x - y) ** 2 for x, y in zip(a, b)).sqrt()
    return float(dot), float(dot / lengths) if lengths else 0, float(distance), float(lengths)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("length", [0, 1, 16, 53])
def test_scores_are_accurate_and_alike_in_every_form(db, shape, length):
    a, b = SHAPES[shape](np.random.default_rng(length), (2, length)).astype("float32").astype(float)
    dot, cosine, distance, lengths = exact_scores(a, b) if length else (0, 0, 0, 0)
    ((ours,),) = [{
        tuple(db.call(f"tensor_{metric}", first(a), second(b), "float32") for metric in METRICS)
        for first in FORMS.values() for second in FORMS.values()
    }]
    assert ours[0] == pytest.approx(cosine, abs=1e-15)
    assert ours[1] == pytest.approx(dot, abs=1e-15 * lengths)
    assert ours[2] == pytest.approx(distance, rel=1e-15, abs=0)


@pytest.mark.parametrize("scale", [1e-320, 1e-200, 1e200, 1e307])
@pytest.mark.parametrize("form", ["float64", "sparse"])
def test_squares_may_leave_the_range_of_float64(db, scale, form):
    a, b = np.array([3.0, 0, 4]) * scale, np.array([4.0, 1, 3]) * scale
    _, cosine, distance, _ = exact_scores(a, b)
    first, second = FORMS[form](a), FORMS[form](b)
    assert db.call("tensor_cosine", first, second) == pytest.approx(cosine)
    assert db.call("tensor_cosine", first, first) == 1
    assert db.call("tensor_distance", first, second) == pytest.approx(distance, rel=1e-15, abs=0)
    assert to_array(db.call("tensor_normalize", first)) == pytest.approx([0.6, 0, 0.8])


def test_a_score_without_an_answer_is_null(db):
    for a in [None, "", "[1,null]"]:
        assert [db.call(f"tensor_{metric}", a, "[1,2]") for metric in METRICS] == [None] * 3
    assert db.call("tensor_cosine", "[9e999,1]", "[1,2]") is None
    assert db.call("tensor_distance", "[9e999,1]", "[1,2]") == np.inf


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "bool"])
@pytest.mark.parametrize("sparse", [False, True])
def test_normalize(db, dtype, sparse):
    x = np.random.default_rng(0).integers(-1, 3, (3, 4, 2)).astype(dtype)
    x[1, 2] = 0
    ours = Decoded(db.call("tensor_normalize", encode(x, x != 0 if sparse else None, list("abc"))))
    lengths = np.linalg.norm(x.astype(float), axis=-1, keepdims=True)
    assert ours.dense() == pytest.approx(x / np.where(lengths, lengths, 1))
    assert (ours.sparse, ours.axes) == (sparse, list("abc"))
    assert ours.dtype == ("float32" if dtype == "float32" else "float64")


def ranked_pairs(db, queries, metric, k, condition="1"):
    """(query's rowid, key, score, rank) by sorting all pairs. A NaN makes a distance NULL."""
    return db.rows(f"""
        WITH a AS (SELECT rowid AS at, v FROM {queries} WHERE tensor_distance(v, v, 'float32') = 0),
             b AS (SELECT rowid AS at, * FROM s WHERE tensor_distance(v, v, 'float32') = 0),
             pair AS (SELECT a.at AS query, b.at, key, tensor_{metric}(a.v, b.v, 'float32') AS score
                      FROM a, b WHERE {condition})
        SELECT * FROM (
            SELECT query, key, score, row_number() OVER (
                PARTITION BY query ORDER BY score {'' if metric == 'distance' else 'DESC'}, at) rank
            FROM pair) WHERE rank <= {k} ORDER BY query, rank""")


@pytest.mark.parametrize("seed", range(30))
def test_tnearest(db, seed):
    rng = np.random.default_rng(seed)
    metric, k, length = METRICS[seed % 3], int(rng.choice([1, 3, 20])), rng.choice([2, 19])
    keys = [None, 1.5, b"\0", *(f"key {i}" * (i % 9) for i in range(297))]
    db.fill("s(key, v)", zip(keys, draw_vectors(rng, len(keys), length)))
    queries = SHAPES[rng.choice(list(SHAPES))](rng, (rng.choice([1, 3, 13]), length))
    queries[2:3, 0] = np.nan
    form = FORMS[rng.choice(["float32", "float64", "sparse"])]
    db.fill("q(v)", [(form(query),) for query in queries])
    expected = ranked_pairs(db, "q", metric, k)
    draw_settings(rng, db)
    given = form(queries if len(queries) > 1 else queries[0])
    sql = "SELECT query + 1, * FROM tnearest('s', ?, ?, ?, 'float32')"
    assert db.rows(sql, given, k, metric) == expected


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", METRICS)
def test_a_few_queries_pass_over_no_float32_row_that_matches(db, shape, metric):
    matrix = SHAPES[shape](np.random.default_rng(6), (900, 70))
    matrix[800, 3] = np.nan
    db.fill("s(key, v)", enumerate(map(FORMS["raw"], matrix[2:])))
    db.fill("q(v)", zip(map(encode, matrix[:2])))
    sql = "SELECT query + 1, * FROM tnearest('s', ?, 5, ?, 'float32')"
    assert db.rows(sql, encode(matrix[:2]), metric) == ranked_pairs(db, "q", metric, 5)


@pytest.mark.parametrize("seed", range(30))
def test_tneighbors(db, seed):
    rng = np.random.default_rng(seed)
    metric, k = METRICS[seed % 3], int(rng.choice([1, 4, 2**62]))
    db.fill("s(key, v)", enumerate(draw_vectors(rng, rng.choice([0, 1, 5, 60, 60, 60])), 1))
    stored = {
        key: set(Decoded(v).indices.ravel()) for key, v in db.rows("SELECT * FROM s")
        if isinstance(v, bytes) and v[:2] == b"TN" and Decoded(v).sparse and metric != "distance"
    }
    db.create_function(
        "apart", 2, lambda a, b: a == b or a in stored and b in stored and not stored[a] & stored[b]
    )
    expected = ranked_pairs(db, "s", metric, k, "NOT apart(a.at, b.at)")
    draw_settings(rng, db)
    assert db.rows("SELECT * FROM tneighbors('s', ?, ?, 'float32')", k, metric) == expected


@pytest.mark.parametrize("form", ["float64", "sparse"])
@pytest.mark.parametrize("limit", [1 << 18, 1 << 30])
def test_many_blocks_of_neighbors_with_a_large_offset(db, form, limit):
    points = np.random.default_rng(1).normal(size=(700, 9))
    db.fill("s(key, v)", enumerate(map(FORMS[form], points + 1e9)))
    points = points + 1e9 - 1e9
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    db.call("tensor_memory_limit", limit)
    found = db.rows("SELECT neighbor FROM tneighbors('s', 3, 'distance')")
    assert np.array_equal(np.reshape(found, (-1, 3)), np.argsort(distances)[:, 1:4])


def test_sparse_vectors_cost_nothing_for_their_length(db):
    def vector(*positions):
        indices = [[position * 10**15] for position in positions]
        return json.dumps({"shape": [10**18], "indices": indices, "values": [1.0] * len(indices)})

    db.fill("s(key, v)", [(i, vector(i // 2, 100 + i)) for i in range(20)])
    expected = [(i, i ^ 1, 0.5, 1) for i in range(20)]
    assert db.rows("SELECT * FROM tneighbors('s')") == expected
    nearest = db.rows("SELECT key, score FROM tnearest('s', ?, 2)", vector(9, 119))
    assert nearest == [(19, 1), (18, 0.5)]


def test_an_infinity_is_skipped_only_where_its_score_is_null(db):
    db.fill("s(key, v)", [("far", "[9e999,1]"), ("near", "[3,4]")])
    found = {m: db.rows("SELECT key, score FROM tnearest('s', '[3,4]', 2, ?)", m) for m in METRICS}
    assert found == {
        "cosine": [("near", 1)],
        "dot": [("far", np.inf), ("near", 25)],
        "distance": [("near", 0), ("far", np.inf)],
    }


def test_searches_in_joins_and_created_tables(db):
    db.fill("s(key TEXT, v)", [("a", "[1,0]"), ("b", "[1,1]"), ("c", "[0,9]")])
    joined = "SELECT s.key, n.key FROM s, tnearest('s', s.v, 1, 'dot') AS n"
    assert db.rows(joined) == [("a", "a"), ("b", "c"), ("c", "c")]
    db.execute("CREATE VIRTUAL TABLE n USING tneighbors(s, k=1, metric=distance)")
    db.execute("CREATE VIRTUAL TABLE up USING tnearest(s, query=[0,1], k=2)")
    assert db.rows("SELECT neighbor FROM s CROSS JOIN n USING (key)") == [("b",), ("a",), ("b",)]
    assert db.rows("SELECT key, rank FROM s CROSS JOIN up USING (key)") == [("b", 2), ("c", 1)]
    assert db.rows("SELECT * FROM tnearest('s', NULL)") == []
    assert db.rows("SELECT * FROM tnearest(NULL)") == []


@pytest.mark.parametrize("seed", range(24))
def test_near_duplicates(db, seed):
    rng = np.random.default_rng(seed)
    vectors = draw_vectors(rng, 150, rng.choice([3, 9]))
    parts = rng.choice([None, "a", 2], len(vectors)).tolist()
    db.fill("s(part, v)", zip(parts, vectors))
    keyed, window = rng.random() < 0.5, rng.choice([0, 0, 1, 20])
    cosine = rng.choice([-0.5, 0, 0.8, 0.95, 1])
    kept = []
    for at, vector in enumerate(vectors):
        rivals = [
            i for i in kept
            if (not keyed or parts[i] == parts[at]) and (not window or at - i <= window)
        ]
        scores = (db.call("tensor_cosine", vectors[i], vector, "float32") for i in rivals)
        if not any(score is not None and score >= cosine for score in scores):
            kept.append(at)
    draw_settings(rng, db)
    options = ", key=part" * keyed + f", window={window}" * bool(window)
    source = rng.choice(["s", "'SELECT * FROM s'"])
    db.execute(
        f"CREATE VIRTUAL TABLE temp.d USING tdedup({source}, near=v, raw=float32, "
        f"cosine={cosine}{options})"
    )
    assert db.rows("SELECT rowid - 1, * FROM d") == [(i, parts[i], vectors[i]) for i in kept]


@pytest.mark.parametrize("form", ["float64", "sparse"])
@pytest.mark.parametrize("limit", [1 << 18, 1 << 30])
def test_near_duplicates_far_back_in_a_long_stream(db, form, limit):
    rng = np.random.default_rng(2)
    originals, picks = rng.normal(size=(400, 40)), rng.integers(0, 400, 1500)
    noisy = originals[picks] + rng.normal(size=(1500, 40)) / 100
    db.fill("s(v)", [(FORMS[form](vector),) for vector in noisy])
    db.call("tensor_memory_limit", limit)
    db.execute("CREATE VIRTUAL TABLE d USING tdedup(s, near=v)")
    firsts = sorted(np.unique(picks, return_index=True)[1])
    assert [at for (at,) in db.rows("SELECT rowid - 1 FROM d")] == firsts


def test_near_duplicates_of_an_endless_source(db):
    db.execute("""CREATE VIRTUAL TABLE temp.d USING tdedup('
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n)
        SELECT json_array(1, i % 2) AS v FROM n', near=v, window=3)""")
    assert db.rows("SELECT rowid FROM d LIMIT 4") == [(1,), (2,), (5,), (6,)]


@pytest.mark.parametrize("dtypes", [("float64",) * 2, ("float32",) * 2, ("int32", "float32")])
@pytest.mark.parametrize("sizes", [(6, 0, 6), (7, 5, 9), (7, 5, 53), (200, 101, 197)])
def test_the_blocked_product_has_the_bits_of_the_plain_one(db, dtypes, sizes):
    rng = np.random.default_rng(3)
    a = (rng.normal(size=sizes[:2]) * 9).astype(dtypes[0])
    b = rng.normal(size=sizes[1:]).astype(dtypes[1])
    expected = np.zeros(sizes[::2])
    for column, row in zip(a.T.astype(float), b.astype(float)):
        expected += np.outer(column, row)
    expected = expected.astype(np.result_type(a, b))
    assert db.call("tensor_matmul", encode(a), encode(b)) == encode(expected)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64", "bool"])
@pytest.mark.parametrize("shapes", [
    ((30, 9), (9, 80)), ((9,), (9, 4)), ((5, 9), (9,)), ((0, 2), (2, 3))])
def test_sparse_by_sparse(db, dtype, shapes):
    rng = np.random.default_rng(4)
    a, b = ((rng.integers(-3, 4, size) * (rng.random(size) < 0.4)).astype(dtype) for size in shapes)
    ours = db.call("tensor_matmul", encode(a, a != 0), encode(b, b != 0))
    assert ours == encode(a @ b + np.zeros((), dtype), (a != 0) @ (b != 0))


def test_sparse_by_sparse_at_the_edges(db):
    def product(a, b):
        return db.one("SELECT tensor_matmul(tensor_sparse(?), tensor_sparse(?))", a, b)

    assert (product("[1,0,2]", "[0,5,3]"), product("[1.5,0]", "[0,1]")) == (6, 0)
    indices = [[5, 10**17], [10**17, 7]]
    wide = json.dumps({"shape": [10**18] * 2, "indices": indices, "values": [2, 3]})
    ours = Decoded(product(wide, wide))
    assert (ours.indices.tolist(), ours.values.tolist()) == ([[5, 7]], [6])
    big = f"tensor_sparse('[[{2**62}]]')"
    assert "overflow" in db.error(f"SELECT tensor_matmul({big}, {big})")


TALL = json.dumps({"shape": [10**15, 2], "indices": [[0, 0]], "values": [1]})


@pytest.mark.parametrize("sql, words", [
    ("SELECT tensor_dot(1, 2)", "expected a vector, not shape []"),
    ("SELECT tensor_dot('[\"a\"]', '[1]')", "text"),
    ("SELECT tensor_dot(x'0000803f', '[1]')", "raw"),
    ("SELECT tensor_dot(x'000080', '[1]', 'float32')", "3"),
    ("SELECT tensor_dot('[1]', '[1]', 'real number')", "raw"),
    ("""SELECT tensor_dot(tensor_label('[1,2]', '[{"x":["a","b"]}]'),
                          tensor_label('[1,2]', '[{"x":["b","a"]}]'))""", "label"),
    ("SELECT tensor_normalize(3)", "axis"),
    ("SELECT * FROM tnearest('s', '[1,2]')", "row 2, column 'v': expected a vector of length 2"),
    ("SELECT * FROM tnearest('s', '[[[1]]]')", "query: expected a vector or a matrix"),
    ("SELECT * FROM tnearest('s')", "the argument query is required"),
    ("SELECT * FROM tnearest('s', '[1,2]', 0)", "k must"),
    ("SELECT * FROM tnearest('s', '[1,2]', 1, 'l1')", "distance"),
    (f"SELECT * FROM tnearest('s', '{TALL}')", "tensor_memory_limit"),
    ("SELECT * FROM tneighbors('s')", "row 2"),
    ("SELECT * FROM tneighbors('SELECT v FROM s')", "2 columns (key, vector), not 1"),
    ("CREATE VIRTUAL TABLE d USING tnearest(s)", "query is required"),
    ("CREATE VIRTUAL TABLE d USING tdedup(s, near=w)", "'w'"),
    ("CREATE VIRTUAL TABLE d USING tdedup(s, near=v, cosine=95)", "from -1 to 1"),
    ("CREATE VIRTUAL TABLE d USING tdedup(s, near=v, cosine=high)", "from -1 to 1"),
    ("CREATE VIRTUAL TABLE d USING tdedup(s, near=v, keep=last)", "keep=last"),
    ("CREATE VIRTUAL TABLE d USING tdedup(s, cosine=0.9)", "needs the option near"),
    ("SELECT * FROM apart", "row 2, column 'v'"),
])
def test_errors(db, sql, words):
    db.fill("s(key, v)", [(1, "[1,2]"), (2, "[1,2,3]")])
    db.execute("CREATE VIRTUAL TABLE apart USING tdedup(s, near=v)")
    assert words in db.error(sql)


def test_sparse_rows_that_all_tie_are_searched_with_polls(db):
    """Each of the million pairs is scored, at 40 entries apiece, and a poll is a statement."""
    row = encode(np.ones(20), np.ones(20, bool))
    db.fill("t(k, v)", [(k, row) for k in range(1000)])
    statements = []
    db.set_trace_callback(statements.append)
    assert db.one("SELECT count(*) FROM tneighbors('t', 1)") == 1000
    assert sum(sql.endswith("SELECT 1") for sql in statements) > 40_000_000 >> 21
