"""Density-guided runs beside those of gmx mdrun, on the example's peptide."""

import numpy as np
import pytest
from conftest import ROOT, call, program
from inputs import describe, differences
from outputs import energies, forces

import ternmd
from ternmd.density import Calculator, Map, Model

EXAMPLE = ROOT / "examples/peptide"
SOURCES = ["-f", "run.mdp", "-c", EXAMPLE / "conf.gro", "-p", EXAMPLE / "topol.top"]
BASE = """nsteps = 24
dt = 0.002
constraints = h-bonds
coulombtype = reaction-field
rcoulomb = 0.9
rvdw = 0.9
nstcalcenergy = 4
nstenergy = 4
nstfout = 24
"""
TERM = "Dens. fitting"


@pytest.fixture
def protein(peptide, tmp_path):
    """Writes a map of the peptide a little way off, which ends before some of its atoms do."""
    atoms = np.flatnonzero(~np.isin(peptide.labels["residue"], ["SOL", "NA", "CL"]))
    x = 10 * peptide.positions[atoms] + [1, -1.5, 0.7]
    origin = x.mean(axis=0).round() - 9
    model = Model(x - origin, np.full(len(x), 6), np.full(len(x), 200.0))
    values = Calculator((18, 18, 18), size=(18, 15, 18))(model) - 0.01
    Map(values, (18, 18, 18), origin=origin).write(tmp_path / "reference.mrc")
    return atoms


def prepare(folder, name, options):
    pairs = (word.split("=") for word in f"active=yes {options}".split())
    lines = [f"density-guided-simulation-{key} = {v.replace('_', ' ')}\n" for key, v in pairs]
    (folder / "run.mdp").write_text(BASE + "".join(lines[: None if options else 0]))
    call(folder, program("gmx"), "grompp", *SOURCES, "-maxwarn", 9, "-o", name)


def peer(folder, *words):
    call(folder, program("gmx"), "mdrun", "-ntmpi", 1, "-ntomp", 1, "-nb", "cpu", *words)


CORRELATION = "similarity-measure=cross-correlation force-constant=1e5"
ADAPTIVE = f"{CORRELATION} adaptive-force-scaling=yes adaptive-force-scaling-time-constant=0.05"
TURNED = "transformation-matrix=0.995_0.1_0_-0.1_0.995_0_0_0_1 shift-vector=-0.1_0.2_0.05"


@pytest.mark.parametrize(
    "options",
    [
        "force-constant=1e12",
        "similarity-measure=relative-entropy force-constant=1e5",
        CORRELATION,
        "similarity-measure=cross-correlation force-constant=1e3 atom-spreading-weight=charge "
        "normalize-densities=no group=MainChain",
        "atom-spreading-weight=mass normalize-densities=no force-constant=1e5 nst=4",
        f"force-constant=1e12 {TURNED}",
        f"{CORRELATION} gaussian-transform-spreading-width=0.13 {TURNED} "
        "gaussian-transform-spreading-range-in-multiples-of-width=3",
        f"{ADAPTIVE} nst=2",
    ],
)
def test_forces_and_energies_are_gromacss(protein, mdrun, tmp_path, options):
    prepare(tmp_path, "free", "")
    prepare(tmp_path, "guided", options)
    text = ternmd.load_gromacs(EXAMPLE / "topol.top", EXAMPLE / "conf.gro", tmp_path / "run.mdp")
    stored = ternmd.load(tmp_path / "guided.tpr")
    assert [d for d in differences(describe(text), describe(stored)) if "seed" not in d] == []
    found = []
    for engine, name in ((mdrun, "ours"), (lambda *words: peer(tmp_path, *words), "theirs")):
        engine("-s", "free", "-deffnm", "free", "-nsteps", 0)
        engine("-s", "guided", "-deffnm", name)
        found.append(forces(tmp_path, name) - forces(tmp_path, "free"))
    size = np.abs(found[1]).max()
    assert size > 10 and np.abs(np.delete(found[0], protein, axis=0)).max() < 0.01
    np.testing.assert_allclose(*found, rtol=0, atol=1e-4 * size + 2e-3)
    ours, theirs = energies(tmp_path, "ours"), energies(tmp_path, "theirs")
    np.testing.assert_allclose(ours[TERM], theirs[TERM], rtol=1e-4)
    rounding = 1e-5 * max(abs(theirs["Coulomb (SR)"][0]), abs(theirs[TERM][0]))
    np.testing.assert_allclose(ours["Potential"], theirs["Potential"], rtol=0, atol=rounding)
    assert ours["Pressure"][0] == pytest.approx(theirs["Pressure"][0], abs=3)


def test_a_continuation_has_the_same_bytes(protein, mdrun, tmp_path):
    prepare(tmp_path, "g", f"{ADAPTIVE} nst=2")
    mdrun("-s", "g", "-deffnm", "whole")
    for steps in (13, 14):
        mdrun("-s", "g", "-deffnm", "parts", "-nsteps", steps)
        mdrun("-s", "g", "-deffnm", "parts", "-cpi")
        assert (tmp_path / "parts.trr").read_bytes() == (tmp_path / "whole.trr").read_bytes()
    mdrun(*SOURCES, "-deffnm", "text")
    assert (tmp_path / "text.trr").read_bytes() == (tmp_path / "whole.trr").read_bytes()


def test_either_engine_continues_the_other(protein, mdrun, tmp_path):
    prepare(tmp_path, "g", ADAPTIVE)
    engines = mdrun, lambda *words: peer(tmp_path, *words)
    mdrun("-s", "g", "-deffnm", "whole")
    for name, (first, second) in (("a", engines), ("b", engines[::-1])):
        first("-s", "g", "-deffnm", name, "-nsteps", 12)
        second("-s", "g", "-deffnm", name, "-cpi")
        found, expected = (energies(tmp_path, run)[TERM][-1] for run in (name, "whole"))
        assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("reference-density-filename=none.mrc", "none.mrc"),
        ("force-constant=1e30", "lower density-guided-simulation-force-constant"),
        ("gaussian-transform-spreading-width=90", "the spreading width is"),
        ("group=SOL atom-spreading-weight=charge", "weights add up to 0"),
    ],
)
def test_what_cannot_run_is_named(protein, mdrun, tmp_path, options, words):
    prepare(tmp_path, "g", options)
    assert words in mdrun("-deffnm", "g", fails=True)
