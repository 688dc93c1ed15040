"""One test body runs for each kind of array on each device. What is missing is a reported skip."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import ternmd

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
ROOT = Path(__file__).parents[2]
PEPTIDE = ROOT / "examples/peptide/peptide.tpr"


def require(device):
    if device == "cuda" and not ternmd.has_gpu():
        pytest.skip("no GPU")
    return device


@dataclass
class Kind:
    name: str
    device: str
    module: object

    def array(self, values, dtype="float32"):
        values = np.array(values, dtype)
        if self.name == "torch":
            return self.module.tensor(values, device=self.device)
        if self.name == "jax":
            return self.module.device_put(values, self.module.devices(self.device)[0])
        return self.module.array(values)

    def holds(self, array):
        like = self.array([0])
        return type(array) is type(like) and array.__dlpack_device__() == like.__dlpack_device__()


def host(array):
    if hasattr(array, "cpu"):
        return array.cpu().numpy()
    return array.get() if hasattr(array, "get") else np.asarray(array)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return require(request.param)


@pytest.fixture(
    params=[
        "numpy-cpu",
        "torch-cpu",
        "jax-cpu",
        "numpy-cuda",
        "cupy-cuda",
        "torch-cuda",
        "jax-cuda",
    ]
)
def kind(request):
    name, device = request.param.split("-")
    return Kind(name, require(device), pytest.importorskip(name))


def program(name):
    return shutil.which(name) or pytest.skip(f"no {name} on PATH")


def call(folder, *words, fails=False, **environment):
    """Returns what it said. gmx refuses an -ntomp that differs from OMP_NUM_THREADS."""
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    done = subprocess.run(
        [str(word) for word in words],
        cwd=folder,
        env=inherited | {"GMX_MAXBACKUP": "-1"} | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == int(fails), (done.stdout + done.stderr)[-3000:]
    return done.stdout + done.stderr


@pytest.fixture
def mdrun(device, tmp_path):
    def run(*words, **options):
        place = ["-nb", "cpu" if device == "cpu" else "gpu", "-ntomp", 1, "-pin", "off"]
        return call(tmp_path, program("mdrun"), *place, *words, **options)

    return run


@pytest.fixture(scope="session")
def peptide():
    return ternmd.load(PEPTIDE)


@pytest.fixture(scope="session")
def argon():
    sites = 0.38 * np.indices((7, 7, 7)).reshape(3, -1).T
    system = ternmd.System(sites, [2.66] * 3, 39.95, sigma=0.34, epsilon=0.996)
    return system.with_random_velocities(120)
