"""Checks that a folder of src/ includes only folders in lower rows, and programs only api/."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROWS = [
    {"core"},
    {"gpu_utils"},
    {"pbc", "fft", "topology"},
    {"workspace"},
    {"mdlib", "nbnxm", "ewald", "bonded", "neighbours", "colvar", "density", "conformer", "fileio"},
    {"alchemy", "plumed", "openmm"},
    {"mdrun", "prepare"},
    {"simulation"},
    {"ensemble"},
]
RANKS = {folder: rank for rank, row in enumerate(ROWS) for folder in row}
INCLUDE = re.compile(r'^#include [<"](?:\.\./)*(?:src/)?(\w+)/', re.MULTILINE)


def violations(path: Path) -> list[str]:
    top, folder = path.relative_to(ROOT).parts[:2]
    if top == "src" and folder not in RANKS:
        return [f"{path}: its folder is in no row"]
    rank = RANKS[folder] if top == "src" else -1
    included = set(INCLUDE.findall(path.read_text())) & RANKS.keys()
    return [
        f"{path}: must not include {other}/"
        for other in sorted(included)
        if RANKS[other] >= rank and (top != "src" or other != folder)
    ]


def main() -> int:
    sources = [
        path
        for top in ("api", "apps", "src")
        for path in sorted((ROOT / top).rglob("*"))
        if path.suffix in {".c", ".h", ".cu", ".cuh"}
    ]
    found = [line for path in sources for line in violations(path)]
    print("\n".join(found) or "Includes point downward.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
