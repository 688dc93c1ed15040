"""-multidir and replica exchange, on the example's ethanol in water."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, call, program
from outputs import energies, settings

import ternmd

EXAMPLE = ROOT / "examples/hydration"
SOURCES = ["-f", "md.mdp", "-c", EXAMPLE / "conf.gro", "-p", EXAMPLE / "topol.top"]
OUTPUTS = ["ener.edr", "traj_comp.xtc", "dhdl.xvg", "confout.gro"]
SHORT = "nsteps=200; nstenergy=10; nstcalcenergy=10; nstdhdl=10; nstxout-compressed=50"
LADDER = [f"init-lambda-state={k // 2}; ref-t={298 + 3 * k}" for k in range(4)]


def make(folder, cases):
    for k, changes in enumerate(cases):
        (folder / str(k)).mkdir(parents=True)
        text = settings(EXAMPLE / "md.mdp", f"{SHORT}; init-lambda-state=0; ld-seed={k}; {changes}")
        (folder / f"{k}/md.mdp").write_text(text)
    return [folder / str(k) for k in range(len(cases))]


def assert_same(ours, theirs, names=OUTPUTS):
    for one, other in zip(ours, theirs, strict=True):
        for name in names:
            assert (one / name).read_bytes() == (other / name).read_bytes(), one / name


def exchanges(folder):
    return re.findall(r"^Repl ex .*", (folder / "md.log").read_text(), re.MULTILINE)


def test_each_replica_has_the_bits_of_a_run_alone(mdrun, device, tmp_path):
    cases = ["nsteps=50", "init-lambda-state=5", "integrator=md; tcoupl=v-rescale"]
    together, alone = make(tmp_path / "together", cases), make(tmp_path / "alone", cases)
    for folder in together + alone:
        (folder / "plumed.dat").write_text("d: DISTANCE ATOMS=1,9\nPRINT ARG=d FILE=COLVAR\n")
    mdrun("-multidir", *together, *SOURCES, "-plumed", "-nsteps", 30)
    place = "-nb", "cpu" if device == "cpu" else "gpu", "-ntomp", 1
    call(together[1], program("mdrun"), *place, *SOURCES, "-plumed", "-cpi", "-nsteps", 10)
    mdrun("-multidir", *together, *SOURCES, "-plumed", "-cpi")
    for folder in alone:
        call(folder, program("mdrun"), *place, *SOURCES, "-plumed")
    assert_same(together, alone, [*OUTPUTS, "COLVAR"])


def test_a_failure_leaves_the_others_running(mdrun, tmp_path):
    folders = make(tmp_path, ["dt=0.05", "nstep=1", "nsteps=20"])
    said = mdrun("-multidir", "0", "1", "nowhere", "2", *SOURCES, fails=True)
    for words in (
        "0: the starting structure is unsound",
        "1: md.mdp, line",
        "nowhere: No such",
        "2: Perf",
    ):
        assert words in said
    assert (folders[2] / "confout.gro").exists()


def test_an_exchange_follows_the_energies_and_moves_the_configuration(mdrun, tmp_path):
    """Before the first exchange, each replica runs as it would alone."""
    cases = [f"{changes}; ref-p={1 + 200 * k}; nsteps=50" for k, changes in enumerate(LADDER)]
    together, alone = make(tmp_path / "together", cases), make(tmp_path / "alone", cases)
    mdrun("-multidir", *together, *SOURCES, "-replex", 50, "-nstlist", 25)
    mdrun("-multidir", *alone, *SOURCES, "-nstlist", 25)
    before, after = ([energies(f, "ener") for f in folders] for folders in (alone, together))
    rows = [np.loadtxt(f / "dhdl.xvg", comments=["#", "@"])[-1, 3:] for f in alone]

    def reduced(replica, source):
        work = (1 + 200 * replica) * before[source]["Volume"][-1] / 16.6054
        energy = before[source]["Potential"][-1] + rows[source][replica // 2] + work
        return energy / (ternmd.BOLTZMANN * (298 + 3 * replica))

    (line,) = exchanges(together[0])
    for k in (0, 2):
        cost = reduced(k, k + 1) + reduced(k + 1, k) - reduced(k, k) - reduced(k + 1, k + 1)
        logged = re.search(r" d = +(\S+)", (together[k] / "md.log").read_text())
        assert float(logged[1]) == pytest.approx(cost, abs=2e-3)
        swapped = f"{k} x  {k + 1}" in line
        assert swapped or cost > 0
        assert after[k]["Volume"][-1] == before[k + swapped]["Volume"][-1]
        assert after[k]["Temperature"][-1] / (298 + 3 * k) == pytest.approx(
            before[k + swapped]["Temperature"][-1] / (298 + 3 * (k + swapped)), rel=3e-3
        )
    assert "x" in line[8:]


@pytest.fixture(params=[(), ("-nex", 9)])
def exchanged(request, mdrun, tmp_path):
    """Folders of a whole run, and its options."""
    folders, words = make(tmp_path / "whole", LADDER), [*SOURCES, "-replex", 20, *request.param]
    mdrun("-multidir", *folders, *words)
    return folders, words


def test_any_number_of_ranks_writes_the_same(exchanged, device, tmp_path):
    launcher, (whole, words) = program("mpirun"), exchanged
    ranked = shutil.which("mdrun_mpi") or pytest.skip("no mdrun_mpi on PATH")
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    allowed |= {"OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_btl": "self,vader"}
    command = Path(ranked).with_name("mdrun"), "-nb", "cpu" if device == "cpu" else "gpu", *words
    for ranks in (2, 4):
        folders = make(tmp_path / str(ranks), LADDER)
        call(tmp_path, launcher, "-n", ranks, *command, "-multidir", *folders, **allowed)
        assert_same(folders, whole)
    (folders[3] / "md.mdp").unlink()
    said = call(tmp_path, launcher, "-n", 2, *command, "-multidir", *folders, fails=True, **allowed)
    assert said.count("another replica has failed") == 3


def test_a_killed_ensemble_continues_exactly(exchanged, mdrun, device, tmp_path):
    (whole, words), folders = exchanged, make(tmp_path / "killed", LADDER)
    words = ["-multidir", *folders, *words, "-cpi", "-cpt", 0]
    place = "-nb", "cpu" if device == "cpu" else "gpu"
    for turn, how in enumerate([signal.SIGKILL, signal.SIGTERM, signal.SIGKILL]):
        watched = folders[turn] / "state.cpt"
        seen = watched.exists() and watched.stat().st_mtime_ns
        with subprocess.Popen(list(map(str, [program("mdrun"), *place, *words]))) as process:
            while process.poll() is None and seen == (
                watched.exists() and watched.stat().st_mtime_ns
            ):
                time.sleep(0.001)
            process.send_signal(how)
        assert process.returncode in (0, -signal.SIGKILL)
    mdrun(*words)
    assert_same(folders, whole)
    assert exchanges(folders[0]) == exchanges(whole[0])


def test_replicas_go_back_to_the_checkpoint_that_all_have(exchanged, mdrun, tmp_path):
    (whole, words), folders = exchanged, make(tmp_path / "parts", LADDER)
    words = ["-multidir", *folders, *words, "-cpi"]
    mdrun(*words, "-nsteps", 30)
    (folders[1] / "state.cpt").unlink()
    alone = (folders[0] / "state.cpt").read_bytes()
    assert mdrun(*words, "-nsteps", 70, "-cpt", 0).count("Starting anew") == 3
    assert (folders[0] / "#state.cpt.1#").read_bytes() == alone
    os.replace(folders[2] / "state_prev.cpt", folders[2] / "state.cpt")
    assert mdrun(*words).count("Continuing from step 60") == 4
    assert_same(folders, whole)
    for name in ("state.cpt", "state_prev.cpt"):
        (folders[0] / name).unlink()
    assert "no checkpoint of one step" in mdrun(*words, fails=True)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ("", "nothing to exchange"),
        ("ref-t=310; nsteps=300", "first or last step"),
        ("ref-t=310; sc-alpha=0.3", "soft core"),
        ("ref-t=310; coulomb-modifier=none", "modifiers"),
        ("ref-t=310; ewald-rtol=1e-3", "Ewald tolerances"),
        ("ref-t=310; mass-repartition-factor=2", "masses"),
        ("ref-t=310; integrator=md; tcoupl=berendsen", "berendsen"),
    ],
)
def test_replicas_that_cannot_exchange_write_nothing(tmp_path, changes, words):
    folders = make(tmp_path, ["", changes])
    command = program("mdrun"), "-multidir", *folders, *SOURCES, "-replex", 10
    assert words in call(tmp_path, *command, fails=True)
    assert [path.name for path in tmp_path.glob("*/*")] == ["md.mdp"] * 2


def test_folders_must_be_apart(tmp_path):
    make(tmp_path, ["", ""])
    command = program("mdrun"), *SOURCES, "-multidir", "0"
    assert "names it twice" in call(tmp_path, *command, "1/../0", fails=True)
    assert "would write this" in call(tmp_path, *command, "1", "-g", tmp_path / "a", fails=True)


def test_python_writes_what_mdrun_does(exchanged, device, tmp_path):
    whole, words = exchanged
    systems = {
        tmp_path / f"python{k}": ternmd.load_gromacs(SOURCES[5], SOURCES[3], folder / "md.mdp")
        for k, folder in enumerate(whole)
    }
    for steps in (90, 200):
        how = {"exchange": 20, "trials": 9 * ("-nex" in words), "resume": True, "device": device}
        assert all(r.ns_per_day > 0 for r in ternmd.run_ensemble(systems, steps, **how))
    assert_same(systems, whole)


def test_exchange_keeps_each_temperatures_distribution(device, tmp_path):
    """Tethered atoms have a mean energy of 3/2 kT each. Accepting all would mix the two."""
    sites = 0.6 * np.indices((4, 4, 4)).reshape(3, -1).T + 0.3
    anchors = np.hstack([np.full((64, 3), 4000), sites, np.zeros((64, 3))])
    system = ternmd.System(sites, [2.4] * 3, 12).with_terms(
        "position_restraint", range(64), anchors
    )
    baths = {"integrator": "langevin", "tau_t": 0.1, "time_step": 0.005, "remove_drift": False}
    systems = {
        tmp_path / str(t): system.with_settings(temperature=t, seed=t, **baths) for t in (300, 345)
    }
    ternmd.run_ensemble(systems, 40000, energies_every=20, exchange=10, device=device)
    for folder in systems:
        mean = energies(folder, "ener")["Potential"][50:].mean()
        assert mean == pytest.approx(96 * ternmd.BOLTZMANN * int(folder.name), rel=0.015)
    assert 0.2 < np.mean(["x" in line[8:] for line in exchanges(folder)[::2]]) < 0.45
