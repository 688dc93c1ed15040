"""Molecular dynamics on GPUs and CPUs. Units are nm, ps, u, e, K, kJ/mol, bar and radians."""

from . import _api, conformers, density
from ._arrays import Array
from ._colvars import Angle, Coordination, Dihedral, Distance, Measurement
from ._ensemble import Replica, run_ensemble
from ._forces import Frame
from ._library import DeviceError, TernError, UnstableError, has_gpu
from ._load import load, load_gromacs, load_openmm
from ._modules import Constraints, Evaluation, Leapfrog, PeriodicBox, Potential
from ._neighbours import NeighbourList, Neighbours
from ._reporters import EnergyTable, TrajectoryWriter
from ._simulation import Observables, Simulation
from ._system import BOLTZMANN, System

__version__: str = _api.tern_version().decode()

__all__ = [
    "BOLTZMANN",
    "Angle",
    "Array",
    "Constraints",
    "Coordination",
    "DeviceError",
    "Dihedral",
    "Distance",
    "EnergyTable",
    "Evaluation",
    "Frame",
    "Leapfrog",
    "Measurement",
    "NeighbourList",
    "Neighbours",
    "Observables",
    "PeriodicBox",
    "Potential",
    "Replica",
    "Simulation",
    "System",
    "TernError",
    "TrajectoryWriter",
    "UnstableError",
    "conformers",
    "density",
    "has_gpu",
    "load",
    "load_gromacs",
    "load_openmm",
    "run_ensemble",
]
