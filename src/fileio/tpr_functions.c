/* The interaction functions of a .tpr file, and what each becomes. */
#include "fileio/tpr.h"

#define REFUSED(text, atoms, real_count, integer_count)                                            \
    .name = (text), .arity = (atoms), .reals = (real_count), .integers = (integer_count)
#define TAKEN(text, atoms, real_count, list) REFUSED(text, atoms, real_count, 0), .use = (list)
#define BONDED(text, atoms, real_count, integer_count, term)                                       \
    REFUSED(text, atoms, real_count, integer_count), .use = USE_BONDED, .kind = TERN_TERM_##term
#define VSITE(text, atoms, real_count, construction)                                               \
    TAKEN(text, atoms, real_count, USE_VSITE), .kind = TERN_VSITE_##construction
#define BEFORE(version, real_count) .resized = (version), .old_reals = (real_count)

const tpr_function *tern_tpr_function(int number)
{
    static const tpr_function functions[FUNCTION_COUNT] = {
        [0] = {BONDED("bonds", 2, 4, 0, BOND)},
        [1] = {BONDED("GROMOS bonds", 2, 4, 0, GROMOS_BOND)},
        [2] = {BONDED("Morse bonds", 2, 6, 0, MORSE)},
        [3] = {BONDED("cubic bonds", 2, 3, 0, CUBIC_BOND)},
        [4] = {BONDED("connections", 2, 0, 0, CONNECTION)},
        [5] = {BONDED("harmonic potentials", 2, 4, 0, SPRING)},
        [6] = {BONDED("FENE bonds", 2, 2, 0, FENE)},
        [7] = {REFUSED("tabulated bonds", 2, 2, 1)},
        [8] = {REFUSED("tabulated bonds without exclusions", 2, 2, 1)},
        [9] = {BONDED("restraint potentials (bond function 10)", 2, 8, 0, BOND_RESTRAINT)},
        [10] = {BONDED("angles", 3, 4, 0, ANGLE)},
        [11] = {BONDED("GROMOS angles", 3, 4, 0, GROMOS_ANGLE)},
        [12] = {BONDED("restricted angles", 3, 4, 0, RESTRICTED_ANGLE),
                BEFORE(TPX_MARTINI_B_STATE, 2)},
        [13] = {BONDED("linear angles", 3, 4, 0, LINEAR_ANGLE)},
        [14] = {BONDED("bond-bond cross terms", 3, 3, 0, BOND_BOND)},
        [15] = {BONDED("bond-angle cross terms", 3, 4, 0, BOND_ANGLE)},
        [16] = {BONDED("Urey-Bradley angles", 3, 8, 0, UREY_BRADLEY)},
        [17] = {BONDED("quartic angles", 3, 6, 0, QUARTIC_ANGLE)},
        [18] = {REFUSED("tabulated angles", 3, 2, 1)},
        [19] = {BONDED("proper dihedrals", 4, 4, 1, PROPER)},
        [20] = {BONDED("Ryckaert-Bellemans dihedrals", 4, 12, 0, RYCKAERT_BELLEMANS)},
        [21] = {BONDED("restricted dihedrals", 4, 4, 0, RESTRICTED_DIHEDRAL),
                BEFORE(TPX_MARTINI_B_STATE, 2)},
        [22] = {BONDED("bending-torsion potentials", 4, 12, 0, BENDING_TORSION),
                BEFORE(TPX_MARTINI_B_STATE, 6)},
        [23] = {BONDED("Fourier dihedrals", 4, 12, 0, FOURIER)},
        [24] = {BONDED("improper dihedrals", 4, 4, 0, IMPROPER)},
        [25] = {BONDED("periodic improper dihedrals", 4, 4, 1, PERIODIC_IMPROPER)},
        [26] = {REFUSED("tabulated dihedrals", 4, 2, 1)},
        [27] = {BONDED("CMAP terms", 5, 0, 2, CMAP)},
        [28] = {REFUSED("Born 1-2 terms", 2, 0, 0), BEFORE(TPX_IMPLICIT_SOLVENT_GONE, 5)},
        [29] = {REFUSED("Born 1-3 terms", 2, 0, 0), BEFORE(TPX_IMPLICIT_SOLVENT_GONE, 5)},
        [30] = {REFUSED("Born 1-4 terms", 2, 0, 0), BEFORE(TPX_IMPLICIT_SOLVENT_GONE, 5)},
        [FUNCTION_PAIR] = {BONDED("pairs", 2, 4, 0, PAIR_14)},
        [FUNCTION_CHARGED_PAIR] = {BONDED("pairs with charges", 2, 5, 0, PAIR_14)},
        [36] = {BONDED("non-bonded pairs (pairs_nb)", 2, 4, 0, LISTED_PAIR)},
        [FUNCTION_LJ] = {REFUSED("listed Lennard-Jones terms", 2, 2, 0)},
        [FUNCTION_BUCKINGHAM] = {REFUSED("Buckingham potentials", 2, 3, 0)},
        [48] = {REFUSED("polarization", 2, 1, 0)},
        [49] = {REFUSED("water polarization", 5, 6, 0)},
        [50] = {REFUSED("Thole polarization", 4, 3, 0), BEFORE(TPX_SHORTER_THOLE, 4)},
        [51] = {REFUSED("anharmonic polarization", 2, 3, 0)},
        [52] = {BONDED("position restraints", 1, 12, 0, POSITION_RESTRAINT)},
        [53] = {BONDED("flat-bottomed position restraints", 1, 5, 1, FLAT_BOTTOM)},
        [54] = {REFUSED("distance restraints", 2, 4, 2)},
        [56] = {REFUSED("orientation restraints", 2, 3, 3)},
        [58] = {BONDED("angle restraints", 4, 4, 1, ANGLE_RESTRAINT)},
        [59] = {BONDED("angle restraints to the z axis", 2, 4, 1, Z_RESTRAINT)},
        [60] = {BONDED("dihedral restraints", 4, 6, 0, DIHEDRAL_RESTRAINT)},
        [62] = {TAKEN("constraints", 2, 2, USE_CONSTRAINT)},
        [63] = {TAKEN("constraints without exclusions", 2, 2, USE_CONSTRAINT)},
        [64] = {TAKEN("settles", 3, 2, USE_WATER)},
        [65] = {VSITE("virtual sites of type 1", 2, 0, 1), .since = TPX_VSITE_1},
        [66] = {VSITE("virtual sites of type 2", 3, 1, 2)},
        [67] = {VSITE("virtual sites of type 2fd", 3, 1, 2FD), .since = TPX_VSITE_2FD},
        [68] = {VSITE("virtual sites of type 3", 4, 2, 3)},
        [69] = {VSITE("virtual sites of type 3fd", 4, 2, 3FD)},
        [70] = {VSITE("virtual sites of type 3fad", 4, 2, 3FAD)},
        [71] = {VSITE("virtual sites of type 3out", 4, 3, 3OUT)},
        [72] = {VSITE("virtual sites of type 4fd", 5, 3, 4FD)},
        [73] = {VSITE("virtual sites of type 4fdn", 5, 3, 4FDN)},
        [74] = {REFUSED("virtual sites of type N", 2, 1, 1), .use = USE_VSITE,
                .kind = TERN_VSITE_N},
        [76] = {.since = TPX_DENSITY_FITTING},
        [78] = {.since = TPX_NEURAL_POTENTIAL},
    };
    return &functions[number];
}
