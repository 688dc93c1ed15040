/* The groups that follow from the names of residues and atoms. */
#include <strings.h>

#include "prepare/preparer.h"

enum { OTHER, PROTEIN, DNA, RNA, WATER, ION, USERS_OWN, KIND_COUNT };
enum { EVERY_KIND = (1 << KIND_COUNT) - 1 };

static const char *const kind_names[USERS_OWN] = {"Other", "Protein", "DNA", "RNA", "Water", "Ion"};

/* Residues of a kind, with the letters that may come before or after them. A dot is no letter. */
static const struct {
    int kind;
    const char *before, *after, *names;
} families[] = {
    {PROTEIN, ".NC", ".",
     "ALA ARG ASN ASP CYS GLN GLU GLY ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL "
     "ASPH CYS2 DAB GLUH HID HIE HIP HISD HISE HISH HYP LYSN ORN"},
    {PROTEIN, ".", ".",
     "ACE CT3 NAC NH2 NHE NME ABU AIB DALA MELEU MEVAL PGLU PHL ARGN ASN1 ASH ASP1 ASPP CYM CYN "
     "CYS1 CYSH CYX GLH GLUP HIS HIS1 HISA HISB HISP HSD HSE HSP LSN LYN LYP LYSH PHEH PHEU TRPH "
     "TRPU TYRH TYRU"},
    {DNA, "D", ".35N", "A C G T"},
    {RNA, ".R", ".", "A C G U"},
    {RNA, "R", "35N", "A C G T U"},
    {WATER, ".", ".", "HOH OHH SOL WAT TIP T3H T3P T4P T5P"},
    {ION, ".", ".", "LI NA NA+ K RB CS MG CA Cal CU CU1 ZN F CL CL- BR I OH IB+"}};

static void enter_family(preparer *p, dictionary *kinds, size_t family, const char *name)
{
    for (const char *before = families[family].before; *before; before++) {
        for (const char *after = families[family].after; *after; after++) {
            char whole[16] = {*before};
            memcpy(whole + 1, name, strlen(name) + 1);
            whole[strlen(whole)] = *after == '.' ? '\0' : *after;
            enter_word(p, kinds, whole + (*before == '.'), families[family].kind);
        }
    }
}

/* The list of GROMACS, which users extend, goes before Tern's own. */
static dictionary list_residues(preparer *p)
{
    static const char file[] = "residuetypes.dat";
    const char *top = p->sources.topology ? p->sources.topology : "";
    const char *path = tern_find_in_folder(p, top, folder_length(top), file);
    path = path ? path : tern_find_in_folder(p, "", 0, file);
    path = path ? path : tern_find_in_library(p, file);
    dictionary kinds = {0};
    for (size_t k = 0; !path && k < TERN_COUNT_OF(families); k++) {
        char *rest = tern_copy_bytes(p, families[k].names, strlen(families[k].names));
        for (const char *name; rest && (name = tern_text_word(&rest));)
            enter_family(p, &kinds, k, name);
    }
    const place at = p->at;
    char *rest = path ? tern_load_text(p, path, "text") : NULL;
    for (char *line; (line = tern_next_line(p, &rest));) {
        const char *name = tern_text_word(&line), *kind = tern_text_word(&line);
        int k = 0;
        while (kind && k < USERS_OWN && strcasecmp(kind, kind_names[k]) != 0)
            k++;
        if (kind && look_up_word(&kinds, name) < 0)
            enter_word(p, &kinds, name, k);
    }
    p->at = at;
    return kinds;
}

static const uint8_t *residue_kinds(preparer *p)
{
    const tern_system *s = &p->input->system;
    if (p->residue_kinds)
        return p->residue_kinds;
    const dictionary known = list_residues(p);
    uint8_t *kinds = SCRATCH(p, uint8_t, s->atom_count);
    for (size_t i = 0; kinds && i < s->atom_count; i++)
        kinds[i] = (uint8_t)max_int(look_up_word(&known, s->labels[i].residue), OTHER);
    return p->residue_kinds = kinds;
}

/* Digits at the start of a name do not count. In the list, * stands for any ending. */
static bool is_listed(const char *name, const char *list)
{
    name += strspn(name, "0123456789");
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        const bool open = list[length - 1] == '*';
        if (strncasecmp(name, list, length - open) == 0 && (open || name[length] == '\0'))
            return true;
    }
    return false;
}

typedef struct rule {
    const char *name;
    unsigned kinds;
    bool only;         /* the listed atoms, or else all but those */
    const char *atoms; /* names */
} rule;

#define MAIN_CHAIN "N CA C O O1 O2 OC1 OC2 OT OXT"
static const rule rules[] = {{"System", EVERY_KIND, false, ""},
                             {"Protein", 1 << PROTEIN, false, ""},
                             {"Protein-H", 1 << PROTEIN, false, "H*"},
                             {"C-alpha", 1 << PROTEIN, true, "CA"},
                             {"Backbone", 1 << PROTEIN, true, "N CA C"},
                             {"MainChain", 1 << PROTEIN, true, MAIN_CHAIN},
                             {"MainChain+Cb", 1 << PROTEIN, true, MAIN_CHAIN " CB"},
                             {"MainChain+H", 1 << PROTEIN, true, MAIN_CHAIN " H HN H1 H2 H3"},
                             {"SideChain", 1 << PROTEIN, false, MAIN_CHAIN " H HN H1 H2 H3"},
                             {"SideChain-H", 1 << PROTEIN, false, MAIN_CHAIN " H*"},
                             {"Prot-Masses", 1 << PROTEIN, false,
                              "MN1 MN2 MCB1 MCB2 MCG1 MCG2 MCD1 MCD2 MCE1 MCE2 MNZ1 MNZ2"},
                             {"non-Protein", EVERY_KIND ^ 1 << PROTEIN, false, ""},
                             {"DNA", 1 << DNA, false, ""},
                             {"RNA", 1 << RNA, false, ""},
                             {"Water", 1 << WATER, false, ""},
                             {"SOL", 1 << WATER, false, ""},
                             {"non-Water", EVERY_KIND ^ 1 << WATER, false, ""},
                             {"Ion", 1 << ION, false, ""},
                             {"Water_and_ions", 1 << WATER | 1 << ION, false, ""},
                             {"Other", 1 << OTHER, false, ""}};

index_group tern_default_group(preparer *p, const char *name)
{
    const tern_system *s = &p->input->system;
    const rule *r = NULL;
    for (size_t k = 0; k < TERN_COUNT_OF(rules); k++)
        r = strcasecmp(name, rules[k].name) == 0 ? &rules[k] : r;
    const uint8_t *kinds = residue_kinds(p);
    int32_t *atoms = SCRATCH(p, int32_t, s->atom_count);
    index_group g = {r ? r->name : name, 0, atoms, 0};
    for (size_t i = 0; kinds && atoms && r && i < s->atom_count; i++)
        if (r->kinds >> kinds[i] & 1 && is_listed(s->labels[i].name, r->atoms) == r->only)
            atoms[g.count++] = (int32_t)i;
    /* Each of the remaining residue names is a group. */
    const size_t by_rule = g.count;
    size_t count = 0;
    for (size_t i = 0; kinds && atoms && i < s->atom_count; i++) {
        const char *residue = s->labels[i].residue;
        if ((kinds[i] != OTHER && kinds[i] < ION) ||
            (count ? strcmp(residue, g.name) : strcasecmp(residue, name)) != 0)
            continue;
        if (by_rule > 0 && !(r && r->kinds >> kinds[i] & 1))
            tern_mistake(p,
                         "%.60s is both a default group and a residue outside it; give an index "
                         "file",
                         name);
        if (by_rule == 0)
            g.name = residue, atoms[count++] = (int32_t)i;
    }
    g.count += count;
    return g;
}
