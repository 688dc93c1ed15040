"""Takes a helix in water through a whole GROMACS workflow, with Tern in place of gmx mdrun.

Usage: workflow_test.py MDRUN
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

SKIPPED = 77
EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "peptide"
COMMON = "coulombtype = PME\nrcoulomb = 0.9\nrvdw = 0.9\nDispCorr = EnerPres\n"
DYNAMICS = f"""{COMMON}dt = 0.002\nconstraints = h-bonds\nnstenergy = 100\nld-seed = 1
tcoupl = v-rescale\ntc-grps = Protein SOL\ntau-t = 0.1 0.1\nref-t = 300 300\nnsttcouple = 5
"""
PRESSURE = "continuation = yes\nref-p = 1\ncompressibility = 4.5e-5\nnstpcouple = 10\n"
RESTRAINED = "define = -DPOSRES\nrefcoord-scaling = com\n"
CONVERGED = "ewald-rtol = 1e-7\nfourierspacing = 0.04\npme-order = 8\n"
STAGES = {
    "em": f"{COMMON}integrator = steep\nnsteps = 2000\nemtol = 1000\n",
    "nvt": f"{DYNAMICS}{RESTRAINED}nsteps = 1000\ngen-vel = yes\ngen-temp = 300\ngen-seed = 1\n",
    "npt": f"{DYNAMICS}{RESTRAINED}{PRESSURE}nsteps = 1000\npcoupl = C-rescale\ntau-p = 0.5\n",
    "md": f"""{DYNAMICS}{PRESSURE}nsteps = 300\npcoupl = Parrinello-Rahman\ntau-p = 4
nstxout = 100\nnstxout-compressed = 50\ncompressed-x-grps = Protein\n""",
}


def run(program, arguments, answers=""):
    done = subprocess.run(
        [program, *arguments.split()], input=answers, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{program} {arguments}:\n{done.stderr[-3000:]}"
    return done.stdout + done.stderr


def gmx(arguments, answers=""):
    return run("gmx", f"-quiet {arguments}", answers)


def tern(arguments):
    return run(MDRUN, f"mdrun {arguments}")


def prepare():
    Path("helix.pdb").write_text(run(sys.executable, str(EXAMPLE / "helix.py")))
    gmx("pdb2gmx -f helix.pdb -ff amber99sb-ildn -water tip3p -ignh")
    gmx("editconf -f conf.gro -o box.gro -bt dodecahedron -box 3.2")
    gmx("solvate -cp box.gro -cs spc216.gro -o start.gro -p topol.top")
    for name, settings in STAGES.items():
        Path(f"{name}.mdp").write_text(settings)


def equilibrate():
    gmx("grompp -f em.mdp -c start.gro -o em.tpr")
    assert "Steepest Descents converged to Fmax < 1000" in tern("-v -deffnm em")
    gmx("grompp -f nvt.mdp -c em.gro -r em.gro -o nvt.tpr")
    tern("-deffnm nvt -ntmpi 1 -pin on")
    assert "Will read whole trajectory" in gmx(
        "grompp -f npt.mdp -c nvt.gro -r nvt.gro -t nvt.cpt -o npt.tpr"
    )
    tern("-deffnm npt -cpi")
    nvt, npt = pyedr.edr_to_dict("nvt.edr"), pyedr.edr_to_dict("npt.edr")
    # Only the checkpoint has the positions exactly enough for this.
    assert abs(npt["Coulomb (SR)"][0] - nvt["Coulomb (SR)"][-1]) < 0.5
    assert abs(npt["Temperature"][5:].mean() - 300) < 10
    assert 950 < npt["Density"][-3:].mean() < 1050
    assert 0 < npt["Position Rest."].max() < 500


def produce():
    gmx("grompp -f md.mdp -c npt.gro -t npt.cpt -o md.tpr")
    tern("-deffnm md")
    gmx("convert-tpr -s md.tpr -extend 0.6 -o longer.tpr")
    tern("-s longer.tpr -deffnm md -cpi md.cpt")
    tern("-s longer.tpr -deffnm whole")
    for extension in ("xtc", "trr", "edr", "gro"):
        assert Path(f"md.{extension}").read_bytes() == Path(f"whole.{extension}").read_bytes()


def change_hands():
    """Each program continues, and appends to, what the other began."""
    expected = pyedr.edr_to_dict("whole.edr")

    def theirs(arguments):
        return gmx(f"mdrun -ntmpi 1 -ntomp 1 -nb cpu {arguments}")

    for name, first, second in (("a", tern, theirs), ("b", theirs, tern)):
        first(f"-s md.tpr -deffnm {name} -nsteps 100")
        before = pyedr.edr_to_dict(f"{name}.edr")
        second(f"-s md.tpr -deffnm {name} -cpi -nsteps 100")
        after = pyedr.edr_to_dict(f"{name}.edr")
        assert np.allclose(after["Time"], expected["Time"][:3])
        for term, tolerance in (("Potential", 3), ("Kinetic En.", 1), ("Conserved En.", 3)):
            assert abs(after[term][1] - before[term][1]) < tolerance, (name, term)


def rerun():
    """The input's own PME is off by up to 1e-4, so the one that Tern chooses faces a finer one."""
    Path("fine.mdp").write_text(f"{STAGES['md']}{CONVERGED}")
    gmx("grompp -f fine.mdp -c npt.gro -o fine.tpr")
    tern("-s longer.tpr -rerun md.trr -deffnm ours")
    tern("-s longer.tpr -rerun md.trr -deffnm untuned -notunepme")
    for tpr, name in (("longer", "theirs"), ("fine", "fine")):
        gmx(f"mdrun -ntmpi 1 -ntomp 1 -nb cpu -s {tpr}.tpr -rerun md.trr -deffnm {name}")
    ours, untuned, theirs, fine, md = (
        pyedr.edr_to_dict(f"{name}.edr") for name in ("ours", "untuned", "theirs", "fine", "md")
    )
    assert list(ours) == list(theirs)
    assert np.allclose(ours["Potential"], md["Potential"], rtol=1e-5)
    assert np.allclose(untuned["Potential"], theirs["Potential"], rtol=1e-4)
    assert np.allclose(ours["Potential"], fine["Potential"], rtol=1e-4)


def analyse():
    assert re.search(r"Coords +13 +0\.1\b", gmx("check -f md.xtc"))
    assert re.search(r"Found 7 frames with a timestep of 0.2 ps", gmx("check -e md.edr"))
    assert "Last frame" in gmx("check -f md.cpt")
    mean = re.search(r"Temperature +([\d.]+) ", gmx("energy -f md.edr", "Temperature\n"))
    assert abs(float(mean[1]) - 300) < 10
    gmx("trjconv -s md.tpr -f md.xtc -pbc mol -o protein.xtc", "Protein\n")
    gmx("rms -s md.tpr -f protein.xtc -o rmsd.xvg", "Backbone\nBackbone\n")
    assert np.loadtxt("rmsd.xvg", comments=("#", "@"))[:, 1].max() < 0.15
    universe = MDAnalysis.Universe("md.gro", "md.trr")
    protein = universe.select_atoms("not resname SOL")
    universe.trajectory[-1]
    last = MDAnalysis.coordinates.XTC.XTCReader("md.xtc")[-1]
    assert np.abs(last.positions - protein.positions).max() < 0.006  # angstroms


if __name__ == "__main__":
    try:
        import MDAnalysis
        import numpy as np
        import pyedr
    except ImportError as error:
        print(f"Skipped: {error}")
        sys.exit(SKIPPED)
    if not shutil.which("gmx"):
        print("Skipped: gmx is not on PATH")
        sys.exit(SKIPPED)
    warnings.simplefilter("ignore")
    MDRUN = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for stage in (prepare, equilibrate, produce, change_hands, rerun, analyse):
            stage()
            print(f"ok {stage.__name__}", flush=True)
