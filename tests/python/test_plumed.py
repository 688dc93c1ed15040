"""mdrun -plumed: on the device beside PLUMED itself, and across restarts."""

import os
from pathlib import Path

import numpy as np
import pytest
from conftest import PEPTIDE, call, program

SCRIPT = """# All that Tern has
water: GROUP ATOMS=200-1100:3
WHOLEMOLECULES ENTITY0=1-60
a: COM ATOMS=1-20
b: CENTER ATOMS=30-50
d: DISTANCE ATOMS=a,b
DISTANCE LABEL=dc ATOMS=a,60 COMPONENTS
bend: ANGLE ATOMS=a,25,b
cross: ANGLE ATOMS=1,9,15,25
phi: TORSION ATOMS=5,7,9,15
wet: COORDINATION GROUPA=1-40 GROUPB=water R_0=0.3
near: COORDINATION GROUPA=1-30 GROUPB=31-60 PAIR SWITCH={EXP R_0=0.5 D_MAX=2}
METAD ...
  LABEL=m ARG=phi,d SIGMA=0.2,0.02 HEIGHT=5 PACE=4 BIASFACTOR=6
  GRID_MIN=-pi,0 GRID_MAX=pi,2 # comment
... METAD
m1: METAD ARG=bend SIGMA=0.1 HEIGHT=2 PACE=7 GRID_MIN=0 GRID_MAX=pi GRID_BIN=90 FILE=H1 FMT=%12.6f
r: RESTRAINT ARG=wet,phi AT=20,3 KAPPA=2,10 SLOPE=1,0
mv: MOVINGRESTRAINT ARG=dc.x,near STEP0=5 AT0=0,3 KAPPA0=100,1 STEP1=15 AT1=1,4 STEP2=30 KAPPA2=0,5
u: UPPER_WALLS ARG=d,cross AT=0.1,4 KAPPA=300,1 EXP=3,2 EPS=0.5,1 OFFSET=0.05,0
l: LOWER_WALLS ARG=dc.z AT=2 KAPPA=30 OFFSET=0.1
PRINT ARG=* STRIDE=2 FILE=COLVAR
PRINT ARG=mv.*,*.bias STRIDE=5 FILE=BIASES FMT=%10.5f
FLUSH STRIDE=10
"""
FILES = ("COLVAR", "BIASES", "HILLS", "H1")


@pytest.fixture
def kernel():
    beside = Path(program("plumed")).parents[1] / "lib/libplumedKernel.so"
    return os.environ.get("PLUMED_KERNEL", str(beside))


@pytest.fixture
def biased(mdrun, tmp_path):
    def run(script, *words, **options):
        (tmp_path / "plumed.dat").write_text(script)
        return mdrun("-s", PEPTIDE, "-plumed", *words, **{"PLUMED_KERNEL": ""} | options)

    return run


def take(folder, *names):
    texts = [(folder / name).read_text() for name in names]
    for name in names:
        (folder / name).unlink()
    return texts


def numbers(text):
    return np.loadtxt(text.splitlines(), ndmin=2)


def test_both_engines_write_the_same(biased, kernel, tmp_path):
    assert "Tern runs plumed.dat" in biased(SCRIPT, "-nsteps", 40)
    ours = take(tmp_path, *FILES, "confout.gro")
    said = biased(SCRIPT, "-nsteps", 40, "-plumed_engine", "plumed", PLUMED_KERNEL=kernel)
    assert "runs plumed.dat on the host: -plumed_engine asks" in said
    theirs = take(tmp_path, *FILES, "confout.gro")
    for a, b in zip(ours[:-1], theirs, strict=False):
        headings = [[row for row in text.splitlines() if row[0] == "#"] for text in (a, b)]
        assert headings[0] == headings[1]
        np.testing.assert_allclose(numbers(a), numbers(b), rtol=2e-3, atol=2e-3)
    assert [len(row) for row in ours[2].splitlines()] == [len(r) for r in theirs[2].splitlines()]
    boxes = [np.array(text.splitlines()[-1].split(), float) for text in (ours[-1], theirs[-1])]
    np.testing.assert_allclose(*boxes, atol=3e-5)


def test_both_engines_have_the_same_virial(biased, kernel, tmp_path):
    pyedr = pytest.importorskip("pyedr")
    script = "c: COORDINATION GROUPA=1-900:3 R_0=0.3\nd: DISTANCE ATOMS=1,50\n"
    script += "RESTRAINT ARG=c,d AT=0,0 SLOPE=3,500\n"
    virials = []
    for text, engine in (("", "tern"), (script, "tern"), (script, "plumed")):
        biased(text, "-nsteps", 0, "-plumed_engine", engine, PLUMED_KERNEL=kernel)
        columns = pyedr.edr_to_dict(str(tmp_path / "ener.edr"))
        virials.append(np.array([v[0] for name, v in columns.items() if name.startswith("Vir-")]))
    assert abs(virials[1] - virials[0]).max() > 100
    np.testing.assert_allclose(virials[1], virials[2], atol=1)


def test_a_continuation_has_the_same_bytes(biased, tmp_path):
    biased(SCRIPT, "-nsteps", 60)
    whole = take(tmp_path, *FILES, "confout.gro")
    biased(SCRIPT, "-nsteps", 28)
    with (tmp_path / "HILLS").open("a") as hills:
        hills.write("what a run wrote after its last checkpo")
    biased(SCRIPT, "-nsteps", 13, "-cpi")
    biased("RESTART\n" + SCRIPT, "-nsteps", 19, "-cpi", "-noappend")
    assert take(tmp_path, *FILES, "confout.part0003.gro") == whole


def test_both_engines_restart_from_hills_alike(biased, kernel, tmp_path):
    biased(SCRIPT, "-nsteps", 30)
    earlier = dict(zip(FILES, take(tmp_path, *FILES), strict=True))
    tables = []
    for engine in ("tern", "plumed"):
        for name, text in earlier.items():
            (tmp_path / name).write_text(text)
        biased("RESTART\n" + SCRIPT, "-nsteps", 8, "-plumed_engine", engine, PLUMED_KERNEL=kernel)
        tables.append(take(tmp_path, *FILES))
    for a, b, old in zip(*tables, earlier.values(), strict=True):
        assert a.startswith(old) and a.count("FIELDS") == 2
        np.testing.assert_allclose(numbers(a), numbers(b), rtol=2e-3, atol=2e-3)


def test_a_finer_grid_is_rebuilt_from_the_hills(biased, tmp_path):
    script = "d: DISTANCE ATOMS=1,50\nPRINT ARG=d FILE=D\n"
    script += "m: METAD ARG=d SIGMA=0.05 HEIGHT=1 PACE=3 GRID_MIN=0 GRID_MAX=2 GRID_BIN=400\n"
    biased(script, "-nsteps", 20)
    biased(script.replace("400", "500") + "PRINT ARG=d,m.bias FILE=C\n", "-nsteps", 0, "-cpi")
    ((_, d, bias),), hills = np.loadtxt(tmp_path / "C", ndmin=2), np.loadtxt(tmp_path / "HILLS")
    assert len(hills) == 6
    assert bias == pytest.approx(np.exp(-0.5 * ((hills[:, 1] - d) / 0.05) ** 2).sum(), rel=2e-3)


def test_gromacs_appends_to_a_biased_run(biased, tmp_path):
    biased(SCRIPT, "-nsteps", 10)
    call(
        tmp_path, program("gmx"), "mdrun", "-s", PEPTIDE, "-cpi", "-append", "-nsteps", 0, "-nt", 1
    )
    assert "Restarting from checkpoint, appending" in (tmp_path / "md.log").read_text()


def test_other_actions_go_to_plumed(biased, kernel, tmp_path):
    script = "g: GYRATION ATOMS=1-60\nv: VOLUME\nPRINT ARG=g FILE=G STRIDE=25\nPRINT ARG=v FILE=V\n"
    said = biased(script, "-nsteps", 130, PLUMED_KERNEL=kernel)
    assert "line 1: Tern has no action GYRATION" in said
    assert "no action GYRATION" in (tmp_path / "md.log").read_text()
    assert len(np.loadtxt(tmp_path / "G")) == 6
    (watched,) = take(tmp_path, "confout.gro")
    volumes, box = np.loadtxt(tmp_path / "V")[:, 1], watched.splitlines()[-1].split()
    assert np.ptp(volumes) > 0
    assert volumes[-1] == pytest.approx(np.prod(np.array(box[:3], float)), rel=2e-5)
    biased("", "-nsteps", 130)
    assert take(tmp_path, "confout.gro") == [watched]


def test_plumed_can_end_a_run(biased, kernel):
    script = "d: DISTANCE ATOMS=1,2\nCOMMITTOR ARG=d STRIDE=10 BASIN_LL1=0 BASIN_UL1=9\n"
    assert "PLUMED asks for it" in biased(script, "-nsteps", 100000, PLUMED_KERNEL=kernel)


def test_a_rerun_gives_what_the_driver_does(biased, kernel, tmp_path):
    script = "t: TORSION ATOMS=5,7,9,15\nc: COORDINATION GROUPA=1-300 R_0=0.2\nPRINT ARG=* FILE=C\n"
    biased("", "-nsteps", 0)
    tables = []
    for engine in ("tern", "plumed"):
        biased(script, "-rerun", "confout.gro", "-plumed_engine", engine, PLUMED_KERNEL=kernel)
        tables.append(numbers(*take(tmp_path, "C")))
    call(tmp_path, program("plumed"), "--no-mpi", "driver", "--igro", "confout.gro")
    np.testing.assert_allclose(tables, [numbers(*take(tmp_path, "C"))] * 2, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("d: DISTANCE ATOMS=1,2 TYPO=3\n", "PLUMED failed: ERROR in input to action DISTANCE"),
        ("e: ENERGY\nPRINT ARG=e FILE=E\n", "ENERGY is not supported"),
    ],
)
def test_plumeds_refusals_come_before_any_output(biased, kernel, tmp_path, script, words):
    assert words in biased(script, fails=True, PLUMED_KERNEL=kernel)
    assert not (tmp_path / "md.log").exists()
