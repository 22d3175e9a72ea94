"""The WebAssembly build, through SQLite's own JavaScript API, against the native one."""

import random

import pytest

from packages import assert_job_done, job
from support import ROOT

RUN = """
const [statements, done] = arguments;
sqlite3InitModule().then((sqlite3) => {
  const db = new sqlite3.oo1.DB(":memory:"), resultRows = [];
  for (const sql of statements) db.exec({ sql, resultRows });
  return resultRows;
}).then(done, (error) => done(error.message));"""


@pytest.fixture
def run(browser, server):
    """Runs statements on a new connection, and gives all their rows or the first error."""
    def run(*statements):
        browser.get(f"{server.url}/blank.html")
        return browser.execute_async_script(RUN, statements)
    return run


def homes():
    chance = random.Random(1)
    rows = []
    for _ in range(200):
        area, town, view = chance.uniform(30, 200), chance.randrange(4), chance.randrange(2)
        note = f"a flat with {'a lake view' if view else 'a yard'}"
        rows.append(f"({area:.1f}, 't{town}', '{note}', {3 * area + 40 * town + 90 * view:.0f})")
    return ["CREATE TABLE homes(area, town, note, price)",
            f"INSERT INTO homes VALUES {', '.join(rows)}"]


def test_the_job(run):
    assert_job_done(run(*job()))


@pytest.mark.parametrize("label", ["price", "town"])
def test_a_native_model_has_the_same_bytes_and_predicts_the_same(run, db, label):
    for statement in homes():
        db.execute(statement)
    spec = f"note tfidf, {label} label, *"
    model = db.one("SELECT model FROM ttrain('homes', ?)", spec)
    trained_there = f"SELECT hex(model) FROM ttrain('homes', '{spec}')"
    assert run(*homes(), trained_there) == [[model.hex().upper()]]
    margins = ("SELECT hex(tensor(predicted_margin, 'float64')), hex(explanation) "
               f"FROM tpredict('homes', x'{model.hex()}')")
    assert run(*homes(), margins) == list(map(list, db.rows(margins)))
    # The link calls exp, whose last bit is the platform's.
    predictions = (f"SELECT value FROM tpredict('homes', x'{model.hex()}'), "
                   "json_each(tensor_json(prediction))")
    there = [value for (value,) in run(*homes(), predictions)]
    assert there == pytest.approx([value for (value,) in db.rows(predictions)], rel=1e-14)
    assert len(there) >= 200


def test_sketches_have_the_native_bytes_and_answers(run, db):
    script = (ROOT / "test" / "stored" / "sketches_v1.sql").read_text("utf-8")
    queries = [
        "SELECT name, hex(sketch) FROM sketches",
        "SELECT tdistinct(sketch) FROM sketches WHERE name LIKE '%registers' GROUP BY name",
        "SELECT tquantiles(sketch, 50) FROM sketches WHERE name LIKE 'quantiles%' GROUP BY name",
    ]
    db.executescript(script)
    assert run(script, *queries) == [list(row) for query in queries for row in db.rows(query)]


def test_sizes_past_32_bits_are_kept(run):
    wide = "tsparse('[2,4294967296]', 1, 4294967295, 2.5)"
    assert run(f"SELECT tensor_sum({wide}), tensor_json(tensor_dense(tensor_sum({wide}, 1)))",
               "SELECT tensor_memory_limit(4294967296) >= 4294967295") == [[2.5, "[0.0,2.5]"], [1]]


@pytest.mark.parametrize("call", ["tensor_csr({}, 'indptr')", "tensor_dense({})"])
def test_what_32_bits_cannot_hold_is_refused(run, call):
    assert "too big" in run("SELECT " + call.format("tsparse('[4294967296,2]', 7, 1, 2.5)"))


def test_rows_past_the_memory_limit_are_refused(run):
    numbers = ("WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 90000) "
               "SELECT i % 60000 FROM n")
    count = f"SELECT count(*) FROM tdedup('{numbers}')"
    assert run(count) == [[60000]]
    assert "rules out a temporary file" in run("SELECT tensor_memory_limit(300000)", count)
