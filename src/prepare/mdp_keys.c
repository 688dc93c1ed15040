/* Which options GROMACS has, and which of them switch on what Tern lacks. */
#include "prepare/mdp.h"

/* In a key, # stands for a number and * for any ending. */
static const char *const known_keys[] = {
    /* Those that are read. */
    "include define integrator tinit dt nsteps init-step simulation-part mts "
    "mass-repartition-factor comm-mode nstcomm comm-grps ld-seed emtol emstep nstcgsteep nstxout "
    "nstvout nstfout nstlog nstcalcenergy nstenergy nstxout-compressed compressed-x-precision "
    "compressed-x-grps energygrps cutoff-scheme nstlist pbc periodic-molecules "
    "verlet-buffer-tolerance verlet-buffer-pressure-tolerance rlist coulombtype coulomb-modifier "
    "rcoulomb epsilon-r epsilon-rf vdwtype vdw-modifier rvdw-switch rvdw DispCorr energygrp-table "
    "fourierspacing fourier-nx fourier-ny fourier-nz pme-order ewald-rtol ewald-rtol-lj "
    "lj-pme-comb-rule ewald-geometry epsilon-surface implicit-solvent ensemble-temperature-setting "
    "ensemble-temperature tcoupl nsttcouple nh-chain-length tc-grps tau-t ref-t pcoupl pcoupltype "
    "nstpcouple tau-p compressibility ref-p refcoord-scaling QMMM annealing annealing-npoints "
    "annealing-time annealing-temp gen-vel gen-temp gen-seed constraints constraint-algorithm "
    "continuation shake-tol lincs-order lincs-iter morse energygrp-excl nwall pull awh rotation "
    "IMD-group disre orire free-energy accelerate freezegrps freezedim cos-acceleration deform "
    "simulated-tempering swapcoords adress electric-field-x electric-field-y electric-field-z "
    "density-guided-simulation-active qmmm-cp2k-active colvars-active nnpot-active fmm-backend",
    "pull-cylinder-r pull-print-com pull-print-ref-value pull-print-components pull-nstxout "
    "pull-nstfout pull-pbc-ref-prev-step-com pull-xout-average pull-fout-average pull-ngroups "
    "pull-ncoords pull-group#-name pull-group#-weights pull-group#-pbcatom pull-coord#-type "
    "pull-coord#-geometry pull-coord#-groups pull-coord#-dim pull-coord#-origin pull-coord#-vec "
    "pull-coord#-start pull-coord#-init pull-coord#-rate pull-coord#-k",
    "density-guided-simulation-group density-guided-simulation-similarity-measure "
    "density-guided-simulation-atom-spreading-weight density-guided-simulation-force-constant "
    "density-guided-simulation-gaussian-transform-spreading-width density-guided-simulation-nst "
    "density-guided-simulation-gaussian-transform-spreading-range-in-multiples-of-width "
    "density-guided-simulation-reference-density-filename "
    "density-guided-simulation-normalize-densities density-guided-simulation-shift-vector "
    "density-guided-simulation-adaptive-force-scaling "
    "density-guided-simulation-adaptive-force-scaling-time-constant "
    "density-guided-simulation-transformation-matrix",
    "couple-moltype couple-lambda0 couple-lambda1 couple-intramol init-lambda init-lambda-state "
    "delta-lambda nstdhdl fep-lambdas mass-lambdas coul-lambdas vdw-lambdas bonded-lambdas "
    "restraint-lambdas calc-lambda-neighbors dhdl-print-energy sc-function sc-alpha sc-power "
    "sc-r-power sc-sigma sc-coul separate-dhdl-file dhdl-derivatives pull-coord#-kB",
    /* Those that have no effect on a run that is accepted. */
    "bd-fric niter fcstep nbfgscorr rtpi rcoulomb-switch table-extension shake-sor lincs-warnangle "
    "print-nose-hoover-chain-variables QMMM-grps acc-grps deform-init-flow user#-grps userint# "
    "userreal# mts-levels mts-level2-forces mts-level2-factor pull-constr-tol "
    "pull-coord#-potential-provider pull-coord#-expression pull-coord#-dx wall-type wall-r-linpot "
    "wall-atomtype wall-density wall-ewald-zfac disre-weighting disre-mixed disre-fc disre-tau "
    "nstdisreout orire-fc orire-tau orire-fitgrp nstorireout",
    "temperature-lambdas init-lambda-weights init-lambda-counts init-wl-histogram-counts "
    "sc-gapsys-* dh-hist-size "
    "dh-hist-spacing simulated-tempering-scaling sim-temp-low sim-temp-high nstexpanded lmc-* "
    "weight-equil-* weight-c-range mc-temperature symmetrized-transition-matrix "
    "nst-transition-matrix mininum-var-min wl-scale wl-ratio wl-oneovert init-wl-delta",
    "awh#* awh-potential awh-seed awh-nst* awh-nsamples-update awh-share-multisim awh-nbias "
    "rot-nstrout rot-nstsout rot-ngroups rot-group# rot-type# rot-massw# rot-vec# rot-pivot# "
    "rot-rate# rot-k# rot-slab-dist# rot-min-gauss# rot-eps# rot-fit-method# rot-potfit-* "
    "swap-frequency iontypes iontype#* split-group# massw-split# solvent-group cyl#* coupl-steps "
    "bulk-offsetA bulk-offsetB threshold qmmm-cp2k-* colvars-* nnpot-* "
    "fmm-*",
    /* Obsolete ones. */
    "title cpp domain-decomposition andersen-seed dihre dihre-fc dihre-tau nstdihreout "
    "nstcheckpoint optimize-fft adress-* rlistlong nstcalclr pull-print-com2 gb-algorithm "
    "nstgbradii rgbradii gb-epsilon-solvent gb-saltconc gb-obc-alpha gb-obc-beta gb-obc-gamma "
    "gb-dielectric-offset sa-algorithm sa-surface-tension ns-type QMMMscheme QMmethod QMbasis "
    "QMcharge QMmult SH CASorbitals CASelectrons SAon SAoff SAsteps MMChargeScaleFactor bOPT bTS"};

static const char *const renamed[][2] = {{"unconstrained-start", "continuation"},
                                         {"foreign-lambda", "fep-lambdas"},
                                         {"verlet-buffer-drift", "verlet-buffer-tolerance"},
                                         {"nstxtcout", "nstxout-compressed"},
                                         {"xtc-grps", "compressed-x-grps"},
                                         {"xtc-precision", "compressed-x-precision"},
                                         {"pull-print-com1", "pull-print-com"}};

/* Writes the next known key with the number and the ending that `like` has. Returns false at the
 * end of the list. */
static bool next_known(const char **list, const char *like, char *out)
{
    const char *digits = like + strcspn(like, "0123456789");
    const size_t digit_count = strspn(digits, "0123456789");
    size_t length = 0, letters = 0;
    for (; **list && **list != ' '; ++*list) {
        const char *part = *list;
        size_t size = 1;
        if (**list == '#')
            part = digit_count ? digits : "1", size = digit_count ? digit_count : 1;
        else if (**list == '*')
            part = like + (letters < strlen(like) ? letters : strlen(like)), size = strlen(part);
        memcpy(out + length, part, size);
        length += size, letters += **list == '-' ? 0 : size;
    }
    out[length] = '\0';
    *list += **list == ' ';
    return length > 0;
}

/* The fewest letters to add, drop, change or exchange with the next. */
static int edit_distance(const char *a, const char *b)
{
    int rows[3][MAX_KEY_SIZE + 1];
    const int height = (int)strlen(a), width = (int)strlen(b);
    for (int i = 0; i <= height; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3], *further = rows[(i + 1) % 3];
        for (int j = 0; j <= width; j++) {
            row[j] = i == 0 || j == 0 ? i + j
                                      : min_int(min_int(above[j], row[j - 1]) + 1,
                                                above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = min_int(row[j], further[j - 2] + 1);
        }
    }
    return rows[height % 3][width];
}

/* Finds the closest known key within `reach`, and returns its distance or else more than that. */
static int closest_key(const char *squashed, int reach, bool with_endings, char *best)
{
    int least = reach + 1;
    for (size_t k = 0; k < TERN_COUNT_OF(known_keys); k++) {
        char known[3 * MAX_KEY_SIZE], other[MAX_KEY_SIZE];
        for (const char *list = known_keys[k]; least > 0 && next_known(&list, squashed, known);) {
            if (!with_endings && list[*list ? -2 : -1] == '*')
                continue;
            tern_mdp_squash(known, other);
            const int distance =
                reach > 0 ? edit_distance(squashed, other) : strcmp(squashed, other) != 0;
            if (distance < least)
                least = distance, memcpy(best, known, strlen(known) + 1);
        }
    }
    return least;
}

const char *tern_mdp_check_key(preparer *p, const char *key)
{
    for (size_t k = 0; k < TERN_COUNT_OF(renamed); k++)
        if (tern_same_word(key, renamed[k][0]))
            return renamed[k][1];
    char squashed[MAX_KEY_SIZE], best[3 * MAX_KEY_SIZE];
    tern_mdp_squash(key, squashed);
    if (closest_key(squashed, 0, false, best) == 0)
        return key;
    /* An open ending must not hide a misspelt switch, such as colvars-activ. */
    const int reach = 1 + (int)strlen(squashed) / 4;
    const int distance = closest_key(squashed, reach, false, best);
    if (distance > 1 && closest_key(squashed, 0, true, best) == 0)
        return key;
    if (distance <= reach)
        tern_mistake(p, "there is no option %.90s; did you mean %s?", key, best);
    else
        tern_mistake(p, "there is no option %.90s", key);
    return key;
}

/* Each word must be a zero, or a no. */
static void refuse_unless_off(preparer *p, const char *key)
{
    const word_list list = tern_mdp_words(p, key);
    for (size_t k = 0; k < list.count; k++) {
        const char *word = list.words[k];
        double value;
        if (!(tern_is_number(word, &value) && value == 0) && !tern_same_word(word, "no") &&
            !tern_same_word(word, "false") && !tern_same_word(word, "inactive"))
            tern_refuse(p, "%s = %.60s", key, tern_mdp_text(p, key));
    }
}

void tern_mdp_check_features(preparer *p)
{
    char features[] = "mts awh rotation simulated-tempering nwall swapcoords IMD-group "
                      "QMMM adress implicit-solvent cos-acceleration deform accelerate morse "
                      "energygrp-excl energygrp-table "
                      "qmmm-cp2k-active colvars-active nnpot-active fmm-backend";
    char *rest = features;
    for (const char *key; (key = tern_text_word(&rest));)
        refuse_unless_off(p, key);
}
