"""Systems from files."""

import logging
import os
from ctypes import byref, c_void_p, sizeof

from . import _api as api
from ._library import HOST, Context, Handle, Path, encoded, text
from ._system import System


def system_at(address: int, owner: Handle) -> System:
    system = System.__new__(System)
    system._kept = (owner,)
    system._input = api.tern_run_input.from_address(address)
    return system


def load(path: Path) -> System:
    """Reads a GROMACS run input (.tpr)."""
    context, made = Context(HOST), c_void_p()
    context.check(api.tern_tpr_read(context, encoded(path), byref(made)))
    owner = Handle(made.value or 0, api.tern_tpr_destroy, context)
    return system_at(api.tern_tpr_input(made), owner)


def prepare(**paths: Path | None) -> System:
    paths.update(library=os.environ.get("GMXLIB"), programs=os.environ.get("PATH"))
    given = {name: encoded(path) for name, path in paths.items() if path is not None}
    sources = api.tern_sources(sizeof(api.tern_sources), **given)
    context, made = Context(HOST), c_void_p()
    context.check(api.tern_prepare(context, byref(sources), byref(made)))
    owner = Handle(made.value or 0, api.tern_prepared_destroy, context)
    for note in text(api.tern_prepared_notes(made)).splitlines():
        logging.getLogger("ternmd").warning("%s", note)
    return system_at(api.tern_prepared_input(made), owner)


def load_gromacs(
    topology: Path,
    structure: Path,
    settings: Path | None = None,
    *,
    index: Path | None = None,
    restraints: Path | None = None,
    state: Path | None = None,
) -> System:
    """Reads the files of gmx grompp's -p, -c, -f, -n, -r and -t. Notes go to the logger ternmd."""
    return prepare(
        topology=topology,
        structure=structure,
        settings=settings,
        index=index,
        restraints=restraints,
        state=state,
    )


def load_openmm(
    system: Path,
    state: Path,
    integrator: Path | None = None,
    settings: Path | None = None,
    *,
    index: Path | None = None,
) -> System:
    """Reads OpenMM's XML files. `state` may be a .pdb file, and an .mdp file overrules them."""
    return prepare(
        system=system, structure=state, integrator=integrator, settings=settings, index=index
    )
