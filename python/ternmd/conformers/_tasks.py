"""Splits molecules into fragments with their terms, here or in other processes."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from ._batch import Terms
from ._chemistry import Mol, rdkit, terms_of

MOST_ATOMS = 3000
SHARE, SHARES_AHEAD = 4, 128
Item = TypeVar("Item")
Parts = list[tuple[tuple[int, ...], Terms]]
"""The atoms and the terms of each fragment."""


@dataclass
class Task:
    molecule: Mol
    parts: Parts
    failure: str | None


def groups(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def prepare(molecule: Mol) -> tuple[Parts, str | None]:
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
        return list(zip(atoms, map(terms_of, pieces), strict=True)), None
    except (ValueError, RuntimeError) as error:
        return [], " ".join(str(error).split())


def prepare_all(molecules: list[Mol]) -> list[tuple[Parts, str | None]]:
    return list(map(prepare, molecules))


def tasks_of(molecules: Iterable[Mol], executor: Executor | None) -> Iterator[Task]:
    """An executor's own `map` would read all the molecules at once."""
    if executor is None:
        yield from (Task(molecule, *prepare(molecule)) for molecule in molecules)
        return
    pending: deque[tuple[list[Mol], Future[list[tuple[Parts, str | None]]]]] = deque()

    def collect(left: int) -> Iterator[Task]:
        while len(pending) > left:
            share, future = pending.popleft()
            yield from (Task(m, *made) for m, made in zip(share, future.result(), strict=True))

    for share in groups(molecules, SHARE):
        pending.append((share, executor.submit(prepare_all, share)))
        yield from collect(SHARES_AHEAD)
    yield from collect(0)
