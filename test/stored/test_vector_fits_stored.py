"""vector_fits.db holds the kinds pca and kmeans. Add to these values; change none."""

import json

import pytest

from support import open_stored


@pytest.fixture
def db(tmp_path):
    yield from open_stored("vector_fits.db", tmp_path)


@pytest.mark.parametrize("name, argument, result", [
    ("pca", "[7,9]", 10), ("whitened", b"\7\11", 2), ("kmeans", "[7,9]", 0),
    ("directions", b"\xff\xff", 1), ("directions", "[0.01,0]", 0), ("directions", None, None),
])
def test_fits(db, name, argument, result):
    sql = "SELECT tensor_apply_column(fit, 'v', ?) FROM fits WHERE name = ?"
    assert db.one(sql, argument, name) == result


def test_what_kmeans_learned(db):
    about = json.loads(db.one("SELECT tensor_fit_json(fit) FROM fits WHERE name = 'kmeans'"))
    column, = about["columns"]
    assert (column["centroids"], column["counts"], column["inertia"]) == ([[1, 1]], [3], 50)


def test_a_part_merges_with_a_new_one(db):
    about = db.one("""
        SELECT tensor_fit_json(tensor_fit(tfit_merge(part)))
        FROM (SELECT part FROM parts UNION ALL SELECT tfit_part('v pca(n=1)', '[13,17]'))""")
    column, = json.loads(about)["columns"]
    assert column["mean"] == [4, 5]
    assert column["components"][0] == pytest.approx([0.6, 0.8])
    assert column["explained_variance"] == pytest.approx([350 / 3])
