"""Frames, labels and files."""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import accuracy_score

import marginlab
from marginlab import HardSVM, SoftSVM

DATES = pd.Series(pd.to_datetime(["2020-01-01", None, "2020-01-03"]))


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (DATES, "dates"),
        (DATES.dt.tz_localize("UTC"), "dates"),
        (DATES - DATES[0], "dates or durations"),
        (DATES.dt.date, "dates"),
        (pd.Categorical([10, 20, 30]), "categories.*get_dummies"),
        (["a", "b", "c"], "not numeric.*get_dummies"),
        (pd.array([1, None, 3]), "missing"),
    ],
)
@pytest.mark.parametrize("form", [pd.DataFrame, pa.Table.from_pandas])
def test_a_column_that_is_no_number_is_refused_by_name(column, cause, form):
    frame, y = form(pd.DataFrame({"size": [1.0, 2, 3], "odd": column})), [0, 1, 0]
    fitted = SoftSVM().fit(pd.DataFrame({"size": [1.0, 2, 3], "odd": 0}), y)
    for use in (SoftSVM().fit, marginlab.inspect, lambda X, _: fitted.predict(X)):
        with pytest.raises(ValueError, match=f"'odd'.*{cause}"):
            use(frame, y)


@pytest.mark.parametrize(
    "X",
    [
        pl.DataFrame({"when": DATES}),
        DATES.to_numpy()[:, None],
        [[date] for date in DATES.to_numpy("datetime64[ns]")],
        [[1.0, np.timedelta64(3, "ns")]] * 3,
    ],
)
def test_dates_are_refused_in_any_container(X):
    with pytest.raises(ValueError, match="dates or durations"):
        SoftSVM().fit(X, [0, 1, 0])


@pytest.mark.parametrize(
    "form",
    [
        lambda dummies: dummies,
        lambda dummies: dummies.sparse.to_dense().astype(pd.SparseDtype(bool, True)),
        lambda dummies: dummies.assign(a=dummies["a"].sparse.to_dense().astype(float)),
    ],
)
def test_sparse_booleans_are_rows(form):
    dummies, y = pd.get_dummies(list("abcabc"), sparse=True), [0, 1, 0, 0, 1, 0]
    expected = HardSVM().fit(dummies.to_numpy(float), y)
    assert HardSVM().fit(form(dummies), y).coef_ == pytest.approx(expected.coef_)


@pytest.mark.parametrize("kind", [float, lambda price: Decimal(str(price))])
def test_prices_among_objects_are_no_classes(kind):
    with pytest.raises(ValueError, match="continuous"):
        SoftSVM().fit(np.eye(40), np.array([kind(row + 0.99) for row in range(40)], object))


@pytest.mark.parametrize("labels", [[0, 1, 1], [False, True, True], [1, 2, 3]])
def test_numbers_among_objects_are_plain_labels(labels):
    predictions = HardSVM().fit(np.eye(3), np.array(labels, object)).predict(np.eye(3))
    assert accuracy_score(labels, predictions) == 1


def test_read_gives_the_rows_that_the_command_fits(command):
    rows = ["1,5;clay;a;1;7;no", "2,25;sand;a;2;8;yes", "?;clay;b;1;9;no", "4;sand;c;3;1;no"]
    Path("rows.csv").write_text("\n".join(["height;soil;bed;w;id;thrives", *rows]))
    data = marginlab.read(Path("rows.csv"), missing="mean", group="bed", weight=4, ignore="id", degree=2)
    flags = ["--missing", "mean", "--group", "bed", "--weight", 4, "--ignore", "id", "--degree", 2]
    answer = json.loads(command("fit", "rows.csv", "--json", *flags))
    assert_array_equal(SoftSVM().fit(data.X, data.y, data.sample_weight).coef_[0], answer["weights"])
    assert data.feature_names[:4] == ["height", "soil=clay", "soil=sand", "height^2"]
    assert (data.y.tolist(), data.groups.tolist()) == (["no", "yes", "no", "no"], [0, 0, 1, 2])
    with pytest.raises(ValueError, match="--missing.*\n.*keyword"):
        marginlab.read("rows.csv")
    with pytest.raises(TypeError, match="no option 'lable'"):
        marginlab.read("rows.csv", lable="soil")
    with pytest.raises(FileNotFoundError):
        marginlab.read("none.csv")


def test_read_keeps_libsvm_rows_sparse_and_their_labels_numbers():
    Path("rows.svm").write_text("+1 1:1 900:2\n-1 2:1\n")
    data = marginlab.read("rows.svm")
    assert (data.X.format, data.X.shape, data.y.tolist()) == ("csr", (2, 900), [1, -1])
