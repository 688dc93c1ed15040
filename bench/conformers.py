"""Compares conformers with RDKit's ETKDGv3, on molecules drawn in equal shares from the files.

conformers.py quality FILE...   success, stereochemistry and coverage of 100 molecules
conformers.py speed FILE...     conformers per second for the same, against RDKit on all cores
conformers.py nvmolkit FILE...  the same against nvMolKit, which must be installed
conformers.py kernels FILE...   energies and gradients of 1,000 conformers of 60 to 80 atoms
"""

import itertools
import multiprocessing
import os
import sys
import time
import timeit
from concurrent.futures import Executor, ProcessPoolExecutor
from ctypes import byref
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors, rdDistGeom

from ternmd import _api as api
from ternmd._buffer import Buffer
from ternmd._library import Context, place_named
from ternmd.conformers import Batch, embed, terms_of
from ternmd.conformers._files import lines_of

Mol = Any
CORES = len(os.sched_getaffinity(0))


def draw(paths: list[str], count: int, atoms: range) -> list[Mol]:
    """Single fragments of 200 to 600 Da, with their hydrogens."""
    drawn: list[Mol] = []
    for left, path in zip(range(len(paths), 0, -1), paths, strict=True):
        smiles = np.random.default_rng(1).permutation(
            [s.split()[0] for _, s in lines_of(Path(path))]
        )
        read = filter(None, (Chem.MolFromSmiles(str(s)) for s in smiles if "." not in s))
        weighed = (Chem.AddHs(m) for m in read if 200 < Descriptors.MolWt(m) < 600)
        suited = (m for m in weighed if m.GetNumAtoms() in atoms)
        drawn += itertools.islice(suited, (count - len(drawn)) // left)
    return drawn


def rdkits(molecule: Mol, count: int, seed: int) -> Mol:
    how, copy = rdDistGeom.ETKDGv3(), Chem.Mol(molecule)
    how.randomSeed = seed
    rdDistGeom.EmbedMultipleConfs(copy, count, how)
    return copy


def wrong_stereo(molecule: Mol) -> int:
    """Conformers in which RDKit perceives other stereochemistry than is specified."""
    wrong = 0
    for conformer in molecule.GetConformers():
        seen = Chem.Mol(molecule, confId=conformer.GetId())
        Chem.RemoveStereochemistry(seen)
        Chem.AssignStereochemistryFrom3D(seen)
        wrong += not Chem.RemoveHs(seen).HasSubstructMatch(
            Chem.RemoveHs(molecule), useChirality=True
        )
    return wrong


def best_rmsd(probe: Mol, target: Mol) -> float:
    """The mean, over the target's conformers, of the heavy atoms' least RMSD from a probe's."""
    bare = Chem.RemoveHs(target)
    a, b = (
        np.array([c.GetPositions() for c in Chem.RemoveHs(m).GetConformers()])
        for m in (probe, target)
    )
    if not (len(a) and len(b)):
        return float("nan")
    a, b = (x - x.mean(axis=1, keepdims=True) for x in (a, b))
    least = np.full(len(b), np.inf)
    for match in bare.GetSubstructMatches(bare, uniquify=False, maxMatches=48):
        products = np.einsum("pai,taj->tpij", a[:, match], b, optimize=True)
        values = np.linalg.svd(products, compute_uv=False)
        values[..., 2] *= np.sign(np.linalg.det(products))
        squares = (b**2).sum((1, 2))[:, None] + (a**2).sum((1, 2)) - 2 * values.sum(-1)
        least = np.minimum(least, squares.min(axis=1))
    return float(np.sqrt(np.maximum(least, 0) / bare.GetNumAtoms()).mean())


def judge(ours: Mol, count: int) -> list[list[float]]:
    target, other = (rdkits(ours, count, seed) for seed in (104729, 15485863))
    return [[m.GetNumConformers(), wrong_stereo(m), best_rmsd(m, target)] for m in (ours, other)]


def quality(molecules: list[Mol], count: int = 50) -> None:
    with multiprocessing.Pool(CORES) as pool:
        embed(molecules, count)
        found = np.array(pool.starmap(judge, ((m, count) for m in molecules), chunksize=1))
    print("| | Molecules complete | Conformers | Wrong stereochemistry | Best RMSD |")
    both = found[np.isfinite(found[:, :, 2]).all(axis=1), :, 2]
    for k, name in enumerate(("Tern", "RDKit, second seed")):
        made, wrong = found[:, k, 0], found[:, k, 1]
        cells = (made == count).sum(), int(made.sum()), int(wrong.sum()), f"{both[:, k].mean():.3f}"
        print("", name, *cells, "", sep=" | ")
    gaps = both[:, 0] - both[:, 1]
    print(f"The RMSDs differ by {gaps.mean():.3f} ± {gaps.std() / np.sqrt(len(gaps)):.3f} Å")


def made_by_rdkit(molecule: Mol, count: int, seed: int) -> int:
    return int(rdkits(molecule, count, seed).GetNumConformers())


def rate(molecules: list[Mol], count: int, executor: Executor | None) -> float:
    copies, began = list(map(Chem.Mol, molecules)), time.perf_counter()
    made = sum(r.conformers for r in embed(copies, count, executor=executor, progress=False))
    return made / (time.perf_counter() - began)


def speed(molecules: list[Mol], count: int = 100, share: int = 25) -> None:
    """RDKit's work is cut into small shares, largest first, which keeps all its cores busy."""
    ordered = sorted(molecules, key=Chem.Mol.GetNumAtoms, reverse=True)
    shares = [(m, share, 7919 + k) for m in ordered for k in range(count // share)]
    with ProcessPoolExecutor(CORES) as pool:
        list(pool.map(partial(made_by_rdkit, count=1, seed=1), molecules))
        embed([Chem.MolFromSmiles("CCCC")])
        began = time.perf_counter()
        made = sum(pool.map(made_by_rdkit, *zip(*shares, strict=True)))
        theirs = made / (time.perf_counter() - began)
        print(f"RDKit on {CORES} cores: {theirs:.0f} conformers/s")
        for number, executor in itertools.product((count, 10), (None, pool)):
            ours = np.median([rate(molecules, number, executor) for _ in range(3)])
            how = f"{number} each, {'with' if executor else 'without'} an executor"
            print(f"Tern, {how}: {ours:.0f} conformers/s; ratio {ours / theirs:.1f}")


def nvmolkit(molecules: list[Mol], count: int = 100) -> None:
    """It has all cores, and each of its settings one run."""
    from nvmolkit.embedMolecules import EmbedMolecules
    from nvmolkit.types import HardwareOptions, PrecisionMode

    how = rdDistGeom.ETKDGv3()
    EmbedMolecules(list(map(Chem.Mol, molecules)), how, 1)
    print(f"Tern: {np.median([rate(molecules, count, None) for _ in range(3)]):.0f} conformers/s")
    for precision, (size, batches), random in itertools.product(
        ("SINGLE", "FULL"), ((250, 16), (500, 8)), (False, True)
    ):
        hardware = HardwareOptions(CORES, batchSize=size, batchesPerGpu=batches)
        how.useRandomCoords, arithmetic = random, getattr(PrecisionMode, precision)
        copies, began = list(map(Chem.Mol, molecules)), time.perf_counter()
        EmbedMolecules(copies, how, count, hardwareOptions=hardware, precision=arithmetic)
        theirs = sum(m.GetNumConformers() for m in copies) / (time.perf_counter() - began)
        print(f"nvMolKit, {precision}, {batches} batches of {size}, {random=}: {theirs:.0f}")


def time_kernels(batch: Batch) -> None:
    """Milliseconds of a call and a wait, in double precision, on arrays that are on the device."""
    context = Context(place_named("auto"))
    handle, random = batch._build(context), np.random.default_rng(1)
    rough = np.nan_to_num(batch.embed(attempts=5)[0])
    for name, width in (("DG", 4), ("ETK", 3)):
        x = np.pad(rough, ((0, 0), (0, width - 3))) + random.normal(0, 0.3, (len(rough), width))
        held = [Buffer.create(context, x.shape, "float64") for _ in range(3)]
        context.check(api.tern_copy(context, held[0].address, x.ctypes.data, x.nbytes))
        stage = api.tern_stage(*api.TERN_STAGE_INIT)
        stage.kind = getattr(api, f"TERN_STAGE_{name}")
        for what, gradient in (("energy", None), ("with gradient", held[2].address)):
            words = handle, byref(stage), held[0].address, held[1].address, gradient

            def turn(words: Any = words) -> None:
                context.check(api.tern_conformers_evaluate(*words))
                context.wait()

            print(name, what, f"{1e3 * np.median(timeit.repeat(turn, number=1, repeat=99)):.3f}")


def kernels(molecules: list[Mol]) -> None:
    terms, count = list(map(terms_of, molecules)), 1000 // len(molecules)
    print(f"{count} conformers share their terms:")
    time_kernels(Batch(terms, count, dtype="float64"))
    print("Each has its own copy:")
    time_kernels(Batch(terms * count, dtype="float64"))


if __name__ == "__main__":
    modes = {mode.__name__: mode for mode in (quality, speed, nvmolkit, kernels)}
    if len(sys.argv) < 3 or sys.argv[1] not in modes:
        sys.exit(__doc__)
    rdBase.DisableLog("rdApp.warning")
    mode, files = sys.argv[1], sys.argv[2:]
    chosen = draw(files, 100, range(60, 81) if mode == "kernels" else range(301))
    sizes = [m.GetNumAtoms() for m in chosen]
    print(
        f"{len(sizes)} molecules of {min(sizes)} to {max(sizes)} atoms, mean {np.mean(sizes):.0f}"
    )
    modes[mode](chosen)
