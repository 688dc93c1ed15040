"""Makes settings, and reads what a run has written."""

import numpy as np
import pytest


def settings(path, changes):
    """The file with changes such as "dt=0.001; define=", where nothing removes a line."""
    lines = [line for line in path.read_text().splitlines() if "=" in line] + changes.split(";")
    pairs = dict(map(str.strip, line.split("=", 1)) for line in lines if line.strip())
    return "".join(f"{key} = {value}\n" for key, value in pairs.items() if value)


def forces(folder, name):
    """Of the first frame, which holds a header, the box and the forces."""
    words = np.fromfile(folder / f"{name}.trr", ">i4")
    return words[30 : 30 + 3 * words[16]].view(">f4").reshape(-1, 3)


def energies(folder, name):
    return pytest.importorskip("pyedr").edr_to_dict(str(folder / f"{name}.edr"))
