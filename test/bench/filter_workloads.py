"""A filter on a created table, which an index of its source can serve.

Both sides of `filter-day` are the same created `treduce`: ours has the filter outside it, and the
other inside its source. The predictions are asked for one by one, by a prepared statement.
"""

from dataclasses import replace

from numpy.random import Generator

from datasets import MILLION, Dataset, Rows
from goals import Within
from model import OURS, STOCK, Column, Contender, Setting, Trial, Workload
from queries import Query, ours, stock

DAYS, LOOKUPS = 30, 1000
INSIDE, CREATED = "ours, the filter in the source", "ours, the created form"
OUTSIDE = "ours, the filter kept outside"


def _day_log(random: Generator, rows: int) -> Rows:
    users, times = random.integers(0, 1000, rows), random.integers(1, 500, rows)
    return ((row * DAYS // rows, int(users[row]), int(times[row])) for row in range(rows))


DAY_LOG = Dataset("day_log", "day INTEGER, user INTEGER, ms INTEGER", 2 * MILLION, _day_log,
                  "CREATE INDEX day_log_by_day ON day_log(day)")
CUSTOMERS = Dataset("customers", "id INTEGER PRIMARY KEY, x REAL", MILLION,
                    lambda random, rows: enumerate(random.random(rows).tolist()))
MODEL = """CREATE TEMP TABLE m AS
           SELECT tensor_model('{"coef": [2]}', tfit('x number', 1)) AS model;
           CREATE VIRTUAL TABLE temp.scored USING tpredict(customers, model=m);"""


def _filter(name: str, term: str) -> Workload:
    create = "CREATE VIRTUAL TABLE temp.r USING treduce({}, dims='day,user', value=ms, axes=[]);"
    checksum = "SELECT count(*), sum(ms * user) FROM"
    inside = Query(f"{checksum} r", create.format(f"'SELECT * FROM day_log WHERE {term}'"))
    return Workload(name, f"a created `treduce` of 2,000,000 rows, `WHERE {term}`", DAY_LOG, [
        ours(f"{checksum} r WHERE {term}", setup=create.format("day_log")),
        inside.contender(INSIDE, Column.OURS),
        stock(f"{checksum} (SELECT user, sum(ms) AS ms FROM day_log WHERE {term} "
              "GROUP BY day, user)"),
    ], [Within(1.3, INSIDE)])


def _wide_filter() -> Workload:
    create = "CREATE VIRTUAL TABLE temp.r USING treduce(day_log, dims=day, value=ms, axes=[]);"
    checksum = "SELECT count(*), sum(ms * day) FROM r WHERE {}day > 2"
    return Workload("filter-wide", "a filter that nine rows in ten pass", DAY_LOG, [
        ours(checksum.format(""), setup=create),
        Query(checksum.format("+"), create).contender(OUTSIDE, Column.OURS),
    ], [Within(1.3, OUTSIDE)])


def _one_by_one(query: Query, name: str, column: Column) -> Contender:
    def start(setting: Setting) -> Trial:
        trial = query.start(setting, column)
        return replace(trial, run=lambda: [trial.run() for _ in range(LOOKUPS)][-1])

    return replace(query.contender(name, column), start=start)


def _prediction(name: str, rows: int, *goals: Within) -> Workload:
    key = "SELECT max(id) / 2 FROM customers"
    scored = Query("SELECT prediction FROM scored WHERE id = ?1", MODEL, key)
    doubled = Query("SELECT 2 * x FROM customers WHERE id = ?1", bind=key)
    title = f"1,000 predictions, each by its key among {rows:,} rows"
    return Workload(name, title, replace(CUSTOMERS, rows=rows), [
        _one_by_one(scored, OURS, Column.OURS), _one_by_one(doubled, STOCK, Column.STOCK),
    ], goals, tolerance=1e-6)


def _join() -> Workload:
    fit = "SELECT fit FROM tfit('customers', 'id vocab')"
    join = "SELECT count(a.rowid) FROM customers AS c LEFT JOIN {} AS a ON a.rowid = c.id"
    created = Query(join.format("applied"), f"""CREATE TEMP TABLE f AS {fit};
                    CREATE VIRTUAL TABLE temp.applied USING tapply(customers, fit=f)""")
    title = "a join of 40,000 rows to `tapply`, with a bound fit of 40,000 words"
    return Workload("filter-join", title, replace(CUSTOMERS, rows=40_000), [
        ours(join.format("tapply('customers', ?1)"), bind=fit),
        created.contender(CREATED, Column.OURS),
    ], [Within(1.3, CREATED)])


WORKLOADS = [
    _join(),
    _filter("filter-day", "day = 29"), _filter("filter-days", "day >= 28"), _wide_filter(),
    _prediction("filter-key-small", 1000),
    _prediction("filter-key", MILLION, Within(2, "filter-key-small")),
]
