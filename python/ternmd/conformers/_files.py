"""Files of molecules. RDKit reads and writes each record."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

from ._chemistry import Mol, rdkit

LONGEST_LINE, LONGEST_RECORD = 100_000, 100_000  # in characters, and in lines
Found = tuple[str, Mol | str]
"""Where a molecule is, and the molecule or why it cannot be read."""


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """UTF-8, or UTF-16 with its mark. A line that is neither counts as Windows-1252."""
    opened: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opened(path, "rb") as raw:
            wide = raw.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            text = io.TextIOWrapper(raw, "utf-16" if wide else "utf-8", "surrogateescape")
            for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE or "\0" in line:
                    raise ValueError(f"line {number} is not text, or is over {LONGEST_LINE} long")
                if re.search("[\udc80-\udcff]", line):
                    line = line.encode(errors="surrogateescape").decode("cp1252", "replace")
                yield number, line.removeprefix("\ufeff").removesuffix("\n")
    except (EOFError, gzip.BadGzipFile, ValueError, zlib.error) as error:
        raise ValueError(f"{path}: {error}") from error


def parsed(place: str, parse: Callable[[], Mol]) -> Found:
    """RDKit says why it fails only in its log."""
    base = rdkit("rdBase")
    with base.BlockLogs(), base.CaptureErrorLog() as log:
        molecule = parse()
    if molecule is None:
        cause = re.sub(r"^\[[\d:]+\] ", "", log.messages.partition("\n")[0])[:200]
        return place, cause or "RDKit cannot read it"
    name = molecule.GetProp("_Name").strip() if molecule.HasProp("_Name") else ""
    return place + (f" ({name[:80]})" if name else ""), molecule


def from_smiles(text: str) -> Mol:
    """RDKit would end a SMILES at a letter that is not ASCII."""
    smiles, extension, name = re.split(r"\s+(\|[^|]*\|)?\s*", text + " ", maxsplit=1)
    whole = f"{smiles} {extension or ''}".strip()
    molecule = rdkit().MolFromSmiles(whole) if whole.isascii() else None
    if molecule is not None:
        molecule.SetProp("_Name", name.strip() or smiles)
    return molecule


def read_smiles(path: Path) -> Iterator[Found]:
    """A line is a SMILES and a name. Comments and a header that begins with SMILES are skipped."""
    for number, line in lines_of(path):
        text = line.strip()
        if text and not re.match(r"#|(\w+_)?smiles(\s|$)", text, re.IGNORECASE):
            yield parsed(f"line {number}", lambda: from_smiles(text))  # noqa: B023


def from_record(lines: list[str]) -> Mol:
    supplier = rdkit().SDMolSupplier()
    supplier.SetData("\n".join([*lines, "$$$$\n"]), removeHs=False)
    return next(supplier, None)


def read_sdf(path: Path) -> Iterator[Found]:
    record: list[str] = []
    first = 1
    for number, line in lines_of(path):
        if line.startswith("$$$$"):
            yield parsed(f"line {first}", lambda: from_record(record))  # noqa: B023
            record, first = [], number + 1
        elif len(record) < LONGEST_RECORD:
            record.append(line)
        else:
            raise ValueError(f"{path}: the record at line {first} is over {LONGEST_RECORD} lines")
    if "".join(record).strip():
        yield parsed(f"line {first}", lambda: from_record([*record, ""]))


def read_molecules(path: Path) -> Iterator[Found]:
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind in (".sdf", ".sd", ".mol"):
        return read_sdf(path)
    if kind in (".smi", ".smiles", ".cxsmiles", ".ism", ".txt"):
        return read_smiles(path)
    raise ValueError(f"{path} ends in neither .smi nor .sdf")


def write_conformers(molecule: Mol, output: TextIO) -> None:
    """A name must not end its record."""
    if molecule.HasProp("_Name") and molecule.GetProp("_Name").startswith("$$$$"):
        molecule.SetProp("_Name", " " + molecule.GetProp("_Name"))
    for number in range(molecule.GetNumConformers()):
        output.write(rdkit().SDWriter.GetText(molecule, confId=number))
