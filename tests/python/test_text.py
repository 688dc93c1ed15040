"""Text inputs give what gmx grompp makes of them."""

import random
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, call, program
from inputs import describe, differences

import ternmd

EXAMPLE = ROOT / "examples/peptide"
DATA = ROOT / "tests/fileio/data"
CASES = [
    [field.strip() for field in line.split("|")]
    for line in (DATA / "cases.txt").read_text().splitlines()
    if not line.startswith(("#", "old/"))
]


def gmx(folder, *words):
    return call(folder, program("gmx"), "-quiet", *words)


def write_settings(folder, text):
    """A later line replaces an earlier one."""
    pairs = (line.partition("=") for line in re.split("[;\n]", "ld-seed = 1;" + text))
    settings = {key.strip(): value for key, _, value in pairs if key.strip()}
    (folder / "run.mdp").write_text("".join(f"{k} ={v}\n" for k, v in settings.items()))
    return folder / "run.mdp"


def compare(folder, topology, structure, settings, **more):
    mdp = write_settings(folder, settings)
    flags = {"index": "-n", "restraints": "-r", "state": "-t"}
    words = [word for name, path in more.items() for word in (flags[name], path)]
    gmx(folder, "grompp", "-f", mdp, "-c", structure, "-p", topology, "-maxwarn", 99, *words)
    ours = ternmd.load_gromacs(topology, structure, mdp, **more)
    assert list(differences(describe(ours), describe(ternmd.load(folder / "topol.tpr")))) == []
    return ours


def compare_example(folder, settings, structure=EXAMPLE / "conf.gro", **more):
    settings = (EXAMPLE / "md.mdp").read_text() + settings
    return compare(folder, EXAMPLE / "topol.top", structure, settings, **more)


@pytest.mark.parametrize(("name", "refusal", "changes"), CASES, ids=[case[0] for case in CASES])
def test_a_little_of_everything(tmp_path, name, refusal, changes):
    files = DATA / ("buckingham.top" if "buckingham" in name else "topol.top"), DATA / "conf.gro"
    more = {"index": DATA / "index.ndx", "restraints": DATA / "conf.gro"}
    settings = (DATA / "base.mdp").read_text() + changes
    if refusal == "-":
        compare(tmp_path, *files, settings, **more)
        return
    cause = {"reppow": "repulsion power", "pull-coord-type": "pull-coord1-type", "pbc": "nwall"}
    word = re.split(" =|,", refusal)[0]
    with pytest.raises(
        NotImplementedError, match="awh" if "many" in name else cause.get(word, word)
    ):
        ternmd.load_gromacs(*files, write_settings(tmp_path, settings), **more)


def test_rare_terms(tmp_path):
    data = ROOT / "tests/bonded/data"
    settings = (data / "rare.mdp").read_text() + "verlet-buffer-tolerance = -1"
    compare(
        tmp_path, data / "rare.top", data / "rare.gro", settings, restraints=data / "anchors.gro"
    )


@pytest.mark.parametrize("rule", [1, 2, 3])
def test_types_and_macros(tmp_path, rule):
    data = ROOT / "tests/prepare/data"
    settings = f"define = -DRULE={rule} -DSTIFF;verlet-buffer-tolerance = -1"
    compare(tmp_path, data / "types.top", data / "types.gro", settings)


@pytest.mark.parametrize(
    ("field", "options", "settings"),
    [
        ("amber19sb", [], "constraints = h-bonds;mass-repartition-factor = 3"),
        ("charmm27", ["-vsite", "hydrogens"], "constraints = all-bonds"),
        ("oplsaa", ["-vsite", "hydrogens"], "constraints = none;define = -DPOSRES"),
        ("gromos54a7", [], "constraints = h-angles"),
        ("amber99sb", [], "constraints = all-angles"),
    ],
)
def test_installed_force_fields(tmp_path, field, options, settings):
    atoms = subprocess.run([sys.executable, EXAMPLE / "helix.py"], capture_output=True, check=True)
    kept = b" ALA | ACE | NME " if field.startswith("amber") else b" ALA "
    helix = b"".join(line for line in atoms.stdout.splitlines(True) if re.search(kept, line))
    cap = b"C   NME" if field == "amber19sb" else b"CH3 NME"
    (tmp_path / "helix.pdb").write_bytes(helix.replace(b"CH3 NME", cap))
    gmx(tmp_path, "pdb2gmx", "-f", "helix.pdb", "-ff", field, "-water", "none", "-ignh", *options)
    lines = (tmp_path / "conf.gro").read_text().splitlines()
    (conf := tmp_path / "conf.gro").write_text("\n".join([*lines[:-1], "4 4 4\n"]))
    settings += ";verlet-buffer-tolerance = -1"
    compare(tmp_path, tmp_path / "topol.top", conf, settings, restraints=conf)


@pytest.mark.parametrize("seed", range(6))
def test_default_intervals_and_meshes(tmp_path, seed):
    draw = random.Random(seed)
    settings = {
        "dt": draw.choice([0.0005, 0.002, 0.004]),
        "tcoupl": draw.choice(["Berendsen", "v_rescale", "NOSE-HOOVER"]),
        "pcoupl": draw.choice(["berendsen", "C-rescale", "ParrinelloRahman"]),
        "tau-t": draw.choice([0.1, 0.5, 1.7]),
        "tau-p": draw.choice([0.5, 2, 12]),
        "nstcalcenergy": draw.choice([-1, 30, 700]),
        "fourierspacing": round(draw.uniform(0.02, 0.12), 3),
        "pme-order": draw.choice([4, 6]),
    }
    compare_example(tmp_path, ";".join(f"{key} = {value}" for key, value in settings.items()))


def test_all_options_as_grompp_lists_them(tmp_path):
    plain = compare_example(tmp_path, "title = old;ns_type = grid;xtc_precision = 100")
    files = EXAMPLE / "topol.top", EXAMPLE / "conf.gro", tmp_path / "mdout.mdp"
    assert list(differences(describe(ternmd.load_gromacs(*files)), describe(plain))) == []


@pytest.mark.parametrize("extension", ["pdb", "g96"])
def test_other_structures(tmp_path, extension):
    structure = tmp_path / f"start.{extension}"
    gmx(tmp_path, "editconf", "-f", EXAMPLE / "conf.gro", "-o", structure)
    compare_example(tmp_path, "", structure)


@pytest.mark.parametrize("state", ["md.cpt", "md.trr"])
def test_continuing_from_a_state(tmp_path, state):
    mdp = write_settings(tmp_path, (EXAMPLE / "md.mdp").read_text() + "nstxout = 5;nstvout = 10")
    files = ["-f", mdp, "-c", EXAMPLE / "conf.gro", "-p", EXAMPLE / "topol.top"]
    call(tmp_path, program("mdrun"), *files, "-nb", "cpu", "-nsteps", 15, "-deffnm", "md")
    later = compare_example(tmp_path, "continuation = yes", state=tmp_path / state)
    compare_example(tmp_path, "integrator = steep", state=tmp_path / state)
    first = ternmd.load_gromacs(EXAMPLE / "topol.top", EXAMPLE / "conf.gro")
    assert not np.array_equal(later.velocities, first.velocities)


def test_default_groups(tmp_path, monkeypatch):
    """Also by Tern's own list of residues, without a GROMACS to be found."""
    conf = EXAMPLE / "conf.gro"
    words = [program("gmx"), "make_ndx", "-f", conf]
    subprocess.run(words, input=b"q\n", cwd=tmp_path, capture_output=True, check=True)
    _, *parts = re.split(r"\[ (\S+) \]", (tmp_path / "index.ndx").read_text())
    monkeypatch.setenv("PATH", "")
    assert len(parts) > 20
    for name, atoms in zip(parts[::2], parts[1::2], strict=True):
        mdp = write_settings(tmp_path, f"freezegrps = {name.upper()};freezedim = Y N N")
        frozen = describe(ternmd.load_gromacs(EXAMPLE / "topol.top", conf, mdp))["frozen"]
        assert (np.flatnonzero(frozen) + 1).tolist() == list(map(int, atoms.split())), name


def test_frozen_atoms_and_pulling_from_the_start(tmp_path):
    compare_example(
        tmp_path,
        "tc-grps = Protein Water;tau-t = 1 1;ref-t = 300 300;freezegrps = Backbone;"
        "freezedim = Y Y Y;pull = yes;pull-ngroups = 2;pull-group1-name = C-alpha;"
        "pull-group2-name = SideChain;pull-coord1-groups = 1 2;pull-coord1-start = yes;"
        "pull-coord1-init = 0.25;pull-coord1-k = 100;pull-coord1-dim = Y N Y",
    )


def test_a_run_has_the_bits_of_its_run_input(tmp_path, mdrun):
    for name in ("md.mdp", "conf.gro", "topol.top"):
        shutil.copy(EXAMPLE / name, tmp_path)
    gmx(tmp_path, "grompp", "-f", "md.mdp")
    mdrun("-s", "topol.tpr", "-nsteps", 100, "-deffnm", "binary", "-c", "binary.g96")
    mdrun("-f", "md.mdp", "-nsteps", 100, "-deffnm", "text", "-co", "text.g96")
    assert (tmp_path / "text.g96").read_text() == (tmp_path / "binary.g96").read_text()
