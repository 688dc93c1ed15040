"""Writes conformers of the molecules in a SMILES or SDF file to an SDF file.

A molecule that fails is named with the reason, and the others go on; the exit status is then 3.
"""

import argparse
import os
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from multiprocessing import get_context
from pathlib import Path
from typing import TextIO

from .._library import TernError
from ._chemistry import Mol, rdkit
from ._embed import embed_each, molecule_meter
from ._files import read_molecules, write_conformers


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tern-conformers", description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help=".smi, .smiles, .txt, .sdf, .sd or .mol, also with .gz")
    add("output", type=Path, help="an .sdf file")
    add("-n", "--count", type=int, default=10, help="conformers of each molecule (10)")
    add("--seed", type=int, default=1, help="the same one gives the same conformers (1)")
    add("--attempts", type=int, default=0, help="for each conformer (ten times the atoms)")
    add("--random-starts", action="store_true", help="start from random points")
    add("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    add("--threads", type=int, default=0, help="on the CPU (all)")
    add("--workers", type=int, default=0, help="processes that prepare molecules (none)")
    add("--force", action="store_true", help="replace an output that exists")
    return parser.parse_args()


def convert(
    given: argparse.Namespace, output: TextIO, executor: Executor | None
) -> tuple[int, int]:
    """Returns how many molecules were complete, and how many were not."""
    places: deque[str] = deque()
    meter, counts = molecule_meter(0, given.count, None), [0, 0]

    def note(place: str, failure: str | None) -> None:
        counts[bool(failure)] += 1
        if failure:
            meter.say(f"{given.input}, {place}: {failure}")
        meter.show(sum(counts))

    def sound() -> Iterator[Mol]:
        for place, found in read_molecules(given.input):
            if isinstance(found, str):
                note(place, found)
            else:
                places.append(place)
                yield rdkit().AddHs(found)

    settings = {name: getattr(given, name) for name in ("seed", "attempts", "random_starts")}
    for molecule, made in embed_each(
        sound(), given.count, given.device, given.threads, executor, **settings
    ):
        if made.conformers:
            write_conformers(molecule, output)
        shortfall = (
            made.failure and f"{made.conformers} of {given.count} conformers: {made.failure}"
        )
        note(places.popleft(), shortfall)
    meter.show(sum(counts), last=True)
    return counts[0], counts[1]


def workers(count: int) -> AbstractContextManager[Executor | None]:
    """A fork would copy the state of CUDA and of the threads."""
    if not 0 <= count <= 1024:
        raise ValueError(f"--workers is {count}, and must be 0 to 1024")
    return ProcessPoolExecutor(count, get_context("spawn")) if count else nullcontext()


def run(given: argparse.Namespace) -> int:
    """The output gets its name only when it is whole."""
    target = given.output
    if target.suffix.lower() not in (".sdf", ".sd"):
        raise ValueError(f"the output {target} must end in .sdf")
    if target.exists() and (not given.force or target.samefile(given.input)):
        raise ValueError(f"{target} exists; --force replaces it, unless it is the input")
    if not target.parent.is_dir():
        raise ValueError(f"there is no folder {target.parent}")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".tern-") as folder:
        partial = Path(folder) / target.name
        output = partial.open("w", encoding="utf-8", errors="surrogateescape")
        with output, workers(given.workers) as executor:
            complete, failed = convert(given, output, executor)
        if not partial.stat().st_size:
            raise ValueError(f"{given.input} has no molecule that could be embedded")
        os.replace(partial, target)
    print(f"{complete} of {complete + failed} molecules have all their conformers in {target}")
    return 3 if failed else 0


def main() -> None:
    try:
        sys.exit(run(arguments()))
    except (BrokenExecutor, ImportError, MemoryError, OSError, TernError, ValueError) as error:
        sys.exit(f"tern-conformers: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
