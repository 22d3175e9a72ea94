"""The sketches of version 1 in sketches_v1.db answer as they did. Change none of these values."""

import json
from pathlib import Path

import pytest

from support import connect, open_stored

SHARES = "tquantile(?1, '[0, 0.1, 0.5, 0.99, 1]')"
STATISTICS = "tsum(?1), tmean(?1), tvar(?1), tmin(?1), tmax(?1), tsize(?1)"
ANSWERS = [
    ("moments of integers", STATISTICS,
     [18273, 2.0303333333333335, 335368.7858576667, -1000, 1000, 9000]),
    ("moments of reals", STATISTICS,
     [120462.41648549169, 13.38471294283241, 282385.07053055015, -41145.42857142857,
      6196.061224489796, 9000]),
    ("hashes", "tdistinct(?1)", [300]),
    ("registers", "tdistinct(?1)", [8884]),
    ("few registers", "tdistinct(?1)", [8487]),
    ("quantiles of integers", SHARES, [[-1000, -807, 3, 983, 1000]]),
    ("quantiles of reals", SHARES, [[-41145.42857142857, -7.12280701754386, 6.122448979591836,
                                     359.8222222222222, 6196.061224489796]]),
    ("exact top", "tcounts(?1)", [[["é", 2], [2**62, 1], [2.5, 1], [-5, 1]]]),
    ("pruned top", "tcounts(?1, 3)", [[["page 1", 2245], ["page 2", 773], ["page 3", 379]]]),
    ("pruned top with weights", "tcounts(?1, 2)",
     [[["page 1", 3302690.6666666665], ["page 2", 1147280.0]]]),
]


@pytest.fixture
def db(tmp_path):
    yield from open_stored("sketches_v1.db", tmp_path)


def stored(db, name):
    return db.one("SELECT sketch FROM sketches WHERE name = ?", name)


@pytest.mark.parametrize("name, columns, expected", ANSWERS, ids=[each[0] for each in ANSWERS])
def test_answers(db, name, columns, expected):
    (row,) = db.rows(f"SELECT {columns}", stored(db, name))
    assert [json.loads(x) if isinstance(x, str) else x for x in row] == expected


def test_a_stored_sketch_knows_its_values_again(db):
    for name, count, expected in [("hashes", 300, 300), ("registers", 9000, 8884)]:
        assert db.one("SELECT tdistinct(x) FROM (SELECT ? AS x UNION ALL SELECT key FROM samples "
                      "WHERE i <= ?)", stored(db, name), count) == expected


def test_the_same_rows_give_the_same_bytes_here(db):
    """Which rare values a pruned sketch keeps is not promised, so word_size.py compares those."""
    fresh = connect()
    fresh.executescript(Path(__file__).with_name("sketches_v1.sql").read_text("utf-8"))
    promised = "SELECT * FROM sketches WHERE name NOT LIKE 'pruned%'"
    assert fresh.rows(promised) == db.rows(promised) != []
