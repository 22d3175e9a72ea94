"""Searching, clustering and projecting embeddings that an ordinary table holds as bare float32.

sqlite-vec scans that table, or its own vec0 copy of it. NumPy's time includes the norms. For
kmeans, both sides start once by greedy k-means++.
"""

import sqlite3
from contextlib import closing
from typing import Any, Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import queries
from datasets import VECTOR_WIDTH, Dataset, Rows
from goals import Faster
from model import OURS, Column, Contender, Setting, Trial, Workload, require, require_path
from queries import Query, ours

Matrix = NDArray[np.float32]

FIRST_VECTOR = "SELECT v FROM embeddings WHERE id = 0"
VEC_SCAN, VEC_TABLE = "sqlite-vec, scan", "sqlite-vec, vec0"
NUMPY = "NumPy in memory"
SKLEARN, SKLEARN_EXPORTED = "scikit-learn in memory", "scikit-learn with the export"


def _embeddings(random: Generator, rows: int) -> Rows:
    """Of length 1, with a variance that falls off from one direction to the next, as a model's do.

    There are never so few that two good clusterings would differ by chance.
    """
    rotation = np.linalg.qr(random.normal(size=(VECTOR_WIDTH, VECTOR_WIDTH)))[0]
    spread = np.arange(1, VECTOR_WIDTH + 1) ** -0.35
    matrix = random.normal(0, spread, (max(rows, 1000), VECTOR_WIDTH)) @ rotation
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    return enumerate(row.tobytes() for row in matrix.astype(np.float32))


EMBEDDINGS = Dataset("embeddings", "id INTEGER PRIMARY KEY, v BLOB", 50_000, _embeddings)
FEW_EMBEDDINGS = Dataset("embeddings", EMBEDDINGS.columns, 8_000, _embeddings)


def _export(db: sqlite3.Connection) -> Matrix:
    raw = b"".join([v for v, in db.execute("SELECT v FROM embeddings")])
    return np.frombuffer(raw, np.float32).reshape(-1, VECTOR_WIDTH)


def _python(name: str, compute: Callable[[Matrix], Any], exported: bool = False) -> Contender:
    """The export is timed only if `exported`."""
    def start(setting: Setting) -> Trial:
        db = queries.connect(setting)
        matrix = _export(db).copy()
        compute(matrix[:100])  # for its imports
        versions = {"NumPy": np.__version__}
        if name != NUMPY:
            versions["scikit-learn"] = require("sklearn").__version__
        return Trial(lambda: compute(_export(db) if exported else matrix), versions=versions)

    return Contender(name, Column.PYTHON, start)


def _with_sqlite_vec(db: sqlite3.Connection) -> sqlite3.Connection:
    path = require_path("TENSOR_SQLITE_VEC", "its library")
    db.enable_load_extension(True)
    db.load_extension(path)
    return db


def _attach_vec0_copy(db: sqlite3.Connection, setting: Setting) -> None:
    path = setting.database.with_suffix(".vec0.db")
    if not path.exists():
        partial = path.with_suffix(".partial")
        partial.unlink(missing_ok=True)
        with closing(_with_sqlite_vec(sqlite3.connect(partial))) as copy:
            copy.execute("CREATE VIRTUAL TABLE vectors USING "
                         f"vec0(v float[{VECTOR_WIDTH}] distance_metric=cosine)")
            copy.executemany("INSERT INTO vectors(rowid, v) VALUES (?, ?)",
                             db.execute("SELECT * FROM embeddings"))
            copy.commit()
        partial.rename(path)
    db.execute("ATTACH ? AS copy", [str(path)])
    db.execute(queries.MMAP).fetchall()


def _sqlite_vec(name: str, sql: str) -> Contender:
    def start(setting: Setting) -> Trial:
        db = _with_sqlite_vec(queries.connect(setting))
        if name == VEC_TABLE:
            _attach_vec0_copy(db, setting)
        query = db.execute(FIRST_VECTOR).fetchone()
        version, = db.execute("SELECT vec_version()").fetchone()
        return Trial(lambda: db.execute(sql, query).fetchall(), versions={"sqlite-vec": version})

    return Contender(name, Column.SQLITE_VEC, start)


def _and_helped(sql: str, **options: Any) -> list[Contender]:
    helped = Query(sql, "PRAGMA threads = 1;", **options)
    return [ours(sql, **options), helped.contender(f"{OURS}, one helper", Column.OURS)]


def _nearest() -> Workload:
    def top(matrix: Matrix) -> Any:
        cosines = matrix @ matrix[0] / np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        best = np.argpartition(-cosines, 10)[:10]
        return best[np.argsort(-cosines[best])]

    return Workload("tnearest", "`tnearest` by cosine, 10 of 50,000 vectors of 384", EMBEDDINGS, [
        ours("SELECT key FROM tnearest('embeddings', ?1, 10, 'cosine', 'float32')",
             bind=FIRST_VECTOR),
        _sqlite_vec(VEC_SCAN,
                    "SELECT id FROM embeddings ORDER BY vec_distance_cosine(v, ?) LIMIT 10"),
        _sqlite_vec(VEC_TABLE, "SELECT rowid FROM vectors WHERE v MATCH ? AND k = 10"),
        _python(NUMPY, top),
    ], [Faster(3, VEC_SCAN), Faster(1, VEC_TABLE), Faster(0.7, NUMPY)])


def _neighbors() -> Workload:
    def distances(matrix: Matrix, metric: str) -> Any:
        search = require("sklearn.neighbors").NearestNeighbors
        return search(n_neighbors=10, algorithm="brute", metric=metric).fit(matrix).kneighbors()[0]

    # It has a different search for each metric, and at length 1 they find the same neighbors.
    peers = [
        _python(f"{SKLEARN}, cosine", lambda x: (1 - distances(x, "cosine")).sum()),
        _python(f"{SKLEARN}, euclidean", lambda x: (1 - distances(x, "euclidean") ** 2 / 2).sum()),
    ]
    sql = "SELECT sum(score) FROM tneighbors('embeddings', 10, 'cosine', 'float32')"
    return Workload("tneighbors", "`tneighbors`, 10 for each of 8,000 vectors of 384",
                    FEW_EMBEDDINGS, [*_and_helped(sql), *peers],
                    [Faster(0.8, peer.name) for peer in peers], tolerance=1e-5)


def _learned(member: str, kind: str) -> str:
    return f"""SELECT json_extract(tensor_fit_json(fit), '$.columns[0].{member}')
               FROM tfit('embeddings', 'v {kind}')"""


def _kmeans() -> Workload:
    def inertia(matrix: Matrix) -> Any:
        model = require("sklearn.cluster").KMeans(20, n_init=1, max_iter=10, random_state=0)
        return float(model.fit(matrix).inertia_)

    title = "`kmeans` of 50,000 vectors of 384, 20 clusters, 10 iterations; inertia within 1%"
    return Workload("kmeans", title, EMBEDDINGS, [
        *_and_helped(_learned("inertia", "kmeans(n=20, iterations=10, raw=float32)")),
        _python(SKLEARN, inertia),
    ], [Faster(0.7, SKLEARN)], tolerance=0.01)


def _pca() -> Workload:
    def variances(matrix: Matrix) -> Any:
        model = require("sklearn.decomposition").PCA(2, random_state=0)
        return model.fit(matrix).explained_variance_

    return Workload("pca", "`pca(n=2)` of 50,000 vectors of 384", EMBEDDINGS, [
        *_and_helped(_learned("explained_variance", "pca(n=2, raw=float32)")),
        _python(SKLEARN_EXPORTED, variances, exported=True), _python(SKLEARN, variances),
    ], [Faster(1, SKLEARN_EXPORTED)], tolerance=1e-3)


WORKLOADS = [_nearest(), _neighbors(), _kmeans(), _pca()]
