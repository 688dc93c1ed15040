"""Many runs at once, each with mdrun's files in a folder of its own."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from ctypes import CFUNCTYPE, POINTER, addressof, byref, c_bool, c_int32, c_void_p, cast
from dataclasses import dataclass
from threading import Event
from typing import Any

from . import _api as api
from ._library import HOST, Context, Path, encoded, has_gpu, options, place_named, text
from ._progress import Progress
from ._system import System

MOST_GPUS = 64
FILES = {
    "trajectory": b"traj.trr",
    "compressed": b"traj_comp.xtc",
    "energies": b"ener.edr",
    "log": b"md.log",
    "checkpoint": b"state.cpt",
    "pull_positions": b"pullx.xvg",
    "pull_forces": b"pullf.xvg",
    "dhdl": b"dhdl.xvg",
}


@dataclass(frozen=True)
class Replica:
    """What became of a run."""

    started: bool
    """False if the time was up before its turn."""
    ns_per_day: float
    failure: str | None


def gpus_of(device: str | Sequence[str]) -> list[int]:
    if device == "auto":
        return list(filter(has_gpu, range(MOST_GPUS)))
    places = [place_named(name) for name in ([device] if isinstance(device, str) else device)]
    if HOST in places and len(places) > 1:
        raise ValueError("an ensemble runs on GPUs or on the CPU, and not on both")
    return [place[1] for place in places if place != HOST]


def run_options(folder: Path, system: System, resume: bool, **numbers: float) -> Any:
    os.makedirs(folder, exist_ok=True)
    made = options("mdrun", folder=encoded(folder), **FILES, **numbers)
    made.resume = made.checkpoint if resume else None
    if system._input.system.labels:
        made.structure, made.last_good = b"confout.gro", b"last_good.gro"
    return made


def run_ensemble(
    systems: Mapping[Path, System],
    steps: int,
    *,
    energies_every: int | None = None,
    frames_every: int | None = None,
    exchange: int = 0,
    trials: int = 0,
    seed: int | None = None,
    resume: bool = False,
    hours: float = 0.0,
    device: str | Sequence[str] = "auto",
    threads: int = 1,
    progress: bool | None = None,
) -> list[Replica]:
    """Runs each system in its folder up to `steps` after its first, as `mdrun -multidir` does.

    The two intervals replace the systems' own, for ener.edr and traj_comp.xtc.
    `exchange`, `trials`, `seed`, `resume` and `hours` are -replex, -nex, -reseed, -cpi and -maxh.
    "auto" takes all GPUs, or else the cores, with `threads` for each run. Without exchange, a run
    that fails is reported and the others go on; with it, or if all fail, the error is raised.
    An interrupt ends the runs with their checkpoints.
    """
    numbers = {"steps": steps, "exchange": exchange, "trials": trials, "threads": threads}
    optional = {"seed": seed, "energies_every": energies_every, "frames_every": frames_every}
    for name, value in {**numbers, **optional}.items():
        if not 0 <= (value or 0) < 2 ** (61 if name in ("steps", "seed") else 31):
            raise ValueError(f"{name} is {value}, which is negative or too large")
    if len(set(map(os.path.realpath, systems))) < len(systems):
        raise ValueError("two of the folders are the same")
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")  # read when CUDA starts
    gpus, stop = gpus_of(device), Event()
    copies = [system._copy() for system in systems.values()]
    runs = [run_options(*item, resume, max_hours=hours) for item in systems.items()]
    replicas = (api.tern_replica * len(runs))()
    for replica, system, run in zip(replicas, copies, runs, strict=True):
        p = system._input.parameters
        p.step_count = steps
        if energies_every is not None:
            p.every.energies = p.every.sample = energies_every
        if frames_every is not None:
            p.every.compressed, p.compressed_precision = frames_every, p.compressed_precision or 1e3
        replica.input, replica.options = addressof(system._input), addressof(run)
    meter = Progress(100, lambda done, _: f"{done}% of {len(runs)} replicas", progress)

    def report(_: int, state: Any) -> bool:
        meter.show(int(100 * state[0].done))
        return stop.is_set()

    callback = CFUNCTYPE(c_bool, c_void_p, POINTER(api.tern_ensemble_progress))(report)
    listed = (c_int32 * len(gpus))(*gpus)
    how = options("ensemble", gpu_count=len(gpus), gpus=addressof(listed), thread_count=threads)
    how.exchange_interval, how.exchange_trials = exchange, trials
    how.exchange_seed, how.progress = -1 if seed is None else seed, cast(callback, c_void_p)
    context = Context(HOST, 1)
    with ThreadPoolExecutor(1) as pool:  # this thread stays free for an interrupt
        try:
            work = pool.submit(api.tern_ensemble_run, context, byref(how), len(runs), replicas)
            status = work.result()
        finally:
            stop.set()
    if exchange or not any(r.started and not r.status for r in replicas):
        context.check(status)
    meter.show(100, last=True)
    return [Replica(r.started, r.ns_per_day, text(r.message) or None) for r in replicas]
