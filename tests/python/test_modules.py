import numpy as np
import pytest
from conftest import host

import ternmd


def test_leapfrog_from_the_modules_equals_the_built_in(kind, peptide):
    system = peptide.with_settings(thermostat=None, barostat=None, remove_drift=False)
    built_in = ternmd.Simulation(system, device=kind.device)
    x, v = kind.array(built_in.positions()), kind.array(built_in.velocities())
    potential, leapfrog = ternmd.Potential(system), ternmd.Leapfrog(system)
    for _ in range(20):
        x, v = leapfrog.step(x, v, potential.forces(x))
    built_in.run(20)
    assert kind.holds(x) and kind.holds(potential.forces(x))
    np.testing.assert_allclose(host(x), built_in.positions(), atol=1e-4)
    assert potential.evaluate(x).energy == pytest.approx(built_in.observe().potential, abs=0.5)


def test_the_virial_is_the_energys_slope_in_the_box(argon):
    potential, x = ternmd.Potential(argon), argon.positions
    low, high = (potential.evaluate(x * s, argon.box * s).energy for s in (0.999, 1.001))
    assert 2 * np.trace(potential.evaluate(x).virial) == pytest.approx((high - low) / 0.002, 2e-3)


def test_a_box_wraps_and_shortens(kind):
    box = ternmd.PeriodicBox([[2, 0, 0], [1, 2, 0], [0, 0, 3]])
    x = kind.array([[2.5, 2.5, -1]])
    np.testing.assert_allclose(host(box.wrap(x)), [[1.5, 0.5, 2]])
    assert host(x).tolist() == ([[2.5, 2.5, -1]] if kind.name == "jax" else [[1.5, 0.5, 2]])
    np.testing.assert_allclose(
        host(box.shorten(kind.array([[1.25, 1.75, 2]]))), [[0.25, -0.25, -1]]
    )


def test_what_cannot_change_in_place_is_refused(peptide):
    constraints, x = ternmd.Constraints(peptide), peptide.positions.copy()
    for unfit in (x.astype(float), np.asfortranarray(x), peptide.velocities, x.tolist()):
        with pytest.raises(TypeError, match="in place"):
            constraints.project(x, unfit)
    with pytest.raises(ValueError, match="share memory"):
        constraints.correct(x, x.copy(), x)
