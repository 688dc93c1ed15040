def export(
    address: int,
    device: tuple[int, int],
    code_and_bits: tuple[int, int],
    rank: int,
    rows: int,
    columns: int,
    owner: object,
    versioned: bool,
    /,
) -> object: ...
def describe(capsule: object, /) -> tuple[int, tuple[int, int], tuple[int, ...], int, int]:
    """The address, code and bits, shape, and whether it is dense and writable."""

def force_callback() -> int: ...
