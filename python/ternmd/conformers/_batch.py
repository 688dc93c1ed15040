"""Molecules as plain terms, and batches of their conformers."""

from collections.abc import Sequence
from ctypes import byref
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _api as api
from .._arrays import Array, Exchange, require_shape
from .._buffer import Buffer
from .._library import Context, Handle, choose, options, place_named
from .._modules import Module

Stage = Literal["dg", "etk"]
STAGES = {"dg": api.TERN_STAGE_DG, "etk": api.TERN_STAGE_ETK}
RECORDS = {
    "torsions": np.dtype(api.tern_torsion_preference),
    "centres": np.dtype(api.tern_stereocentre),
    "stereobonds": np.dtype(api.tern_stereobond),
}


@dataclass(frozen=True)
class Terms:
    """A molecule, as tern_molecule of tern/conformer.h describes it."""

    bounds: ArrayLike
    """(N, N): upper bounds above the diagonal, and lower ones below."""
    bonds: ArrayLike = ()
    shapes: ArrayLike | None = None
    """For each atom 0, or 1 if it is linear, 2 if planar, and 3 for a carbonyl's carbon."""
    torsions: Sequence[Any] = ()
    """Tuples of four atoms, six signs and six heights."""
    centres: Sequence[Any] = ()
    """Tuples of four atoms, the centre, the volume's two limits, and the least spread."""
    stereobonds: Sequence[Any] = ()
    """Tuples of four atoms, and whether they are trans."""

    def __len__(self) -> int:
        return len(np.asarray(self.bounds))


def describe(terms: Terms, count: int, kept: list[Array]) -> Any:
    def address(values: object, dtype: Any, what: str, shape: tuple[int, ...]) -> int:
        kept.append(np.array(values, dtype, order="C"))
        require_shape(what, kept[-1].shape, shape)
        return int(kept[-1].ctypes.data)

    n = len(terms)
    made = api.tern_molecule(n, count, address(terms.bounds, "f8", "the bounds", (n, n)))
    if terms.shapes is not None:
        made.shapes = address(terms.shapes, "i4", "the shapes", (n,))
    if np.size(terms.bonds):
        made.bonds = address(terms.bonds, "i4", "the bonds", (-1, 2))
        made.bond_count = len(kept[-1])
    for name in ("torsions", "centres", "stereobonds"):
        rows = list(map(tuple, getattr(terms, name)))
        setattr(made, name, address(rows, RECORDS[name], f"the {name}", (-1,)))
        setattr(made, f"{name[:-1]}_count", len(rows))
    return made


@dataclass(frozen=True)
class Minimum:
    positions: Array
    energies: Array
    converged: Array
    iterations: Array


class Batch(Module):
    """Holds `counts` conformers of each molecule.

    Positions have a row for each atom of each conformer in turn, with four columns for "dg" and
    three for "etk". Further keywords are the numbers of tern_stage, such as `chiral_weight`.
    """

    def __init__(
        self,
        molecules: Sequence[Terms],
        counts: int | Sequence[int] = 1,
        *,
        dtype: Literal["float32", "float64"] = "float32",
        threads: int = 0,
    ) -> None:
        super().__init__(threads)
        numbers = np.broadcast_to(counts, len(molecules))
        if numbers.dtype.kind not in "iu" or ((numbers < 0) | (numbers >= 2**31)).any():
            raise ValueError("the counts must be whole numbers, and not negative")
        self._arrays: list[Array] = []
        each = (describe(m, k, self._arrays) for m, k in zip(molecules, numbers, strict=True))
        self._molecules = (api.tern_molecule * len(molecules))(*each)
        self._dtype, wide = dtype, choose("dtype", dtype, {"float32": False, "float64": True})
        self._options = options("conformers", double_precision=wide)
        self._count = int(numbers.sum())
        self._rows = sum(m.atom_count * m.conformer_count for m in self._molecules)

    def _build(self, context: Context) -> Handle:
        listed = len(self._molecules), self._molecules
        return context.create("conformers", byref(self._options), *listed)

    def _stage(
        self, exchange: Exchange, stage: Stage, **numbers: Any
    ) -> tuple[Any, tuple[int, int]]:
        start, active = numbers.pop("start", None), numbers.pop("active", None)
        made = api.tern_stage(*api.TERN_STAGE_INIT)
        for name, value in {**numbers, "kind": choose("the stage", stage, STAGES)}.items():
            setattr(made, name, value)
        if start is not None:
            made.start = exchange.read(start, "the start", (self._rows, 3), self._dtype)
        if active is not None:
            made.active = exchange.read(active, "active", (self._count,), "int32")
        return byref(made), (self._rows, 4 if stage == "dg" else 3)

    def _evaluate(self, stage: Stage, positions: Array, slopes: bool, **more: Any) -> list[Array]:
        exchange, handle = self._open(positions)
        with exchange:
            how, shape = self._stage(exchange, stage, **more)
            x = exchange.read(positions, "the positions", shape, self._dtype)
            shapes = [(self._count,), shape][: 1 + slopes]
            out = [*exchange.create(*((each, self._dtype) for each in shapes)), None]
            exchange.context.check(api.tern_conformers_evaluate(handle, how, x, *out[:2]))
        return exchange.results()

    def energies(self, stage: Stage, positions: Array, **more: Any) -> Array:
        """`start` is where an ETK stage began, and `active` has a flag for each conformer."""
        return self._evaluate(stage, positions, False, **more)[0]

    def gradient(self, stage: Stage, positions: Array, **more: Any) -> tuple[Array, Array]:
        """The energies, and their gradient."""
        energies, gradient = self._evaluate(stage, positions, True, **more)
        return energies, gradient

    def minimise(self, stage: Stage, positions: Array, **more: Any) -> Minimum:
        exchange, handle = self._open(positions)
        check, dtype = exchange.context.check, self._dtype
        with exchange:
            how, shape = self._stage(exchange, stage, **more)
            given = exchange.read(positions, "the positions", shape, dtype)
            out = exchange.create(
                (shape, dtype), ((self._count,), dtype), ((self._count, 2), "int32")
            )
            size = shape[0] * shape[1] * np.dtype(dtype).itemsize
            check(api.tern_copy(exchange.context, out[0], given, size))
            check(api.tern_conformers_minimise(handle, how, *out))
        x, energies, outcomes = exchange.results()
        return Minimum(x, energies, outcomes[:, 0] == api.TERN_ENDING_DONE, outcomes[:, 1])

    def embed(
        self, device: str = "auto", **settings: int
    ) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        """On the host: positions, NaN for a failure; and each conformer's ending and attempts.

        The keywords are those of tern_embedding_options.
        """
        return Embedding(self, Context(place_named(device), self._threads), **settings).result()


class Embedding:
    """A batch's embedding, which a GPU works on meanwhile."""

    def __init__(self, batch: Batch, context: Context, **settings: int) -> None:
        self.sizes = [molecule.atom_count for molecule in batch._molecules]
        self._context, self._handle = context, batch._build(context)
        x = Buffer.create(context, (batch._rows, 3), batch._dtype)
        outcomes = Buffer.create(context, (batch._count, 2), "int32")
        self._buffers, how = (x, outcomes), byref(options("embedding", **settings))
        context.check(api.tern_conformers_embed(self._handle, how, x.address, outcomes.address))

    def result(self) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        context, out = self._context, [np.empty(b.shape, b.dtype) for b in self._buffers]
        for array, buffer in zip(out, self._buffers, strict=True):
            context.check(api.tern_copy(context, array.ctypes.data, buffer.address, array.nbytes))
        context.wait()
        return out[0].astype(np.float64), out[1]
