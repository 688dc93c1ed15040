"""Preparing systems, and running them with Tern and with GROMACS.

A run that the same program has finished in the work folder is not repeated.
"""

import hashlib
import os
import subprocess
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyedr
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
TERN, GROMACS = "Tern", "GROMACS"
ENGINES = (TERN, GROMACS)

Array = NDArray[np.float64]
Settings = Mapping[str, object]

PME: Settings = {"coulombtype": "PME", "rcoulomb": 0.9, "rvdw": 0.9, "DispCorr": "EnerPres"}
BATH: Settings = {"tcoupl": "v-rescale", "tc-grps": "System", "tau-t": 0.5, "ref-t": 300}
PISTON: Settings = {"pcoupl": "C-rescale", "tau-p": 1, "ref-p": 1, "compressibility": 4.5e-5}
SOLVENTS = {"tip3p": "spc216.gro", "opc": "tip4p.gro"}


class Unavailable(Exception):
    """A check lacks outside data."""


def call(command: Iterable[object], folder: Path) -> str:
    words = [str(word) for word in command]
    environment = {**os.environ, "GMX_MAXBACKUP": "-1"}
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)}:\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout + done.stderr


def gmx(folder: Path, *arguments: object) -> str:
    return call(["gmx", "-quiet", *arguments], folder)


def existing(path: Path) -> Path:
    if not path.exists():
        raise Unavailable(f"there is no {path}")
    return path


def read_mdp(path: Path) -> dict[str, object]:
    pairs = [line.split(";")[0].split("=", 1) for line in path.read_text().splitlines()]
    return {p[0].strip().replace("_", "-"): p[1].strip() for p in pairs if len(p) == 2}


def lasting(picoseconds: float, every: float, dt: float = 0.002) -> Settings:
    """The settings for a run that long, with energies at that interval."""
    interval = max(round(every / dt), 1)
    steps = round(picoseconds / dt / interval) * interval
    return {"dt": dt, "nsteps": steps, "nstcalcenergy": interval, "nstenergy": interval}


@dataclass(frozen=True)
class System:
    structure: Path
    topology: Path

    @property
    def atom_count(self) -> int:
        return int(self.structure.read_text().splitlines()[1])


@dataclass(frozen=True)
class Run:
    tpr: Path
    engine: str
    flags: tuple[str, ...] = ()
    on_cpu: bool = False  # whatever the lab's device
    plumed: str = ""  # the engine for its .dat file

    def output(self, extension: str) -> Path:
        return self.tpr.with_name(f"{self.tpr.stem}-{self.engine}{''.join(self.flags)}{extension}")

    def energies(self, skip: float = 0.0) -> dict[str, Array]:
        """The columns of the energy file, without that share of its first frames."""
        with warnings.catch_warnings(action="ignore"):
            columns = pyedr.edr_to_dict(str(self.output(".edr")))
        return {name: np.array(v[int(skip * len(v)) :], float) for name, v in columns.items()}


@dataclass(frozen=True)
class Lab:
    device: str
    work: Path
    mdrun: Path
    shared: Path
    nist: Path
    scale: float
    jobs: int

    def length(self, on_cpu: float, on_gpu: float) -> float:
        return self.scale * (on_cpu if self.device == "cpu" else on_gpu)

    def prepare(self, name: str, system: System, *settings: Settings) -> Path:
        merged = {"nstlog": 0, "ld-seed": 1} | {k: v for s in settings for k, v in s.items()}
        text = "".join(f"{key} = {value}\n" for key, value in merged.items())
        mdp, tpr = self.work / f"{name}.mdp", self.work / f"{name}.tpr"
        if tpr.exists() and mdp.read_text() == text:
            return tpr
        for engine in ENGINES:
            for stale in self.work.glob(f"{name}-{engine}*"):
                stale.unlink()
        tpr.unlink(missing_ok=True)
        mdp.write_text(text)
        index = system.topology.with_name("index.ndx")
        sources = ["-f", mdp, "-c", system.structure, "-p", system.topology]
        sources += ["-n", index] if index.exists() else []
        gmx(self.work, "grompp", *sources, "-maxwarn", 2, "-o", tpr, "-po", f"{name}-all.mdp")
        return tpr

    def command(self, run: Run) -> list[str]:
        program = [self.mdrun] if run.engine == TERN else ["gmx", "-quiet", "mdrun", "-ntmpi", 1]
        cores = 1 if self.device == "cpu" or run.plumed else 2 if run.on_cpu else 8
        threads = min(os.cpu_count() or 1, cores)
        device = "cpu" if run.on_cpu else self.device
        options = ["-nb", device, "-ntomp", threads, "-pin", "off", *run.flags]
        if run.plumed:
            options += ["-plumed", run.output(".dat"), "-plumed_engine", run.plumed]
        return [str(w) for w in [*program, *options, "-s", run.tpr, "-deffnm", run.output("")]]

    def carry_out(self, runs: Iterable[Run]) -> None:
        stamps = {TERN: hashlib.sha256(self.mdrun.read_bytes()).hexdigest(), GROMACS: GROMACS}

        def once(run: Run) -> None:
            done = run.output(".done")
            if done.exists() and done.read_text() == stamps[run.engine]:
                return
            done.unlink(missing_ok=True)
            said = call(self.command(run), self.work)
            if "asked to stop" in said or "Received the" in said:  # both then end without an error
                raise RuntimeError(f"{run.output('')} was stopped by a signal")
            done.write_text(stamps[run.engine])

        with ThreadPoolExecutor(self.jobs) as pool, ThreadPoolExecutor(2) as beside_gpu:
            cores = pool if self.device == "cpu" else beside_gpu
            for job in [(cores if run.on_cpu else pool).submit(once, run) for run in runs]:
                job.result()

    def both(self, *tprs: Path, small: bool = False) -> list[Run]:
        """Tern's run and GROMACS's of each. If they are small, the latter stays on the CPU."""
        runs = [Run(tpr, e, on_cpu=small and e == GROMACS) for tpr in tprs for e in ENGINES]
        self.carry_out(runs)
        return runs

    def water(self, model: str) -> System:
        """About 300 molecules, which GROMACS has brought to 300 K and 1 bar."""
        topology, raw = self.work / f"{model}.top", self.work / f"{model}-raw.gro"
        if not raw.exists():
            includes = [f'#include "amber19sb.ff/{name}.itp"\n' for name in ("forcefield", model)]
            topology.write_text("".join(includes) + "[ system ]\nWater\n[ molecules ]\n")
            source = ["-cs", SOLVENTS[model], "-box", 2.15, 2.15, 2.15, "-maxsol", 300]
            gmx(self.work, "solvate", *source, "-o", raw, "-p", topology)
        system = System(raw, topology)
        warm: Settings = {"gen-vel": "yes", "gen-seed": 1, "tau-t": 0.1, "nstpcouple": 10}
        for stage, settings in (
            ("minimised", [{"integrator": "steep", "nsteps": 200}]),
            ("settled", [BATH, PISTON, warm, lasting(20, 1)]),
        ):
            tpr = self.prepare(f"{model}-{stage}", system, PME, *settings)
            run = Run(tpr, GROMACS, on_cpu=True)
            self.carry_out([run])
            system = System(run.output(".gro"), topology)
        return system
