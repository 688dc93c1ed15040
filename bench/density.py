"""Times model densities beside gemmi, and density-guided runs beside GROMACS.

density.py model    needs gemmi
density.py guided   needs a GPU, gmx 2026 and the benchmark suite; may be followed by measures

Each builds on build/. SUITE may name the suite's folder, and INPUTS one that holds the program
made from density.c, for a machine without a compiler.
"""

import os
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np

import ternmd
from ternmd.density import Calculator, Map, Model

ROOT = Path(__file__).resolve().parents[1]
SUITE = Path(os.environ.get("SUITE", ROOT.parent / "shared/bench"))
FORCE_CONSTANTS = {"inner-product": 1e9, "relative-entropy": 1e3, "cross-correlation": 1e4}
CORES = sorted(os.sched_getaffinity(0))


def run(folder: Path, *words: object) -> str:
    return subprocess.run(
        list(map(str, words)), cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def globule(count: int) -> Any:
    """A ball of a protein's heavy atoms, in a cell like that of PDB entry 2FVD at 2,500."""
    import gemmi

    random, scale, residue = np.random.default_rng(1), (count / 2500) ** (1 / 3), gemmi.Residue()
    ways = random.normal(size=(count, 3))
    radii = 22 * scale * random.random((count, 1)) ** (1 / 3)
    for place in radii * ways / np.linalg.norm(ways, axis=1, keepdims=True):
        atom = gemmi.Atom()
        atom.element = gemmi.Element(int(random.choice([6, 7, 8, 16], p=[0.63, 0.17, 0.19, 0.01])))
        atom.pos, atom.b_iso = gemmi.Position(*place.astype("f")), random.uniform(15, 55)
        residue.add_atom(atom)
    chain, model, structure = gemmi.Chain("A"), gemmi.Model(1), gemmi.Structure()
    chain.add_residue(residue)
    model.add_chain(chain)
    structure.add_model(model)
    structure.cell = gemmi.UnitCell(54 * scale, 71 * scale, 72 * scale, 90, 90, 90)
    structure.spacegroup_hm = "P 1"
    return structure


def time_model(folder: Path, timer: Path, count: int) -> None:
    import gemmi

    structure, peer = globule(count), gemmi.DensityCalculatorX()
    peer.d_min, turns = 2, 9 if count < 10000 else 1
    peer.grid.setup_from(structure)
    times = timeit.repeat(
        lambda: peer.put_model_density_on_grid(structure[0]), number=1, repeat=turns
    )
    model, calculator = Model.from_gemmi(structure), Calculator.from_gemmi(structure, d_min=2)
    error = np.abs(calculator(model) - peer.grid.array).max() / peer.grid.array.max()
    np.column_stack([model.positions, model.b, model.elements]).astype("f").tofile(folder / "atoms")
    grid = "atoms", *calculator.cell[:3], *calculator.size
    cpu = run(folder, timer, "cpu", *grid).split()
    gpu = run(folder, timer, "gpu", *grid).split() if ternmd.has_gpu() else [""] * 3
    cells = count, " × ".join(map(str, calculator.size)), f"{1e3 * np.median(times):.3g}"
    print("", *cells, *cpu[:2], *gpu, f"{error:.1e}", "", sep=" | ", flush=True)


def models(folder: Path) -> None:
    timer, library = Path(os.environ.get("INPUTS", folder)) / "density", ROOT / "build/lib"
    if not timer.exists():
        linking = f"-L{library}", "-ltern", f"-Wl,-rpath,{library}"
        run(ROOT, "cc", "-O2", "-Iapi", "bench/density.c", *linking, "-o", timer)
    os.sched_setaffinity(0, CORES[:1])
    print("| Atoms | Grid | gemmi | One core | Its gradient | GPU | Its gradient | MB | Error |")
    for count in (2500, 100000):
        time_model(folder, timer, count)


def speed(folder: Path, *command: object) -> float:
    run(folder, *command, "-deffnm", "timed", "-resethway", "-noconfout")
    return float((folder / "timed.log").read_text().split("Performance:")[1].split()[0])


def peer_speed(folder: Path, name: str, ranks: int) -> float:
    """Nearly all its time goes to the density, which has one thread in each rank."""
    layout = "-ntmpi", ranks, "-ntomp", len(CORES) // ranks, "-nb", "gpu", "-notunepme"
    return speed(folder, "gmx", "mdrun", "-s", name, *layout, "-nsteps", 200)


def guided(folder: Path, measures: list[str]) -> None:
    """The protein of amber-24k is held in its own map, of 1 Å voxels."""
    source = SUITE / "dhfr-amber"
    system = ternmd.load_gromacs(source / "topol.top", source / "conf.gro", source / "grompp.mdp")
    x = 10 * system.positions[: np.argmax(system.labels["residue"] == "SOL")]
    model = Model(x, np.full(len(x), 6), np.full(len(x), 300.0))
    cell = (64, 64, 64)
    Map(Calculator(cell, size=cell)(model), cell).write(folder / "reference.mrc")
    counts = [n for n in (1, 4, 16) if n <= len(CORES)]
    print("| Measure | Tern | GROMACS | Its ranks | Ratio |")
    for measure in measures:
        k = FORCE_CONSTANTS[measure]
        options = {"active": "yes", "similarity-measure": measure, "force-constant": k}
        options["reference-density-filename"] = folder / "reference.mrc"
        lines = (f"density-guided-simulation-{key} = {value}\n" for key, value in options.items())
        (folder / "grompp.mdp").write_text((source / "grompp.mdp").read_text() + "".join(lines))
        sources = "-c", source / "conf.gro", "-p", source / "topol.top"
        run(folder, "gmx", "grompp", *sources, "-maxwarn", 1, "-o", measure)
        mdrun = "taskset", "-c", CORES[0], ROOT / "build/bin/mdrun"
        ours = speed(folder, *mdrun, "-s", measure, "-nb", "gpu", "-nsteps", 10000)
        theirs, ranks = max((peer_speed(folder, measure, n), n) for n in counts)
        print(
            f"| {measure} | {ours:.0f} | {theirs:.1f} | {ranks} | {ours / theirs:.1f} |", flush=True
        )


if __name__ == "__main__":
    mode, chosen = sys.argv[1:2], sys.argv[2:]
    if mode not in (["model"], ["guided"]) or not FORCE_CONSTANTS.keys() >= set(chosen):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        if mode == ["model"]:
            models(Path(scratch))
        else:
            guided(Path(scratch), chosen or list(FORCE_CONSTANTS))
