"""Each example beside what is built in. TERN_EXAMPLES names the folder with the built C ones."""

import os
import runpy
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from conftest import PEPTIDE, ROOT, host

import ternmd


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/python")
    return import_module


def compiled(name, *arguments, skip=0):
    if "TERN_EXAMPLES" not in os.environ:
        pytest.skip("TERN_EXAMPLES is not set")
    command = [Path(os.environ["TERN_EXAMPLES"]) / name.removesuffix("_cpu"), *arguments]
    return np.loadtxt(subprocess.check_output(command, text=True).splitlines(), skiprows=skip)


def test_the_readmes_first_run(tmp_path, monkeypatch, capsys):
    code = (ROOT / "README.md").read_text().split("```python\n")[1].split("```")[0]
    shutil.copytree(PEPTIDE.parent, tmp_path / "examples/peptide")
    (tmp_path / "first.py").write_text(code)
    monkeypatch.chdir(tmp_path)
    runpy.run_path("first.py")
    assert len(code.splitlines()) <= 10
    assert 280 < float(capsys.readouterr().out.splitlines()[-1].split(",")[4]) < 320


def test_triton_pairs(device, example):
    if device == "cpu" and os.environ.get("TRITON_INTERPRET") != "1":
        pytest.skip("Triton runs on a CPU only with TRITON_INTERPRET=1")
    pytest.importorskip("triton")
    pairs, (side, steps) = example("triton_pairs"), (7, 2) if device == "cpu" else (14, 200)
    custom = pairs.with_kernel(side, device)
    built_in = ternmd.Simulation(pairs.argon(side, pairs.EPSILON), device=device)
    for simulation in (custom, built_in):
        simulation.run(steps)
    assert custom.observe().potential == pytest.approx(built_in.observe().potential, rel=2e-5)
    np.testing.assert_allclose(host(custom.positions()), built_in.positions(), atol=2e-3)
    built_in.set_state(positions=host(custom.positions()))
    errors = np.abs(host(custom.forces()) - built_in.forces())
    assert np.quantile(errors, 0.99) < 0.01  # rounding moves a few pairs over the cut-off


def test_torch_restraint(device, example):
    pytest.importorskip("torch")
    e = example("torch_restraint")
    sprung = e.system.with_terms("spring", [[e.first, e.last]], [e.TARGET, e.STIFFNESS])
    custom, built_in = e.restrained(device), ternmd.Simulation(sprung, device=device)
    for simulation in (custom, built_in):
        simulation.run(40)
    found, expected = custom.observe(), built_in.observe()
    assert found.terms["custom"] == pytest.approx(expected.terms["spring"], rel=1e-4)
    assert found.pressure == pytest.approx(expected.pressure, abs=3)
    np.testing.assert_allclose(host(custom.positions()), built_in.positions(), atol=5e-4)


def test_baoab(device, example, peptide):
    """Without friction it follows velocity Verlet, and with it, it heats as `sd` does."""
    xp = np if device == "cpu" else pytest.importorskip("cupy")
    baoab, plain = example("baoab").Baoab, {"thermostat": None, "barostat": None}
    verlet = ternmd.Simulation(peptide, device=device, integrator="velocity-verlet", **plain)
    verlet.run(1)
    start = peptide.with_state(positions=verlet.positions(), velocities=verlet.velocities())
    ours = baoab(start, xp, 300, friction=0)
    for _ in range(20):
        ours.step()
    verlet.run(20)
    np.testing.assert_allclose(host(ours.x), verlet.positions(), atol=5e-4)

    bath = {"integrator": "langevin", "temperature": 400, "tau_t": 0.05, "barostat": None}
    ours, sd = baoab(start, xp, 400, friction=20), ternmd.Simulation(start, device=device, **bath)
    energies = []
    for step in range(400):
        ours.step()
        if step >= 200 and step % 10 == 0:
            sd.run(step - sd.step)
            seen, potential = sd.observe(), ours.potential.evaluate(ours.x).energy
            energies.append([ours.kinetic_energy() / seen.kinetic, potential / seen.potential])
    np.testing.assert_allclose(np.mean(energies, axis=0), 1, atol=0.03)


def test_radial_distribution(device, example, peptide, tmp_path):
    pytest.importorskip("matplotlib")
    if not shutil.which("gmx"):
        pytest.skip("no gmx")
    g = example("radial_distribution").RadialDistribution(peptide.labels["name"] == "OW")
    simulation = ternmd.Simulation(peptide, device=device)
    with ternmd.TrajectoryWriter(tmp_path / "run.trr") as writer:
        for reporter in (g, writer):
            simulation.add_reporter(reporter, every=20)
        simulation.run(100)
    g.plot(tmp_path / "rdf.png")
    options = ["-ref", "name OW", "-sel", "name OW", "-bin", "0.0002", "-rmax", "1", "-xvg", "none"]
    command = ["gmx", "rdf", "-f", "run.trr", "-s", PEPTIDE, *options]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    fine = np.loadtxt(tmp_path / "rdf.xvg")[:5000, 1]
    np.testing.assert_allclose(g.values(), fine.reshape(100, 50).mean(axis=1), atol=0.03)
    assert (tmp_path / "rdf.png").read_bytes().startswith(b"\x89PNG")


def test_fit_density(device, example, tmp_path, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    e = example("fit_density")
    rows = e.fit(2500, device)
    e.plot(rows, tmp_path / "fit.png")
    assert rows[0, 1] < 0.6 and rows[-1, 1] > 0.97 and rows[-1, 2] < 1.5
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_c_neighbours():
    assert compiled("neighbours").tolist() == [12, 6, 24, 12, 24, 8]


def test_c_custom_force(device, peptide):
    printed = compiled(f"custom_force_{device}", PEPTIDE, skip=1)
    built_in = ternmd.Simulation(peptide.with_terms("spring", [[0, 40]], [0.2, 800]), device=device)
    for step, energy, temperature in printed:
        built_in.run(int(step) - built_in.step)
        seen = built_in.observe()
        assert (energy, temperature) == pytest.approx(
            (seen.terms["spring"], seen.temperature), 1e-3
        )
    assert built_in.step == 60


def test_c_foreign_loop(device):
    printed = compiled(f"foreign_loop_{device}")
    x = np.array([[0, 0.1, 0.05], [0.08, 0.16, 0.05], [-0.08, 0.16, 0.05]]) + [0.297, 0, 0]
    water = ternmd.System(x, [5, 5, 5], [16, 1, 1]).with_waters([[0, 1, 2]], 0.1, 0.16)
    water = water.with_terms("position_restraint", range(3), [100, 200, 300, *[0] * 6])
    built_in = ternmd.Simulation(water, device=device, remove_drift=False, highest_temperature=1e3)
    for _ in range(20):
        built_in.run(10)
        built_in.set_state(velocities=0.98 * built_in.velocities())
    np.testing.assert_allclose(printed, built_in.positions(), atol=1e-3)
