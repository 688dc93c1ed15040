"""Model densities beside gemmi's, and map files beside gemmi's and mrcfile's."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from conftest import host

from ternmd.density import Calculator, Map, Model, form_factors

gemmi = pytest.importorskip("gemmi")

CRYSTALS = [
    ("P 1", (21, 25, 30, 75, 101, 112)),
    ("P 1", (4.1, 5.2, 6.3, 80, 95, 105)),
    ("C 1 2 1", (31, 18, 22, 90, 107, 90)),
    ("P 21 21 21", (20, 20.2, 27, 90, 90, 90)),
    ("P 61 2 2", (19, 19, 41, 90, 90, 120)),
    ("F 41 3 2", (30, 30, 30, 90, 90, 90)),
]


def crystal(group, cell, seed=1, count=60):
    """Half of its atoms are anisotropic."""
    random, residue = np.random.default_rng(seed), gemmi.Residue()
    for k in range(count):
        atom = gemmi.Atom()
        atom.element = gemmi.Element(int(random.choice([1, 6, 6, 7, 8, 16, 17, 26, 34, 79])))
        atom.pos = gemmi.Position(*random.uniform(-30, 30, 3).astype("f"))
        atom.b_iso, atom.occ = random.uniform(6, 90), random.uniform(0.3, 1)
        if k % 2:
            atom.aniso = gemmi.SMat33f(
                *random.uniform(0.2, 0.9, 3), *random.uniform(-0.08, 0.08, 3)
            )
        residue.add_atom(atom)
    chain, model, structure = gemmi.Chain("A"), gemmi.Model(1), gemmi.Structure()
    chain.add_residue(residue)
    model.add_chain(chain)
    structure.add_model(model)
    structure.cell, structure.spacegroup_hm = gemmi.UnitCell(*cell), group
    return structure


def gemmis(structure, radiation="x-ray", **settings):
    calculator = gemmi.DensityCalculatorX() if radiation == "x-ray" else gemmi.DensityCalculatorE()
    for name, value in settings.items():
        setattr(calculator, name, value)
    calculator.grid.setup_from(structure)
    calculator.put_model_density_on_grid(structure[0])
    return np.array(calculator.grid.array)


def moved(model, kind):
    names = "positions", "b", "occupancy", "u"
    return replace(model, **{name: kind.array(getattr(model, name)) for name in names})


@pytest.mark.parametrize(("group", "cell"), CRYSTALS)
@pytest.mark.parametrize(("radiation", "blur"), [("x-ray", 0), ("x-ray", 25), ("electron", 0)])
def test_a_map_is_gemmis(kind, group, cell, radiation, blur):
    structure, settings = crystal(group, cell), {"d_min": 1.8, "blur": blur}
    model = Model.from_gemmi(structure)
    calculator = Calculator.from_gemmi(structure, radiation=radiation, **settings)
    ours, theirs = calculator(moved(model, kind)), gemmis(structure, radiation, **settings)
    assert kind.holds(ours)
    np.testing.assert_allclose(host(ours), theirs, rtol=0, atol=2e-5 * theirs.max())
    assert host(ours).tobytes() == calculator(model).tobytes()


def test_form_factors_are_gemmis():
    for number in range(1, 99):
        element = gemmi.Element(number)
        x_ray, electron = (form_factors(name)[number].ravel() for name in ("x-ray", "electron"))
        assert x_ray[[0, 1, 2, 3, 5, 6, 7, 8, 4]] == pytest.approx(element.it92.get_coefs())
        assert electron == pytest.approx(element.c4322.get_coefs())


def test_grids_are_gemmis_in_every_space_group():
    random = np.random.default_rng(1)
    for group in gemmi.spacegroup_table_itb():
        a, b, c = random.uniform(15, 30, 3)
        system, grid = group.crystal_system_str(), gemmi.FloatGrid()
        lengths = {"cubic": (a, a, a), "tetragonal": (a, a, c)}.get(system, (a, b, c))
        cell = (*lengths, 90, 90, 90)
        if system in ("trigonal", "hexagonal"):
            cell = (a, a, a, 80, 80, 80) if group.ext == "R" else (a, a, c, 90, 90, 120)
        grid.spacegroup, grid.unit_cell = group, gemmi.UnitCell(*cell)
        grid.set_size_from_spacing(2.1 / 3, gemmi.GridSizeRounding.Up)
        assert Calculator(cell, d_min=2.1, operators=group.operations()).size == grid.shape, group


def test_wide_atoms_get_more_memory(kind):
    structure = crystal("P 1", (60, 60, 60, 90, 90, 90), count=9)
    for site in structure[0].all():
        site.atom.b_iso = 900
    ours = Calculator.from_gemmi(structure, d_min=2)(moved(Model.from_gemmi(structure), kind))
    theirs = gemmis(structure, d_min=2)
    np.testing.assert_allclose(host(ours), theirs, rtol=0, atol=2e-5 * theirs.max())


@pytest.mark.parametrize(
    ("name", "step"), [("positions", 0.01), ("b", 0.1), ("occupancy", 0.01), ("u", 0.002)]
)
def test_gradients_are_finite_differences(kind, name, step):
    structure, random = crystal(*CRYSTALS[2]), np.random.default_rng(2)
    model, calculator = Model.from_gemmi(structure), Calculator.from_gemmi(structure, d_min=2)
    slopes, values = random.normal(size=calculator.size), getattr(model, name)
    found = getattr(calculator.gradient(moved(model, kind), kind.array(slopes)), name)
    way = step * np.sign(host(found)) * random.uniform(0.5, 1, values.shape)
    ahead, behind = (calculator(replace(model, **{name: values + s * way})) for s in (1, -1))
    assert np.sum(slopes * (ahead - behind)) / 2 == pytest.approx(np.sum(host(found) * way), 2e-3)


def test_bad_input_is_named():
    structure = crystal(*CRYSTALS[0])
    model, calculator = Model.from_gemmi(structure), Calculator.from_gemmi(structure, d_min=2)
    assert 0 < calculator.memory(model.elements) < 1e7
    for words, fail in {
        "either d_min or size": lambda: Calculator((9, 9, 9)),
        "a spacing of": lambda: Calculator((9, 9, 9), d_min=0),
        "from 0 to 98": lambda: calculator(replace(model, elements=model.elements + 50)),
        "shape of b": lambda: calculator(replace(model, b=model.b[1:])),
        "shape of the slopes": lambda: calculator.gradient(model, np.zeros((2, 2, 2))),
        "has no cell": lambda: Calculator.from_gemmi(gemmi.Structure(), d_min=2),
    }.items():
        with pytest.raises(ValueError, match=words):
            fail()
    structure[0][0][0][3].element = gemmi.Element("X")
    with pytest.raises(ValueError, match="no form factor for the element"):
        Model.from_gemmi(structure)


MODES = {0: "i1", 1: "i2", 2: "f4", 6: "u2", 12: "f2"}
ORDERS = list(itertools.permutations(range(3)))


def sample(mode):
    values = np.random.default_rng(mode).uniform(0 if mode == 6 else -100, 100, (3, 4, 5))
    return values * 10.0 ** -np.arange(0, 10, 2) if mode == 12 else values


@pytest.mark.parametrize(("mode", "big_endian"), list(itertools.product(MODES, (False, True))))
def test_mrcfile_reads_ours_and_we_read_its(tmp_path, mode, big_endian):
    mrcfile, path = pytest.importorskip("mrcfile"), tmp_path / "a.mrc"
    values = sample(mode).astype("f")
    stored = (values if mode in (2, 12) else values.round()).astype("<>"[big_endian] + MODES[mode])
    Map(values, (3, 8, 15), origin=(1, -2, 3.5)).write(path, mode=mode, big_endian=big_endian)
    assert mrcfile.validate(path)
    with mrcfile.open(path) as theirs:
        assert theirs.data.dtype == stored.dtype and np.array_equal(theirs.data, stored.T)
        assert theirs.voxel_size.tolist() == (1, 2, 3)
        assert theirs.header.origin.tolist() == (1, -2, 3.5)
    with mrcfile.new(path, stored.T.copy(), overwrite=True) as theirs:
        theirs.set_extended_header(np.zeros(80, "V1"))
        theirs.voxel_size, theirs.header.origin = (1, 2, 3), (4, 5, 6)
    ours = Map.read(path)
    assert np.array_equal(ours.values, stored)
    assert (ours.cell, ours.origin) == ((3, 8, 15, 90, 90, 90), (4, 5, 6))


@pytest.mark.parametrize("axes", ORDERS)
def test_gemmi_reads_ours_and_we_read_its(tmp_path, axes):
    values, cell, path = sample(2).astype("f"), (9, 11, 13, 80, 100, 112), tmp_path / "a.ccp4"
    Map(values, cell, start=(1, 3, 2), sampling=(8, 10, 12)).write(path, axes=axes)
    theirs = gemmi.read_ccp4_map(str(path))
    theirs.write_ccp4_map(str(tmp_path / "raw.ccp4"))
    ours = Map.read(tmp_path / "raw.ccp4")
    assert np.array_equal(ours.values, values) and ours.start == (1, 3, 2)
    theirs.setup(0.0)
    assert theirs.grid.unit_cell.parameters == cell and theirs.grid.shape == (8, 10, 12)
    assert np.array_equal(theirs.grid.array[1:4, 3:7, 2:7], values)
    whole = gemmi.Ccp4Map()
    whole.grid = theirs.grid
    whole.grid.spacegroup = gemmi.SpaceGroup("P -1")
    whole.update_ccp4_header()
    whole.write_ccp4_map(str(path))
    ours = Map.read(path)
    assert np.array_equal(ours.values, theirs.grid.array)
    assert (ours.cell, ours.space_group) == (cell, 2)


def test_a_map_that_cannot_be_written_leaves_the_old_one(tmp_path):
    path = tmp_path / "a.mrc"
    Map(sample(2), (3, 4, 5)).write(path)
    whole = path.read_bytes()
    with pytest.raises(ValueError, match="mode 6 cannot hold the value -"):
        Map(sample(2), (3, 4, 5)).write(path, mode=6)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == whole
    for damaged, error, words in [
        (whole[:-1], ValueError, "is truncated"),
        (b"ATOM" * 999, ValueError, "is not an MRC"),
        (b"\x1f\x8b\x08" + whole, NotImplementedError, "gunzip"),
        (whole[:12] + b"\4" + whole[13:], NotImplementedError, "mode 4"),
    ]:
        path.write_bytes(damaged)
        with pytest.raises(error, match=words):
            Map.read(path)
