import copy
import ctypes
import pickle
import subprocess

import numpy as np
import pytest
from conftest import ROOT

import ternmd
from ternmd import _api

COULOMB = 138.935457644382


def test_rock_salt_from_arrays_has_the_madelung_energy():
    sites = np.indices((8, 8, 8)).reshape(3, -1).T
    salt = ternmd.System(0.282 * sites, [2.256] * 3, 30, charges=(-1.0) ** sites.sum(axis=1))
    for system in (salt, salt.with_settings(cutoff=0.7)):
        energy = ternmd.Potential(system).evaluate(system.positions).energy
        assert -energy * 0.282 / (COULOMB * 256) == pytest.approx(1.747565, rel=3e-4)


def test_pairs_terms_and_exclusions():
    x = [[0, 0, 0], [0.4, 0, 0], [0.4, 0.2, 0]]
    system = ternmd.System(x, [4, 4, 4], 10, sigma=[0.2, 0.4, 0.3], epsilon=[1, 4, 1])
    system = system.with_exclusions([[0, 2]]).with_exclusions(np.array([[2, 1]]))
    system = system.with_terms("bond", [[1, 2]], [0.1, 600]).with_terms(
        "bond", [[0, 1]], [[0.5, 200]]
    )
    system = system.with_terms("angle", [[0, 1, 2]], [2.0, 10])
    lj = [4 * 2 * ((0.3 / r) ** 12 - (0.3 / r) ** 6) for r in (0.4, 1.0)]
    expected = {"bond": 3 + 1, "angle": 5 * (2 - np.pi / 2) ** 2, "lj": lj[0] - lj[1]}
    assert ternmd.Potential(system).evaluate(x).terms == pytest.approx(expected, rel=1e-4)


def test_rigid_molecules_stay_rigid_and_count_their_freedom():
    x = [[1, 1, 1], [1.08, 1.06, 1], [0.92, 1.06, 1], [2, 2, 2], [2.15, 2, 2]]
    system = ternmd.System(x, [4, 4, 4], [16, 1, 1, 12, 12]).with_settings(remove_drift=False)
    system = system.with_waters([[0, 1, 2]], 0.1, 0.16).with_constraints([[3, 4]], 0.15)
    simulation = ternmd.Simulation(system.with_random_velocities(300))
    simulation.run(200)
    end, seen = simulation.positions(), simulation.observe()
    lengths = np.linalg.norm(end[[0, 1, 3]] - end[[1, 2, 4]], axis=1)
    np.testing.assert_allclose(lengths, [0.1, 0.16, 0.15], atol=1e-5)
    assert 2 * seen.kinetic / (ternmd.BOLTZMANN * seen.temperature) == pytest.approx(6 + 5)


def test_a_system_never_changes(peptide):
    x = peptide.positions + 1
    other = copy.deepcopy(peptide).with_state(positions=x).with_settings(time_step=0.001)
    x += 1
    np.testing.assert_array_equal(other.positions, peptide.positions + 1)
    assert (peptide.time_step, other.time_step) == (0.002, 0.001)
    assert peptide.labels[-1]["residue"] == "SOL"
    with pytest.raises(ValueError, match="read-only"):
        peptide.masses[0] = 0
    with pytest.raises((TypeError, ValueError)):
        pickle.dumps(peptide)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda s: s.with_terms("spline", [[0, 1]], [1]), "angle"),
        (lambda s: s.with_terms("bond", [[0, 1]], [1]), "parameters of bond"),
        (lambda s: s.with_terms("bond", [[0, 2**32 + 1]], [1, 1]), "from 0 to 342"),
        (lambda s: s.with_exclusions([[0.5, 1]]), "whole numbers"),
        (lambda s: s.with_state(box=np.ones((3, 3))), "along x"),
        (lambda s: s.with_state(positions=np.zeros((2, 3))), r"\(343, 3\)"),
        (lambda s: ternmd.load(ROOT / "LICENSE"), "LICENSE"),
    ],
)
def test_refuses(argon, change, words):
    with pytest.raises(ValueError, match=words):
        change(argon)


def test_the_generated_declarations_agree_with_the_compiler(tmp_path):
    claims = ["#include <tern/tern.h>"]
    for name, item in vars(_api).items():
        if name.startswith("TERN_") and isinstance(item, int):
            claims.append(f'_Static_assert({name} == {item}, "");')
        if name.startswith("tern_") and isinstance(item, type):
            claims.append(f'_Static_assert(sizeof({name}) == {ctypes.sizeof(item)}, "");')
            for field, _ in getattr(item, "_fields_", []):
                offset = getattr(item, field).offset
                claims.append(f'_Static_assert(offsetof({name}, {field}) == {offset}, "");')
    (tmp_path / "claims.c").write_text("\n".join(claims))
    assert len(claims) > 500
    subprocess.run(["cc", "-fsyntax-only", f"-I{ROOT}/api", tmp_path / "claims.c"], check=True)
