import gc
import weakref

import numpy as np
import pytest
from conftest import ROOT, host

import ternmd


def anchored(system, stiffness):
    """Tethers every atom to its start with the built-in restraint."""
    n = len(system)
    parameters = np.hstack([np.full((n, 3), stiffness), system.positions, np.zeros((n, 3))])
    return system.with_terms("position_restraint", np.arange(n), parameters)


def test_a_tether_equals_the_built_in_one(kind, argon):
    built_in = ternmd.Simulation(anchored(argon, 50), device=kind.device)
    custom = ternmd.Simulation(argon, device=kind.device, arrays=kind.name)
    anchors = kind.array(argon.positions)

    def tether(frame):
        assert kind.holds(frame.positions) and kind.holds(frame.box)
        d = frame.positions - anchors
        frame.forces -= 50 * d
        if frame.needs_energy:
            frame.energy = 25 * (d * d).sum()

    custom.add_force(tether)
    for simulation in (built_in, custom):
        simulation.run(150)
    expected, found = built_in.observe(), custom.observe()
    assert found.terms["custom"] == pytest.approx(expected.terms["position_restraint"], rel=1e-4)
    assert np.isnan(found.pressure)
    np.testing.assert_allclose(host(custom.positions()), built_in.positions(), atol=2e-5)


def test_forces_add_up_and_a_given_virial_counts(kind, argon):
    simulation = ternmd.Simulation(argon, device=kind.device)
    before, forces = simulation.observe(), simulation.forces()
    virial = np.arange(9.0).reshape(3, 3)

    def uniform(frame):
        frame.forces = kind.array(np.ones((len(argon), 3)))
        frame.energy, frame.virial = 2.0, kind.array(virial)

    for _ in range(2):
        simulation.add_force(uniform, virial="given", arrays=kind.name)
    after = simulation.observe()
    assert after.potential == pytest.approx(before.potential + 4, abs=1e-4)
    np.testing.assert_allclose(after.virial - before.virial, virial + virial.T, atol=1e-4)
    np.testing.assert_allclose(simulation.forces(), forces + 2, atol=1e-4)


def test_forces_on_virtual_sites_are_handed_on(device):
    system = ternmd.load(ROOT / "tests/bonded/data/rare.tpr").with_settings(barostat=None)
    simulation, sites = ternmd.Simulation(system, device=device), system.masses == 0
    before = simulation.forces()
    simulation.add_force(lambda frame: frame.forces.__setitem__(sites, [100, 0, 0]))
    added = simulation.forces() - before
    assert sites.any() and not added[sites].any()
    np.testing.assert_allclose(added.sum(axis=0), [100 * sites.sum(), 0, 0], atol=0.1)


def test_an_exception_reaches_the_caller_and_the_run_goes_on(kind, argon):
    class Refusal(Exception):
        pass

    refused = {13}

    def once(frame):
        frame.forces = -frame.positions
        if frame.step in refused:
            raise Refusal(refused.pop())

    simulation, whole = (ternmd.Simulation(argon, device=kind.device) for _ in "ab")
    for each in (simulation, whole):
        each.add_force(once, arrays=kind.name)
    with pytest.raises(Refusal, match="13") as caught:
        simulation.run(30)
    assert caught.traceback[-1].name == "once" and simulation.step == 13
    simulation.run(17)
    whole.run(30)
    np.testing.assert_array_equal(simulation.positions(), whole.positions())


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda frame: -frame.positions, TypeError, "returns None"),
        (lambda frame: setattr(frame, "force", 0), AttributeError, "force"),
        (lambda frame: setattr(frame, "forces", np.ones(3)), ValueError, "shape of the forces"),
        (lambda frame: setattr(frame, "virial", np.eye(3)), ValueError, "virial='given'"),
        (lambda frame: frame.forces.fill(np.nan), ternmd.UnstableError, "custom force"),
    ],
)
def test_mistakes_are_not_silent(device, argon, function, error, words):
    simulation = ternmd.Simulation(argon, device=device)
    simulation.add_force(function)
    with pytest.raises(error, match=words):
        simulation.run(3)
    simulation.remove_forces()
    simulation.run(3)
    assert simulation.step == 3


def test_a_force_cannot_use_its_simulation_or_hide_from_a_barostat(peptide):
    simulation = ternmd.Simulation(peptide)
    with pytest.raises(ValueError, match="barostat needs the virial"):
        simulation.add_force(lambda frame: None)
    simulation.add_force(lambda frame: simulation.run(1), virial="given")
    with pytest.raises(ValueError, match="cannot use its simulation"):
        simulation.run(1)


def test_a_kept_array_keeps_its_memory_and_no_longer(kind, argon):
    simulation, kept = ternmd.Simulation(argon, device=kind.device, arrays=kind.name), []
    simulation.add_force(lambda frame: kept.append(frame.positions))
    simulation.run(1)
    handle = weakref.ref(simulation._handle)
    del simulation
    gc.collect()
    np.testing.assert_array_equal(host(kept[0]), argon.positions)
    kept.clear()
    gc.collect()
    assert handle() is None


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_waits_for_work_on_the_users_stream(name, argon):
    """The positions are written only after a long kernel, on a stream that blocks no other."""
    if not ternmd.has_gpu():
        pytest.skip("no GPU")
    xp = pytest.importorskip(name)
    simulation = ternmd.Simulation(argon, device="cuda", arrays=name)
    x, ones = simulation.positions(), xp.zeros_like(simulation.positions())
    simulation.add_force(lambda frame: setattr(frame, "forces", ones))
    stream = xp.cuda.Stream() if name == "torch" else xp.cuda.Stream(non_blocking=True)
    where = {"device": "cuda"} if name == "torch" else {}
    with xp.cuda.stream(stream) if name == "torch" else stream:
        large = xp.ones(2**28, dtype=xp.float32, **where)
        for array in (x, ones):
            for _ in range(20):
                large *= 1.0
            array += 1
            if array is x:
                simulation.set_state(positions=x)
        total = host(simulation.forces()).sum(axis=0)
    np.testing.assert_array_equal(host(simulation.positions()), argon.positions + np.float32(1))
    np.testing.assert_allclose(total, len(argon), atol=0.1)
