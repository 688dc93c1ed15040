"""Metadynamics on the device, beside the same input in PLUMED."""

import os
import shutil
import sys

import numpy as np

from .report import Findings
from .runs import (
    BATH,
    ROOT,
    TERN,
    Array,
    Lab,
    Run,
    Settings,
    System,
    Unavailable,
    call,
    gmx,
    lasting,
)

BINS = 72
SCRIPT = """phi: TORSION ATOMS=5,7,9,15
psi: TORSION ATOMS=7,9,15,17
METAD ...
  ARG=phi,psi SIGMA=0.3,0.3 HEIGHT=1.2 PACE=250 BIASFACTOR=6
  GRID_MIN=-pi,-pi GRID_MAX=pi,pi FILE={hills}
...
"""
VACUUM: Settings = {
    "integrator": "sd",
    "tcoupl": "no",
    "tau-t": 1,
    "constraints": "h-bonds",
    "comm-mode": "none",
    "rcoulomb": 1.4,
    "rvdw": 1.4,
    "verlet-buffer-tolerance": -1,
    "rlist": 1.8,
    "nstlist": 250,
}


def build(lab: Lab) -> System:
    structure = lab.work / "dipeptide.gro"
    if not structure.exists():
        pdb = call([sys.executable, ROOT / "examples/peptide/helix.py", 1], lab.work)
        (lab.work / "dipeptide.pdb").write_text(pdb)
        model = ["-ff", "amber99sb-ildn", "-water", "none", "-ignh", "-p", "dipeptide.top"]
        gmx(lab.work, "pdb2gmx", "-f", "dipeptide.pdb", "-o", structure, *model)
        gmx(lab.work, "editconf", "-f", structure, "-o", structure, "-box", 4)
    return System(structure, lab.work / "dipeptide.top")


def surface(run: Run) -> Array:
    """By psi and then by phi."""
    table = run.output(".fes")
    table.unlink(missing_ok=True)
    files = ["--hills", run.output(".hills"), "--outfile", table]
    call(["plumed", "--no-mpi", "sum_hills", *files, "--bin", f"{BINS},{BINS}"], table.parent)
    return np.loadtxt(table)[:, 2].reshape(BINS, BINS)


def dipeptide(lab: Lab) -> Findings:
    """Alanine dipeptide in vacuum at 300 K (AMBER99SB-ILDN, `sd`) under well-tempered metadynamics
    on φ and ψ. One run has Tern's own bias; the other has PLUMED's, another seed, and is always on
    the CPU. `plumed sum_hills` makes the surfaces, whose means over the basins are then made equal.
    A basin is all within 5 kJ/mol of the lowest point on its side of φ = 0, in either surface.
    Every point in it must agree to 2 kJ/mol."""
    if not shutil.which("plumed") or "PLUMED_KERNEL" not in os.environ:
        raise Unavailable("plumed is not on PATH, or PLUMED_KERNEL is not set")
    length, system, runs = lab.length(20000, 20000), build(lab), []
    for seed, engine in enumerate(("tern", "plumed"), 1):
        settings = [BATH, VACUUM, lasting(length, 10), {"ld-seed": seed}]
        tpr = lab.prepare(f"hills-{engine}", system, *settings)
        run = Run(tpr, TERN, on_cpu=engine == "plumed", plumed=engine)
        run.output(".dat").write_text(SCRIPT.format(hills=run.output(".hills").name))
        runs.append(run)
    lab.carry_out(runs)
    ours, theirs = map(surface, runs)
    angles = np.linspace(-180, 180, BINS, endpoint=False)
    basins = {}
    for name, side in (("φ < 0", angles < 0), ("φ > 0", (angles > 0) & (angles < 120))):
        low = [energy < energy[:, side].min() + 5 for energy in (ours, theirs)]
        basins[name] = (low[0] | low[1]) & side
    within = np.logical_or(*basins.values())
    theirs -= theirs.min()
    ours += (theirs - ours)[within].mean()
    found = Findings()
    found.table("Basin", "ns", "Lowest, Tern", "Lowest, PLUMED", "Largest difference (kJ/mol)")
    for name, basin in basins.items():
        gap = abs(ours - theirs)[basin].max()
        lowest = [f"{energy[basin].min():.1f}" for energy in (ours, theirs)]
        found.row(gap < 2, name, f"{length / 1000:g}", *lowest, f"{gap:.1f}")
    panels = found.plots(
        ("Tern: φ (degrees)", "ψ (degrees)"), ("PLUMED: φ (degrees)", "ψ (degrees)")
    )
    for panel, energy in zip(panels, (ours, theirs), strict=True):
        levels = np.arange(2.5, 45, 5)
        lines = panel.contour(angles, angles, energy, levels, linewidths=0.8)
        panel.clabel(lines, levels[:3], fontsize=6)
    return found
