import io
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import PEPTIDE, host

import ternmd


def test_has_the_bits_of_the_mdrun_that_comes_with_it(device, tmp_path):
    flags = ["-s", PEPTIDE, "-nb", device.replace("cuda", "gpu"), "-nt", "2", "-nsteps", "45"]
    mdrun = Path(ternmd.__file__).with_name("mdrun")
    subprocess.run([mdrun, *flags, "-deffnm", "md"], cwd=tmp_path, check=True)
    ours = ternmd.Simulation(PEPTIDE, device=device, threads=2)
    ours.run(45)
    theirs = ternmd.Simulation(PEPTIDE, device=device, threads=2, checkpoint=tmp_path / "md.cpt")
    assert (theirs.step, theirs.time) == (45, pytest.approx(0.09))
    np.testing.assert_array_equal(ours.velocities(), theirs.velocities())
    ours.save(tmp_path / "ours.cpt")
    for name in ("md", "ours"):
        more = ["-cpi", f"{name}.cpt", "-noappend", "-deffnm", f"{name}-more"]
        subprocess.run([mdrun, *flags, *more], cwd=tmp_path, check=True)
    first, second = (path.read_text() for path in tmp_path.glob("*-more*.gro"))
    assert first == second


def test_state_passes_in_the_users_arrays_and_order(kind, argon):
    simulation = ternmd.Simulation(argon, device=kind.device, arrays=kind.name)
    simulation.run(30)
    order = np.random.default_rng(0).permutation(len(argon))
    x, v, f = simulation.positions(), simulation.velocities(), simulation.forces()
    assert kind.holds(x) and kind.holds(v) and kind.holds(f)
    simulation.set_state(
        positions=kind.array(host(x)[order]), velocities=host(v)[order].astype(float)
    )
    np.testing.assert_array_equal(host(simulation.positions()), host(x)[order])
    np.testing.assert_array_equal(host(simulation.velocities()), host(v)[order])
    np.testing.assert_allclose(host(simulation.forces()), host(f)[order], atol=1e-2)


def test_couples_to_the_temperature_and_pressure_asked_for(device, argon):
    baths = {"temperature": 100, "tau_t": 0.1, "pressure": 500, "compressibility": 2e-4}
    simulation = ternmd.Simulation(argon, device=device, time_step=0.01, tau_p=1, **baths)
    simulation.run(1000)
    seen = []
    simulation.add_reporter(lambda s: seen.append(s.observe()), every=20)
    simulation.run(3000)
    assert np.mean([o.temperature for o in seen]) == pytest.approx(100, abs=2)
    assert np.mean([o.pressure for o in seen]) == pytest.approx(500, abs=25)


def test_reporters_come_once_at_each_multiple(argon):
    simulation, steps, table = ternmd.Simulation(argon), [], io.StringIO()
    simulation.add_reporter(lambda s: steps.append(s.step), every=7)
    simulation.add_reporter(ternmd.EnergyTable(table), every=10)
    for count in (14, 0, 6, 10):
        simulation.run(count)
    assert steps == [0, 7, 14, 21, 28]
    columns = np.genfromtxt(io.StringIO(table.getvalue()), delimiter=",", names=True)
    assert columns["step"].tolist() == [0, 10, 20, 30]
    assert columns["potential"][-1] == pytest.approx(simulation.observe().potential)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("extension", ["xtc", "trr", "gro", "PDB"])
def test_mdanalysis_reads_trajectories(peptide, tmp_path, extension):
    mda = pytest.importorskip("MDAnalysis")
    path, simulation = tmp_path / f"päth x.{extension}", ternmd.Simulation(peptide)
    with ternmd.TrajectoryWriter(path) as writer:
        simulation.add_reporter(writer, every=5)
        simulation.run(0 if extension == "gro" else 10)
    frames = mda.coordinates.core.reader(str(path))
    assert len(frames) == (1 if extension == "gro" else 3)
    np.testing.assert_allclose(frames[-1].positions / 10, simulation.positions(), atol=6e-4)
    with pytest.raises(ValueError, match="closed"):
        simulation.run(5)


@pytest.fixture
def keyboard():
    """A shell's background job starts with SIGINT ignored, and Python leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("keyboard")
@pytest.mark.parametrize("with_force", [False, True])
def test_ctrl_c_stops_a_run_that_can_then_go_on(device, argon, with_force):
    interrupted, whole = (ternmd.Simulation(argon, device=device, threads=1) for _ in "ab")
    for simulation in (interrupted, whole) if with_force else ():
        simulation.add_force(lambda frame: setattr(frame, "forces", -frame.positions))
    threading.Timer(0.15, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        interrupted.run(10**6)
    interrupted.run(10)
    whole.run(interrupted.step)
    np.testing.assert_array_equal(interrupted.positions(), whole.positions())


def test_other_threads_run_during_a_step(peptide):
    simulation = ternmd.Simulation(peptide, device="cpu", threads=1)
    simulation._block, seen, interval = 1000, set(), sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        with ThreadPoolExecutor() as pool:
            job = pool.submit(simulation.run, 200)
            while not job.done():
                seen.add(simulation.step)
                time.sleep(0.001)
    finally:
        sys.setswitchinterval(interval)
    assert seen - {0, 200}


def test_shows_progress_unless_told_not_to(argon, capsys):
    simulation = ternmd.Simulation(argon)
    simulation.run(50, progress=False)
    simulation.run(50)
    assert capsys.readouterr().err == ""
    simulation.run(50, progress=True)
    assert "Step 50 of 50 on" in capsys.readouterr().err


def test_an_explosion_names_its_atoms(device, peptide):
    simulation = ternmd.Simulation(peptide, device=device, time_step=0.02, barostat=None)
    with pytest.raises(ternmd.UnstableError, match=r"at step \d+.*atoms? \d+ \("):
        simulation.run(200)
    assert np.isfinite(simulation.positions()).all()


@pytest.mark.parametrize(
    ("given", "error", "words"),
    [
        ({"temprature": 300}, TypeError, "no setting called temprature"),
        ({"thermostat": "andersen"}, ValueError, "v-rescale"),
        ({"integrator": "langevin"}, ValueError, "needs a temperature"),
        ({"tau_t": 1}, ValueError, "no effect"),
        ({"pressure": 1}, ValueError, "needs a thermostat"),
        ({"time_step": -1}, ValueError, "time_step"),
        ({"cutoff": 2}, (ValueError, ternmd.UnstableError), "box"),
        ({"device": "gpu"}, ValueError, "cuda"),
        ({"device": "cuda:99"}, ternmd.DeviceError, "cuda:99"),
        ({"arrays": "pandas"}, ValueError, "numpy"),
        ({"checkpoint": "absent.cpt"}, OSError, "absent.cpt"),
    ],
)
def test_refuses_by_name(argon, given, error, words):
    with pytest.raises(error, match=words):
        ternmd.Simulation(argon, **given)
