"""Cuts a topology from gmx grompp -pp down to the parameters that its atoms can use."""

import re
import sys

HEADING = """\
; Ace-(Ala)8-NMe with AMBER99SB-ILDN: Lindorff-Larsen et al., Proteins 78, 1950 (2010).
; TIP3P water: Jorgensen et al., J. Chem. Phys. 79, 926 (1983)."""
TYPE_COLUMNS = {"atom": 1, "bond": 2, "constraint": 2, "pair": 2, "angle": 3, "dihedral": 4}


def main() -> None:
    _, *parts = re.split(r"\[ *(\w+) *\]", re.sub(r";.*", "", sys.stdin.read()))
    sections = [
        (name, [line.split() for line in text.splitlines() if line.strip()])
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    ]
    present = {row[0] for row in sections[-1][1]}
    kept, wanted = [], True
    for name, rows in sections:
        wanted = rows[0][0] in present if name == "moleculetype" else wanted or name == "system"
        kept += [(name, rows)] * wanted
    types = {row[1] for name, rows in kept if name == "atoms" for row in rows} | {"X"}
    print(HEADING)
    for name, rows in kept:
        columns = TYPE_COLUMNS.get(name.removesuffix("types"), 0)
        if lines := [" ".join(row) for row in rows if types.issuperset(row[:columns])]:
            print(f"\n[ {name} ]", *lines, sep="\n")


if __name__ == "__main__":
    main()
