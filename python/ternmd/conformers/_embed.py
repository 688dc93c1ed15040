"""Adds conformers to RDKit's molecules, a batch at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _api as api
from .._arrays import Array
from .._library import HOST, Context, place_named
from .._progress import Progress
from ._batch import Batch, Terms
from ._chemistry import Mol, rdkit, terms_of

CAUSES = {
    api.TERN_ENDING_STRAINED: "no attempt met the distance bounds",
    api.TERN_ENDING_FLAT: "a tetrahedral atom stayed flat or inside out",
    api.TERN_ENDING_WRONG_HAND: "its stereocentres could not all get their hands",
    api.TERN_ENDING_BENT: "its planar or linear atoms stayed bent",
    api.TERN_ENDING_DISTORTED: "a bond, an angle or a stereocentre stayed distorted",
    api.TERN_ENDING_WRONG_SIDE: "a double bond could not get its geometry",
}
MOST_CONFORMERS, MOST_ATOMS = 100_000, 3000
LEAST_BATCH = 512  # conformers
GAP = 3.0  # between fragments


@dataclass(frozen=True)
class Report:
    """What became of a molecule."""

    conformers: int
    failure: str | None = None
    """Why there are fewer than were asked for."""


@dataclass
class Task:
    """A molecule, and for each of its fragments the atoms and the terms."""

    molecule: Mol
    parts: list[tuple[tuple[int, ...], Terms]] = field(default_factory=list)
    failure: str | None = None


def prepare(molecule: Mol) -> Task:
    """Missing hydrogens are embedded too. They come after the molecule's own atoms."""
    chem = rdkit()
    try:
        if not isinstance(molecule, chem.Mol):
            raise ValueError(f"it is {type(molecule).__name__}, and no molecule of RDKit")
        whole = chem.AddHs(molecule)
        if not 0 < whole.GetNumAtoms() <= MOST_ATOMS:
            raise ValueError(f"it has {whole.GetNumAtoms()} atoms")
        atoms = chem.GetMolFrags(whole)
        pieces = chem.GetMolFrags(whole, asMols=True) if len(atoms) > 1 else [whole]
        return Task(molecule, list(zip(atoms, map(terms_of, pieces), strict=True)))
    except (ValueError, RuntimeError) as error:
        return Task(molecule, failure=" ".join(str(error).split()))


def batches(
    molecules: Iterable[Mol], count: int, most: int, is_idle: Callable[[], bool]
) -> Iterator[list[Task]]:
    """A batch ends with its slowest conformer, so it grows while the device has other work."""
    tasks: list[Task] = []
    for molecule in molecules:
        tasks.append(prepare(molecule))
        size = len(tasks) * max(count, 16)
        if size >= most or (size >= LEAST_BATCH and is_idle()):
            yield tasks
            tasks = []
    if tasks:
        yield tasks


def solve(context: Context, tasks: list[Task], count: int, settings: Any) -> list[list[Array]]:
    """Positions and endings for each fragment. A molecule that the library refuses has none."""
    terms = [terms for task in tasks for _, terms in task.parts]
    if not terms:
        return []
    try:
        x, outcomes = Batch(terms, count)._embed(context, **settings)
    except ValueError as error:
        if len(tasks) > 1:
            return [part for task in tasks for part in solve(context, [task], count, settings)]
        tasks[0].parts, tasks[0].failure = [], str(error).partition(": ")[2]
        return []
    pieces = np.split(x, count * np.cumsum([len(each) for each in terms])[:-1])
    endings = outcomes[:, 0].reshape(-1, count)
    return [[p.reshape(count, -1, 3), e] for p, e in zip(pieces, endings, strict=True)]


def finish(task: Task, solved: Iterator[list[Array]], count: int) -> Report:
    """Fragments lie side by side along x."""
    if task.failure:
        return Report(0, task.failure)
    x = np.empty((count, sum(len(atoms) for atoms, _ in task.parts), 3))
    endings, edge = np.zeros(count, int), None
    for (atoms, _), (piece, ending) in zip(task.parts, solved, strict=False):
        if edge is not None:
            piece[:, :, 0] += edge + GAP - piece[:, :, 0].min(axis=1, keepdims=True)
        x[:, atoms], endings = piece, np.maximum(endings, ending)
        edge = piece[:, :, 0].max(axis=1, keepdims=True)
    molecule, made = task.molecule, x[endings == api.TERN_ENDING_DONE]
    if len(made):
        molecule.RemoveAllConformers()
    conformer = rdkit().Conformer(molecule.GetNumAtoms())
    for number, positions in enumerate(made[:, : molecule.GetNumAtoms()]):
        conformer.SetPositions(positions)
        conformer.SetId(number)
        molecule.AddConformer(conformer)
    return Report(len(made), CAUSES.get(int(endings.max())))


def embed_each(
    molecules: Iterable[Mol], count: int, device: str, threads: int, **settings: int
) -> Iterator[tuple[Mol, Report]]:
    """RDKit works on later batches while the device works on earlier ones."""
    if not isinstance(count, int | np.integer) or not 0 < count <= MOST_CONFORMERS:
        raise ValueError(f"the count is {count!r}, and must be 1 to {MOST_CONFORMERS}")
    if not (0 <= settings["seed"] < 2**64 and 0 <= settings["attempts"] < 2**31):
        raise ValueError("the seed or the number of attempts is negative or too large")
    context = Context(place_named(device), threads)
    waiting: deque[tuple[list[Task], Future[list[list[Array]]]]] = deque()

    def collect(left: int) -> Iterator[tuple[Mol, Report]]:
        while len(waiting) > left or (waiting and waiting[0][1].done()):
            tasks, future = waiting.popleft()
            solved = iter(future.result())
            yield from ((task.molecule, finish(task, solved, count)) for task in tasks)

    worker = ThreadPoolExecutor(1)
    try:
        most = LEAST_BATCH * (4 if context.place == HOST else 64)
        for tasks in batches(molecules, count, most, lambda: not waiting or waiting[-1][1].done()):
            waiting.append((tasks, worker.submit(solve, context, tasks, count, settings)))
            yield from collect(2)
        yield from collect(0)
    finally:
        worker.shutdown(cancel_futures=True)


def embed(
    molecules: Iterable[Mol],
    count: int = 1,
    *,
    seed: int = 1,
    attempts: int = 0,
    random_starts: bool = False,
    device: str = "auto",
    threads: int = 0,
    progress: bool | None = None,
) -> list[Report]:
    """Gives each molecule up to `count` conformers in place of its own, and reports on each.

    One that gets none is left as it was. `attempts` is for each conformer, and by default ten times
    the atoms. Without `progress`, it is shown once the work has taken a while.
    """
    if isinstance(molecules, rdkit().Mol | str):
        raise TypeError("embed takes a list of RDKit's molecules")
    total = len(molecules) if isinstance(molecules, Sized) else 0
    meter, reports = molecule_meter(total, count, progress), []
    settings = {"seed": seed, "attempts": attempts, "random_starts": random_starts}
    for _, report in embed_each(molecules, count, device, threads, **settings):
        reports.append(report)
        meter.show(len(reports))
    meter.show(len(reports), last=True)
    return reports


def molecule_meter(total: int, count: int, wanted: bool | None) -> Progress:
    def line(done: int, seconds: float) -> str:
        of = f" of {total}" if total else ""
        return f"Molecule {done}{of}, {count * done / seconds:.0f} conformers/s"

    return Progress(total, line, wanted)
