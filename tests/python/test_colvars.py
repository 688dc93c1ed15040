"""Values and derivatives beside those of `plumed driver`."""

import numpy as np
import pytest
from conftest import call, host, program

import ternmd

ATOMS = 120
CELLS = {
    "rectangular": np.diag([2.125, 2.5, 1.875]),
    "triclinic": np.array([[2.5, 0, 0], [0.875, 2.25, 0], [-1.125, 0.75, 1.75]]),
    "turned": np.array([[1.5, 1.25, -0.5], [3.0, 5.25, 0.25], [0.5, -0.75, 2.0]]),
    "open": None,
}
SWITCHES = {
    "RATIONAL R_0=0.3": dict(r0=0.3),
    "RATIONAL R_0=0.3 D_MAX=0.7": dict(r0=0.3, cutoff=0.7),
    "RATIONAL R_0=0.3 D_0=0.1 NN=5": dict(r0=0.3, d0=0.1, n=5),
    "RATIONAL R_0=0.4 NN=8 MM=14 D_MAX=1.4": dict(r0=0.4, n=8, m=14, cutoff=1.4),
    "RATIONAL R_0=0.3 D_0=0.2 NN=1 MM=4": dict(r0=0.3, d0=0.2, n=1, m=4),
    "EXP R_0=0.2 D_0=0.1": dict(form="exp", r0=0.2, d0=0.1),
    "EXP R_0=0.3 D_MAX=0.8 NOSTRETCH": dict(form="exp", r0=0.3, cutoff=0.8, stretch=False),
    "GAUSSIAN R_0=0.3 D_0=0.1 D_MAX=0.9": dict(form="gaussian", r0=0.3, d0=0.1, cutoff=0.9),
    "TANH R_0=0.4 D_0=0.2": dict(form="tanh", r0=0.4, d0=0.2),
    "SMAP R_0=0.4 A=3 B=5 D_MAX=1.2": dict(form="smap", r0=0.4, n=3, m=5, cutoff=1.2),
    "SMAP R_0=0.3 A=12 B=2 D_0=0.1": dict(form="smap", r0=0.3, n=12, m=2, d0=0.1),
    "CUBIC D_0=0.2 D_MAX=0.9": dict(form="cubic", d0=0.2, cutoff=0.9),
    "COSINUS R_0=0.7 D_0=0.2": dict(form="cosine", r0=0.7, d0=0.2),
    "Q R_0=0.01 REF=0.45": dict(form="q", r0=1.8 * 0.45),
    "Q R_0=1 REF=0.4 BETA=20 LAMBDA=1.5 D_MAX=0.7": dict(form="q", r0=0.6, beta=20, cutoff=0.7),
}
MODES = {
    "one group": (range(ATOMS), None, False),
    "the same twice": (range(ATOMS), range(ATOMS), False),
    "apart": (range(30), range(30, ATOMS), False),
    "overlapping": (range(70), range(40, ATOMS), False),
    "pairs": (range(ATOMS - 1), range(1, ATOMS), True),
}


def positions(cell):
    """A chain whose atoms lie up to two cells away."""
    rng = np.random.default_rng(1)
    x = np.cumsum(rng.normal(0, 0.3, (ATOMS, 3)), axis=0)
    return np.float32(x if cell is None else x + rng.integers(-2, 3, x.shape) @ cell)


def drive(folder, x, cell, actions, groups):
    """For actions labelled v0, v1...: the value, the gradient and the box derivative of each."""
    head = "0 0 0" if cell is None else " ".join(map(str, cell.ravel()))
    rows = "".join("X {!r} {!r} {!r}\n".format(*map(float, row)) for row in x)
    (folder / "x.xyz").write_text(f"{len(x)}\n{head}\n{rows}")
    for k in range(len(groups)):
        actions += f"PRINT ARG=v{k} FILE=v{k} FMT=%.15g\n"
        actions += f"DUMPDERIVATIVES ARG=v{k} FILE=d{k} FMT=%.15g\n"
    (folder / "p.dat").write_text(actions)
    call(folder, program("plumed"), "--no-mpi", "driver", "--ixyz", "x.xyz", "--plumed", "p.dat")
    for k, atoms in enumerate(groups):
        slopes, gradient = np.loadtxt(folder / f"d{k}")[:, 2].reshape(-1, 3), np.zeros(x.shape)
        np.add.at(gradient, atoms, slopes[:-3])
        yield np.loadtxt(folder / f"v{k}")[1], gradient, slopes[-3:]


def assert_agrees(ours, theirs, what):
    for a, b in zip((ours.value, ours.gradient, ours.box_derivative), theirs, strict=True):
        assert np.linalg.norm(host(a) - b) < 1e-5 * np.linalg.norm(b), what


def listed(atoms):
    return ",".join(str(atom + 1) for atom in atoms)


def on(device, x):
    return x if device == "cpu" else pytest.importorskip("cupy").array(x)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("mode", MODES)
def test_coordination_is_plumeds(mode, cell, device, tmp_path):
    first, second, pairs = MODES[mode]
    box, x = CELLS[cell], positions(CELLS[cell])
    groups = f"GROUPA={listed(first)}" + (f" GROUPB={listed(second)}" if second else "")
    actions = "".join(
        f"v{k}: COORDINATION {groups} {'PAIR' * pairs} SWITCH={{{switch}}}\n"
        for k, switch in enumerate(SWITCHES)
    )
    expected = drive(tmp_path, x, box, actions, [[*first, *(second or ())]] * len(SWITCHES))
    for (name, options), theirs in zip(SWITCHES.items(), expected, strict=True):
        variable = ternmd.Coordination(first, second, one_to_one=pairs, **options)
        assert_agrees(variable(on(device, x), box), theirs, name)


@pytest.mark.parametrize("cell", ["rectangular", "triclinic"])
def test_coordination_in_a_cell_list_is_plumeds(cell, device, tmp_path):
    box = 3 * CELLS[cell]
    x = np.float32(np.random.default_rng(2).random((5000, 3)) @ box)
    cases = [(range(5000), None), (range(3000), range(1000, 5000))]
    actions = (
        "v0: COORDINATION GROUPA=1-5000 SWITCH={RATIONAL R_0=0.3 D_MAX=0.8}\n"
        "v1: COORDINATION GROUPA=1-3000 GROUPB=1001-5000 SWITCH={RATIONAL R_0=0.3 D_MAX=0.8}\n"
    )
    expected = drive(tmp_path, x, box, actions, [[*a, *(b or ())] for a, b in cases])
    for groups, theirs in zip(cases, expected, strict=True):
        variable = ternmd.Coordination(*groups, r0=0.3, cutoff=0.8)
        assert_agrees(variable(on(device, x), box), theirs, groups)


@pytest.mark.parametrize("cell", ["rectangular", "triclinic", "open"])
def test_geometry_of_centres_is_plumeds(cell, device, tmp_path):
    box, x = CELLS[cell], positions(CELLS[cell])
    masses = 1.0 + np.arange(ATOMS) % 7
    groups = [np.arange(first, first + 9) for first in (0, 6, 12, 20)]
    actions = "".join(
        f"c{k}: CENTER ATOMS={listed(g)} WEIGHTS={','.join(map(str, masses[g]))}\n"
        for k, g in enumerate(groups)
    )
    actions += "v0: DISTANCE ATOMS=c0,c1\nv1: ANGLE ATOMS=c0,c1,c2\nv2: TORSION ATOMS=c0,c1,c2,c3\n"
    # PLUMED's derivatives are by the centres, which stand in for their first atoms here.
    ends = [[0, 6], [0, 6, 6, 12], [0, 6, 6, 12, 12, 20]]
    kinds = ternmd.Distance, ternmd.Angle, ternmd.Dihedral
    for k, (value, slopes, strain) in enumerate(drive(tmp_path, x, box, actions, ends)):
        gradient = np.zeros(x.shape)
        for g in groups:
            gradient[g] += np.outer(masses[g] / masses[g].sum(), slopes[g[0]])
        ours = kinds[k](*groups[: k + 2], masses=masses)(on(device, x), box)
        assert_agrees(ours, (value, gradient, strain), kinds[k])


def test_results_are_of_the_positions_kind(kind):
    x = kind.array([[0, 0, 0], [0.3, 0, 0], [2.7, 0, 0]])
    contacts = ternmd.Coordination([0], [1, 2], r0=0.3)(x, [3, 3, 3])
    distance = ternmd.Distance(0, 2)(x)
    assert kind.holds(contacts.gradient) and kind.holds(distance.gradient)
    assert float(contacts.value) == pytest.approx(1.0, abs=1e-5)
    assert host(contacts.gradient)[1:, 0] == pytest.approx([-5, 5], rel=1e-5)
    assert float(distance.value) == pytest.approx(2.7)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ternmd.Coordination([], r0=1), "no atoms"),
        (lambda: ternmd.Coordination([0, 1]), "r0 is 0"),
        (lambda: ternmd.Coordination([0, 3], r0=1), "atom 3"),
        (lambda: ternmd.Coordination([0, 1], form="step"), "form is 'step'"),
        (lambda: ternmd.Coordination([0, 1], r0=1, n=6, m=4), "the second higher"),
        (lambda: ternmd.Coordination([0], [1, 2], r0=1, one_to_one=True), "equally long"),
        (lambda: ternmd.Distance([0, 1], 2, masses=[1, 1]), "for each atom"),
        (lambda: ternmd.Distance([0, 1], 2, masses=[0, 0, 1]), "add up to 0"),
    ],
)
def test_mistakes_are_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()(np.eye(3))
