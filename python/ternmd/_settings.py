"""The settings of a run, by keyword. What is not named stays as the system has it."""

import math
from collections.abc import Iterable
from ctypes import addressof
from typing import Any, Literal, TypedDict

from . import _api as api
from ._library import choose


class Settings(TypedDict, total=False):
    integrator: Literal["leapfrog", "langevin", "velocity-verlet"]
    time_step: float
    seed: int
    temperature: float
    thermostat: Literal["v-rescale", "berendsen", "nose-hoover"] | None
    tau_t: float
    pressure: float
    barostat: Literal["c-rescale", "berendsen", "parrinello-rahman"] | None
    tau_p: float
    compressibility: float
    cutoff: float
    coulomb: Literal["cutoff", "reaction-field", "pme"]
    dispersion_correction: bool
    remove_drift: bool


INTEGRATORS = {
    "leapfrog": api.TERN_INTEGRATOR_LEAPFROG,
    "langevin": api.TERN_INTEGRATOR_LANGEVIN,
    "velocity-verlet": api.TERN_INTEGRATOR_VELOCITY_VERLET,
}
THERMOSTATS = {
    None: api.TERN_THERMOSTAT_NONE,
    "v-rescale": api.TERN_THERMOSTAT_V_RESCALE,
    "berendsen": api.TERN_THERMOSTAT_BERENDSEN,
    "nose-hoover": api.TERN_THERMOSTAT_NOSE_HOOVER,
}
BAROSTATS = {
    None: api.TERN_BAROSTAT_NONE,
    "c-rescale": api.TERN_BAROSTAT_C_RESCALE,
    "berendsen": api.TERN_BAROSTAT_BERENDSEN,
    "parrinello-rahman": api.TERN_BAROSTAT_PARRINELLO_RAHMAN,
}
COULOMBS = {
    "cutoff": api.TERN_COULOMB_CUTOFF,
    "reaction-field": api.TERN_COULOMB_REACTION_FIELD,
    "pme": api.TERN_COULOMB_EWALD,
}
POSITIVE = {"time_step", "temperature", "tau_t", "tau_p", "compressibility", "cutoff"}
STEPS_IN_TAU = 50  # couplings within a time constant, at the least


def require_positive(name: str, value: Any) -> None:
    if not 0 < value < math.inf:
        raise ValueError(f"{name} is {value!r}, and must be positive")


def refine_mesh(p: Any, factors: Iterable[float]) -> None:
    """A zero mesh is chosen later."""
    for axis, factor in enumerate(factors):
        if p.mesh[axis] > 0 and 0 < factor < 1e4 and factor != 1:
            p.mesh[axis] = max(math.ceil(p.mesh[axis] * factor), 2 * p.mesh_order)


def own_baths(run: Any) -> Any:
    p, baths = run.parameters, api.tern_bath * max(run.system.temperature_groups.count, 1)
    made = baths.from_buffer_copy(baths.from_address(p.baths)) if p.baths else baths((-1, 0, -1))
    p.baths = addressof(made)
    return made


def recount_baths(run: Any) -> Any:
    baths = own_baths(run)
    for bath in baths:
        bath.degrees_of_freedom = -1
    return baths


def has_bath(p: Any) -> bool:
    return bool(p.thermostat or p.integrator == api.TERN_INTEGRATOR_LANGEVIN)


def interval(tau: float, p: Any) -> int:
    return max(1, min(10, int(tau / p.time_step / STEPS_IN_TAU)))


def set_pairs(p: Any, given: Settings) -> None:
    model = p.pair_model
    if "cutoff" in given:
        shrink = model.coulomb_cutoff / given["cutoff"]
        model.coulomb_cutoff = model.lj_cutoff = given["cutoff"]
        model.split.coefficient *= shrink
        refine_mesh(p, [shrink] * 3)
    if given.keys() & {"cutoff", "time_step", "temperature"} and not p.drift_tolerance > 0:
        p.drift_tolerance = 0.005
    if "cutoff" in given:
        p.list_radius = 0
    if "coulomb" in given:
        model.coulomb = choose("coulomb", given["coulomb"], COULOMBS)
    if "dispersion_correction" in given:
        both = api.TERN_DISPERSION_ENERGY | api.TERN_DISPERSION_PRESSURE
        model.dispersion = both if given["dispersion_correction"] else 0


def set_baths(p: Any, baths: Any, given: Settings, had_bath: bool) -> None:
    if "thermostat" in given:
        p.thermostat = choose("thermostat", given["thermostat"], THERMOSTATS)
    elif p.integrator == api.TERN_INTEGRATOR_LANGEVIN:
        p.thermostat = api.TERN_THERMOSTAT_NONE
    elif "temperature" in given and not p.thermostat:
        p.thermostat = api.TERN_THERMOSTAT_V_RESCALE
    if not has_bath(p):
        if named := given.keys() & {"temperature", "tau_t"}:
            raise ValueError(f"{min(named)} has no effect without a thermostat")
        return
    if not had_bath and "temperature" not in given:
        raise ValueError("a thermostat or Langevin dynamics needs a temperature")
    for bath in baths:
        bath.temperature = given.get("temperature", bath.temperature)
        bath.time_constant = given.get("tau_t", bath.time_constant if had_bath else 1.0)
    if "temperature" in given:
        p.piston.temperature, p.annealing = given["temperature"], None
    if not had_bath or given.keys() & {"thermostat", "integrator", "tau_t", "time_step"}:
        taus = [bath.time_constant for bath in baths if bath.time_constant > 0]
        oscillates = p.thermostat == api.TERN_THERMOSTAT_NOSE_HOOVER
        p.every.thermostat = 1 if oscillates else interval(min(taus, default=0), p)
        p.chain_length = max(p.chain_length, 1)


def set_piston(p: Any, baths: Any, given: Settings) -> None:
    piston, had = p.piston, bool(p.piston.kind)
    if "barostat" in given:
        piston.kind = choose("barostat", given["barostat"], BAROSTATS)
    elif "pressure" in given and not had:
        piston.kind = api.TERN_BAROSTAT_C_RESCALE
    if not piston.kind:
        if named := given.keys() & {"pressure", "tau_p", "compressibility"}:
            raise ValueError(f"{min(named)} has no effect without a barostat")
        return
    if not had:
        if "pressure" not in given:
            raise ValueError("a barostat needs a pressure")
        piston.coupling, piston.time_constant = api.TERN_COUPLING_ISOTROPIC, 5.0
        piston.compressibility[:] = [4.5e-5] * 3 + [0] * 3
    if piston.kind == api.TERN_BAROSTAT_C_RESCALE and not has_bath(p):
        raise ValueError("the barostat c-rescale needs a thermostat; name one, or barostat=None")
    piston.temperature = piston.temperature or baths[0].temperature
    piston.time_constant = given.get("tau_p", piston.time_constant)
    if "pressure" in given:
        first = 2 if piston.coupling == api.TERN_COUPLING_SURFACE_TENSION else 0
        piston.pressure[first:3] = [given["pressure"]] * (3 - first)
    if "compressibility" in given:
        piston.compressibility[:3] = [given["compressibility"]] * 3
    if not had or given.keys() & {"tau_p", "time_step"}:
        p.every.barostat = interval(piston.time_constant, p)


def apply(run: Any, given: Settings) -> object:
    """Changes a tern_run_input, and returns what that then borrows."""
    for name, value in given.items():
        if name not in Settings.__annotations__:
            known = ", ".join(Settings.__annotations__)
            raise TypeError(f"there is no setting called {name}; there are {known}")
        if name in POSITIVE:
            require_positive(name, value)
    p = run.parameters
    had_bath = has_bath(p)
    if "integrator" in given:
        p.integrator = choose("integrator", given["integrator"], INTEGRATORS)
    p.time_step, p.seed = given.get("time_step", p.time_step), given.get("seed", p.seed)
    if "remove_drift" in given:
        p.every.momentum, p.removes_rotation = 100 * bool(given["remove_drift"]), False
    baths = recount_baths(run) if "remove_drift" in given else own_baths(run)
    set_pairs(p, given)
    set_baths(p, baths, given, had_bath)
    set_piston(p, baths, given)
    return baths
