"""OpenMM's XML files, against its Reference platform."""

import math
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT

import ternmd

DATA = ROOT / "tests/openmm/data"
PARTS = ("system", "state", "integrator")
FILES = ("-system", "system.xml", "-c", "state.xml", "-integrator", "integrator.xml")


@pytest.fixture(scope="session")
def mm():
    pytest.importorskip("openmm.app")
    return sys.modules["openmm"]


def reference(mm, system, positions, integrator=None):
    integrator = integrator or mm.VerletIntegrator(0.001)
    context = mm.Context(system, integrator, mm.Platform.getPlatformByName("Reference"))
    context.setPositions(positions)
    context.computeVirtualSites()
    return context


def load(mm, context, folder):
    state = context.getState(getPositions=True, getVelocities=True, getParameters=True)
    parts = context.getSystem(), state, context.getIntegrator()
    for name, part in zip(PARTS, parts, strict=True):
        (folder / f"{name}.xml").write_text(mm.XmlSerializer.serialize(part))
    return ternmd.load_openmm(*(folder / f"{name}.xml" for name in PARTS))


def evaluate(system, device):
    """On the mesh that the input names."""
    potential = ternmd.Potential(system, threads=1, keep_mesh=True)
    if device == "cpu":
        return potential.evaluate(system.positions)
    result = potential.evaluate(pytest.importorskip("cupy").array(system.positions))
    return ternmd.Evaluation(result.forces.get(), result.energy, result.virial, result.terms)


def expected(context):
    state = context.getState(getEnergy=True, getForces=True)
    return state.getPotentialEnergy()._value, state.getForces(asNumpy=True)._value


def assert_close(ours, theirs):
    assert np.linalg.norm(ours - theirs) < 1e-4 * np.linalg.norm(theirs)


def assert_agrees(mm, context, folder, device):
    system = load(mm, context, folder)
    result, (energy, forces) = evaluate(system, device), expected(context)
    real = system.masses > 0  # OpenMM leaves a site's force in place after handing it on
    assert result.energy == pytest.approx(energy, rel=1e-4)
    assert_close(result.forces[real], forces[real])
    return system, result


def force_of(system, name):
    return next(force for force in system.getForces() if type(force).__name__ == name)


@pytest.fixture(
    scope="session",
    params=[
        ("amber14-all.xml", "amber14/tip3p.xml", None, {"proper"}),
        ("amber19-all.xml", "amber19/opc.xml", None, {"cmap"}),
        ("charmm36.xml", "charmm36/water.xml", 0.8, {"cmap", "improper", "urey_bradley"}),
    ],
    ids=["amber14-tip3p", "amber19-opc", "charmm36"],
)
def solvated(request, mm):
    """Villin in water, as OpenMM ships it."""
    pdb = mm.app.PDBFile(str(Path(mm.app.__file__).parent / "data/test.pdb"))
    *files, switch, terms = request.param
    field, model = mm.app.ForceField(*files), mm.app.Modeller(pdb.topology, pdb.positions)
    if "opc" in files[1]:
        model.addExtraParticles(field)
    options = {"nonbondedCutoff": 1.0, "switchDistance": switch, "constraints": mm.app.HBonds}
    context = reference(
        mm, field.createSystem(model.topology, mm.app.PME, **options), model.positions
    )
    return context, sum(r.name == "HOH" for r in model.topology.residues()), terms


def test_a_solvated_protein_agrees_and_takes_the_fast_paths(mm, solvated, device, tmp_path):
    context, waters, terms = solvated
    system, result = assert_agrees(mm, context, tmp_path, device)
    made = system._input.system
    assert made.water_count == waters and made.pairs.type_count <= 32
    assert made.constraint_count == context.getSystem().getNumConstraints() - 3 * waters
    assert terms <= result.terms.keys() and system._input.parameters.constraint_tolerance == 0
    assert np.count_nonzero(system.labels["residue"] == "SOL") == 3 * waters + made.vsite_count

    # Apart from the mesh, which would hide them.
    bonded = [
        f
        for f in context.getSystem().getForces()
        if re.search("Harmonic|Torsion", type(f).__name__)
    ]
    for force in bonded:
        force.setForceGroup(1)
    context.reinitialize(preserveState=True)
    energy = context.getState(getEnergy=True, groups={1}).getPotentialEnergy()._value
    names = "bond", "angle", "urey_bradley", "proper", "improper", "cmap"
    assert sum(result.terms.get(name, 0) for name in names) == pytest.approx(energy, rel=1e-4)


@pytest.fixture
def sample(mm):
    """A few particles with every kind of force and site. Its dispersion correction is off, since
    the two programs average over other pairs, which shows with so few."""
    system, state = (
        mm.XmlSerializer.deserialize((DATA / f"{n}.xml").read_text()) for n in PARTS[:2]
    )
    force_of(system, "NonbondedForce").setUseDispersionCorrection(False)
    force_of(system, "CustomNonbondedForce").setUseLongRangeCorrection(False)
    for index in reversed(range(system.getNumForces())):
        if "Barostat" in type(system.getForce(index)).__name__:
            system.removeForce(index)
    return system, state.getPositions(asNumpy=True)._value


@pytest.mark.parametrize("value", [1.0, 0.25])
def test_every_force_and_site_agrees(mm, sample, value, device, tmp_path):
    context = reference(mm, *sample)
    context.setParameter("lambda", value)
    assert_agrees(mm, context, tmp_path, device)


def test_verlet_follows_the_same_path(mm, sample, device, tmp_path):
    system, x = sample
    system.removeForce(system.getNumForces() - 1)
    system.setParticleMass(18, 0)
    force_of(system, "NonbondedForce").setEwaldErrorTolerance(1e-5)
    integrator = mm.VerletIntegrator(0.0005)
    integrator.setConstraintTolerance(1e-7)
    context = reference(mm, system, x, integrator)
    context.setVelocitiesToTemperature(300, 1)
    integrator.step(2)
    simulation = ternmd.Simulation(load(mm, context, tmp_path), device=device, threads=1)
    simulation.run(40)
    integrator.step(40)
    theirs = context.getState(getPositions=True).getPositions(asNumpy=True)._value
    assert np.abs(theirs - x).max() > 0.01 and simulation.time == pytest.approx(0.021)
    np.testing.assert_allclose(simulation.positions(), theirs, atol=1e-4)
    assert (simulation.positions()[18] == x[18].astype("float32")).all()


def test_langevin_has_the_same_friction(mm, sample, device, tmp_path):
    system, x = sample
    system.removeForce(system.getNumForces() - 1)
    force_of(system, "NonbondedForce").setEwaldErrorTolerance(1e-5)
    integrator = mm.LangevinMiddleIntegrator(0, 50, 0.0005)
    context = reference(mm, system, x, integrator)
    context.applyConstraints(1e-8)
    simulation = ternmd.Simulation(load(mm, context, tmp_path), device=device, threads=1)
    simulation.run(40)
    integrator.step(40)
    theirs = context.getState(getPositions=True).getPositions(asNumpy=True)._value
    assert np.abs(theirs - x).max() > 0.01
    np.testing.assert_allclose(simulation.positions(), theirs, atol=1e-4)


def test_molecules_that_drifted_far_keep_their_precision(mm, sample, device, tmp_path):
    system, x = sample
    box = np.array([v._value for v in system.getDefaultPeriodicBoxVectors()])
    context = reference(mm, system, x + np.array([900, -700, 400]) @ box)
    assert_agrees(mm, context, tmp_path, device)


def test_periodic_bonds_cross_the_box_and_others_must_not(mm, sample, device, tmp_path):
    system, x = sample
    bonds = mm.HarmonicBondForce()
    bonds.addBond(4, 18, 0.3, 1000)
    system.addForce(bonds)
    x[18, 0] += 2.6
    with pytest.raises(NotImplementedError, match="4 and 18 are over half a box apart"):
        load(mm, reference(mm, system, x), tmp_path)
    bonds.setUsesPeriodicBoundaryConditions(True)
    assert_agrees(mm, reference(mm, system, x), tmp_path, device)


def test_the_expressions_of_psf_and_prmtop_files_agree(mm, sample, device, tmp_path):
    system, x = sample
    table = force_of(system, "CustomNonbondedForce")
    table.setEnergyFunction("(a/r6)^2-b/r6; r6=r^6;a=acoef(type1, type2);b=bcoef(type1, type2)")
    table.getTabulatedFunction(0).setFunctionParameters(2, 2, [0, 3e-4, 3e-4, 2e-3])
    for energy in (
        "k*min(dtheta, 2*pi-dtheta)^2; dtheta = abs(theta-theta0);pi = 3.141593;",
        f"k*min(dtheta, 2*{math.pi}-dtheta)^2; dtheta = abs(theta-theta0)",
    ):
        impropers = mm.CustomTorsionForce(energy)
        for name in ("theta0", "k"):
            impropers.addPerTorsionParameter(name)
        for angle in (3.0, -3.0, 5.0):
            impropers.addTorsion(1, 2, 3, 4, [angle, 10])
        system.addForce(impropers)
    assert_agrees(mm, reference(mm, system, x), tmp_path, device)


def test_a_site_along_three_bonds_agrees(mm, sample, device, tmp_path):
    system, x = sample
    weights = [0, 1, 0, 0], [-0.2, 1, -0.3, -0.5], [1, -1, 0, 0]
    system.setVirtualSite(16, mm.LocalCoordinatesSite([0, 2, 1, 3], *weights, (0.05, 0, 0)))
    weights = [1, 0, 0], [1, 0, -1], [0, -1, 1]
    system.setVirtualSite(17, mm.LocalCoordinatesSite([0, 2, 1], *weights, (0.02, 0.03, 0)))
    assert_agrees(mm, reference(mm, system, x), tmp_path, device)


@pytest.mark.parametrize("position", [(0.015, 0, 0), (-0.04, 0.01, 0.057)])
def test_local_coordinates_in_rigid_water_move_it_alike(mm, sample, position, device, tmp_path):
    system, x = sample
    weights = [0.1, 0.9, 0], [0.5, -1, 0.5], [1, 0, -1]
    system.setVirtualSite(9, mm.LocalCoordinatesSite([8, 6, 7], *weights, position))
    context = reference(mm, system, x)
    context.applyConstraints(1e-10)
    ours = load(mm, context, tmp_path)
    result, (energy, forces) = evaluate(ours, device), expected(context)
    assert result.energy == pytest.approx(energy, rel=1e-4)
    arms = x[6:9] - x[6]
    assert_close(result.forces[6:9].sum(0), forces[6:9].sum(0))
    assert_close(np.cross(arms, result.forces[6:9]).sum(0), np.cross(arms, forces[6:9]).sum(0))


@pytest.mark.parametrize("sizes", [(24,), (5, 4)])
def test_maps_agree_all_round(mm, sizes, device, tmp_path):
    random, system = np.random.default_rng(1), mm.System()
    maps, pairs = mm.CMAPTorsionForce(), mm.NonbondedForce()
    pairs.setNonbondedMethod(pairs.CutoffPeriodic)
    pairs.setCutoffDistance(0.5)
    for size in sizes:
        maps.addMap(size, random.uniform(0, 10, size * size))
    for atom in range(100):
        system.addParticle(12)
        pairs.addParticle(0, 0.3, 0)
        if atom % 5 == 0:
            maps.addTorsion(atom % len(sizes), *range(atom, atom + 4), *range(atom + 1, atom + 5))
    system.addForce(maps)
    system.addForce(pairs)
    assert_agrees(mm, reference(mm, system, random.uniform(0, 0.5, (100, 3))), tmp_path, device)


@pytest.mark.parametrize("method, switch", [("CutoffPeriodic", 0), ("PME", 0.7), ("LJPME", 0.7)])
def test_the_tails_of_lennard_jones_agree(mm, method, switch, device, tmp_path):
    system, pairs = mm.System(), mm.NonbondedForce()
    system.setDefaultPeriodicBoxVectors(*np.eye(3) * 4.2)
    x = 0.42 * np.indices((10, 10, 10)).reshape(3, -1).T
    for atom in range(len(x)):
        system.addParticle(40)
        pairs.addParticle(0, *[(0.34, 1.0), (0.3, 0.6)][atom % 3 == 0])
    pairs.setNonbondedMethod(getattr(pairs, method))
    pairs.setCutoffDistance(0.9)
    pairs.setUseSwitchingFunction(switch > 0)
    pairs.setSwitchingDistance(switch)
    pairs.setPMEParameters(3.0, 32, 32, 32)
    pairs.setLJPMEParameters(2.8, 32, 32, 32)
    system.addForce(pairs)
    x += np.random.default_rng(1).uniform(-0.04, 0.04, x.shape)
    assert_agrees(mm, reference(mm, system, x), tmp_path, device)


def edited(folder, part=None, old="", new=""):
    for name in PARTS:
        text = (DATA / f"{name}.xml").read_text()
        assert name != part or old in text
        (folder / f"{name}.xml").write_text(text.replace(old, new, 1) if name == part else text)
    return [folder / f"{name}.xml" for name in PARTS]


def test_the_forces_are_those_that_the_state_holds(device, tmp_path):
    system = ternmd.load_openmm(*edited(tmp_path))
    rows = ElementTree.parse(DATA / "state.xml").find("Forces")
    forces, real = np.array([[float(row.get(k)) for k in "xyz"] for row in rows]), system.masses > 0
    assert_close(evaluate(system, device).forces[real], forces[real])


def test_mdrun_says_what_the_barostat_becomes(mdrun, tmp_path):
    edited(tmp_path)
    mdrun(*FILES, "-nsteps", 10, "-deffnm", "run")
    log = (tmp_path / "run.log").read_text()
    assert "The MonteCarloBarostat becomes C-rescale at 50 bar and 300 K" in log


@pytest.mark.parametrize(
    "type, coupling, pressure, changes",
    [
        ("MonteCarloBarostat", "ISOTROPIC", (50, 50), (True, True)),
        ("MonteCarloMembraneBarostat", "SURFACE_TENSION", (20, 1), (True, True)),
        ("MonteCarloAnisotropicBarostat", "SEMI_ISOTROPIC", (1, 1), (False, True)),
    ],
)
def test_the_settings_follow_the_files(type, coupling, pressure, changes, tmp_path):
    files = edited(tmp_path, "system", 'frequency="25"', 'frequency="0"')
    files[0].write_text(files[0].read_text().replace(f'"0" name="{type}"', f'"9" name="{type}"'))
    system, api = ternmd.load_openmm(*files), ternmd._api
    p = system._input.parameters
    bath = api.tern_bath.from_address(p.baths)
    assert (p.integrator, p.time_step, p.seed) == (api.TERN_INTEGRATOR_LANGEVIN, 0.002, 7)
    assert (bath.temperature, bath.time_constant, p.time_origin) == (300, 0.5, 12.5)
    assert (p.piston.kind, p.piston.temperature) == (api.TERN_BAROSTAT_C_RESCALE, 300)
    assert p.piston.coupling == getattr(api, f"TERN_COUPLING_{coupling}")
    last = 0 if coupling == "ISOTROPIC" else 2
    assert (p.piston.pressure[0], p.piston.pressure[last]) == pressure
    assert (p.piston.compressibility[0] > 0, p.piston.compressibility[last] > 0) == changes


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_other_encodings_read_alike(encoding, newline, tmp_path):
    files = edited(tmp_path)
    clean = evaluate(ternmd.load_openmm(*files), "cpu")
    for path in files:
        path.write_text(path.read_text(), encoding, newline=newline)
    assert evaluate(ternmd.load_openmm(*files), "cpu").energy == clean.energy


ENTITY = '<!DOCTYPE System [<!ENTITY mass SYSTEM "state.xml">]><System'
REFUSALS = [
    ("system", 'type="RBTorsionForce"', 'type="GBSAOBCForce"', "GBSAOBCForce is not supported"),
    ("system", "k*(theta-theta0)^2", "k*(theta-theta0)^4", r"CustomTorsionForce with .*\^4"),
    ("system", "(sigma/r)^6)", "(sigma/r)^6)+1", "CustomBondForce with the energy"),
    ("system", "/r^6;", "/r^6; r=2", "CustomNonbondedForce with the energy"),
    ("system", 'param2=".3"', 'param2="3.14"', "jumps at 180 degrees"),
    ("system", 'method="4"', 'method="0"', "NoCutoff is not supported"),
    ("system", 'method="4"', 'method="2"', "reaction field"),
    ("system", 'includeDirectSpace="1"', 'includeDirectSpace="0"', "includeDirectSpace"),
    ("system", 'useLongRangeCorrection="1"', 'useLongRangeCorrection="0"', "the same cut-off"),
    ("system", '<Exclusion p1="0" p2="1"/>', "", "only one has particles 0 and 1"),
    ("system", '<Value v=".0001"/>', '<Value v=".0002"/>', "not symmetric"),
    ("system", "<InteractionGroups/>", "<InteractionGroups><A/></InteractionGroups>", "Groups of"),
    ("system", 'b1="1"', 'b1="5"', "successive torsions"),
    ("system", 'pos3="0"', 'pos3=".01"', "LocalCoordinatesSite is not supported"),
    ("system", 'w1=".4"', 'w1=".5"', "add up to 1.1"),
    ("system", "<OutOfPlaneSite", "<SymmetrySite", "SymmetrySite is not supported"),
    ("system", 'xymode="0"', 'xymode="1"', "XYAnisotropic"),
    ("system", 'scalex="0"', 'scalex="1"', "along z alone"),
    ("system", 'mass="22.99"', 'mass="0"', "fixed by having no mass"),
    ("system", 'mass="1.008"', 'mass="0"', "moves one without mass"),
    ("system", 'mass="22.99"', 'mass="22,99"', "is not a finite number"),
    ("system", 'mass="22.99"', 'mass="22.99" spin="1"', "attribute spin"),
    ("system", 'version="4"', 'version="5"', "version 5 of NonbondedForce"),
    ("system", 'p2="5"', 'p2="19"', "is not in 0 to 18"),
    ("system", 'particle="18"', 'particle="19"', "no particle 19"),
    ("system", "<System", ENTITY, "DOCTYPE"),
    ("system", 'mass="22.99"', 'mass="&mass;"', "not well-formed"),
    ("system", "</System>", "", "cut short"),
    ("system", 'mass="22.99"', f'mass="{"0" * 99999}"', "over 64 KiB"),
    ("state", 'type="State"', 'type="System"', "no serialized OpenMM State"),
    ("state", "<Positions>", '<Positions><Position x="0" y="0" z="0"/>', "20 of <Position>"),
    ("state", "<Forces>", "<Forces>" + "<a>" * 20, "nested"),
    ("integrator", "LangevinMiddle", "Brownian", "BrownianIntegrator is not supported"),
    ("integrator", 'Groups="-1"', 'Groups="3"', "leave out a force"),
]


@pytest.mark.parametrize("part, old, new, cause", REFUSALS, ids=[row[3] for row in REFUSALS])
def test_what_cannot_be_run_is_named(part, old, new, cause, tmp_path, capfd):
    with pytest.raises(
        (NotImplementedError, ValueError), match=rf"{part}\.xml, line \d+: .*{cause}"
    ):
        ternmd.load_openmm(*edited(tmp_path, part, old, new))
    assert capfd.readouterr() == ("", "")


def test_libxml2_prints_nothing_about_a_broken_encoding(tmp_path, capfd):
    files = edited(tmp_path)
    text = files[0].read_text().replace("<Forces>", "\ud800<Forces>")
    files[0].write_text(text, "utf-16", "surrogatepass")
    with pytest.raises(ValueError, match=r"system\.xml"):
        ternmd.load_openmm(*files)
    assert capfd.readouterr() == ("", "")
