"""Several classes, weights and groups."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import SVC

from marginlab import HardSVM, Perceptron, Pocket, SoftSVM


def test_pairs_are_the_problems_of_libsvm(blobs):
    X, y = blobs(classes=4, features=4)
    ours = SoftSVM(class_weight={2: 3}, tol=1e-10).fit(X, y)
    theirs = SVC(kernel="linear", class_weight={2: 3}, tol=1e-10).fit(X, y)
    assert ours.multiclass_ == "pairs"
    # LIBSVM takes the earlier class as positive.
    assert_allclose(ours.coef_, -theirs.coef_, atol=1e-4)
    assert_array_equal(ours.support_, np.sort(theirs.support_))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_votes_are_counted_as_scikit_learn_counts_them(form, blobs):
    X, y = blobs(classes=7, features=7, rows=210)
    ours, theirs = SoftSVM().fit(X, y), OneVsOneClassifier(SoftSVM()).fit(X, y)
    new = 3 * np.random.default_rng(0).normal(size=(500, 7))
    assert_allclose(ours.decision_function(form(new)), theirs.decision_function(new), atol=1e-12)
    assert_array_equal(ours.predict(form(new)), theirs.predict(new))


def test_a_class_between_others_is_found():
    y = np.arange(300) % 5
    X = np.random.default_rng(0).random((300, 2)) + np.outer(y, [2, 0])
    assert [model.fit(X, y).score(X, y) for model in (SoftSVM(), HardSVM(), Perceptron())] == [1, 1, 1]


@pytest.mark.parametrize("multiclass", ["pairs", "rest"])
def test_a_class_of_no_weight_is_absent(multiclass, blobs):
    X, y = blobs(classes=4, features=4)
    weighted = SoftSVM(multiclass=multiclass, class_weight={1: 0}).fit(X, y)
    deleted = SoftSVM(multiclass=multiclass).fit(X[y != 1], y[y != 1])
    assert weighted.classes_.tolist() == [0, 2, 3]
    assert_allclose(weighted.decision_function(X), deleted.decision_function(X), atol=1e-9)


def test_an_estimator_pickled_without_multiclass_has_a_plane_for_each_class(blobs):
    X, y = blobs(classes=3)
    model = SoftSVM(multiclass="rest").fit(X, y)
    duals = model.dual_coef_
    for name in ("multiclass", "multiclass_", "_head_starts", "_duals"):
        delattr(model, name)
    stored = pickle.loads(pickle.dumps(model))
    assert_array_equal(stored.predict(X), (X @ model.coef_.T + model.intercept_).argmax(axis=1))
    assert_array_equal(stored.dual_coef_, duals)
    assert stored.fit(X[:30], y[:30]).dual_coef_.shape == (3, len(stored.support_))


def test_weighted_pocket_costs_what_repeated_rows_do(blobs):
    X, y = blobs(rows=200)
    copies = np.where(y == 0, 100, 1)

    def mean_cost(*data):
        fits = (Pocket(max_updates=100, random_state=seed).fit(*data) for seed in range(100))
        return np.mean([copies[fit.predict(X) != y].sum() for fit in fits])

    assert mean_cost(X, y, copies) == pytest.approx(
        mean_cost(X.repeat(copies, 0), y.repeat(copies)), rel=0.05
    )


def test_groups_choose_c_as_in_the_command(command):
    rng, subject = np.random.default_rng(0), np.arange(160) % 20
    X = rng.normal(size=(20, 30))[subject] + 0.01 * rng.normal(size=(160, 30))
    np.savetxt("rows.csv", np.c_[X, subject, subject % 2], delimiter=",")
    chosen = SoftSVM(C="cv").fit(X, subject % 2, groups=[f"s{-each}" for each in subject]).C_
    assert f"C = {chosen:g} " in command("fit", "rows.csv", "--c", "cv", "--group", 31)
    assert chosen != SoftSVM(C="cv").fit(X, subject % 2).C_
    with pytest.raises(ValueError, match="groups has 3"):
        SoftSVM().fit(X, subject % 2, groups=[1, 2, 3])
    with pytest.raises(ValueError, match="groups has missing"):
        SoftSVM().fit(X, subject % 2, groups=np.where(subject, subject, np.nan))
