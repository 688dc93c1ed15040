#include <tern/topology.h>

const tern_term_info *tern_term_describe(tern_term term)
{
    static const tern_term_info terms[TERN_TERM_COUNT] = {
        [TERN_TERM_BOND] = {"Bond", 2, 2},
        [TERN_TERM_GROMOS_BOND] = {"G96Bond", 2, 2},
        [TERN_TERM_CONNECTION] = {"Connect Bonds", 2, 0},
        [TERN_TERM_SPRING] = {"Harmonic Pot.", 2, 2},
        [TERN_TERM_ANGLE] = {"Angle", 3, 2},
        [TERN_TERM_GROMOS_ANGLE] = {"G96Angle", 3, 2},
        [TERN_TERM_UREY_BRADLEY] = {"U-B", 3, 4},
        [TERN_TERM_PROPER] = {"Proper Dih.", 4, 3},
        [TERN_TERM_RYCKAERT_BELLEMANS] = {"Ryckaert-Bell.", 4, 6},
        [TERN_TERM_FOURIER] = {"Fourier Dih.", 4, 4},
        [TERN_TERM_IMPROPER] = {"Improper Dih.", 4, 2},
        [TERN_TERM_PERIODIC_IMPROPER] = {"Per. Imp. Dih.", 4, 3},
        [TERN_TERM_CMAP] = {"CMAP Dih.", 5, 1},
        [TERN_TERM_PAIR_14] = {"LJ-14", 2, 3},
        [TERN_TERM_POSITION_RESTRAINT] = {"Position Rest.", 1, 9},
        [TERN_TERM_COULOMB_14] = {"Coulomb-14", 0, 0},
        [TERN_TERM_LJ] = {"LJ (SR)", 0, 0},
        [TERN_TERM_DISPERSION] = {"Disper. corr.", 0, 0},
        [TERN_TERM_COULOMB] = {"Coulomb (SR)", 0, 0},
        [TERN_TERM_MESH] = {"Coul. recip.", 0, 0},
        [TERN_TERM_LJ_MESH] = {"LJ recip.", 0, 0},
    };
    return (unsigned)term < TERN_TERM_COUNT ? &terms[term] : NULL;
}
