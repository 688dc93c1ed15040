"""Sets a solvated protein from OpenMM's files beside the same one from a .tpr file.

    openmm.py make SET FOLDER...         needs OpenMM and gmx
    openmm.py compare SET                needs OpenMM and ternmd
    openmm.py time SET MDRUN [OPTION...] needs neither

A FOLDER holds conf.gro, topol.top and grompp.mdp, and its name ends in amber, opc or charmm.
"""

import math
import re
import statistics
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

# This file would hide the package of the same name.
sys.path = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]

FIELDS = {
    "amber": ("amber14-all.xml", "amber14/tip3p.xml"),
    "opc": ("amber19-all.xml", "amber19/opc.xml"),
    "charmm": ("charmm36.xml", "charmm36/water.xml"),
}
# What gives grompp's defaults back to a run from OpenMM's files.
DEFAULTS = {
    "coulomb-modifier": "potential-shift",
    "vdw-modifier": "potential-shift",
    "ewald-rtol": "1e-5",
    "pme-order": "4",
    "DispCorr": "no",
} | {f"fourier-n{axis}": "0" for axis in "xyz"}
XML = ["-system", "system.xml", "-c", "state.xml", "-integrator", "integrator.xml"]
RUNS = {
    "OpenMM's": (XML, ["-s", "like-openmm.tpr"]),
    "grompp.mdp": ([*XML, "-f", "like-gromacs.mdp"], ["-s", "topol.tpr"]),
}
ROUNDS = 3


def read_mdp(path: Path) -> dict[str, str]:
    return dict(re.findall(r"^([\w-]+) *= *([^;\n]*\S)", path.read_text(), re.MULTILINE))


def write_mdp(path: Path, options: dict[str, Any]) -> None:
    path.write_text("".join(f"{name} = {value}\n" for name, value in options.items()))


def read_structure(folder: Path) -> tuple[Any, list[Any], list[Any]]:
    """The protein comes first, and is the only molecule that topol.top spells out."""
    app = import_module("openmm.app")
    *rows, box = (folder / "conf.gro").read_text().splitlines()[2:]
    topology, atoms, last = app.Topology(), [], ""
    chain = topology.addChain()
    for row in rows:
        kind, name = row[5:10].strip(), row[10:15].strip()
        if row[:10] != last:
            residue, last = topology.addResidue("HOH" if kind == "SOL" else kind, chain), row[:10]
        symbol = name if name == kind else name[0]
        atoms.append(
            topology.addAtom(
                name, None if name == "MW" else app.element.get_by_symbol(symbol), residue
            )
        )
        if kind == "SOL" and symbol == "H":
            topology.addBond(next(residue.atoms()), atoms[-1])
    bonds = (folder / "topol.top").read_text().split("[ bonds ]")[1].split("[")[0]
    for first, second in re.findall(r"^ *(\d+) +(\d+)", bonds, re.MULTILINE):
        topology.addBond(atoms[int(first) - 1], atoms[int(second) - 1])
    topology.setUnitCellDimensions([float(edge) for edge in box.split()])
    numbers = [[float(row[k : k + 8]) for k in range(20, 68, 8)] for row in rows]
    return topology, [row[:3] for row in numbers], [row[3:] for row in numbers]


def reference(system: Any) -> Any:
    mm = import_module("openmm")
    return mm.Context(
        system, mm.VerletIntegrator(0.001), mm.Platform.getPlatformByName("Reference")
    )


def make(folder: Path, out: Path) -> None:
    mm, app = import_module("openmm"), import_module("openmm.app")
    mdp = read_mdp(folder / "grompp.mdp")
    topology, positions, velocities = read_structure(folder)
    cutoff, temperature = float(mdp["rcoulomb"]), float(mdp["ref-t"])
    system = app.ForceField(*FIELDS[folder.name.split("-")[-1]]).createSystem(
        topology,
        nonbondedMethod=app.PME,
        nonbondedCutoff=cutoff,
        switchDistance=float(mdp["rvdw-switch"]) if "rvdw-switch" in mdp else None,
        useDispersionCorrection="DispCorr" in mdp,
        constraints={"h-bonds": app.HBonds, "all-bonds": app.AllBonds}[mdp["constraints"]],
    )
    system.addForce(mm.MonteCarloBarostat(float(mdp["ref-p"]), temperature))
    integrator = mm.LangevinMiddleIntegrator(temperature, 1 / float(mdp["tau-t"]), float(mdp["dt"]))
    integrator.setRandomNumberSeed(int(mdp["ld-seed"]))
    context = reference(system)
    context.setPositions(positions)
    context.applyConstraints(1e-8)
    context.setVelocities(velocities)
    state = context.getState(getPositions=True, getVelocities=True, getParameters=True)
    out.mkdir(parents=True, exist_ok=True)
    for name, part in {"system": system, "state": state, "integrator": integrator}.items():
        (out / f"{name}.xml").write_text(mm.XmlSerializer.serialize(part))

    (force,) = (f for f in system.getForces() if isinstance(f, mm.NonbondedForce))
    alpha, *mesh = force.getPMEParametersInContext(context)
    like_openmm = {f"fourier-n{axis}": size for axis, size in zip("xyz", mesh, strict=True)} | {
        "integrator": "sd",
        "tcoupl": "no",
        "coulomb-modifier": "none",
        "vdw-modifier": "potential-switch" if "rvdw-switch" in mdp else "none",
        "DispCorr": "AllEnerPres" if "DispCorr" in mdp else "no",
        "ewald-rtol": math.erfc(alpha * cutoff),
        "pme-order": 5,
    }
    write_mdp(out / "topol.mdp", mdp)
    write_mdp(out / "like-openmm.mdp", mdp | like_openmm)
    del mdp["constraints"]
    write_mdp(out / "like-gromacs.mdp", DEFAULTS | mdp)
    # CHARMM36's water has Lennard-Jones on its hydrogens, which GROMACS calls tips3p.
    text = (folder / "topol.top").read_text()
    (out / "topol.top").write_text(text.replace("charmm27.ff/tip3p.itp", "charmm27.ff/tips3p.itp"))
    for name in ("topol", "like-openmm"):
        files = f"-f {name}.mdp -o {name}.tpr -po {name}.mdp".split()
        run(["gmx", "-nobackup", "grompp", *files, "-c", str(folder / "conf.gro")], out)


def compare(folder: Path) -> str:
    mm, np, ternmd = (import_module(name) for name in ("openmm", "numpy", "ternmd"))
    system, state = folder / "system.xml", folder / "state.xml"
    context = reference(mm.XmlSerializer.deserialize(system.read_text()))
    context.setState(mm.XmlSerializer.deserialize(state.read_text()))
    theirs = context.getState(getEnergy=True, getForces=True)
    ours = ternmd.load_openmm(system, state)
    real = ours.masses > 0  # OpenMM leaves a site's force in place after handing it on
    energy, forces = theirs.getPotentialEnergy()._value, theirs.getForces(asNumpy=True)._value[real]
    row = f"| {folder.name} | {len(ours):,} |"
    for keep_mesh in (True, False):
        potential = ternmd.Potential(ours, keep_mesh=keep_mesh)
        result = potential.evaluate(ours.positions)
        error = np.linalg.norm(result.forces[real] - forces) / np.linalg.norm(forces)
        row += f" {abs(result.energy / energy - 1):.1e} | {error:.1e} |"
    return row


def run(words: list[str], folder: Path) -> None:
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def speed(folder: Path, words: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        run([*words, "-deffnm", f"{scratch}/run", "-resethway", "-noconfout"], folder)
        log = Path(scratch, "run.log").read_text()
    return float(log.split("Performance:")[1].split()[0])


def time(folder: Path, mdrun: list[str]) -> None:
    steps = [] if "-nsteps" in mdrun else ["-nsteps", "20000"]
    for name, pair in RUNS.items():
        rounds = [[speed(folder, mdrun + steps + files) for files in pair] for _ in range(ROUNDS)]
        xml, tpr = (statistics.median(column) for column in zip(*rounds, strict=True))
        print(f"| {folder.name} | {name} | {xml:.1f} | {tpr:.1f} | {xml / tpr:.2f} |", flush=True)


def main() -> None:
    match sys.argv[1:]:
        case ["make", out, *folders] if folders:
            for folder in (Path(name).resolve() for name in folders):
                make(folder, Path(out, folder.name))
        case ["compare", made]:
            print(
                "| System | Atoms | Energy | Forces | Energy, Tern's mesh | Forces, Tern's mesh |"
            )
            print("|---" * 6 + "|")
            for path in sorted(Path(made).glob("*/system.xml")):
                print(compare(path.parent), flush=True)
        case ["time", made, mdrun, *options]:
            print("| System | Settings | XML, ns/day | .tpr, ns/day | Ratio |\n" + "|---" * 5 + "|")
            program = str(Path(mdrun).resolve()) if "/" in mdrun else mdrun
            for path in sorted(Path(made).glob("*/system.xml")):
                time(path.parent, [program, *options])
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
