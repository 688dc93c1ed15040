"""Conformers beside RDKit's."""

import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import ROOT, call, host

from ternmd.conformers import Batch, Terms, embed, terms_of

Chem = pytest.importorskip("rdkit.Chem")
from rdkit.Chem import rdDistGeom, rdMolAlign, rdMolTransforms  # noqa: E402

REFERENCE = ROOT.parent / "shared/conformers/rdkit-2025.09.2.json"


@pytest.fixture(scope="module")
def reference():
    if not REFERENCE.exists():
        pytest.skip(f"no {REFERENCE.name}")
    return list(json.loads(REFERENCE.read_text()).values())


def stored_terms(m):
    n = m["atom_count"]
    shapes = np.zeros(n, int)
    shapes[[centre for _, centre, _, linear in m["angles"] if linear]] = 1
    for _, centre, _, _, _, carbonyl in m["impropers"]:
        shapes[centre] = 2 + carbonyl
    torsions = [(a, *t) for a, t in zip(m["torsion_atoms"], m["torsion_terms"], strict=True)]
    centres = [(c[:4], c[3], *c[4:], 0) for c in m["chiral"]]
    return Terms(np.reshape(m["bounds"], (n, n)), m["bonds"], shapes, torsions, centres)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 1e-4)])
def test_energies_are_rdkits(reference, kind, dtype, tolerance):
    if kind.name == "jax" and dtype == "float64":
        pytest.skip("JAX is in single precision")

    def joined(name, width):
        return kind.array(np.concatenate([m[name] for m in reference]).reshape(-1, width), dtype)

    batch = Batch(list(map(stored_terms, reference)), dtype=dtype)
    for stage, x, more in [
        ("dg", joined("dg_positions", 4), {}),
        ("etk", joined("etk_positions", 3), {"start": joined("etk_start", 3)}),
    ]:
        expected = [m[f"{stage}_energy"] for m in reference]
        energies, gradient = batch.gradient(stage, x, **more)
        for found in (batch.energies(stage, x, **more), energies):
            np.testing.assert_allclose(host(found), expected, rtol=tolerance)
        lowest = batch.minimise(stage, x, **more)
        assert kind.holds(gradient) and (host(lowest.energies) < expected).all()


def test_the_terms_are_rdkits(reference):
    """But for the bounds, which differ between its versions."""
    for m in reference:
        ours, theirs = terms_of(Chem.AddHs(Chem.MolFromSmiles(m["smiles"]))), stored_terms(m)
        assert sorted(map(sorted, ours.bonds.tolist())) == sorted(map(sorted, theirs.bonds))
        assert ours.shapes.tolist() == theirs.shapes.tolist()
        assert [[*c[0], *c[2:4]] for c in ours.centres] == m["chiral"]
        found, expected = (
            sorted((sorted(a[1:3]), list(s), list(v)) for a, s, v in each.torsions)
            for each in (ours, theirs)
        )
        assert found == expected


def molecule(smiles):
    return Chem.AddHs(Chem.MolFromSmiles(smiles))


def perceived(m, number):
    copy = Chem.Mol(m, confId=number)
    Chem.RemoveStereochemistry(copy)
    Chem.AssignStereochemistryFrom3D(copy)
    return Chem.MolToSmiles(Chem.RemoveHs(copy))


STEREO = [
    "O",
    "C[C@H](N)C(=O)O",
    "C/C=C\\C=C\\[C@@H](O)C#N",
    "C[S@](=O)c1ccccc1",
    "CN1CC[C@]23c4c5ccc(O)c4O[C@H]2[C@@H](O)C=C[C@H]3[C@H]1C5",
    "C[C@]12CC[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@@H]2O",
    "C1CCC/C=C/CCC(=O)O[C@@H]1C",
    "C12C3C4C1C5C2C3C45",
    "C[C@@H](O)C(=O)[O-].[Na+]",
]


@pytest.mark.parametrize("random_starts", [False, True])
def test_every_conformer_has_the_stereochemistry(device, random_starts):
    molecules = list(map(molecule, STEREO))
    reports = embed(molecules, 6, device=device, random_starts=random_starts)
    assert [(r.conformers, r.failure) for r in reports] == [(6, None)] * len(STEREO)
    for m, smiles in zip(molecules, STEREO, strict=True):
        for number in range(6):
            assert smiles.startswith("C12") or perceived(m, number) == Chem.CanonSmiles(smiles)
            distances = Chem.Get3DDistanceMatrix(m, number, force=True)
            bonded = Chem.GetAdjacencyMatrix(m) > 0
            assert 0.9 < distances[bonded].min() <= distances[bonded].max() < 1.9
            assert distances[~bonded & (distances > 0)].min() > 1.3


@pytest.mark.parametrize("wedge", ["wU:7.7", "wD:7.7"])
def test_an_axis_has_rdkits_hand(device, wedge):
    ours, theirs = (molecule(f"Cc1cccc(Cl)c1-c1c(C)cccc1I |{wedge}|") for _ in range(2))
    assert "ATROP" in ours.GetBondBetweenAtoms(7, 8).GetStereo().name
    embed([ours], 8, device=device)
    rdDistGeom.EmbedMultipleConfs(theirs, 2, randomSeed=1)
    conformers = *ours.GetConformers(), *theirs.GetConformers()
    signs = [rdMolTransforms.GetDihedralDeg(c, 1, 7, 8, 9) > 0 for c in conformers]
    assert len(signs) == 10 and len(set(signs)) == 1


def test_conformers_cover_rdkits_as_its_own_do(device):
    def distance(probe, target):
        probe, target = Chem.RemoveHs(probe), Chem.RemoveHs(target)
        rmsd = [
            [rdMolAlign.GetBestRMS(probe, target, i, j) for i in range(100)] for j in range(100)
        ]
        return np.min(rmsd, axis=1).mean()

    totals = np.zeros(2)
    for smiles in ("CCOC(=O)C[C@H](C)NC(C)=O", "COc1ccccc1CN1CCOCC1", "CC(C)NCC(O)COC=O"):
        ours, first, second = (molecule(smiles) for _ in range(3))
        embed([ours], 100, device=device)
        for seed, theirs in ((104729, first), (15485863, second)):
            rdDistGeom.EmbedMultipleConfs(theirs, 100, randomSeed=seed)
        totals += distance(ours, first), distance(second, first)
    assert totals[0] < 1.15 * totals[1]


def positions(m):
    return np.array([c.GetPositions() for c in m.GetConformers()])


def test_a_seed_decides_whatever_else_is_there(device):
    alone, other, among = (molecule(STEREO[2]) for _ in range(3))
    bare = Chem.MolFromSmiles(STEREO[2])
    embed([alone], 3, device=device, threads=1)
    embed([other], 3, device=device, seed=2)
    embed(iter([molecule(STEREO[5]), among, bare]), 5, device=device)
    assert np.array_equal(positions(alone), positions(among)[:3])
    assert np.array_equal(positions(bare), positions(among)[:, : bare.GetNumAtoms()])
    assert not np.allclose(positions(alone), positions(other), atol=0.1)


def test_many_batches_keep_their_order(device):
    smiles = ["C" * (1 + k % 3) + "ON"[k % 2] for k in range(700)]
    molecules = list(map(molecule, smiles))
    with ThreadPoolExecutor(2) as executor:
        embed(molecules, 1, device=device, executor=executor)
    for k, m in enumerate(molecules):
        assert np.array_equal(positions(m), positions(molecules[k % 6])) and positions(m).size


def test_a_failure_is_reported_and_the_batch_goes_on(device, capsys):
    crowded = "[Fe]" + "(F)" * 13
    impossible = "[C@H]12CC[C@H](C1)CC2O", "[C@@H]12CC[C@H](C1)CC2O"
    molecules = [None, Chem.Mol(), *map(molecule, ["C" * 100, crowded, *impossible, "CC"])]
    reports = embed(molecules, 2, device=device, attempts=30, progress=True)
    for report, words in zip(
        reports, ["NoneType", "0 atoms", "302 atoms", "12 bonds"], strict=False
    ):
        assert report.conformers == 0 and words in report.failure
    assert sorted((r.conformers, bool(r.failure)) for r in reports[4:6]) == [(0, True), (2, False)]
    assert reports[-1].conformers == molecules[-1].GetNumConformers() == 2
    assert "Molecule 7 of 7" in capsys.readouterr().err


def test_other_centres_keep_their_angles_or_are_refused(device):
    smiles = "Cl[Pt@SP1](Cl)(Br)Br", "Cl[Pt@SP2](Cl)(Br)Br", "F[S@OH1](F)(F)(F)(F)C"
    cis, trans, _, handed = molecules = [*map(molecule, [*smiles, "O[Co@OH1](Cl)(C)(N)(F)P"])]
    reports = embed(molecules, 4, device=device)
    assert [r.conformers for r in reports] == [4, 4, 4, 0] and not handed.GetNumConformers()
    assert "OCTAHEDRAL" in reports[3].failure
    for m, wide in ((cis, False), (trans, True)):
        for conformer in m.GetConformers():
            assert (rdMolTransforms.GetAngleDeg(conformer, 0, 1, 2) > 135) == wide


def command(folder, *words, **more):
    return call(folder, sys.executable, "-m", "ternmd.conformers", "-n", 2, *words, **more)


def test_the_command_turns_smiles_and_sdf_into_sdf(device, tmp_path):
    text = "\ufeffSMILES Name\r\n# two\r\nC[C@H](N)C(=O)O\tβ-ish name\r\n\r\nC/C=C/F"
    (tmp_path / "a.smi").write_text(text, newline="")
    assert "2 of 2" in command(tmp_path, "a.smi", "a.sdf", "--device", device)
    tagged = (tmp_path / "a.sdf").read_bytes().replace(b"$$$$", b"> <Kd>\n1.5\n\n$$$$")
    (tmp_path / "b.sdf.gz").write_bytes(gzip.compress(tagged))
    command(tmp_path, "b.sdf.gz", "c.sdf", "--device", device)
    command(tmp_path, "b.sdf.gz", "d.sdf", "--device", device, "--workers", 1)
    assert (tmp_path / "c.sdf").read_bytes() == (tmp_path / "d.sdf").read_bytes()
    written = list(Chem.SDMolSupplier(str(tmp_path / "c.sdf"), removeHs=False))
    assert [m.GetProp("_Name") for m in written] == 4 * ["β-ish name"] + 4 * ["C/C=C/F"]
    assert {perceived(m, 0) for m in written} == {"C[C@H](N)C(=O)O", "C/C=C/F"}
    assert {m.GetProp("Kd") for m in written} == {"1.5"}
    assert "exists" in command(tmp_path, "a.smi", "a.sdf", fails=True)


def test_the_command_names_what_fails(tmp_path):
    (tmp_path / "a.smi").write_text("CC(C oops\nCCO\nC(C)(C)(C)(C)C\nCCé\n" + "C" * 100 + " wax")
    said = command(tmp_path, "a.smi", "a.sdf", fails=3)
    for words in (
        "line 1: SMILES Parse Error",
        "line 3: Explicit valence",
        "line 4",
        "(wax): 0 of 2",
    ):
        assert words in said
    assert len(Chem.SDMolSupplier(str(tmp_path / "a.sdf"))) == 2
    assert "none.smi" in command(tmp_path, "none.smi", "b.sdf", fails=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.sdf", "a.smi"]
