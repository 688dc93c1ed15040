"""The arrays that go into and come out of one call."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _api as api
from . import _bridge
from ._buffer import TYPES, Buffer, Shape, size_of
from ._families import Family, Layout, family_of
from ._library import CUDA, HOST, Context, Place, name_of

Array = Any
"""An array of NumPy, CuPy, PyTorch or JAX."""

PINNED, MANAGED = 3, 13


def place_of(array: Array) -> Place:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return HOST
    kind, number = array.__dlpack_device__()
    if kind not in (HOST[0], PINNED, CUDA, MANAGED):
        raise ValueError(f"the array is on neither the CPU nor a CUDA device, but on {kind!r}")
    return (CUDA, number) if kind in (CUDA, MANAGED) else HOST


def on_host(array: Array, what: str, shape: Shape) -> NDArray[np.float64]:
    values = np.asarray(family_of(array).to_host(array), np.float64)
    require_shape(what, values.shape, shape)
    return values


def require_shape(what: str, found: Shape, wanted: Shape) -> None:
    """A first length of -1 stands for any."""
    if found == wanted or (wanted[:1] == (-1,) and found and found[1:] == wanted[1:]):
        return
    shown = str(wanted).replace("-1", "N")
    raise ValueError(f"the shape of {what} is {found}, and must be {shown}")


def box_matrix(box: Array) -> NDArray[np.float64]:
    """From three lengths, or three vectors as rows."""
    if np.ndim(box) == 1:
        return np.diag(on_host(box, "the box", (3,)))
    return on_host(box, "the box", (3, 3))


def triangular(box: Array) -> Any:
    rows = box_matrix(box)
    if np.triu(rows, 1).any():
        raise ValueError("the box's first vector must lie along x, and its second in the xy plane")
    return api.tern_triangular(*rows.T[np.triu_indices(3)])


def rows_of(box: Any) -> NDArray[np.float32]:
    return np.array([[box.xx, 0, 0], [box.yx, box.yy, 0], [box.zx, box.zy, box.zz]], np.float32)


class Loan(NamedTuple):
    address: int
    shape: Shape
    fits: bool  # dense, and of the type asked for
    writable: bool
    keeper: object


def borrow(array: Array, dtype: str, stream: int | None) -> Loan:
    """The stream waits for the work that the array's library has queued."""
    if isinstance(array, np.ndarray):
        flags = array.flags
        fits = array.dtype == dtype and flags.c_contiguous and flags.aligned
        return Loan(array.ctypes.data, array.shape, fits, flags.writeable, array)
    try:
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = array.__dlpack__(stream=stream)
    address, kind, shape, dense, writable = _bridge.describe(capsule)
    return Loan(address, shape, bool(dense) and kind == TYPES[dtype], bool(writable), capsule)


class Exchange:
    """Holds the context and the borrowed arrays until the work on them is done."""

    def __init__(self, context: Context, family: Family, from_host: bool = False) -> None:
        self.context, self.family, self.from_host = context, family, from_host
        self.loans: list[Loan] = []
        self.outputs: list[Array] = []

    def __enter__(self) -> "Exchange":
        self.context.lock.acquire()
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        try:
            status = api.tern_context_wait(self.context)
            if failure is None:
                self.context.check(status)
        finally:
            self.context.lock.release()

    def lend(self, array: Array, what: str, shape: Shape, dtype: str) -> Loan:
        place = place_of(array)
        if place != self.context.place and not (self.from_host and place == HOST):
            here = name_of(self.context.place)
            raise ValueError(f"the array of {what} is on {name_of(place)}, and must be on {here}")
        loan = borrow(array, dtype, None if place == HOST else self.context.stream)
        require_shape(what, loan.shape, shape)
        self.loans.append(loan)
        return loan

    def read(self, array: Array, what: str, shape: Shape, dtype: str = "float32") -> int:
        loan = self.lend(family_of(array).dense(array, dtype), what, shape, dtype)
        if not loan.fits:
            raise TypeError(f"the array of {what} cannot be made dense and of {dtype}")
        return loan.address

    def change(self, array: Array, what: str, shape: Shape) -> int:
        """In place; what cannot change is copied. Either becomes an output."""
        family = family_of(array)
        if not family.mutable:
            source = self.read(array, what, shape)
            copy = Buffer.create(self.context, self.loans[-1].shape, "float32")
            size = size_of(copy.shape, "float32")
            self.context.check(api.tern_copy(self.context, copy.address, source, size))
            self.outputs.append((family, copy))
            return copy.address
        loan = self.lend(array, what, shape, "float32") if hasattr(array, "__dlpack__") else None
        if not (loan and loan.fits and loan.writable):
            raise TypeError(f"{what} change in place, so need a dense, writable array of float32")
        size = size_of(loan.shape, "float32")
        for other in self.loans[:-1]:
            if -size < loan.address - other.address < size_of(other.shape, "float32"):
                raise ValueError(f"{what} change in place, so cannot share memory with the others")
        self.outputs.append(array)
        return loan.address

    def create(self, *layouts: Layout) -> list[int]:
        """The addresses of new outputs."""
        family, place = self.family, self.family.place(self.context)
        if not family.mutable:
            buffers = [Buffer.create(self.context, *layout) for layout in layouts]
            self.outputs += [(family, buffer) for buffer in buffers]
            return [buffer.address for buffer in buffers]
        made = family.empty(place, layouts)
        family.settle(place)
        self.outputs += [array for array, _ in made]
        return [address for _, address in made]

    def results(self) -> list[Array]:
        """After the block."""
        return [out[0].adopt(out[1]) if isinstance(out, tuple) else out for out in self.outputs]
