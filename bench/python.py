"""Times the Python package: its neighbour list beside vesin's, and its steps beside mdrun's.

python.py [FILE.tpr]. It needs vesin, and for the GPU's rows CuPy, PyTorch and Triton.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import vesin

import ternmd

ATOMS, NEIGHBOURS = 32768, 42
STIFFNESS = 1000.0
STEPS, ROUNDS = 4000, 3
Force = Callable[[ternmd.Frame], None]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def time_neighbours() -> None:
    """Atoms lie at random in a periodic cube. Each call searches afresh, and waits."""
    box = np.eye(3) * (ATOMS / NEIGHBOURS * 4 / 3 * np.pi) ** (1 / 3)
    x = np.random.default_rng(1).random((ATOMS, 3)) @ box
    theirs = vesin.NeighborList(cutoff=1.0, full_list=True, n_threads=1)
    ours = ternmd.NeighbourList(1.0, full=True, threads=1)
    searches: dict[str, Callable[[], object]] = {
        "vesin, one core": partial(theirs.compute, x, box, True, "PS", copy=False),
        "Tern, one core": partial(ours, x, box),
    }
    for name in ("cupy", "torch") if ternmd.has_gpu() else ():
        on_gpu = import_module(name).from_dlpack(import_module("cupy").array(x, "float32"))
        searches[f"Tern, GPU, {name}"] = partial(ours, on_gpu, box)
    print(f"| Full list of {len(ours(x, box)):,} pairs | ms |\n|---|---|")
    for name, search in searches.items():
        times = [seconds(search) for _ in range(200 if "GPU" in name else 9)]
        print(f"| {name} | {1e3 * statistics.median(times):.3g} |", flush=True)


def restraints(system: ternmd.System) -> dict[str, tuple[Force | None, Any]]:
    """Each tethers the heavy atoms outside the water, with the kind of arrays that it takes."""
    import cupy
    import torch
    import triton
    from tether import tether

    held = np.flatnonzero((system.labels["residue"] != "SOL") & (system.masses > 2))
    atoms, anchors = cupy.array(held), cupy.array(system.positions[held])
    tensors = torch.from_dlpack(atoms), torch.from_dlpack(anchors)
    launch = tether[(triton.cdiv(3 * len(held), 256),)]
    fused = cupy.ElementwiseKernel(
        "int64 atom, raw float32 anchors, raw float32 x",
        "raw float32 f",
        f"for (int k = 0; k < 3; k++)"
        f"    f[3 * atom + k] = {STIFFNESS}f * (anchors[3 * i + k] - x[3 * atom + k]);",
    )

    def by_expressions(frame: ternmd.Frame) -> None:
        d = anchors - frame.positions[atoms]
        frame.forces[atoms] = STIFFNESS * d
        if frame.needs_energy:
            frame.energy = STIFFNESS / 2 * (d * d).sum()

    def by_cupy(frame: ternmd.Frame) -> None:
        fused(atoms, anchors, frame.positions, frame.forces)
        if frame.needs_energy:
            frame.energy = (frame.forces**2).sum() / (2 * STIFFNESS)

    def by_triton(frame: ternmd.Frame) -> None:
        launch(*tensors, frame.positions, frame.forces, 3 * len(held), STIFFNESS)
        if frame.needs_energy:
            frame.energy = (frame.forces**2).sum() / (2 * STIFFNESS)

    return {
        "A CuPy kernel": (by_cupy, "cupy"),
        "CuPy's array expressions": (by_expressions, "cupy"),
        "A Triton kernel": (by_triton, "torch"),
    }


def mdrun_speed(tpr: Path) -> float:
    command = [str(Path(ternmd.__file__).with_name("mdrun")), "-s", str(tpr), "-deffnm", "run"]
    command += ["-nsteps", str(2 * ROUNDS * STEPS), "-resethway", "-noconfout"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return float(re.findall(r"Performance: +(\S+)", Path(folder, "run.log").read_text())[0])


def time_steps(tpr: Path) -> None:
    system, alone = ternmd.load(tpr), mdrun_speed(tpr)
    print(f"\n| {tpr.stem} | ns/day | Loss |\n|---|---|---|\n| `mdrun` | {alone:.0f} | |")
    cases: dict[str, tuple[Force | None, Any]] = {"`Simulation.run`": (None, "numpy")}
    for name, (force, arrays) in (cases | restraints(system)).items():
        simulation = ternmd.Simulation(system, arrays=arrays)
        if force:
            simulation.add_force(force, virial="forces")
        run = partial(simulation.run, STEPS, progress=False)
        run()
        speed = (
            86.4 * system.time_step * STEPS / statistics.median(seconds(run) for _ in range(ROUNDS))
        )
        print(f"| {name} | {speed:.0f} | {1 - speed / alone:.1%} |", flush=True)


if __name__ == "__main__":
    time_neighbours()
    if len(sys.argv) > 1 and not ternmd.has_gpu():
        sys.exit("The steps are timed on a GPU, and there is none.")
    for path in sys.argv[1:]:
        time_steps(Path(path).resolve())
