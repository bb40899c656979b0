"""Formulas, axes and joined sweeps, as Python meets them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

import marginlab

DATA = {"generator": "ball", "rows": 40, "test_rows": 100}


def cloud(rng, rows, width=1.0, kind="width"):
    X = width * rng.normal(size=(rows, 2))
    return X, X[:, 0] > 0


def test_the_frames_have_each_formula_whose_inputs_they_have():
    columns = {
        "gap": {"formula": "1 - lifted_margin / rho", "label": "margin gap"},
        "close": "gap < 0.5",
        "theory": "1 / log(update)",
        "tail": "normal_cdf(-svm_angle)",
    }
    algorithms = [{"kind": "pla", "trace": "log"}, {"kind": "hard-svm"}]
    results = marginlab.sweep({"trials": 4, "columns": columns, "data": DATA, "algorithm": algorithms})
    marginlab.sweep({"data": DATA, "algorithm": {"kind": "pla"}})
    runs, trace = results.runs, results.trace
    for frame in runs, trace:
        assert_allclose(frame["gap"], 1 - frame.lifted_margin / frame.rho)
        assert_allclose(frame["tail"], norm.cdf(-frame.svm_angle))
        assert frame["tail"].notna().any()
    assert_array_equal(runs["close"], runs["gap"] < 0.5)
    assert_array_equal(runs.original_gap.notna(), runs.algorithm == "hard-svm")
    assert_allclose(trace.theory, 1 / np.log(trace["update"].where(trace["update"] > 1)))
    assert "theory" not in runs


def test_a_report_adds_replaces_and_removes_formulas():
    experiment = {"columns": {"a": "2 * updates", "b": "a + 1"}, "data": DATA, "algorithm": {"kind": "pla"}}
    results = marginlab.sweep(experiment)
    assert results.trace is None
    runs = marginlab.report(results.folder, columns={"a": "3 * updates", "d": {"formula": "-b"}}).runs
    assert_array_equal(runs.d, -3 * runs.updates - 1)
    with pytest.raises(ValueError, match='no column "b"'):
        marginlab.report(results.folder, columns={"b": None})
    assert {"a", "b", "d"} & set(marginlab.report(results.folder, columns={"d": None}).runs) == {"a", "b"}


def test_a_generator_of_ones_own_takes_formulas_and_keeps_its_texts_and_its_key_axes():
    def with_axes(rng, rows, axes=0):
        return cloud(rng, rows)

    def runs(generator=cloud, **keys):
        experiment = {"data": {"generator": "cloud", "rows": 30, **keys}, "algorithm": {"kind": "hard-svm"}}
        return marginlab.sweep(experiment, generators={"cloud": generator}).runs

    own = runs(axes={"rho": [1, 2]}, width="rho / 2", kind="rho")
    assert_array_equal(own[["rho", "width"]], [[1, 0.5], [2, 1]])
    assert_array_equal(own.radius, runs(width=[0.5, 1], kind="rho").radius)
    assert runs(with_axes, axes=[0, 1])["axes"].tolist() == [0, 1]
    assert runs(with_axes, axes={"n": [2, 3]}, rows="10 * n").rows.tolist() == [20, 30]


def test_sweeps_of_a_generator_are_paired_until_it_changes():
    def flipped(rng, rows, width=1.0, kind="width"):
        X, y = cloud(rng, rows)
        return X, ~y

    def sweep(kind, generator):
        data = {"generator": "cloud", "rows": 30, "test_rows": 30}
        experiment = {"trials": 3, "data": data, "algorithm": {"kind": kind}}
        return marginlab.sweep(experiment, name=kind, generators={"cloud": generator}).folder

    finding = {"kind": "paired-difference", "of": "test_error", "between": ["pla", "hard-svm"]}
    both = {"from": [sweep("pla", cloud), sweep("hard-svm", cloud)], "finding": finding}
    runs = marginlab.sweep(both).runs
    assert runs.groupby("data_set").experiment.agg(list).tolist() == [["pla", "hard-svm"]] * 3
    sweep("hard-svm", flipped)
    with pytest.raises(ValueError, match="never run on the same data"):
        marginlab.sweep(both)
