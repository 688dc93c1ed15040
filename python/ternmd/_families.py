"""What differs between NumPy, CuPy, PyTorch and JAX. Each is imported only if it is used."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ._buffer import Buffer, Shape
from ._library import HOST, Context, Place, choose

Layout = tuple[Shape, str]  # the second is the type


class Family:
    """NumPy, and the defaults of the others."""

    module = "numpy"
    mutable = True

    def __init__(self) -> None:
        self.xp: Any = import_module(self.module)

    def place(self, context: Context) -> Place:
        """Where its arrays are when they come from that context."""
        return HOST

    def adopt(self, buffer: Buffer) -> Any:
        return np.asarray(buffer)

    def empty(self, place: Place, layouts: Iterable[Layout]) -> list[tuple[Any, int]]:
        """Arrays and their addresses. No stream may use them before `settle`."""
        return [(a := np.empty(*layout), a.ctypes.data) for layout in layouts]

    def settle(self, place: Place) -> None:
        """Waits for the work on its current stream."""

    def dense(self, array: Any, dtype: str) -> Any:
        return np.require(array, dtype, ["C", "A"])

    def detached(self, array: Any) -> Any:
        return array

    def to_host(self, array: Any) -> Any:
        return array

    def assign(self, view: Any, value: Any) -> None:
        view[...] = value

    @contextmanager
    def streaming(self, context: Context) -> Iterator[None]:
        """Queues its work on the context's stream."""
        yield


class CuPy(Family):
    module = "cupy"

    def place(self, context: Context) -> Place:
        if context.place == HOST:
            raise ValueError("arrays='cupy' needs a simulation on a GPU")
        return context.place

    def adopt(self, buffer: Buffer) -> Any:
        with self.xp.cuda.Device(buffer.place[1]):
            return self.xp.from_dlpack(buffer)

    def empty(self, place: Place, layouts: Iterable[Layout]) -> list[tuple[Any, int]]:
        with self.xp.cuda.Device(place[1]):
            return [(a := self.xp.ndarray(*layout), a.data.ptr) for layout in layouts]

    def settle(self, place: Place) -> None:
        self.xp.cuda.get_current_stream(place[1]).synchronize()

    def dense(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype, order="C", copy=False)

    def to_host(self, array: Any) -> Any:
        return array.get()

    def assign(self, view: Any, value: Any) -> None:
        view[...] = self.xp.asarray(value) if isinstance(value, np.ndarray) else value

    @contextmanager
    def streaming(self, context: Context) -> Iterator[None]:
        self.settle(context.place)
        cuda, number = self.xp.cuda, context.place[1]
        modern = hasattr(cuda.Stream, "from_external")
        with cuda.Device(number):
            stream = cuda.Stream.from_external(context) if modern else None
            with stream or cuda.ExternalStream(context.stream, number):
                yield


class Torch(Family):
    module = "torch"

    def place(self, context: Context) -> Place:
        return context.place

    def adopt(self, buffer: Buffer) -> Any:
        return self.xp.from_dlpack(buffer)

    def empty(self, place: Place, layouts: Iterable[Layout]) -> list[tuple[Any, int]]:
        xp, device = self.xp, "cpu" if place == HOST else place[1]
        arrays = [xp.empty(shape, dtype=getattr(xp, t), device=device) for shape, t in layouts]
        return [(array, array.data_ptr()) for array in arrays]

    def settle(self, place: Place) -> None:
        if place != HOST:
            self.xp.cuda.current_stream(place[1]).synchronize()

    def dense(self, array: Any, dtype: str) -> Any:
        kind = getattr(self.xp, dtype)
        if array.requires_grad or array.dtype != kind or array.is_neg():
            array = array.detach().to(kind).resolve_neg()
        return array.contiguous()

    def detached(self, array: Any) -> Any:
        return array.detach()

    def to_host(self, array: Any) -> Any:
        return array.detach().cpu().numpy()

    def assign(self, view: Any, value: Any) -> None:
        if isinstance(value, int | float):
            view.fill_(value)
        elif not isinstance(value, self.xp.Tensor):
            view.copy_(self.xp.tensor(value))
        elif value.data_ptr() != view.data_ptr():
            view.copy_(value.detach())

    @contextmanager
    def streaming(self, context: Context) -> Iterator[None]:
        if context.place == HOST:
            yield
            return
        self.settle(context.place)
        cuda, number = self.xp.cuda, context.place[1]
        with cuda.device(number), cuda.stream(cuda.ExternalStream(context.stream, number)):
            yield


class Jax(Family):
    module = "jax.numpy"
    mutable = False

    def place(self, context: Context) -> Place:
        return context.place

    def adopt(self, buffer: Buffer) -> Any:
        return self.xp.from_dlpack(buffer)

    def dense(self, array: Any, dtype: str) -> Any:
        return self.xp.asarray(array, dtype)


FAMILIES = {"numpy": Family, "cupy": CuPy, "torch": Torch, "jax": Jax}


@cache
def family_named(name: str) -> Family:
    return choose("arrays", name, FAMILIES)()


@cache
def family_of_type(kind: Any) -> Family:
    packages = {base.__module__.partition(".")[0].removesuffix("lib") for base in kind.__mro__}
    return family_named(min(packages & FAMILIES.keys(), default="numpy"))


def family_of(array: Any) -> Family:
    """What is of none of the others goes through NumPy."""
    kind: Any = type(array)
    return family_of_type(kind)
