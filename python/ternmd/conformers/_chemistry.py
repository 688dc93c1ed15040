"""A molecule's terms, from what RDKit knows of it."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from .. import _api as api
from ._batch import Terms

Mol = Any
"""An rdkit.Chem.Mol."""

# Later patterns overrule earlier ones.
SHAPES = {
    "[D2;$(*#*),$(*(=*)=*)]": api.TERN_SHAPE_LINEAR,
    "[#6,#7,#8;^2;D3]": api.TERN_SHAPE_PLANAR,
    "[#6;^2;D3]~[#8;^2]": api.TERN_SHAPE_CARBONYL,
}
FLAT_RING = [1, -1, 1, 1, 1, 1], [0, 100, 0, 0, 0, 0]
LARGEST_VOLUME = 100
MACROCYCLE = 9


@cache
def rdkit(name: str = "Chem") -> Any:
    try:
        return import_module(f"rdkit.{name}")
    except ImportError as error:
        raise ImportError("conformers need RDKit: pip install 'ternmd[conformers]'") from error


@cache
def pattern(smarts: str) -> Mol:
    return rdkit().MolFromSmarts(smarts)


def matches(molecule: Mol, smarts: str) -> list[tuple[int, ...]]:
    """Much quicker than a walk over the atoms in Python."""
    return list(molecule.GetSubstructMatches(pattern(smarts), maxMatches=1 << 20))


def atoms_like(molecule: Mol, smarts: str) -> list[int]:
    return [match[0] for match in matches(molecule, smarts)]


def bounds_of(molecule: Mol) -> Any:
    """Where they contradict each other, those of atoms four bonds apart are left out."""
    if molecule.GetNumAtoms() == 1:
        return np.zeros((1, 1))
    settings = {"useMacrocycle14config": True, "doTriangleSmoothing": False}
    for strict in (True, False):
        bounds = rdkit("Chem.rdDistGeom").GetMoleculeBoundsMatrix(
            molecule, set15bounds=strict, scaleVDW=not strict, **settings
        )
        if rdkit("DistanceGeometry").DoTriangleSmoothing(bounds):
            return bounds
    raise ValueError("its distance bounds contradict each other")


def listed(vector: Any) -> list[Any]:
    """An iteration would end with a C++ exception, which is slow."""
    return [vector[n] for n in range(len(vector))]


def torsions_of(molecule: Mol) -> list[Any]:
    """RDKit's preferences, and one for each other bond on a flat path in a small ring."""
    rings = molecule.GetRingInfo().AtomRings()
    large = any(len(ring) >= MACROCYCLE for ring in rings)  # its patterns double the time
    found = rdkit("Chem.rdDistGeom").GetExperimentalTorsions(molecule, useMacrocycleTorsions=large)
    by_bond = {
        frozenset(t["atomIndices"][1:3]): (
            listed(t["atomIndices"]),
            listed(t["signs"]),
            listed(t["V"]),
        )
        for t in found
    }
    flat = set(atoms_like(molecule, "[^2;R]"))
    for ring in rings:
        for path in ((2 * ring)[k : k + 4] for k in range(len(ring)) if 4 <= len(ring) <= 6):
            if flat.issuperset(path):
                by_bond.setdefault(frozenset(path[1:3]), (path, *FLAT_RING))
    return list(by_bond.values())


def neighbours(atom: Any) -> list[int]:
    """In the order of its bonds, which its chiral tag counts by."""
    return [bond.GetOtherAtomIdx(atom.GetIdx()) for bond in atom.GetBonds()]


def handed(atoms: list[int], centre: int, sign: int, least: float) -> Any:
    return atoms, centre, *sorted((sign * least, sign * LARGEST_VOLUME)), 0


def refuse_other_hands(molecule: Mol, atom: Any) -> None:
    """The bounds fix a square, and any centre with two kinds of ligand and no ring, as in SF5."""
    tag = atom.GetChiralTag().name
    if tag in ("CHI_TRIGONALBIPYRAMIDAL", "CHI_OCTAHEDRAL"):
        ranks = rdkit().CanonicalRankAtoms(molecule, breakTies=False, includeChirality=False)
        kinds = {ranks[k] for k in neighbours(atom)}
        dative = any(bond.GetBondType().name == "DATIVE" for bond in atom.GetBonds())
        if len(kinds) > 2 or dative or atom.IsInRing():
            raise ValueError(f"atom {atom.GetIdx()} has the tag {tag}, which is not implemented")


def centres_of(molecule: Mol) -> Iterator[Any]:
    """Also the carbons and nitrogens that rings share, which can turn inside out."""
    tags, rings = rdkit().ChiralType, molecule.GetRingInfo()
    signs = {tags.CHI_TETRAHEDRAL_CCW: 1, tags.CHI_TETRAHEDRAL_CW: -1}
    query = rdkit("Chem.rdqueries").HasChiralTagQueryAtom()
    tagged = {}
    for atom in molecule.GetAtomsMatchingQuery(query):
        if atom.GetChiralTag() in signs:
            tagged[atom.GetIdx()] = atom
        else:
            refuse_other_hands(molecule, atom)
    for number, atom in tagged.items():
        around = neighbours(atom)
        if len(around) not in (3, 4):
            raise ValueError(f"atom {number} is a tetrahedral centre with {len(around)} bonds")
        least = 5 if len(around) == 4 else 2
        yield handed([*around, number][:4], number, signs[atom.GetChiralTag()], least)
    for number in atoms_like(molecule, "[#6,#7;D4;!R0;!R1]"):
        sizes = rings.AtomRingSizes(number)
        if number not in tagged and 3 not in sizes:
            spread = 0.125 if sizes.count(4) > 1 else 0.5
            yield neighbours(molecule.GetAtomWithIdx(number)), number, 0, 0, spread


def bonds_like(molecule: Mol, smarts: str) -> list[Any]:
    return [molecule.GetBondBetweenAtoms(*pair) for pair in matches(molecule, smarts)]


def axes_of(molecule: Mol) -> Iterator[Any]:
    """Atropisomers. A first atom with one substituent stands in for the missing one."""
    kinds = rdkit().BondStereo
    signs = {kinds.STEREOATROPCW: 1, kinds.STEREOATROPCCW: -1}
    for bond in bonds_like(molecule, "[D2,D3;!#1]-[D2,D3;!#1]"):
        if bond.GetStereo() in signs:
            ends = bond.GetBeginAtom(), bond.GetEndAtom()
            axis = [end.GetIdx() for end in ends]
            atoms = [k for end in ends for k in sorted(neighbours(end)) if k not in axis]
            if len(atoms) < 3:
                raise ValueError(f"the chiral axis at atom {axis[0]} has only two substituents")
            atoms = [*atoms, axis[0]][:4]
            yield handed(atoms, atoms[3], signs[bond.GetStereo()], 1)


def stereobonds_of(molecule: Mol) -> Iterator[Any]:
    kinds = rdkit().BondStereo
    trans = {
        kinds.STEREOE: True,
        kinds.STEREOTRANS: True,
        kinds.STEREOZ: False,
        kinds.STEREOCIS: False,
    }
    for bond in bonds_like(molecule, "[!D1]=[!D1]"):
        if bond.GetStereo() in trans and len(ends := bond.GetStereoAtoms()) == 2:
            atoms = ends[0], bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), ends[1]
            yield atoms, trans[bond.GetStereo()]


def terms_of(molecule: Mol) -> Terms:
    """Those of ETKDGv3, for a sanitised molecule of one fragment that has all its hydrogens."""
    count = molecule.GetNumAtoms()
    if not 0 < count <= api.TERN_MAX_MOLECULE_ATOMS:
        raise ValueError(f"it has {count} atoms, and must have 1 to {api.TERN_MAX_MOLECULE_ATOMS}")
    shapes = np.zeros(count, np.int32)
    for smarts, shape in SHAPES.items():
        shapes[atoms_like(molecule, smarts)] = shape
    return Terms(
        bounds_of(molecule),
        np.argwhere(np.triu(rdkit().GetAdjacencyMatrix(molecule))),
        shapes,
        torsions_of(molecule),
        [*centres_of(molecule), *axes_of(molecule)],
        list(stereobonds_of(molecule)),
    )
