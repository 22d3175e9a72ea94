"""Fits by name: the census beside a DataFrame that is in memory, and a large stored vocabulary.

We read the census twice, to fit and to apply. A stored fit is read through a view, once for each
query, where stock SQL only joins the words.
"""

import numpy as np

import datasets
import queries
from goals import Faster, Within
from model import Column, Contender, Goal, Setting, Trial, Workload, require
from queries import ours, stock
from sql_workloads import CENSUS_CATEGORIES, CENSUS_NUMBERS

IN_MEMORY = "scikit-learn from memory"
SPEC = ", ".join([f"{name} zscore" for name in CENSUS_NUMBERS]
                 + [f"{name} onehot" for name in CENSUS_CATEGORIES])


def _column_transformer(setting: Setting) -> Trial:
    """Answers with the sorted sums of each feature's magnitude, since the order differs."""
    steps = require("sklearn.preprocessing")
    frame = require("pandas").read_sql_query("SELECT * FROM census", queries.connect(setting))
    transformer = require("sklearn.compose").make_column_transformer(
        (steps.StandardScaler(), CENSUS_NUMBERS), (steps.OneHotEncoder(), CENSUS_CATEGORIES))
    transformer.fit_transform(frame[:100])
    return Trial(lambda: transformer.fit_transform(frame),
                 lambda matrix: np.sort(np.ravel(abs(matrix).sum(0))),
                 {"scikit-learn": require("sklearn").__version__})


def _stored_fit(words: int, *goals: Goal) -> Workload:
    title = f"`tapply` of a stored fit of {words:,} words, through a view, on 2,000,000 rows"
    return Workload(f"tapply-{words}", title, datasets.LEXICON, [
        ours("SELECT count(features) FROM encoded", setup=f"""
             CREATE TEMP TABLE kept AS
             SELECT fit FROM tfit('SELECT tok FROM lexicon LIMIT {words}', 'tok onehot');
             CREATE TEMP VIEW encoded AS
             SELECT * FROM tapply('probes', (SELECT fit FROM kept));""",
             check="SELECT count(*) FROM encoded WHERE tensor_sum(features) = 1"),
        stock("SELECT count(*) FROM probes JOIN known USING (tok)", setup=f"""
              CREATE TEMP TABLE known(tok TEXT PRIMARY KEY) WITHOUT ROWID;
              INSERT INTO known SELECT tok FROM lexicon LIMIT {words};"""),
    ], goals)


WORKLOADS = [
    Workload("tapply-census", "`tfit` and `tapply` of 14 columns of 32,561 census rows",
             datasets.CENSUS, [
                 ours("SELECT count(features) FROM tapply('census', ?1)",
                      bind=f"SELECT fit FROM tfit('census', '{SPEC}')", time_bind=True,
                      check="""SELECT value FROM tensor_each((SELECT tsum(tensor_abs(features), 0)
                                 FROM tapply('census', ?1))) ORDER BY value"""),
                 Contender(IN_MEMORY, Column.PYTHON, _column_transformer),
             ], [Faster(3, IN_MEMORY)], 1e-5),
    _stored_fit(100),
    _stored_fit(100_000, Within(1.5, "tapply-100")),
]
