"""Adds conformers to RDKit's molecules, a batch at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sized
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from .. import _api as api
from .._arrays import Array
from .._library import HOST, Context, place_named
from .._progress import Progress
from ._batch import Batch, Embedding
from ._chemistry import Mol, rdkit
from ._tasks import Task, groups, tasks_of

CAUSES = {
    api.TERN_ENDING_STRAINED: "no attempt met the distance bounds",
    api.TERN_ENDING_FLAT: "a tetrahedral atom stayed flat or inside out",
    api.TERN_ENDING_WRONG_HAND: "its stereocentres could not all get their hands",
    api.TERN_ENDING_BENT: "its planar or linear atoms stayed bent",
    api.TERN_ENDING_DISTORTED: "a bond, an angle or a stereocentre stayed distorted",
    api.TERN_ENDING_WRONG_SIDE: "a double bond could not get its geometry",
}
MOST_CONFORMERS = 100_000
GAP = 3.0  # between fragments


@dataclass(frozen=True)
class Report:
    """What became of a molecule."""

    conformers: int
    failure: str | None = None
    """Why there are fewer than were asked for."""


def launch(context: Context, tasks: list[Task], count: int, settings: Any) -> list[Embedding]:
    """A molecule that the library refuses gets its failure, and has no part in them."""
    terms = [terms for task in tasks for _, terms in task.parts]
    try:
        return [Embedding(Batch(terms, count), context, **settings)] if terms else []
    except ValueError as error:
        if len(tasks) > 1:
            return [each for task in tasks for each in launch(context, [task], count, settings)]
        tasks[0].parts, tasks[0].failure = [], str(error).partition(": ")[2]
        return []


def fragments(embeddings: list[Embedding], count: int) -> Iterator[tuple[Array, Array]]:
    """The positions and the endings of each."""
    for embedding in embeddings:
        x, outcomes = embedding.result()
        pieces = np.split(x, count * np.cumsum(embedding.sizes)[:-1])
        for piece, endings in zip(pieces, outcomes[:, 0].reshape(-1, count), strict=True):
            yield piece.reshape(count, -1, 3), endings


def finish(task: Task, solved: Iterator[tuple[Array, Array]], count: int) -> Report:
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
    molecules: Iterable[Mol],
    count: int,
    device: str,
    threads: int,
    executor: Executor | None,
    **settings: int,
) -> Iterator[tuple[Mol, Report]]:
    """A batch lasts as long as its slowest conformer, so a GPU has several on their own streams.

    RDKit prepares the next one meanwhile.
    """
    if not isinstance(count, int | np.integer) or not 0 < count <= MOST_CONFORMERS:
        raise ValueError(f"the count is {count!r}, and must be 1 to {MOST_CONFORMERS}")
    if not (0 <= settings["seed"] < 2**64 and 0 <= settings["attempts"] < 2**31):
        raise ValueError("the seed or the number of attempts is negative or too large")
    place = place_named(device)
    depth, conformers = (1, 512) if place == HOST else (4, 1024)
    contexts = cycle(Context(place, threads) for _ in range(depth))
    queued: deque[tuple[list[Task], list[Embedding]]] = deque()
    spent: list[Embedding] = []  # freed now and then, as that waits for the whole GPU

    def collect(left: int) -> Iterator[tuple[Mol, Report]]:
        while len(queued) > left:
            tasks, embeddings = queued.popleft()
            solved = fragments(embeddings, count)
            yield from ((task.molecule, finish(task, solved, count)) for task in tasks)
            spent[:] = embeddings + (spent if len(spent) < 4 * depth else [])

    size = -(-conformers // max(count, 8))
    for tasks in groups(tasks_of(molecules, executor), size):
        yield from collect(depth - 1)
        queued.append((tasks, launch(next(contexts), tasks, count, settings)))
    yield from collect(0)


def embed(
    molecules: Iterable[Mol],
    count: int = 1,
    *,
    seed: int = 1,
    attempts: int = 0,
    random_starts: bool = False,
    device: str = "auto",
    threads: int = 0,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> list[Report]:
    """Gives each molecule up to `count` conformers in place of its own, and reports on each.

    One that gets none is left as it was. `attempts` is for each conformer, and by default ten times
    the atoms. Without `progress`, it is shown once the work has taken a while. An `executor` of
    processes shares out RDKit's work on each molecule, which is the limit with few conformers.
    """
    if isinstance(molecules, rdkit().Mol | str):
        raise TypeError("embed takes a list of RDKit's molecules")
    total = len(molecules) if isinstance(molecules, Sized) else 0
    meter, reports = molecule_meter(total, count, progress), []
    settings = {"seed": seed, "attempts": attempts, "random_starts": random_starts}
    for _, report in embed_each(molecules, count, device, threads, executor, **settings):
        reports.append(report)
        meter.show(len(reports))
    meter.show(len(reports), last=True)
    return reports


def molecule_meter(total: int, count: int, wanted: bool | None) -> Progress:
    def line(done: int, seconds: float) -> str:
        of = f" of {total}" if total else ""
        return f"Molecule {done}{of}, {count * done / seconds:.0f} conformers/s"

    return Progress(total, line, wanted)
