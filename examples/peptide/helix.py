"""Prints the heavy atoms of a capped alanine helix as a PDB file: helix.py [RESIDUES]."""

import math
import sys

Point = tuple[float, float, float]
LENGTH = int(sys.argv[1]) if len(sys.argv) > 1 else 8
PHI, PSI = -60.0, -45.0


def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def unit(a: Point) -> Point:
    size = math.hypot(*a)
    return a[0] / size, a[1] / size, a[2] / size


def place(a: Point, b: Point, c: Point, bond: float, angle: float, torsion: float) -> Point:
    """The atom bonded to c, from a length in angstroms and two angles in degrees."""
    along = unit(minus(c, b))
    normal = unit(cross(minus(b, a), along))
    across = cross(normal, along)
    bend, turn = math.radians(angle), math.radians(torsion)
    u, v, w = -math.cos(bend), math.sin(bend) * math.cos(turn), math.sin(bend) * math.sin(turn)
    x, y, z = (c[k] + bond * (u * along[k] + v * across[k] + w * normal[k]) for k in range(3))
    return x, y, z


def residues() -> list[tuple[str, dict[str, Point]]]:
    n, ca, c = (0.0, 1.0, 0.0), (0.0, 0.0, 0.0), (1.52, 0.0, 0.0)
    chain = [("ACE", {"CH3": ca, "C": c})]
    for index in range(LENGTH + 1):
        chain[-1][1]["O"] = place(n, ca, c, 1.23, 121, PSI + 180)
        n = place(n, ca, c, 1.33, 116, PSI)
        ca = place(ca, c, n, 1.46, 122, 180)
        beta = place(c, n, ca, 1.53, 110, PHI - 122)
        c = place(c, n, ca, 1.52, 111, PHI)
        alanine = ("ALA", {"N": n, "CA": ca, "CB": beta, "C": c})
        chain.append(alanine if index < LENGTH else ("NME", {"N": n, "CH3": ca}))
    return chain


def main() -> None:
    serial = 0
    for number, (residue, atoms) in enumerate(residues(), start=1):
        for name, (x, y, z) in atoms.items():
            serial += 1
            label = f"{serial:5d}  {name:<3} {residue} A{number:4d}"
            print(f"ATOM  {label}    {x:8.3f}{y:8.3f}{z:8.3f}")


if __name__ == "__main__":
    main()
