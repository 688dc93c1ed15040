"""Energies of single configurations, against published values."""

import itertools
import math

import numpy as np

from .report import Findings
from .runs import TERN, Array, Lab, Run, Settings, System, existing

BOLTZMANN = 8.31446261815324e-3
COULOMB = 138.935457644382
MADELUNG = 1.747564594633
SIGMA = 0.3  # nm, for Lennard-Jones's reduced units
# NIST's Standard Reference Simulation Website. By configuration and cut-off: the energy and virial
# of the pairs, and the energy of the tail.
LENNARD_JONES = {
    (1, 3): (-4351.5, -568.67, -198.49),
    (1, 4): (-4467.5, -1263.9, -83.769),
    (2, 3): (-690.00, -568.46, -24.230),
    (2, 4): (-704.60, -655.99, -10.226),
    (3, 3): (-1146.7, -1164.9, -49.622),
    (3, 4): (-1175.4, -1337.1, -20.942),
    (4, 3): (-16.790, -46.249, -0.54517),
    (4, 4): (-17.060, -47.869, -0.23008),
}
# From the same source, in K: the total energy with a cut-off of 1 nm.
SPCE_TOTALS = {1: -4.88604e5, 2: -1.06590e6, 3: -1.71488e6, 4: -3.20501e6}
SPCE_CHARGES = np.array([-0.8476, 0.4238, 0.4238])
SPCE = f"""[ defaults ]\n1 2\n[ atomtypes ]
O 16 0 A 0.316555789 {78.19743111 * BOLTZMANN}\nH 1 0 A 0 0
[ moleculetype ]\nM 2\n[ atoms ]
1 O 1 M A 1 {SPCE_CHARGES[0]}\n2 H 1 M A 1 {SPCE_CHARGES[1]}\n3 H 1 M A 1 {SPCE_CHARGES[2]}
[ bonds ]\n1 2 5\n1 3 5
"""
ATOM = f"""[ defaults ]\n1 2\n[ atomtypes ]\nA 40 0 A {SIGMA} 1
[ moleculetype ]\nM 1\n[ atoms ]\n1 A 1 M A 1 0
"""
IONS = """[ defaults ]\n1 2\n[ atomtypes ]\nA 40 0 A 0 0
[ moleculetype ]\nM 0\n[ atoms ]\n1 A 1 M A 1 1\n2 A 1 M A 1 -1
"""
SINGLE_POINT: Settings = {
    "nsteps": 0,
    "continuation": "yes",
    "vdw-modifier": "none",
    "verlet-buffer-tolerance": -1,
}


def write_system(lab: Lab, name: str, molecule: str, count: int, x: Array, edge: float) -> System:
    """A cube. The .g96 format keeps the digits that .gro would drop."""
    system = System(lab.work / f"{name}.g96", lab.work / f"{name}.top")
    system.topology.write_text(f"{molecule}[ system ]\n{name}\n[ molecules ]\nM {count}\n")
    rows = [
        f"{1:5} {'M':5} {'A':5}{k + 1:7}{a:15.9f}{b:15.9f}{c:15.9f}\n"
        for k, (a, b, c) in enumerate(x)
    ]
    box = f"{edge:15.9f}" * 3
    system.structure.write_text(
        f"TITLE\n{name}\nEND\nPOSITION\n{''.join(rows)}END\nBOX\n{box}\nEND\n"
    )
    return system


def read_nist(lab: Lab, kind: str, number: int, unit: float) -> tuple[Array, float]:
    path = existing(lab.nist / f"{kind}_sample_config_periodic{number}.txt")
    edge = float(path.read_text().split()[0])
    return unit * np.loadtxt(path, skiprows=2, usecols=(1, 2, 3)), unit * edge


def eightfold(x: Array, edge: float) -> Array:
    """grompp refuses a cut-off of half the box."""
    return np.concatenate([x + edge * np.array(s) for s in itertools.product((0, 1), repeat=3)])


def evaluate(lab: Lab, name: str, system: System, given: Settings, *flags: str) -> dict[str, float]:
    run = Run(lab.prepare(name, system, SINGLE_POINT, given), TERN, flags)
    lab.carry_out([run])
    return {term: float(values[0]) for term, values in run.energies().items()}


def cut_at(radius: float) -> Settings:
    return {"rlist": radius, "rvdw": radius, "rcoulomb": radius, "DispCorr": "AllEner"}


def lennard_jones(lab: Lab, found: Findings) -> None:
    found.table("Lennard-Jones", "Cut-off", "Energy", "NIST", "Virial", "NIST", "Tail", "NIST")
    for (number, cutoff), published in LENNARD_JONES.items():
        x, edge = read_nist(lab, "lj", number, SIGMA)
        name = f"lj-{number}-{cutoff}"
        system = write_system(lab, name, ATOM, 8 * len(x), eightfold(x, edge), 2 * edge)
        got = evaluate(lab, name, system, cut_at(cutoff * SIGMA))
        virial = -2 * (got["Vir-XX"] + got["Vir-YY"] + got["Vir-ZZ"])
        ours = np.array([got["LJ (SR)"], virial, got["Disper. corr."]]) / 8
        cells = [f"{value:.5g}" for pair in zip(ours, published, strict=True) for value in pair]
        found.row(np.allclose(ours, published, rtol=1e-4, atol=0), number, cutoff, *cells)


def ewald_sum(x: Array, edge: float) -> float:
    """The Coulomb energy between SPC/E molecules in double precision, converged to 1e-8."""
    q, beta = np.tile(SPCE_CHARGES, len(x) // 3), 8.4 / edge
    i, j = np.triu_indices(len(x), 1)
    r = np.linalg.norm((x[i] - x[j] + edge / 2) % edge - edge / 2, axis=1)
    near = (np.vectorize(math.erfc)(beta * r) - (i // 3 == j // 3)) / r
    energy = float(np.sum(q[i] * q[j] * near) - beta / math.sqrt(math.pi) * np.sum(q * q))
    k = 2 * math.pi / edge * np.arange(-12, 13)
    phases = np.exp(1j * x[:, :, None] * k).transpose(1, 0, 2)
    structure = np.abs(np.einsum("n,na,nb,nc->abc", q, *phases, optimize=True)) ** 2
    k2 = k[:, None, None] ** 2 + k[:, None] ** 2 + k**2
    k2[12, 12, 12] = np.inf
    waves = 2 * math.pi / edge**3 * float(np.sum(structure * np.exp(-k2 / (4 * beta**2)) / k2))
    return COULOMB * (energy + waves)


def spce(lab: Lab, found: Findings) -> None:
    found.table("SPC/E", "Total, NIST's split (K)", "NIST", "Coulomb, default (K)", "Converged")
    for number, published in SPCE_TOTALS.items():
        x, edge = read_nist(lab, "spce", number, 0.1)
        molecules = x.reshape(-1, 3, 3)
        molecules -= edge * np.round((molecules - molecules[:, :1]) / edge)
        name = f"spce-{number}"
        system = write_system(lab, name, SPCE, 8 * len(x) // 3, eightfold(x, edge), 2 * edge)
        mesh = {**cut_at(1.0), "coulombtype": "PME"}
        split = {"ewald-rtol": math.erfc(5.6 / edge), "coulomb-modifier": "none", "pme-order": 6}
        total = evaluate(lab, f"{name}-nist", system, mesh | split, "-notunepme")["Potential"]
        got = evaluate(lab, name, system, mesh)
        coulomb = got["Coulomb (SR)"] + got["Coul. recip."]
        kelvins = np.array([total / 8, coulomb / 8, ewald_sum(x, edge)]) / BOLTZMANN
        holds = np.allclose(kelvins[:2], [published, kelvins[2]], rtol=1e-4, atol=0)
        cells = [kelvins[0], published, kelvins[1], kelvins[2]]
        found.row(holds, number, *[f"{value:.0f}" for value in cells])


def nist(lab: Lab) -> Findings:
    """The sample configurations of NIST's Standard Reference Simulation Website, each tiled eight
    times; Lennard-Jones is in reduced units. NIST's Ewald sum is not converged, so SPC/E is
    compared twice: with NIST's split and `-notunepme`, and by default against a converged sum in
    double precision. All must agree to 10⁻⁴."""
    found = Findings()
    lennard_jones(lab, found)
    spce(lab, found)
    return found


def madelung(lab: Lab) -> Findings:
    """Rock salt of 4,096 ions, 0.282 nm apart and off the mesh, with a cut-off of 1 nm. The default
    settings must give the constant to 10⁻⁴, and tight ones (`ewald-rtol = 1e-7`, order 6, 0.08 nm)
    to 10⁻⁵."""
    side, spacing = 16, 0.282
    sites = np.array(list(itertools.product(range(side), repeat=3)))
    odd = sites.sum(axis=1) % 2 == 1
    x = spacing * np.stack([sites[odd], sites[~odd]], axis=1).reshape(-1, 3) + [0.013, 0.037, 0.071]
    system = write_system(lab, "salt", IONS, len(x) // 2, x, side * spacing)
    tight = {"ewald-rtol": 1e-7, "pme-order": 6, "fourierspacing": 0.08}
    found = Findings()
    found.table("Settings", "Tern", "Exact")
    for name, settings, tolerance in (("Default", {}, 1e-4), ("Tight", tight, 1e-5)):
        got = evaluate(lab, f"salt-{name}", system, {"coulombtype": "PME", **settings})
        constant = -got["Potential"] * spacing / (COULOMB * len(x) / 2)
        found.row(
            abs(constant / MADELUNG - 1) < tolerance, name, f"{constant:.6f}", f"{MADELUNG:.6f}"
        )
    return found
