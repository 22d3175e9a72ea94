"""A filter reaches its source only where that is likely to be faster than reading every row."""

import re

import pytest
from keys import numbers

from support import connect

TABLES = {
    "sums": "treduce(e, dims='day,who,shop', value=x, axes=[])",
    "firsts": "tdedup(e, key='day,who,shop')",
    "scores": "tpredict(e, model=m)",
    "viewed": "treduce(v, dims='day,who,shop', value=x, axes=[])",
}


@pytest.fixture
def db(tmp_path):
    """The rows of a day lie together, those of a person do not, and no index has the shop."""
    db = connect(tmp_path / "file.db")
    db.executescript(f"""
        CREATE TABLE e(id INTEGER PRIMARY KEY, day INTEGER, who INTEGER, shop INTEGER, x REAL);
        INSERT INTO e SELECT i, i / 200, i * 389 % 997, i % 53, i FROM ({numbers(10000)});
        CREATE INDEX by_day ON e(day); CREATE INDEX by_who ON e(who);
        CREATE VIEW v AS SELECT * FROM e;
        CREATE TABLE m AS SELECT tensor_model('{{"coef": [2]}}', tfit('x number', 1)) AS model""")
    for name, table in TABLES.items():
        db.execute(f"CREATE VIRTUAL TABLE {name} USING {table}")
    yield db
    db.close()


def access(db, statement):
    """Tells from the statements that hand rows to the table how it read them."""
    traced = []
    db.set_trace_callback(traced.append)
    # Before 3.38 a table cannot tell a literal from a join's value, so the numbers are bound.
    db.rows(re.sub(r"\d+", "?", statement), *map(int, re.findall(r"\d+", statement)))
    db.set_trace_callback(None)
    filtered = [sql for sql in traced if re.search(r'WHERE s\."', sql)
                and "EXPLAIN" not in sql and "site" not in sql]
    return "whole" if not filtered else "scan" if "NOT INDEXED" in filtered[0] else "search"


@pytest.mark.parametrize("table, term, expected", [
    ("sums", "day IS 7", "search"), ("sums", "day > 46", "search"), ("sums", "who IS 7", "search"),
    ("sums", "day > 5", "whole"), ("sums", "who < 150", "whole"), ("sums", "shop IS 3", "whole"),
    ("sums", "day > 5 AND shop IS 3", "whole"), ("sums", "day IS 7 AND shop > 0", "search"),
    ("firsts", "who > 0", "whole"), ("firsts", "who IS 7", "search"),
    ("scores", "id > 0", "whole"), ("scores", "id < 200", "search"),
    ("scores", "id > 500", "search"),  # A page of rows by their key must not read those before it.
    ("scores", "shop IS 3", "scan"), ("scores", "who < 150", "scan"),
    ("scores", "who > 9", "whole"),
    ("viewed", "shop IS 3", "whole"), ("viewed", "day IS 7", "search"),
])
def test_the_cheapest_access_is_chosen(db, table, term, expected):
    select = f"SELECT * FROM {table} WHERE {term}"
    assert access(db, select) == expected
    unfiltered = re.sub(r"\b(id|day|who|shop)\b", r"+\1", select)
    assert db.rows(select) == db.rows(unfiltered) != []


@pytest.mark.parametrize("term, expected", [
    ("shop IS 3", "scan"), ("day > 35", "search"), ("who < 150", "scan"), ("who > 0", "whole"),
])
def test_without_pages_more_filters_pay(db, term, expected):
    db.rows("SELECT tensor_page_reader(0)")
    assert access(db, f"SELECT * FROM sums WHERE {term}") == expected


@pytest.mark.parametrize("rowid", [-(2**63), 2**63 - 1])
def test_a_gap_in_the_rowids_does_not_mislead_the_sample(db, rowid):
    db.rows("INSERT INTO e VALUES (?, 0, 0, 0, 0)", rowid)
    assert access(db, "SELECT * FROM sums WHERE day IS 0") == "search"


def test_cost_never_decides_whether_a_statement_sees_its_own_writes(db):
    db.execute("CREATE TEMP TABLE elsewhere(x)")
    assert access(db, "INSERT INTO elsewhere SELECT x FROM sums WHERE day > 5") == "whole"
    update = "UPDATE e SET x = (SELECT max(x) + 1 FROM sums WHERE day >= e.day) WHERE id < 4"
    db.execute("UPDATE e SET x = 0")
    db.execute(update)
    assert db.rows("SELECT x FROM e WHERE id < 4") == [(1,), (2,), (3,)]
