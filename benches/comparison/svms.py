"""The hard and the soft margin against their peers, on one core."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import marginlab
import numpy as np
from scipy import sparse

from . import cases, rivals
from .cases import Case, Setup
from .results import Result
from .rivals import Plane, margins, plane_of
from .timing import Attempt, Contest, Peer, apart, ours, race

PEERS_GAP = 1e-4
PRICES = (0.01, 1.0, 100.0)
# Snap ML's tolerance is on the change in the weights, so its settings are counts of passes.
SNAP_PASSES = (2, 3, 4, 6, 8, 11, 16, 23, 32, 45, *(2**power for power in range(6, 24)))
# With more stored values than this, Clarabel needs several times the limit. So does LIBSVM for a
# soft margin, which has many support vectors.
MANY_VALUES = 2_000_000


def ladder(solve: Callable[[float], Any], loosest: float = 1.0) -> list[Attempt]:
    """A peer's tolerances, from loose to tight, in steps of about three."""
    return [partial(solve, loosest * 10 ** (-step / 2)) for step in range(12)]


def patience(seconds: float, limit: float) -> float:
    """What a peer gets for one attempt where marginlab took `seconds`: always enough to beat it."""
    return max(min(limit, max(0.25, 30 * seconds)), 2 * seconds)


def objective(case: Case, c: float, plane: Plane, penalised: bool = False) -> float:
    """½‖w‖² + C·Σ hinge, computed here for both sides."""
    norm = plane[0] @ plane[0] + penalised * plane[1] ** 2
    return float(norm / 2 + c * np.maximum(0, 1 - margins(case, plane)).sum())


def near(case: Case, c: float, best: Plane, penalised: bool) -> Callable[[Plane | None], bool]:
    """The check that a plane is within the peers' gap of marginlab's."""
    optimum = objective(case, c, best, penalised)

    def agrees(plane: Plane | None) -> bool:
        found = objective(case, c, plane, penalised) if plane else np.inf
        assert penalised or not found < optimum * (1 - 2e-6), "a peer beat the certified optimum"
        return found * (1 - PEERS_GAP) <= optimum

    return agrees


def penalised_check(case: Case, c: float) -> Callable[[Plane | None], bool]:
    """For peers that penalise the bias. What this optimum lacks in precision is to their good."""
    model = marginlab.SoftSVM(C=c / 2, tol=PEERS_GAP / 10)
    mirrored = case.mirrored()
    weights, _ = plane_of(apart(partial(model.fit, mirrored.x, mirrored.y)))
    return near(case, c, (weights[:-1], weights[-1]), penalised=True)


def descents(case: Case, c: float) -> dict[str, list[Attempt]]:
    """The peers that penalise the bias. ReHLine takes only dense rows."""
    peers: dict[str, list[Attempt]] = {}
    if not sparse.issparse(case.x):
        peers["ReHLine"] = ladder(partial(rivals.rehline_svm, case.lifted(), case.y, c))
    peers["LIBLINEAR"] = ladder(partial(rivals.liblinear, case, c))
    peers["Snap ML"] = [partial(rivals.snap, case, c, passes) for passes in SNAP_PASSES]
    return peers


def _is_large(case: Case) -> bool:
    return bool((case.x.nnz if sparse.issparse(case.x) else np.count_nonzero(case.x)) > MANY_VALUES)


def _clarabel(case: Case, c: float | None, agrees: Callable[[Any], bool]) -> dict[str, Peer]:
    attempts: list[Attempt] = [partial(rivals.conic, case, c, 10.0**-power) for power in (3, 4, 5, 6, 8, 10)]
    return {} if _is_large(case) else {"Clarabel": (attempts, agrees)}


def _soft(case: Case, c: float, limit: float, clarabel_first: bool) -> Result:
    seconds, model = ours(partial(marginlab.SoftSVM(C=c).fit, case.x, case.y))
    loose, rough = ours(partial(marginlab.SoftSVM(C=c, tol=PEERS_GAP).fit, case.x, case.y))
    free = near(case, c, plane_of(model), penalised=False)
    assert model.status_ == "optimal", f"marginlab ended {model.status_}"
    assert free(plane_of(rough)), "marginlab missed the peers' gap"

    penalised, clarabel = penalised_check(case, c), _clarabel(case, c, free)
    peers: dict[str, Peer] = {name: (attempts, penalised) for name, attempts in descents(case, c).items()}
    # The likely winner goes first, which shortens the wait for the others.
    peers = clarabel | peers if clarabel_first else peers | clarabel
    if not _is_large(case):
        peers["LIBSVM"] = (ladder(partial(rivals.libsvm, case, c)), free)
    return Result(seconds, race(peers, patience(seconds, limit)), loose)


def _hard(case: Case, limit: float) -> Result:
    """A peer must come within 10⁻³ of the margin, or find as well that there is none."""

    def solve() -> Plane | None:
        try:
            model = marginlab.HardSVM().fit(case.x, case.y)
        except marginlab.NotSeparableError:
            return None
        assert model.status_ == "optimal", f"marginlab ended {model.status_}"
        return plane_of(model)

    def margin(plane: Plane) -> float:
        return float(margins(case, plane).min() / np.linalg.norm(plane[0]))

    def overlap(plane: Plane | None) -> bool:
        assert not (plane and margin(plane) > 0), "a peer separated the rows"
        return plane is None

    seconds, widest = ours(solve)
    if widest is None:
        return Result(seconds, race(_clarabel(case, None, overlap), patience(seconds, limit)))
    best = margin(widest)

    def agrees(plane: Plane | None) -> bool:
        found = margin(plane) if plane else 0
        assert not found > best * (1 + 1e-6), "a peer found a wider margin"
        return found >= best * (1 - 1e-3)

    # No dual weight exceeds 1/margin², so this C is a hard margin. LIBLINEAR's bias is nearly
    # free only if it is scaled up.
    c = 2 / best**2
    peers: dict[str, Peer] = {
        **_clarabel(case, None, agrees),
        "LIBSVM": (ladder(partial(rivals.libsvm, case, c), 1e-2), agrees),
        "LIBLINEAR": (ladder(partial(rivals.liblinear, case, c, bias_scale=10), 1e-2)[:5], agrees),
    }
    return Result(seconds, race(peers, patience(seconds, limit)))


def _priced(setup: Setup, job: str, case: Case, prices: Iterable[float]) -> Iterator[Contest]:
    for c in prices:
        clarabel_first = job == "soft-tables" or (c > 1 and len(case.y) < 2000)
        yield job, f"{case.name}, C = {c:g}", partial(_soft, case, c, setup.limit, clarabel_first)


def hard(setup: Setup) -> Iterator[Contest]:
    """On separable rows."""
    real = (case for case in cases.real(setup.data) if case.separable)
    for case in itertools.chain(real, cases.separable(setup)):
        yield "hard", case.name, partial(_hard, case, setup.limit)


def soft_dense(setup: Setup) -> Iterator[Contest]:
    """The large shapes get only the two settings at which a peer is likeliest to finish."""
    for case in cases.real(setup.data):
        if not sparse.issparse(case.x):
            yield from _priced(setup, "soft-dense", case, PRICES)
    shapes = cases.shapes(setup)
    for shape in shapes[:3]:
        for kind in ("narrow", "noisy", "noisy unscaled"):
            yield from _priced(setup, "soft-dense", cases.gaussian(setup, shape, kind), PRICES)
    for shape in shapes[3:]:
        for kind, c in [("noisy", 0.01), ("narrow", 1.0)]:
            yield from _priced(setup, "soft-dense", cases.gaussian(setup, shape, kind), [c])


def soft_wide(setup: Setup) -> Iterator[Contest]:
    """Images and embeddings."""
    for case in cases.digits(setup):
        yield from _priced(setup, "soft-mnist", case, (0.01, 0.05, 0.3))
    yield from _priced(setup, "soft-embeddings", cases.embeddings(setup), (0.1, 3.0))


def soft_sparse(setup: Setup) -> Iterator[Contest]:
    """Rows on one scale, which suit coordinate descent."""
    for case in cases.real(setup.data):
        if sparse.issparse(case.x):
            yield from _priced(setup, "soft-sparse", case, PRICES)
    drawn = setup.size(10_000, 30_000), setup.size(30_000, 80_000)
    for shape in (drawn, (setup.size(100_000), setup.size(1_000_000))):
        for kind in ("uniform", "word-like"):
            yield from _priced(setup, "soft-sparse", cases.words(setup, shape, kind), PRICES)


def tables(setup: Setup) -> Iterator[Contest]:
    """Each table gets the hard margin or its verdict, C = 1, and one of the two ends of C's range."""
    for place, case in enumerate(cases.tables(setup)):
        yield "hard-tables", case.name, partial(_hard, case, setup.limit)
        yield from _priced(setup, "soft-tables", case, (1.0, 1e-4 if place % 2 else 1e6))
