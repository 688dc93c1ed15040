"""A hydration free energy, and replica exchange, on the ethanol of examples/hydration."""

import re
import shutil
from pathlib import Path

import numpy as np

from .estimates import LIMIT, Estimate, block_mean
from .report import Findings
from .runs import (
    GROMACS,
    ROOT,
    TERN,
    Lab,
    Run,
    Settings,
    System,
    Unavailable,
    call,
    gmx,
    lasting,
    read_mdp,
)

EXAMPLE = ROOT / "examples/hydration"


def prepare(lab: Lab, name: str, picoseconds: float, states: list[Settings]) -> list[Path]:
    system = System(EXAMPLE / "conf.gro", EXAMPLE / "topol.top")
    common = read_mdp(EXAMPLE / "md.mdp"), lasting(picoseconds, 0.2)
    return [
        lab.prepare(f"{name}{k}", system, *common, {"ld-seed": k + 1}, state)
        for k, state in enumerate(states)
    ]


def run_together(lab: Lab, engine: str, tprs: list[Path], *flags: object) -> list[Path]:
    """One -multidir command, which GROMACS does not repeat. Returns the folders."""
    folders = [tpr.with_name(f"{tpr.stem}_{engine}") for tpr in tprs]
    marks = [tpr.with_name(f"{tpr.stem}-{engine}.together") for tpr in tprs]
    if engine == GROMACS and all(mark.exists() for mark in marks):
        return folders
    if engine == GROMACS and not shutil.which("gmx_mpi"):
        raise Unavailable("there is no gmx_mpi on PATH")
    for tpr, folder in zip(tprs, folders, strict=True):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        shutil.copy(tpr, folder / "topol.tpr")
    ours = [lab.mdrun, "-nb", lab.device, "-nt", lab.jobs]
    theirs = ["mpirun", "--oversubscribe", "-n", len(tprs), "gmx_mpi", "mdrun", "-nb", "cpu"]
    call(
        [*(ours if engine == TERN else theirs), "-ntomp", 1, "-multidir", *folders, *flags],
        lab.work,
    )
    for mark in marks:
        mark.touch()
    return folders


def bar(lab: Lab, tables: list[Path]) -> Estimate:
    said = gmx(
        lab.work, "bar", "-b", 10 * min(lab.scale, 1), "-nbmin", 10, "-nbmax", 10, "-f", *tables
    )
    value, error = re.findall(r"total .*DG +(\S+) \+/- +(\S+)", said)[0]
    return Estimate(-float(value), float(error))


def hydration(lab: Lab) -> Findings:
    """Ethanol is decoupled from 346 waters in 11 windows, by one `-multidir` command in Tern and by
    a run for each in GROMACS, on the CPU. `gmx bar` reads both, without the first 10 ps. Each error
    must be under 0.5 kJ/mol."""
    length = 1000 * lab.scale
    tprs = prepare(lab, "window", length, [{"init-lambda-state": k} for k in range(11)])
    runs = [Run(tpr, GROMACS, on_cpu=True) for tpr in tprs]
    lab.carry_out(runs)
    ours = bar(lab, [folder / "dhdl.xvg" for folder in run_together(lab, TERN, tprs)])
    theirs = bar(lab, [run.output(".xvg") for run in runs])
    found = Findings()
    found.table("Property", "ps in a window", "Tern", "GROMACS")
    holds = ours.deviation(theirs) < LIMIT and max(ours.error, theirs.error) < 0.5
    found.row(holds, "Hydration free energy (kJ/mol)", f"{length:g}", ours, theirs)
    return found


def chances(folder: Path, pair: int) -> Estimate:
    lines = re.findall(r"^Repl pr (.*)", (folder / "md.log").read_text(), re.MULTILINE)
    series = np.array([float(c) for line in lines if (c := line[5 * pair : 5 * pair + 5].strip())])
    return block_mean(series[len(series) // 10 :])


def exchange(lab: Lab) -> Findings:
    """Four replicas of ethanol in water try to exchange every 50 steps, at constant pressure. These
    are the mean probabilities in the logs, without the first tenth. GROMACS is `gmx_mpi` under Open
    MPI, on the CPU."""
    length, found = 200 * lab.scale, Findings()
    found.table("Replicas differ in", "Pair", "ps", "Tern", "GROMACS")
    for key, values in (("ref-t", (298, 304, 310, 316)), ("init-lambda-state", (2, 3, 5, 7))):
        states: list[Settings] = [{"init-lambda-state": 0, key: value} for value in values]
        tprs = prepare(lab, key, length, states)
        flags = "-replex", 50, "-reseed", 1
        first = [run_together(lab, engine, tprs, *flags)[0] for engine in (GROMACS, TERN)]
        for pair in range(3):
            b, a = (chances(folder, pair) for folder in first)
            cells = f"`{key}`", f"{values[pair]} and {values[pair + 1]}", f"{length:g}", a, b
            found.row(a.deviation(b) < LIMIT, *cells)
    return found
