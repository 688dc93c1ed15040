"""Compares two run inputs, field by field."""

import ctypes

import numpy as np

from ternmd import _api as api

PERTURBED = "mass", "char", "lj", "cons", "term"


def array(address, kind, count):
    return np.array((kind * count).from_address(address)) if address else None


def records(address, kind, count):
    return [fields(each) for each in (kind * count).from_address(address)] if address else []


def fields(value):
    if isinstance(value, ctypes.Structure):
        return {name: fields(getattr(value, name)) for name, *_ in value._fields_}
    return [fields(each) for each in value] if isinstance(value, ctypes.Array) else value


def rows(address, count, atoms, numbers):
    """Records of atoms and then numbers, in the order of their atoms."""
    words = (
        array(address, ctypes.c_int32, count * (atoms + numbers)) if count else np.zeros(0, "i4")
    )
    words = words.reshape(count, atoms + numbers)
    return in_order(words[:, :atoms], words[:, atoms:].view(np.float32))


def in_order(atoms, numbers):
    order = np.lexsort(atoms.T[::-1])
    return {"atoms": atoms[order], "numbers": numbers[order]}


def groups(g, count):
    names = list((ctypes.c_char_p * g.count).from_address(g.names))
    return {"names": names, "of_atom": array(g.of_atom, ctypes.c_uint8, count)}


def lennard_jones(pairs, count):
    """Whatever the types' numbers are, each atom meets the same sample of atoms."""
    types, side = array(pairs.types, ctypes.c_int32, count), pairs.type_count
    sample = types[np.random.default_rng(1).integers(count, size=(20, count))]
    tables = (array(table, ctypes.c_float, side * side) for table in (pairs.c6, pairs.c12))
    return [table[types * side + sample] for table in tables]


def describe_system(system, grouped=True):
    s, n = system._input.system, len(system)
    found = {
        "title": s.title,
        "masses": system.masses,
        "charges": system.charges,
        "labels": system.labels.tolist(),
        "lj": lennard_jones(s.pairs, n),
        "exclusions": rows(s.pairs.exclusions, s.pairs.exclusion_count, 2, 0),
        "constraints": rows(s.constraints, s.constraint_count, 2, 1),
        "waters": rows(s.waters, s.water_count, 3, 2),
        "sites": rows(s.vsites, s.vsite_count, 6, 3),
        "cmap": array(s.cmap.nodes, ctypes.c_float, 4 * s.cmap.map_count * s.cmap.size**2),
        "frozen": array(s.frozen, ctypes.c_uint8, n),
        "unbounded": s.unbounded_molecules,
    }
    for kind in ("temperature", "momentum", "compressed", "energy") if grouped else ():
        found[kind] = groups(getattr(s, f"{kind}_groups"), n)
    for each in (api.tern_bonded_list * s.bonded_count).from_address(s.bonded):
        info = api.tern_term_info.from_address(api.tern_term_describe(each.term))
        atoms = array(each.atoms, ctypes.c_int32, each.count * info.atom_count)
        values = array(each.parameters, ctypes.c_float, each.count * info.parameter_count)
        shaped = atoms.reshape(each.count, -1), values.reshape(each.count, info.parameter_count)
        found[f"term {info.name.decode()}"] = in_order(*shaped)
    return found


def describe_pull(address):
    pull = fields(api.tern_pull.from_address(address))
    s = pull["set"]
    s["centres"] = records(s["centres"], api.tern_centre, s["centre_count"])
    s["variables"] = records(s["variables"], api.tern_variable, s["variable_count"])
    s["biases"] = records(s["biases"], api.tern_bias, s["bias_count"])
    for centre in s["centres"]:
        for name, kind in (("atoms", ctypes.c_int32), ("weights", ctypes.c_double)):
            centre[name] = list((kind * centre["atom_count"]).from_address(centre[name] or 0))
    return pull


def describe_alchemy(system):
    found = fields(api.tern_alchemy.from_address(system._input.parameters.alchemy))
    other = system._copy()
    other._input.system = api.tern_system.from_address(found["b"])
    found["b"] = {k: v for k, v in describe_system(other, False).items() if k[:4] in PERTURBED}
    count = api.TERN_LAMBDA_KINDS * found["state_count"]
    found["states"] = array(found["states"], ctypes.c_double, count) if count else None
    return found


def describe_parameters(system):
    p, count = fields(system._input.parameters), system._input.system.temperature_groups.count
    p["baths"] = records(p["baths"], api.tern_bath, count)
    p["annealing"] = records(p["annealing"], api.tern_annealing, count)
    for course in p["annealing"]:
        for name in ("times", "temperatures"):
            course[name] = array(course[name], ctypes.c_double, course["point_count"]).tolist()
    p["pull"] = describe_pull(p["pull"]) if p["pull"] else None
    p["alchemy"] = describe_alchemy(system) if p["alchemy"] else None
    if p["guide"]:
        guide = p["guide"] = fields(api.tern_guide.from_address(p["guide"]))
        guide["atoms"] = array(guide["atoms"], ctypes.c_int32, guide["atom_count"])
    if p["piston"]["kind"] != api.TERN_BAROSTAT_C_RESCALE:
        del p["piston"]["temperature"]
    if p["integrator"] >= api.TERN_INTEGRATOR_STEEPEST_DESCENT:
        del p["piston"], p["baths"]
    if p["drift_tolerance"] > 0:  # the engine chooses its own
        del p["list_radius"]
    return p


def describe(system):
    state = {"x": system.positions, "v": system.velocities, "box": system.box}
    return describe_system(system) | describe_parameters(system) | state


def differences(ours, theirs, path=""):
    """Numbers may differ by rounding: relative to their own size, or to that of their column where
    GROMACS forms them as differences in single precision."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in sorted(ours.keys() | theirs.keys()):
            yield from differences(ours.get(key), theirs.get(key), f"{path}/{key}")
    elif isinstance(ours, list) and ours and isinstance(ours[0], dict | np.ndarray):
        yield from differences(dict(enumerate(ours)), dict(enumerate(theirs)), path)
    elif np.shape(ours) != np.shape(theirs) or (ours is None) != (theirs is None):
        yield f"{path}: shape {np.shape(ours)}, expected {np.shape(theirs)}"
    elif ours is not None and np.asarray(ours).dtype.kind == "f":
        a, b = np.atleast_1d(ours), np.atleast_1d(theirs)
        scale = np.abs(b) if "/lj" in path else np.abs(b).max(axis=0, initial=0)
        wrong = ~(np.abs(a - b) <= 5e-6 * scale + 1e-30)
        if wrong.any():
            yield f"{path}: {a[wrong][:3]}, expected {b[wrong][:3]}"
    elif not np.array_equal(ours, theirs):
        yield f"{path}: {str(ours)[:80]}, expected {str(theirs)[:80]}"
