"""The pull code beside that of gmx mdrun, on groups of water."""

import numpy as np
import pytest
from conftest import call, program

import ternmd

BASE = """nsteps = 30
dt = 0.002
tinit = 1
coulombtype = PME
rcoulomb = 0.8
rvdw = 0.8
nstcalcenergy = 10
nstenergy = 10
nstfout = 30
gen-vel = yes
gen-seed = 1
comm-mode = none
"""
GROUPS = """pull = yes
pull-nstxout = 5
pull-nstfout = 3
pull-print-com = yes
pull-print-ref-value = yes
pull-print-components = yes
pull-cylinder-r = 0.9
pull-ngroups = 5
pull-group1-name = A
pull-group2-name = B
pull-group2-weights = 1 2 3 4 5 6
pull-group3-name = C
pull-group4-name = D
pull-group5-name = Slab
"""
# GROMACS 2026.3 fails on a cylinder that follows another geometry.
COORDINATES = [
    "geometry=cylinder groups=5_4 vec=0_0_1 dim=N_N_Y start=yes init=0.2",
    "geometry=distance groups=1_2 start=yes init=0.1 rate=0.5",
    "geometry=distance groups=1_3 dim=Y_N_Y type=flat-bottom init=0.1",
    "geometry=distance groups=1_3 type=flat-bottom init=1.1",
    "geometry=distance groups=2_4 type=flat-bottom-high init=1.1",
    "geometry=distance groups=0_4 origin=1_1.1_1.2 init=0.1",
    "geometry=direction groups=1_4 vec=1_2_-1 type=constant-force",
    "geometry=direction-periodic groups=2_3 vec=0_0_1 dim=N_N_Y init=2.9 rate=1",
    "geometry=angle groups=1_2_3_4 start=yes init=10 rate=20",
    "geometry=angle-axis groups=1_2 vec=1_0_1 init=80",
    "geometry=dihedral groups=1_2_2_3_3_4 init=170 rate=100",
]


def gmx(folder, *words):
    return call(folder, program("gmx"), "-quiet", *words)


def pulling(coordinates):
    text = GROUPS + f"pull-ncoords = {len(coordinates)}\n"
    for number, settings in enumerate(coordinates, 1):
        for key, value in (word.split("=") for word in f"k=900 {settings}".split()):
            text += f"pull-coord{number}-{key} = {value.replace('_', ' ')}\n"
    return text


@pytest.fixture(scope="module", params=["3 3 3 90 90 90", "3.4 3.4 3.4 75 80 70"])
def water(request, tmp_path_factory):
    folder, cell = tmp_path_factory.mktemp("water"), request.param.split()
    includes = [f'#include "amber99.ff/{name}.itp"\n' for name in ("forcefield", "tip3p")]
    (folder / "w.top").write_text("".join(includes) + "[ system ]\nWater\n[ molecules ]\n")
    gmx(folder, "solvate", "-cs", "-box", 0.5, "-o", "seed.gro")
    gmx(
        folder, "editconf", "-f", "seed.gro", "-box", *cell[:3], "-angles", *cell[3:], "-o", "b.gro"
    )
    (folder / "b.gro").write_text("\n0\n" + (folder / "b.gro").read_text().splitlines()[-1] + "\n")
    gmx(folder, "solvate", "-cp", "b.gro", "-cs", "-scale", 0.8, "-o", "w.gro", "-p", "w.top")
    rows = (folder / "w.gro").read_text().splitlines()[2:-1:3]
    oxygens = np.array([row[20:44].split() for row in rows], float)
    groups = {"Slab": np.flatnonzero(abs(oxygens[:, 2] - 0.9) < 0.3)}
    spots = [(0.9, 0.9, 0.9), (1.4, 0.9, 1), (1.4, 1.5, 1.1), (1.1, 1.5, 1.6)]
    for name, count, spot in zip("ABCD", (5, 2, 3, 1), spots, strict=True):
        groups[name] = np.argsort(np.linalg.norm(oxygens - spot, axis=1))[:count]
    groups["System"] = np.arange(len(oxygens))
    with (folder / "w.ndx").open("w") as index:
        for name, molecules in groups.items():
            print(f"[ {name} ]", *(3 * molecules[:, None] + [1, 2, 3]).flat, sep="\n", file=index)
    return folder


def prepare(folder, water, name, settings):
    (folder / "run.mdp").write_text(BASE + settings)
    sources = ["-c", water / "w.gro", "-p", water / "w.top", "-n", water / "w.ndx"]
    gmx(folder, "grompp", "-f", "run.mdp", *sources, "-maxwarn", 9, "-o", f"{name}.tpr")


def peer(folder, *words):
    gmx(folder, "mdrun", "-ntmpi", 1, "-ntomp", 1, "-nb", "cpu", "-pin", "off", *words)


def assert_same_tables(folder, ours, theirs):
    for kind in "xf":
        paths = [folder / f"{name}_pull{kind}.xvg" for name in (ours, theirs)]
        a, b = (np.loadtxt(path, comments=("#", "@")) for path in paths)
        np.testing.assert_allclose(a, b, rtol=2e-4, atol=2e-4 if kind == "x" else 0.1)
        labels = [
            [line for line in path.read_text().splitlines() if '"' in line and line[0] == "@"]
            for path in paths
        ]
        assert labels[0] == labels[1]


def first_step(folder, name):
    import pyedr
    from MDAnalysis.lib.formats.libmdaxdr import TRRFile

    energies = {key: v[0] for key, v in pyedr.edr_to_dict(str(folder / f"{name}.edr")).items()}
    with TRRFile(str(folder / f"{name}.trr")) as frames:
        return frames.read().f, energies


FOLLOWING = "pull-pbc-ref-prev-step-com = yes\npull-group5-pbcatom = 1\n"
AVERAGING = "pull-xout-average = yes\npull-fout-average = yes\n"


@pytest.mark.parametrize("extra", ["", AVERAGING + "integrator = md-vv\n"])
def test_every_geometry_and_type_is_gromacss(water, mdrun, tmp_path, extra):
    prepare(tmp_path, water, "p", pulling(COORDINATES) + extra)
    peer(tmp_path, "-s", "p", "-deffnm", "theirs")
    mdrun("-s", "p", "-deffnm", "ours", "-notunepme")
    assert_same_tables(tmp_path, "ours", "theirs")


def test_forces_and_energy_are_gromacss(water, mdrun, tmp_path):
    pytest.importorskip("MDAnalysis")
    prepare(tmp_path, water, "p", pulling(COORDINATES))
    peer(tmp_path, "-s", "p", "-deffnm", "theirs", "-nsteps", 0)
    mdrun("-s", "p", "-deffnm", "ours", "-notunepme", "-nsteps", 0)
    (f, ours), (expected, theirs) = (first_step(tmp_path, name) for name in ("ours", "theirs"))
    np.testing.assert_allclose(f, expected, atol=0.2, rtol=1e-4)
    assert ours["COM Pull En."] == pytest.approx(theirs["COM Pull En."], rel=1e-5)
    for name in ("Vir-XX", "Vir-YY", "Vir-ZZ"):
        assert ours[name] == pytest.approx(theirs[name], abs=5)


def test_either_engine_continues_the_other(water, mdrun, tmp_path):
    prepare(tmp_path, water, "p", pulling(COORDINATES) + FOLLOWING)
    peer(tmp_path, "-s", "p", "-deffnm", "whole")
    for name, engines in (("a", (mdrun, None)), ("b", (None, mdrun))):
        flags = ["-s", "p", "-deffnm", name, "-px", f"{name}_pullx", "-pf", f"{name}_pullf"]
        for engine, part in zip(engines, (["-nsteps", 20], ["-cpi"]), strict=True):
            (engine or (lambda *words: peer(tmp_path, *words)))(*flags, "-notunepme", *part)
        for kind in "xf":  # gmx mdrun's checkpoint comes before its step's rows
            a, b = (
                np.loadtxt(tmp_path / f"{n}_pull{kind}.xvg", comments=("#", "@"))
                for n in (name, "whole")
            )
            np.testing.assert_allclose(a, b, rtol=2e-4, atol=2e-4 if kind == "x" else 0.1)


def test_a_continuation_has_the_same_bytes(water, mdrun, tmp_path):
    prepare(tmp_path, water, "p", pulling(COORDINATES) + FOLLOWING + AVERAGING)
    mdrun("-s", "p", "-deffnm", "whole")
    mdrun("-s", "p", "-deffnm", "parts", "-nsteps", 13)
    mdrun("-s", "p", "-deffnm", "parts", "-cpi")
    for end in ("_pullx.xvg", "_pullf.xvg", ".gro"):
        assert (tmp_path / f"parts{end}").read_bytes() == (tmp_path / f"whole{end}").read_bytes()


def test_a_simulation_finds_its_centres_after_a_jump(water, device, tmp_path):
    prepare(tmp_path, water, "p", pulling(COORDINATES[1:5]) + FOLLOWING)
    simulation = ternmd.Simulation(tmp_path / "p.tpr", device=device)
    before = simulation.observe().terms["pull"]
    simulation.set_state(positions=simulation.positions() + simulation.box()[1] / 2)
    assert simulation.observe().terms["pull"] == pytest.approx(before, rel=1e-4)


def test_wham_reads_positions_and_forces_alike(water, mdrun, tmp_path):
    for k in range(3):
        window = pulling([f"geometry=distance groups=2_4 start=yes init={0.02 * k}"])
        window = window.replace("nstxout = 5", "nstxout = 3").replace("pull-print-comp", ";")
        bath = "tcoupl = v-rescale\ntc-grps = System\ntau-t = 0.1\nref-t = 300\nld-seed = 1\n"
        prepare(tmp_path, water, f"w{k}", window + bath)
        mdrun("-deffnm", f"w{k}", "-nsteps", 300)
    profiles = []
    for kind, end in (("t", ".tpr"), ("x", "_pullx.xvg"), ("f", "_pullf.xvg")):
        (tmp_path / f"{kind}.dat").write_text("".join(f"w{k}{end}\n" for k in range(3)))
    seen = [np.loadtxt(path, comments=("#", "@"))[:, 1] for path in tmp_path.glob("w*_pullx.xvg")]
    # Its own bounds lie on samples, which rounding would put in or out.
    bins = ["-bins", 5, "-min", np.min(seen) - 1e-3, "-max", np.max(seen) + 1e-3]
    for kind in "xf":
        gmx(tmp_path, "wham", "-it", "t.dat", f"-i{kind}", f"{kind}.dat", "-b", 0, *bins)
        profiles.append(np.loadtxt(tmp_path / "profile.xvg", comments=("#", "@")))
    assert np.isfinite(profiles).all() and np.ptp(profiles[0][:, 1]) > 0.1
    np.testing.assert_allclose(*profiles, atol=0.2)


@pytest.mark.parametrize(
    ("coordinate", "words"),
    [
        ("groups=1_2 type=constraint start=yes", "pull-coord-type = constraint"),
        ("groups=1_2_3_4 geometry=direction-relative", "geometry = direction-relative"),
        ("groups=1_2 init=1.01 rate=-0.99", "at step 11, because of pull coordinate 2: its ref"),
    ],
)
def test_what_cannot_run_is_named(water, mdrun, tmp_path, coordinate, words):
    prepare(tmp_path, water, "p", pulling(["groups=1_4 start=yes", coordinate]))
    assert words in mdrun("-deffnm", "p", fails=True)
