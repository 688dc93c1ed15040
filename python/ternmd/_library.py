"""Contexts, the objects made from them, and their errors."""

import os
import re
import threading
import weakref
from collections.abc import Callable, Mapping
from ctypes import byref, c_void_p
from typing import Any, TypeVar

from . import _api as api

T = TypeVar("T")
Path = str | os.PathLike[str]
Place = tuple[int, int]  # DLPack's kind of device, and its number
CUDA = 2
HOST: Place = (1, 0)


class TernError(RuntimeError):
    """A failure inside the library."""


class DeviceError(TernError):
    """There is no usable GPU, or it failed."""


class UnstableError(TernError):
    """Forces, positions or the box left their valid range."""


ERRORS: dict[int, type[Exception]] = {
    api.TERN_ERR_ARGUMENT: ValueError,
    api.TERN_ERR_MEMORY: MemoryError,
    api.TERN_ERR_DEVICE: DeviceError,
    api.TERN_ERR_NO_CUDA: DeviceError,
    api.TERN_ERR_IO: OSError,
    api.TERN_ERR_FORMAT: ValueError,
    api.TERN_ERR_UNSUPPORTED: NotImplementedError,
    api.TERN_ERR_UNSTABLE: UnstableError,
}


def text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


def encoded(path: Path) -> bytes:
    raw = os.fsencode(path)
    if b"\0" in raw:
        raise ValueError(f"the path {path!r} holds a null character")
    return raw


def choose(what: str, given: object, choices: Mapping[Any, T]) -> T:
    if given not in choices:
        raise ValueError(f"{what} is {given!r}, and must be one of {list(choices)}")
    return choices[given]


def options(name: str, **values: object) -> Any:
    """The struct tern_NAME_options, with defaults for the rest."""
    made = getattr(api, f"tern_{name}_options")(*getattr(api, f"TERN_{name.upper()}_OPTIONS_INIT"))
    for field, value in values.items():
        setattr(made, field, value)
    return made


def gpu_problem(number: int) -> str:
    info = api.tern_device_info()
    api.tern_device_probe(number, byref(info))
    return text(info.problem)


def has_gpu(number: int = 0) -> bool:
    """Whether Tern can use that GPU."""
    return not gpu_problem(number)


def place_named(device: str) -> Place:
    if device == "cpu" or (device == "auto" and not has_gpu()):
        return HOST
    if match := re.fullmatch(r"auto|cuda(?::(\d{1,4}))?", device):
        return CUDA, int(match[1] or 0)
    raise ValueError(f"device is {device!r}, and must be 'auto', 'cpu', 'cuda' or 'cuda:N'")


def name_of(place: Place) -> str:
    return "cpu" if place == HOST else f"cuda:{place[1]}"


def release(destroy: Callable[[int], object], address: int, borrowed: object) -> None:
    destroy(address)


class Handle:
    """An object of the library, which keeps alive what it borrows."""

    def __init__(self, address: int, destroy: Callable[[int], object], *borrowed: object) -> None:
        self._as_parameter_ = address
        self.release = weakref.finalize(self, release, destroy, address, borrowed)
        self.release.atexit = False  # another thread may still be using it

    def __reduce__(self) -> str:
        raise TypeError("an object that holds part of the library cannot be copied or pickled")


class Context(Handle):
    def __init__(self, place: Place, threads: int = 0) -> None:
        if not 0 <= threads <= 1024:
            raise ValueError(f"threads is {threads}, and must be 0 to 1024")
        backend = api.TERN_BACKEND_CPU if place == HOST else api.TERN_BACKEND_CUDA
        how = options("context", backend=backend, device=place[1], thread_count=threads)
        made = c_void_p()
        if status := api.tern_context_create(byref(how), byref(made)):
            cause = gpu_problem(place[1]) if place != HOST else ""
            cause = cause or text(api.tern_status_string(status))
            raise ERRORS[status](f"cannot use {name_of(place)}: {cause}")
        super().__init__(made.value or 0, api.tern_context_destroy)
        self.place = place
        self.stream: int | None = api.tern_context_stream(self)
        self.lock = threading.RLock()

    def __cuda_stream__(self) -> tuple[int, int | None]:
        return 0, self.stream

    def check(self, status: int) -> None:
        if status:
            raise ERRORS.get(status, TernError)(text(api.tern_context_message(self)))

    def wait(self) -> None:
        self.check(api.tern_context_wait(self))

    def create(self, module: str, *arguments: object, borrows: object = None) -> Handle:
        made = c_void_p()
        self.check(getattr(api, f"tern_{module}_create")(self, *arguments, byref(made)))
        return Handle(made.value or 0, getattr(api, f"tern_{module}_destroy"), self, borrows)
