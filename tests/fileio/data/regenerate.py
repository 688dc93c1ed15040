#!/usr/bin/env python3
"""Makes the .tpr files of the tests with gmx grompp.

regenerate.py                       every case in cases.txt, with the gmx of GROMACS 2026 in PATH
regenerate.py GMX CASE NAME [MORE]  one case as versions/NAME.tpr, with another gmx and more changes

GROMACS 2019 lacks C-rescale, so its "everything" needs "pcoupl = Berendsen".
"""

import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def parse(lines: list[str]) -> dict[str, str]:
    pairs = (line.partition("=") for line in lines if line.strip())
    return {key.strip(): value.strip() for key, _, value in pairs}


def make(gmx: str, name: str, changes: str) -> None:
    settings = parse((HERE / "base.mdp").read_text().splitlines() + changes.split(";"))
    topology = HERE / f"{Path(name).name}.top"
    target = HERE / f"{name}.tpr"
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grompp.mdp").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
        command = [gmx, "-quiet", "-nobackup", "grompp", "-maxwarn", "99", "-normvsbds"]
        command += ["-p", str(topology if topology.exists() else HERE / "topol.top")]
        command += ["-c", str(HERE / "conf.gro"), "-r", str(HERE / "conf.gro")]
        command += ["-n", str(HERE / "index.ndx"), "-o", str(target)]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{name}:\n{result.stderr}")


def main() -> None:
    lines = (HERE / "cases.txt").read_text().splitlines()
    rows = ([field.strip() for field in line.split("|")] for line in lines if line[0] != "#")
    cases = {name: changes for name, _, changes in rows}
    if len(sys.argv) in (4, 5):
        gmx, case, name, *more = sys.argv[1:]
        make(gmx, f"versions/{name}", ";".join([cases[case], *more]))
    elif len(sys.argv) == 1:
        for name, changes in cases.items():
            if not name.startswith("old/"):
                make("gmx", name, changes)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
