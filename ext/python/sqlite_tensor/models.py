"""Training in Python for serving in SQLite: a source's rows go out, and a model comes back.

XGBoost, LightGBM and scikit-learn are never imported here, so only the one in use is needed.
"""

import json
import math
import re
import sqlite3
import tempfile
import warnings
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Iterable, NamedTuple, Optional, Union

import numpy as np
from numpy.typing import NDArray

from .arrays import _decode, _matrix

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

__all__ = ["TrainingData", "from_estimator", "training_data"]

_Label = Union[int, float, str]
_BLOCK_ROWS = 4096  # each is a parameter of one statement
# Unicode's white space, and the byte-order mark.
_PADDING = (
    " \t\n\v\f\r\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
_CODE = re.compile(r"[+-]?0\d")


class TrainingData(NamedTuple):
    x: Union[NDArray[np.float32], "csr_matrix"]
    y: Optional[NDArray[Any]]  # None if the fit has no label
    names: list[str]


def _one(cursor: sqlite3.Cursor, sql: str, *parameters: object) -> Any:
    ((value,),) = cursor.execute(sql, parameters).fetchall()
    return value


def _stack(rows: list[bytes], cursor: sqlite3.Cursor) -> Union[NDArray[Any], "csr_matrix"]:
    values = ", ".join(["(?)"] * len(rows))
    block = _decode(_one(cursor, f"SELECT tstack(column1) FROM (VALUES {values})", *rows))
    return block.values.reshape(block.shape) if block.indices is None else _matrix(block)


def _join(blocks: list[Any]) -> Union[NDArray[Any], "csr_matrix"]:
    if isinstance(blocks[0], np.ndarray):
        return np.concatenate(blocks)
    from scipy.sparse import vstack

    return vstack(blocks, "csr")


def _category(label: object) -> str:
    if isinstance(label, bytes):
        raise ValueError("a label is a number or a category, not a BLOB")
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return str(label).strip(_PADDING)


def _number(cursor: sqlite3.Cursor, label: _Label) -> Union[int, float, None]:
    """As ttrain reads a label: true is 1, and a code such as 007 is no number."""
    if not isinstance(label, str):
        return label
    if _CODE.match(_category(label)):
        return None
    try:
        number = _one(cursor, "SELECT tensor(?)", label)
    except sqlite3.OperationalError:
        return None
    return number if isinstance(number, (int, float)) else None


def _class_names(
    cursor: sqlite3.Cursor, labels: list[_Label], nocase: Union[int, str]
) -> dict[_Label, str]:
    """The class of each label, which the extension finds as it does for a column of categories."""
    spec, texts = f"y vocab(nocase={nocase})", json.dumps(list(map(_category, labels)))
    fit = _one(cursor, "SELECT tfit(?, value) FROM json_each(?)", spec, texts)
    (column,) = json.loads(_one(cursor, "SELECT tensor_fit_json(?)", fit))["columns"]
    distinct = list(dict.fromkeys(labels))
    ids = cursor.execute("SELECT tensor_apply_column(?, 'y', value) FROM json_each(?)",
                         (fit, json.dumps(list(map(_category, distinct)))))
    return {label: column["vocabulary"][at] for label, (at,) in zip(distinct, ids)}


def _check_one_spelling(cursor: sqlite3.Cursor, names: dict[_Label, str]) -> None:
    """A fit keeps no classes, so it cannot say which of two spellings training chose."""
    spellings: dict[str, str] = {}
    for label, spelling in _class_names(cursor, list(names), 0).items():
        if spellings.setdefault(names[label], spelling) != spelling:
            raise ValueError(
                f"the held-out rows have a class as {spellings[names[label]]!r} and as "
                f"{spelling!r}; pass the training data's y as classes, to name it as training did"
            )


def _label_array(
    cursor: sqlite3.Cursor, labels: list[_Label], nocase: Union[int, str],
    classes: Optional[Iterable[_Label]], held_out: bool
) -> NDArray[Any]:
    numbers = {label: _number(cursor, label) for label in set(labels)}
    strays = [label for label in labels if numbers[label] is None]
    if not strays:
        return np.array([numbers[label] for label in labels])
    categories = _class_names(cursor, labels, nocase)
    if len(strays) <= len(labels) // 2 and len(set(categories.values())) > 2:
        raise ValueError(
            f"most labels are numbers, but not {strays[0]!r}; to leave such rows out, "
            "give the fit's label the option missing"
        )
    if classes is not None:
        known: list[_Label] = [str(name) for name in dict.fromkeys(classes)]
        names = _class_names(cursor, known + labels, nocase)
        trained = {names[name]: str(name) for name in known}
        categories = {label: trained.get(names[label], name) for label, name in categories.items()}
    elif held_out and nocase:
        _check_one_spelling(cursor, categories)
    return np.array([categories[label] for label in labels])


def training_data(
    connection: sqlite3.Connection, source: Union[str, bytes], fit: bytes, *,
    held_out: bool = False, classes: Optional[Iterable[_Label]] = None
) -> TrainingData:
    """The features of a source's rows under a fit, their labels, and the features' names.

    The matrix has the very entries that a model with this fit is given, zeros and NaN included. If
    the fit has a label, rows without one are left out. Pass `held_out` for rows that the fit was
    not made from; it matters to the kind `target`. Labels that differ from one of `classes` only
    as the label's `nocase` allows are spelled as it is.
    """
    if not isinstance(fit, (bytes, bytearray, memoryview)):
        raise TypeError(f"expected a fit's bytes, not {type(fit).__name__}")
    with closing(connection.cursor()) as rows, closing(connection.cursor()) as cursor:
        rows.row_factory = cursor.row_factory = None
        names = json.loads(_one(cursor, "SELECT tensor_feature_names(?)", fit))
        columns = json.loads(_one(cursor, "SELECT tensor_fit_json(?)", fit))["columns"]
        described = [column for column in columns if column["kind"] == "label"]
        labeled, nocase = bool(described), described[0].get("nocase", 0) if described else 0
        rows.execute(
            "SELECT features, label FROM tapply(?, ?, ?) WHERE label IS NOT NULL OR NOT ?",
            (source, fit, not held_out, labeled),
        )
        blocks, labels = [], []
        while block := rows.fetchmany(_BLOCK_ROWS):
            blocks.append(_stack([features for features, _ in block], cursor))
            labels += [label for _, label in block]
        if not blocks:
            raise ValueError(f"the source has no row{' with a label' if labeled else ''}")
        y = _label_array(cursor, labels, nocase, classes, held_out) if labeled else None
        return TrainingData(_join(blocks), y, names)


def _comes_from(estimator: object, package: str) -> bool:
    return any(kind.__module__.partition(".")[0] == package for kind in type(estimator).__mro__)


def _xgboost_file(estimator: Any) -> bytes:
    missing = getattr(estimator, "missing", None)
    if missing is not None and not math.isnan(missing):
        raise ValueError(
            f"the estimator takes {missing} as missing, which its file does not say; "
            "give that value to the fit's option missing instead"
        )
    # Only a file says that a scikit-learn class saved it, and so stops at best_iteration.
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "model.ubj")
        estimator.save_model(path)
        return path.read_bytes()


def _softmax(margins: NDArray[Any]) -> NDArray[Any]:
    odds = np.exp(margins - margins.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _both_chances(margins: NDArray[Any]) -> NDArray[Any]:
    return _softmax(np.column_stack([np.zeros(len(margins)), margins]))


def _find_link(estimator: Any, coef: NDArray[Any], intercept: NDArray[Any]) -> str:
    """The link that gives the estimator's own predictions on some trial rows.

    Its class does not tell: that depends on its settings, and on the release of scikit-learn.
    """
    links: dict[str, Callable[[NDArray[Any]], NDArray[Any]]]
    if not hasattr(estimator, "classes_"):
        predict, links = estimator.predict, {"identity": np.asarray, "exp": np.exp}
    elif hasattr(estimator, "predict_proba"):
        predict = estimator.predict_proba
        links = {"logistic": _both_chances} if len(coef) == 1 else {"softmax": _softmax}
    else:
        raise ValueError(
            f"{type(estimator).__name__} gives no probabilities; try LogisticRegression"
        )
    # Each feature moves a margin a little, whatever its scale.
    reach = np.abs(coef).max(axis=0) * math.sqrt(coef.shape[1])
    rows = np.random.default_rng(0).normal(size=(8, len(reach))) / np.where(reach > 0, reach, 1)
    if hasattr(estimator, "classes_"):
        # Far from the boundary every link gives 0 or 1, and 1 - p has lost its digits.
        rows -= np.linalg.lstsq(coef, intercept, rcond=1e-6)[0]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the columns' names, and of overflow
        theirs = np.reshape(predict(rows), (len(rows), -1))
        for link, function in links.items():
            ours = function(rows @ coef.T + intercept)
            if ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-6, atol=1e-12):
                return link
    raise ValueError(
        f"this {type(estimator).__name__} does not predict by the link {' or '.join(links)}"
    )


def _classes(estimator: Any) -> list[_Label]:
    classes = np.asarray(getattr(estimator, "classes_", []))
    return [int(label) if isinstance(label, bool) else label for label in classes.tolist()]


def _linear_file(estimator: Any, named: bool) -> str:
    given = estimator.coef_.toarray() if hasattr(estimator.coef_, "toarray") else estimator.coef_
    coef = np.atleast_2d(np.asarray(given, np.float64))
    intercept = np.broadcast_to(np.asarray(estimator.intercept_, np.float64), len(coef))
    model = {
        "coef": (coef if len(coef) > 1 else coef[0]).tolist(),
        "intercept": (intercept if len(coef) > 1 else intercept[0]).tolist(),
        "link": _find_link(estimator, coef, intercept),
    }
    if hasattr(estimator, "classes_"):
        model["classes"] = _classes(estimator)
    if named and hasattr(estimator, "feature_names_in_"):
        model["feature_names"] = estimator.feature_names_in_.tolist()
    return json.dumps(model)


def _lightgbm_file(estimator: Any) -> str:
    if hasattr(estimator, "model_to_string"):
        return str(estimator.model_to_string())
    stops = str(estimator.get_params().get("pred_early_stop")).lower() in ("true", "1", "+")
    if stops and hasattr(estimator, "classes_"):
        raise ValueError(
            "with pred_early_stop the estimator skips trees for some rows, and a model never does; "
            "turn it off with set_params"
        )
    return str(estimator.booster_.model_to_string())


def _model_file(estimator: Any, named: bool) -> Union[bytes, str]:
    if _comes_from(estimator, "xgboost"):
        return _xgboost_file(estimator)
    if _comes_from(estimator, "lightgbm"):
        return _lightgbm_file(estimator)
    if hasattr(estimator, "coef_") and hasattr(estimator, "intercept_"):
        return _linear_file(estimator, named)
    raise TypeError(
        "expected a fitted XGBoost, LightGBM or scikit-learn linear estimator, "
        f"not this {type(estimator).__name__}"
    )


def from_estimator(
    connection: sqlite3.Connection, estimator: object, fit: Optional[bytes] = None, *,
    options: Optional[str] = None
) -> bytes:
    """A model, to store or to bind, from an estimator or a booster and the fit of its features.

    `options` are those of tensor_model.
    """
    file = _model_file(estimator, named=fit is not None)
    # The file of a booster knows its classes only by their numbers.
    is_booster = _comes_from(estimator, "xgboost") or _comes_from(estimator, "lightgbm")
    classes = _classes(estimator) if is_booster else []
    if classes != list(range(len(classes))):
        labels = json.dumps(classes).replace('"', '""')
        options = f'classes="{labels}"' + (f", {options}" if options else "")
    with closing(connection.cursor()) as cursor:
        cursor.row_factory = None
        return bytes(_one(cursor, "SELECT tensor_model(?, ?, ?)", file, fit, options))
