/** @file
 *  All of Tern. Each module can also be included alone. */
#ifndef TERN_TERN_H
#define TERN_TERN_H

#include <tern/alchemy.h>
#include <tern/barostat.h>
#include <tern/bonded.h>
#include <tern/checkpoint.h>
#include <tern/colvar_set.h>
#include <tern/colvars.h>
#include <tern/conformer.h>
#include <tern/coordination.h>
#include <tern/core.h>
#include <tern/density.h>
#include <tern/ensemble.h>
#include <tern/ewald.h>
#include <tern/fileio.h>
#include <tern/gpu_utils.h>
#include <tern/leapfrog.h>
#include <tern/lincs.h>
#include <tern/mdrun.h>
#include <tern/motion.h>
#include <tern/nbnxm.h>
#include <tern/neighbours.h>
#include <tern/pair_model.h>
#include <tern/parameters.h>
#include <tern/pbc.h>
#include <tern/potential.h>
#include <tern/prepare.h>
#include <tern/scaling.h>
#include <tern/settle.h>
#include <tern/simulation.h>
#include <tern/terms.h>
#include <tern/thermostat.h>
#include <tern/topology.h>
#include <tern/trajectory.h>
#include <tern/update.h>
#include <tern/vsites.h>
#include <tern/workspace.h>

#endif
