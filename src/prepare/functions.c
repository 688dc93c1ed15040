/* The interaction functions of a topology, and what each becomes. */
#include "prepare/top.h"

#define BONDED(term) USE_BONDED, TERN_TERM_##term
#define SITE(kind) USE_VSITE, TERN_VSITE_##kind, 0
#define REFUSED 0, 0, USE_REFUSED, 0, 0

enum {
    BOND = JOINS | STRETCHES,
    ANGLE = BENDS | IN_DEGREES | IDLE_AT_ZERO,
    DIHEDRAL = WILDCARDS | IN_DEGREES | IDLE_AT_ZERO,
    RESTRAINT = IN_DEGREES | IDLE_AT_ZERO
};

const function tern_functions[] = {
    {"bonds", 1, "a bond", 2, 2, 2, BONDED(BOND), BOND},
    {"bonds", 2, "a GROMOS bond", 2, 2, 2, BONDED(GROMOS_BOND), BOND},
    {"bonds", 3, "a Morse bond", 2, 3, 3, BONDED(MORSE), BOND},
    {"bonds", 4, "a cubic bond", 2, 3, 0, BONDED(CUBIC_BOND), BOND},
    {"bonds", 5, "a connection", 2, 0, 0, BONDED(CONNECTION), JOINS},
    {"bonds", 6, "a harmonic potential", 2, 2, 2, BONDED(SPRING), 0},
    {"bonds", 7, "a FENE bond", 2, 2, 0, BONDED(FENE), JOINS},
    {"bonds", 8, "tabulated bonds", 2, REFUSED},
    {"bonds", 9, "tabulated bonds", 2, REFUSED},
    {"bonds", 10, "a restraint potential", 2, 4, 4, BONDED(BOND_RESTRAINT), IDLE_AT_ZERO},
    {"angles", 1, "an angle", 3, 2, 2, BONDED(ANGLE), ANGLE},
    {"angles", 2, "a GROMOS angle", 3, 2, 2, BONDED(GROMOS_ANGLE), ANGLE},
    {"angles", 10, "a restricted angle", 3, 2, 2, BONDED(RESTRICTED_ANGLE), ANGLE},
    {"angles", 9, "a linear angle", 3, 2, 2, BONDED(LINEAR_ANGLE), BENDS | IDLE_AT_ZERO},
    {"angles", 3, "a bond-bond cross term", 3, 3, 0, BONDED(BOND_BOND), 0},
    {"angles", 4, "a bond-angle cross term", 3, 4, 0, BONDED(BOND_ANGLE), 0},
    {"angles", 5, "a Urey-Bradley angle", 3, 4, 4, BONDED(UREY_BRADLEY), ANGLE},
    {"angles", 6, "a quartic angle", 3, 6, 0, BONDED(QUARTIC_ANGLE), ANGLE},
    {"angles", 8, "tabulated angles", 3, REFUSED},
    {"dihedrals", 1, "a proper dihedral", 4, 3, 3, BONDED(PROPER), DIHEDRAL},
    {"dihedrals", 3, "a Ryckaert-Bellemans dihedral", 4, 6, 6, BONDED(RYCKAERT_BELLEMANS),
     WILDCARDS | IDLE_AT_ZERO},
    {"dihedrals", 10, "a restricted dihedral", 4, 2, 2, BONDED(RESTRICTED_DIHEDRAL), IN_DEGREES},
    {"dihedrals", 11, "a bending-torsion potential", 4, 6, 6, BONDED(BENDING_TORSION), 0},
    {"dihedrals", 5, "a Fourier dihedral", 4, 4, 4, BONDED(FOURIER), IDLE_AT_ZERO},
    {"dihedrals", 2, "an improper dihedral", 4, 2, 2, BONDED(IMPROPER), DIHEDRAL},
    {"dihedrals", 4, "a periodic improper", 4, 3, 3, BONDED(PERIODIC_IMPROPER), DIHEDRAL},
    {"dihedrals", 8, "tabulated dihedrals", 4, REFUSED},
    {"cmap", 1, "a CMAP term", 5, 1, 1, BONDED(CMAP), 0},
    {"pairs", 1, "a pair", 2, 2, 2, BONDED(PAIR_14), 0},
    {"pairs", 2, "a pair with charges", 2, 5, 0, BONDED(PAIR_14), 0},
    {"pairs_nb", 0, "a non-bonded pair", 2, 4, 0, BONDED(LISTED_PAIR), 0},
    {"polarization", 0, "polarization", 2, REFUSED},
    {"water_polarization", 0, "water polarization", 5, REFUSED},
    {"thole_polarization", 0, "Thole polarization", 4, REFUSED},
    {"position_restraints", 1, "a position restraint", 1, 3, 3, BONDED(POSITION_RESTRAINT),
     IDLE_AT_ZERO},
    {"position_restraints", 2, "a flat-bottomed restraint", 1, 3, 0, BONDED(FLAT_BOTTOM),
     IDLE_AT_ZERO},
    {"distance_restraints", 0, "distance restraints", 2, REFUSED},
    {"orientation_restraints", 0, "orientation restraints", 2, REFUSED},
    {"angle_restraints", 0, "an angle restraint", 4, 3, 3, BONDED(ANGLE_RESTRAINT), RESTRAINT},
    {"angle_restraints_z", 0, "an angle restraint", 2, 3, 3, BONDED(Z_RESTRAINT), RESTRAINT},
    {"dihedral_restraints", 0, "a dihedral restraint", 4, 3, 3, BONDED(DIHEDRAL_RESTRAINT),
     RESTRAINT},
    {"constraints", 1, "a constraint", 2, 1, 1, USE_CONSTRAINT, 0, JOINS},
    {"constraints", 2, "a constraint of function 2", 2, 1, 1, USE_CONSTRAINT, 0, 0},
    {"settles", 0, "a settle", 3, 2, 0, USE_WATER, 0, 0},
    {"virtual_sites1", 1, "a virtual site", 2, 0, 0, SITE(1)},
    {"virtual_sites2", 1, "a virtual site", 3, 1, 0, SITE(2)},
    {"virtual_sites2", 2, "a virtual site 2fd", 3, 1, 0, SITE(2FD)},
    {"virtual_sites3", 1, "a virtual site", 4, 2, 0, SITE(3)},
    {"virtual_sites3", 2, "a virtual site 3fd", 4, 2, 0, SITE(3FD)},
    {"virtual_sites3", 3, "a virtual site 3fad", 4, 2, 0, SITE(3FAD)},
    {"virtual_sites3", 4, "a virtual site 3out", 4, 3, 0, SITE(3OUT)},
    {"virtual_sites4", 1, "a virtual site 4fd", 5, 3, 0, SITE(4FD)},
    {"virtual_sites4", 2, "a virtual site 4fdn", 5, 3, 0, SITE(4FDN)},
    {"virtual_sitesn", 0, "a virtual site", 2, 1, 0, SITE(N)}};

_Static_assert(TERN_COUNT_OF(tern_functions) <= MAX_FUNCTIONS, "there are too many functions");
const size_t tern_function_count = TERN_COUNT_OF(tern_functions);

const function *tern_first_function(const char *directive)
{
    for (const function *f = tern_functions; f < tern_functions + tern_function_count; f++)
        if (tern_same_word(directive, f->directive))
            return f;
    return NULL;
}

const function *tern_find_function(preparer *p, const function *first, int64_t number)
{
    if (number == 9 && is_term(first, TERN_TERM_PROPER)) /* which differs only as a type */
        return first;
    for (const function *f = first; f < tern_functions + tern_function_count; f++)
        if ((f->number == number || f->number == 0) && strcmp(f->directive, first->directive) == 0)
            return f;
    tern_mistake(p, "%s have no function %lld", first->directive, (long long)number);
    return first;
}
