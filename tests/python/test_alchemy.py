"""Alchemical runs beside those of gmx mdrun."""

import re
import shutil

import numpy as np
import pytest
from conftest import ROOT, call, program
from inputs import describe, differences
from outputs import energies, forces, settings

import ternmd

EXAMPLE, DATA = ROOT / "examples/hydration", ROOT / "tests/prepare/data"
ONE_LAMBDA = "; ".join(f"{k}-lambdas=" for k in ("mass", "coul", "vdw", "bonded", "restraint"))
STATELESS = f"{ONE_LAMBDA}; init-lambda-state=; sc-coul="
FLEXIBLE = "constraints=none; define=; dt=0.0005"
COUPLED = "define=; couple-moltype=Ethanol"
BATHS = "tcoupl=berendsen; tc-grps=System; tau-t=0.5; ref-t=300; nsttcouple=5"
PISTON = f"{BATHS}; pcoupl=berendsen; ref-p=1; compressibility=4e-5; tau-p=1; nstpcouple=5"
CASES = [
    "",
    f"{FLEXIBLE}; integrator=md-vv; sc-power=2; sc-sigma=0.33; dhdl-print-energy=potential",
    "constraints=all-bonds; define=-DRIGID; calc-lambda-neighbors=1; init-lambda-state=2",
    f"{PISTON}; vdw-modifier=force-switch; rvdw-switch=0.7; dhdl-print-energy=total",
    "vdw-modifier=potential-switch; rvdw-switch=0.6; rvdw=0.8",
    "define=-DEVERY; dhdl-derivatives=no",
    "coulombtype=reaction-field; epsilon-rf=50; init-lambda-state=0",
    "sc-coul=no; coul-lambdas=0 0 1 1; init-lambda-state=1",
    f"{ONE_LAMBDA}; fep-lambdas=0.3 0.5 0.6; sc-alpha=0",
    f"{STATELESS}; init-lambda=0.4",
    f"{STATELESS}; init-lambda=0.1; delta-lambda=0.02; {FLEXIBLE}",
    f"delta-lambda=-0.01; {FLEXIBLE}",
    f"{COUPLED}; couple-lambda1=none",
    f"{COUPLED}; couple-lambda0=vdw; couple-intramol=yes; init-lambda-state=3",
]


def gmx(folder, *words):
    return call(folder, program("gmx"), "-quiet", *words)


def sources(folder, changes):
    (folder / "run.mdp").write_text(settings(DATA / "mutant.mdp", changes))
    topology = EXAMPLE / "topol.top" if "Ethanol" in changes else DATA / "mutant.top"
    return "-f", "run.mdp", "-p", topology, "-c", EXAMPLE / "conf.gro", "-r", EXAMPLE / "conf.gro"


def prepare(folder, changes):
    gmx(folder, "grompp", *sources(folder, changes), "-maxwarn", 9, "-o", "run.tpr")


def load(folder, changes):
    words = sources(folder, changes)
    return ternmd.load_gromacs(words[3], words[5], folder / "run.mdp", restraints=words[7])


def peer(folder, *words):
    gmx(folder, "mdrun", "-s", "run.tpr", "-ntmpi", 1, "-ntomp", 1, "-nb", "cpu", *words)


def table(path):
    headings = re.findall(r'^@ (?:subtitle|s\d+ legend) +"(.*)"', path.read_text(), re.MULTILINE)
    return headings, np.loadtxt(path, comments=["#", "@"], ndmin=2)


def assert_same_tables(folder):
    (ours, found), (theirs, expected) = (table(folder / f"{n}.xvg") for n in ("ours", "theirs"))
    assert ours == theirs
    np.testing.assert_allclose(found, expected, rtol=3e-4, atol=0.05)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("changes", CASES)
def test_forces_energies_and_dhdl_are_gromacss(mdrun, tmp_path, changes):
    prepare(tmp_path, changes)
    expected = describe(ternmd.load(tmp_path / "run.tpr"))
    assert not list(differences(describe(load(tmp_path, changes)), expected))
    peer(tmp_path, "-deffnm", "theirs", "-notunepme")
    mdrun("-s", "run.tpr", "-deffnm", "ours", "-notunepme")
    np.testing.assert_allclose(forces(tmp_path, "ours"), forces(tmp_path, "theirs"), 1e-4, 0.2)
    assert_same_tables(tmp_path)
    ours, theirs = energies(tmp_path, "ours"), energies(tmp_path, "theirs")
    assert [n for n in ours if n[0] == "d"] == [n for n in theirs if n[0] == "d"]
    for name, values in theirs.items():
        if not re.match(r"Vir-|Pres-|Pressure|#Surf|Constr|Conserved", name) and not (
            "EVERY" in changes and name in ("dVbonded/dl", "dVrestraint/dl")
        ):
            np.testing.assert_allclose(ours[name], values, 3e-4, 0.05, err_msg=name)
    if "reaction-field" not in changes:  # where GROMACS at 0 differs from its own state A
        np.testing.assert_allclose(ours["Pressure"], theirs["Pressure"], atol=10)


@pytest.mark.parametrize(
    ("start", "end"), [(0.88, 0.9), (0.89, 0.9), (0.7, 0.8), (0.831, 0.85), (0.87, 0.8911)]
)
def test_a_potential_switch_has_gromacss_pressure_correction(mdrun, tmp_path, start, end):
    prepare(tmp_path, f"vdw-modifier=potential-switch; rvdw-switch={start}; rvdw={end}; nsteps=0")
    peer(tmp_path, "-deffnm", "theirs", "-notunepme")
    mdrun("-s", "run.tpr", "-deffnm", "ours")
    ours, theirs = (energies(tmp_path, name)["Pres. DC"] for name in ("ours", "theirs"))
    np.testing.assert_allclose(ours, theirs, 3e-4)
    assert ("pressure is off by" in (tmp_path / "ours.log").read_text()) == (end - start < 0.05)


def test_a_rerun_has_gromacss_differences(mdrun, tmp_path):
    prepare(tmp_path, f"{COUPLED}; couple-lambda1=none; nstxout=10")
    mdrun("-s", "run.tpr", "-deffnm", "first")
    peer(tmp_path, "-deffnm", "theirs", "-rerun", "first.trr")
    mdrun("-s", "run.tpr", "-deffnm", "ours", "-rerun", "first.trr", "-notunepme")
    assert_same_tables(tmp_path)


def test_either_engine_continues_the_other(mdrun, tmp_path):
    prepare(tmp_path, f"{COUPLED}; couple-lambda1=none")
    peer(tmp_path, "-deffnm", "theirs", "-nsteps", 10)
    mdrun("-s", "run.tpr", "-deffnm", "ours", "-nsteps", 10, "-notunepme")
    peer(tmp_path, "-deffnm", "ours", "-cpi")
    mdrun("-s", "run.tpr", "-deffnm", "theirs", "-cpi", "-notunepme")
    assert_same_tables(tmp_path)
    prepare(tmp_path, f"{COUPLED}; couple-lambda1=none; init-lambda-state=2")
    assert "init-lambda-state" in mdrun("-s", "run.tpr", "-deffnm", "ours", "-cpi", fails=True)


def test_a_minimisation_finds_gromacss_energy(mdrun, tmp_path):
    prepare(tmp_path, "integrator=steep; nsteps=10; nstenergy=1; nstfout=0; constraints=none")
    peer(tmp_path, "-deffnm", "theirs")
    mdrun("-s", "run.tpr", "-deffnm", "ours", "-notunepme")
    ours, theirs = (energies(tmp_path, name)["Potential"] for name in ("ours", "theirs"))
    assert ours[-1] < ours[0] - 100 and ours[0] == pytest.approx(theirs[0], rel=1e-3)


def test_bar_reads_the_windows(tmp_path, device):
    shutil.copy(EXAMPLE / "md.mdp", tmp_path)
    with (tmp_path / "md.mdp").open("a") as file:
        file.write("init-lambda-state = 0\nld-seed = 1\n")
    system = ternmd.load_gromacs(EXAMPLE / "topol.top", EXAMPLE / "conf.gro", tmp_path / "md.mdp")
    windows = {tmp_path / str(k): system.with_lambda_state(k) for k in range(2)}
    assert not any(r.failure for r in ternmd.run_ensemble(windows, 1000, device=device))
    said = gmx(tmp_path, "bar", "-f", "0/dhdl.xvg", "1/dhdl.xvg")
    slopes = [table(folder / "dhdl.xvg")[1][:, 1].mean() for folder in windows]
    found = float(re.search(r"total .*DG +(\S+)", said)[1])
    assert found == pytest.approx(0.2 * np.mean(slopes), rel=0.1)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ("free-energy=expanded", "free-energy = expanded"),
        ("sc-function=gapsys", "sc-function = gapsys"),
        ("vdwtype=PME; DispCorr=no", "vdwtype = PME"),
        ("vdw-lambdas=0 1.5 1 1", "outside 0 to 1"),
        ("vdw-lambdas=0 1", "one for each state"),
        ("init-lambda-state=4", "there are 4 lambda states"),
        ("init-lambda=0.5", "either init-lambda or"),
        ("sc-coul=no", "bare charges"),
        ("delta-lambda=0.01", "perturbed masses or constraints"),
        (f"{STATELESS}; init-lambda=0.9; delta-lambda=0.01; constraints=; define=", "beyond 1"),
        ("couple-moltype=Mutant", "has a state B in the topology too"),
        ("couple-moltype=Nothing", "no molecule called Nothing"),
    ],
)
def test_what_cannot_run_is_named(tmp_path, changes, words):
    assert words in call(tmp_path, program("mdrun"), *sources(tmp_path, changes), fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["run.mdp"]
