import gc

import numpy as np
import pytest
from conftest import Kind, host, require

import ternmd


def rows(*columns):
    table = np.column_stack([host(c).astype(np.int64) for c in columns])
    order = np.lexsort(table.T[::-1])
    return table[order], order


@pytest.mark.parametrize("full", [False, True])
def test_equals_vesin_on_random_cells(device, full):
    vesin = pytest.importorskip("vesin")
    name = "numpy" if device == "cpu" else "cupy"
    kind, random = Kind(name, require(device), pytest.importorskip(name)), np.random.default_rng(6)
    total = 0
    for trial in range(120):
        turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
        box = (np.diag(random.uniform(1, 6, 3)) + random.uniform(-0.4, 0.4, (3, 3))) @ turn
        periodic = [bool(trial >> axis & 1) for axis in range(3)]
        cutoff = random.uniform(2, 7) if trial % 3 == 0 else random.uniform(0.3, 1.5)
        count = random.integers(1, 20 if trial % 3 == 0 else 400)
        x = random.uniform(-1.5, 2.5, (count, 3)) @ box
        ij, s, d, r = vesin.NeighborList(cutoff=cutoff, full_list=full).compute(
            x, box, periodic, "PSDd"
        )
        if not full:  # vesin may give a pair in either direction
            keys = [ij[:, 1].astype(int) - ij[:, 0].astype(int), s.sum(axis=1), s[:, 2], s[:, 1]]
            turned = [8, 4, 2, 1] @ np.sign(keys) < 0
            ij[turned], s[turned], d[turned] = ij[turned, ::-1], -s[turned], -d[turned]
        search = ternmd.NeighbourList(cutoff, full=full)
        found = search(kind.array(x, "float64"), box, periodic, vectors=True, distances=True)
        (expected, theirs), (got, ours) = rows(ij, s), rows(found.pairs, found.shifts)
        np.testing.assert_array_equal(got, expected)
        np.testing.assert_allclose(host(found.vectors)[ours], d[theirs], atol=1e-12)
        np.testing.assert_allclose(host(found.distances)[ours], r[theirs], atol=1e-12)
        total += len(found)
    assert total > 50000


def test_results_are_of_the_positions_kind_and_outlive_the_search(kind):
    x = np.random.default_rng(1).uniform(0, 3, (200, 3)).astype("float32")
    d = (x[None] - x[:, None] + 1.5) % 3 - 1.5
    close = (np.linalg.norm(d, axis=2) < 0.7) & ~np.eye(200, dtype=bool)
    search = ternmd.NeighbourList(0.7, full=True)
    found = search(kind.array(x), [3, 3, 3], vectors=True)
    assert len(search(kind.array(x[:1]), [3, 3, 3], distances=True)) == 0
    del search
    gc.collect()
    assert all(kind.holds(a) for a in (found.pairs, found.shifts, found.offsets, found.vectors))
    np.testing.assert_array_equal(rows(found.pairs)[0], np.argwhere(close))
    np.testing.assert_array_equal(np.diff(host(found.offsets)), close.sum(axis=1))
    np.testing.assert_allclose(host(found.vectors), d[tuple(host(found.pairs).T)], atol=1e-6)


def test_a_skin_gives_the_same_list_with_new_distances(kind):
    search = ternmd.NeighbourList(1.0, skin=0.2)
    first = search(kind.array([[0, 0, 0], [1.1, 0, 0], [2.5, 0, 0]]))
    again = search(kind.array([[0, 0, 0], [1.05, 0, 0], [2.5, 0, 0]]), distances=True)
    assert again.pairs is first.pairs
    assert host(again.distances) == pytest.approx([1.05])
    moved = search(kind.array([[0, 0, 0], [1.6, 0, 0], [2.5, 0, 0]]))
    assert host(moved.pairs).tolist() == [[1, 2]]
    assert host(first.pairs).tolist() == [[0, 1]]


def test_takes_lists_and_strided_arrays():
    search = ternmd.NeighbourList(1.5)
    assert len(search([[0, 0, 0], [1, 0, 0], [3, 0, 0]])) == 1
    assert len(search(np.array([[0, 1, 3], [0, 0, 0], [0, 0, 0]], ">f4").T)) == 1
    assert len(search(np.zeros((0, 3)))) == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((np.zeros((4, 2)),), "shape"),
        ((np.full((4, 3), np.nan),), "not finite"),
        ((np.zeros((4, 3)), None, True), "needs a box"),
        ((np.zeros((4, 3)), np.ones((3, 3))), "plane"),
        ((np.zeros((4, 3)), [1, 2]), "shape of the box"),
    ],
)
def test_refuses(arguments, words):
    with pytest.raises(ValueError, match=words):
        ternmd.NeighbourList(1.0)(*arguments)
