"""What must not change a trajectory: its output, and being killed."""

import filecmp
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from .report import Findings
from .runs import BATH, PISTON, PME, ROOT, TERN, Lab, Run, System, call, existing, lasting

KILLS = 200
COMPARED = (".xtc", ".edr", ".gro")


def same(first: Path, second: Path) -> bool:
    return filecmp.cmp(first, second, shallow=False)


def intervals(lab: Lab) -> Findings:
    """amber-24k runs at constant pressure twice: with a `.trr` frame at its ends alone, and with
    positions, velocities, forces, energies and log entries at intervals of 7 to 53 steps. The last
    frames of the two must have the same bits."""
    folder = existing(lab.shared / "bench/dhfr-amber")
    system = System(folder / "conf.gro", folder / "topol.top")
    steps = max(round(lab.length(1, 10)), 1) * 41 * 11
    common = [PME, BATH, PISTON, lasting(1, 0.2), {"constraints": "h-bonds", "nsteps": steps}]
    last = {"nstxout": steps, "nstvout": steps, "nstfout": steps, "nstpcouple": 10}
    busy = {"nstxout": 41, "nstfout": 11 * 41, "nstxout-compressed": 53, "nstlog": 13}
    busy |= {"nstvout": 41, "nstenergy": 7, "nstcalcenergy": 7}
    runs = [
        Run(lab.prepare("intervals-quiet", system, *common, last), TERN),
        Run(lab.prepare("intervals-busy", system, *common, last, busy), TERN),
    ]
    lab.carry_out(runs)
    quiet, loud = (run.output(".trr").read_bytes() for run in runs)
    equal = loud.endswith(quiet[len(quiet) // 2 :])
    found = Findings()
    found.table("Steps", "Last positions, velocities and forces")
    found.row(equal, steps, "Identical" if equal else "Different")
    return found


def half_written(folder: Path) -> int | None:
    """When a checkpoint that is not in its place yet was last changed."""
    try:
        return (folder / "md.cpt.tmp").stat().st_mtime_ns
    except FileNotFoundError:
        return None


def kill(command: list[str], folder: Path, delay: float, await_checkpoint: bool) -> bool | None:
    """Returns whether that came in the writing of a checkpoint, or None if the run had ended."""
    before = (None, half_written(folder))
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        time.sleep(delay)
        while await_checkpoint and process.poll() is None and half_written(folder) in before:
            pass
        process.kill()
        said = process.communicate()[1]
    if process.returncode not in (0, -signal.SIGKILL):
        raise RuntimeError(f"a continuation failed: {said}")
    return half_written(folder) not in before if process.returncode else None


def kills(lab: Lab) -> Findings:
    """The example peptide runs with a checkpoint at every pair search. It gets SIGKILL at a random
    moment, or a third of the time as soon as a checkpoint is being written, and is started again
    with `-cpi`. Whenever a run reaches its end, its `.xtc`, `.edr` and `.gro` files must equal
    those of one that was left alone."""
    steps, peptide = round(lab.length(2000, 40000)), ROOT / "examples/peptide/peptide.tpr"
    tpr, whole, cut = lab.work / "kills.tpr", lab.work / "kills-whole", lab.work / "kills-cut"
    call(["gmx", "-quiet", "convert-tpr", "-s", peptide, "-nsteps", steps, "-o", tpr], lab.work)
    command = [str(lab.mdrun), "-s", str(tpr), "-nb", lab.device, "-nt", "1", "-deffnm", "md"]
    for folder in (whole, cut):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    started = time.monotonic()
    call([*command, "-nsteps", 0], cut)
    starting = time.monotonic() - started
    call(command, whole)
    longest = starting + (time.monotonic() - started) / 8
    generator = random.Random(1)
    killed = inside = ended = equal = 0
    while killed < KILLS:
        shutil.rmtree(cut)
        cut.mkdir()
        again = [*command, "-cpi", "-cpt", "0"]
        while True:
            hit = kill(again, cut, generator.uniform(0, longest), generator.random() < 1 / 3)
            if hit is None:
                break
            killed += 1
            inside += hit
        ended += 1
        equal += all(same(cut / f"md{kind}", whole / f"md{kind}") for kind in COMPARED)
    found = Findings()
    found.table("Kills", "With a checkpoint half written", "Runs ended", "With identical files")
    found.row(equal == ended and inside > 0, killed, inside, ended, equal)
    return found
