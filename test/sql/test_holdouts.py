"""The options group and time of ttrain, against models of the rows that should train each fold."""

import datetime

import numpy as np
import pytest
from test_ttrain import predictions, train

SPEC = "y label, a zscore"


def fill(db, **columns):
    random = np.random.default_rng(0)
    (count,) = {len(column) for column in columns.values()}
    a, noise = random.normal(size=(2, count))
    y = a + noise * np.linspace(1, 3, count)
    rows = list(zip(range(count), a.tolist(), y.tolist(), *columns.values()))
    db.fill(f"s(n, a, y, {', '.join(columns)})", [rows[i] for i in random.permutation(count)])


def squared_errors(db, options, trains, judges):
    model = train(db, options, SPEC, f"SELECT * FROM s WHERE {trains}")["model"]
    y = np.ravel(db.rows(f"SELECT y FROM s WHERE {judges}"))
    return (y - predictions(db, model, f"SELECT * FROM s WHERE {judges}")) ** 2


@pytest.mark.parametrize("options", ["l2=1", "rounds=5", "model=auto"])
def test_a_fold_for_each_group(db, options):
    spellings = [[7, "7", " 7.0"], ["x", "x ", "x"], [None, "", None], [b"x\0"] * 3]
    numbers = [0] * 50 + [1] * 3 + [2] * 25 + [3] * 12
    fill(db, g=[spellings[number][i % 3] for i, number in enumerate(numbers)], k=numbers)
    options += ", group=g"
    errors = [squared_errors(db, options, f"k != {k}", f"k = {k}") for k in range(4)]
    found = train(db, f"{options}, folds=4", SPEC)
    assert found["cv_loss"] == pytest.approx(np.concatenate(errors).mean())
    assert found["model"] == train(db, options, SPEC)["model"]


TIMES = {
    "numbers": lambda i: i - 7.5,
    "digits": lambda i: str(i * 7),
    "dates": lambda i: str(datetime.date(2023, 12, 20) + datetime.timedelta(i)),
    "instants": lambda i: f"2024-01-01T00:00:00.{i:03}Z",
}


@pytest.mark.parametrize("times, options", [*((name, "l2=1") for name in TIMES),
                                            ("numbers", "model=trees"), ("dates", "model=auto")])
def test_each_block_of_time_is_judged_by_the_earlier_ones(db, times, options):
    fill(db, t=[TIMES[times](i // 3) for i in range(120)])
    options += ", time=t"
    errors = [squared_errors(db, options, f"n / 30 < {k}", f"n / 30 = {k}") for k in (1, 2, 3)]
    found = train(db, f"{options}, folds=3", SPEC)
    assert found["cv_loss"] == pytest.approx(np.concatenate(errors).mean())


def test_times_are_read_as_the_spec_reads_its_dates(db):
    days = [datetime.date(2023, 12, 20) + datetime.timedelta(i) for i in range(40)]
    fill(db, iso=[str(day) for day in days], written=[f"{day:%d.%m.%Y}" for day in days])
    iso, written = (train(db, f"l2=1, folds=3, time={t}", "y label, *", f"SELECT y, {t} FROM s")
                    for t in ("iso", "written"))
    assert iso["cv_loss"] == written["cv_loss"]
    db.execute("UPDATE s SET written = 'N/A' WHERE n = 5")
    assert "is missing" in db.error("SELECT * FROM ttrain('s', 'y label, *', 'time=written')")


def test_with_both_a_fold_is_judged_by_other_groups_and_earlier_rows(db):
    fill(db, t=[i // 2 for i in range(90)], g=[i % 2 for i in range(90)])
    either = [np.concatenate([
        squared_errors(db, None, f"n / 30 < {k} AND g != {g}", f"n / 30 = {k} AND g = {g}")
        for k, g in zip((1, 2), order)]).mean() for order in [(0, 1), (1, 0)]]
    assert pytest.approx(train(db, "folds=2, group=g, time=t", SPEC)["cv_loss"]) in either


@pytest.mark.parametrize("option, holds", [("group=g", "g"), ("time=t", "t")])
def test_stopping_is_not_flattered_by_a_rows_neighbours(db, option, holds):
    """The label is noise that ten neighbours share, and `a` tells only which ten they are."""
    noise = np.random.default_rng(3).normal(size=(2, 60)).tolist()
    db.fill(f"s(a, y, {holds})", [(*each, i) for i, each in enumerate(zip(*noise))] * 10)
    plain, honest = (train(db, f"rate=0.5{more}", SPEC) for more in ("", f", {option}"))
    assert honest["iterations"] < 5 < 25 < plain["iterations"]


def test_the_star_leaves_out_the_group_and_keeps_the_time(db):
    fill(db, g=[i % 5 for i in range(30)], t=[i // 3 for i in range(30)])
    model = train(db, "group=G, time=t", "y label, n ignore, *")["model"]
    assert db.one("SELECT json_extract(tensor_model_json(?), '$.inputs')", model) == '["a","t"]'


@pytest.mark.parametrize("keys, options, message", [
    ([1, 1, 2, 2], "group=k, folds=3", "folds=3 needs as many groups, not 2"),
    ([1, 1, 2, 2], "time=k, folds=2", "folds=2 needs 3 distinct times, not 2"),
    ([1, 2, None, 4], "time=k", "time: the time is missing"),
    ([1, 2, "soon", 4], "time=k", "'soon'"),
    ([1, 2, "2024-01-01", 4], "time=k", "the times before it are"),
    ([1, 2, 3, 4], "group=nope", "group: "), ([1, 2, 3, 4], "time=nope", "time: "),
])
def test_errors(db, keys, options, message):
    fill(db, k=keys)
    assert message in db.error("SELECT * FROM ttrain('s', ?, ?)", SPEC, options)
