#include "arguments.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

const char usage[] =
    "Usage: mdrun [-s topol.tpr] [-deffnm NAME] [options]\n"
    "       mdrun -f md.mdp -c conf.gro -p topol.top [-n index.ndx] [-r ref.gro] [-t prev.cpt]\n"
    "       mdrun -system system.xml -c state.xml [-integrator integrator.xml] [-f md.mdp]\n"
    "\n"
    "Runs a simulation or a minimisation from a GROMACS run input, from the text files that\n"
    "gmx grompp would make one of, or from OpenMM's XML files.\n"
    "\n"
    "Files (a missing extension is added; existing outputs are backed up):\n"
    "  -deffnm NAME     the default name of all files\n"
    "  -s FILE          run input (topol.tpr)\n"
    "  -o FILE          full-precision trajectory (traj.trr)\n"
    "  -x FILE          compressed trajectory (traj_comp.xtc)\n"
    "  -e FILE          energies (ener.edr)\n"
    "  -g FILE          log (md.log)\n"
    "  -c FILE          final structure: .gro, .pdb or .g96 (confout.gro)\n"
    "  -cpo FILE        checkpoint to write (state.cpt)\n"
    "  -cpi [FILE]      continue from this checkpoint, if it exists (state.cpt)\n"
    "  -rerun [FILE]    compute the energies of an .xtc, .trr or .gro (rerun.xtc)\n"
    "  -px FILE         pull coordinates (pullx.xvg)\n"
    "  -pf FILE         pull forces (pullf.xvg)\n"
    "  -dhdl FILE       free-energy differences (dhdl.xvg)\n"
    "  -plumed [FILE]   a PLUMED input (plumed.dat)\n"
    "\n"
    "In place of -s, where -c is the starting structure and -co the final one:\n"
    "  -f FILE          settings (grompp.mdp; optional with -system)\n"
    "  -p FILE          topology (topol.top); includes are also sought in $GMXLIB and a gmx\n"
    "  -c FILE          positions: .gro, .pdb, .g96, or with -system a State in .xml (conf.gro)\n"
    "  -n [FILE]        index groups (index.ndx)\n"
    "  -r [FILE]        reference positions of restraints (restraint.gro)\n"
    "  -t [FILE]        positions, velocities and box from a .cpt or .trr (state.cpt)\n"
    "  -system FILE     an OpenMM System, in place of -p\n"
    "  -integrator FILE an OpenMM Integrator\n"
    "\n"
    "Options:\n"
    "  -nsteps N        run N more steps; -1 is no end, and -2 the input's end (-2)\n"
    "  -maxh HOURS      stop after 0.99 times this\n"
    "  -cpt MINUTES     between checkpoints; negative writes none at all (15)\n"
    "  -[no]append      continue the same files, or write NAME.part0002.EXT and so on\n"
    "  -nb auto|cpu|gpu where the whole step runs (auto: on a GPU if there is one)\n"
    "  -gpu_id N        the GPU to use; of a list, the first. Also -gputasks\n"
    "  -ntomp N         CPU threads (0: OMP_NUM_THREADS, or all cores). Also -nt\n"
    "  -pin auto|on|off bind the threads to cores, if the run has all that it may use (auto)\n"
    "  -simd NAME       CPU instructions: auto, portable, avx2 or avx512 (auto: the widest)\n"
    "  -nstlist N       steps between pair searches (0: the cheapest)\n"
    "  -plumed_engine auto|tern|plumed\n"
    "                   what runs that input (auto: Tern if it can, else $PLUMED_KERNEL)\n"
    "  -[no]tunepme     choose a faster PME that is as accurate (yes)\n"
    "  -[no]resethway   restart the timers halfway (no)\n"
    "  -[no]confout     write the final structure (yes)\n"
    "  -[no]backup      keep existing outputs as #NAME.1# and so on (yes)\n"
    "  -[no]v           show progress even when not on a terminal (no)\n"
    "  -h, -version     print this help, or the version and the GPU\n"
    "\n"
    "Many runs, where file names count from each folder:\n"
    "  -multidir DIR... run them on all GPUs or those of -gpu_id, or on -nt cores with\n"
    "                   -ntomp threads each (1); mpirun or srun spreads them over ranks\n"
    "  -replex N        steps between replica exchanges (0: none)\n"
    "  -nex N           exchange N random pairs each time, in place of neighbours\n"
    "  -reseed N        the seed of the exchanges (-1: the first replica's ld-seed)\n"
    "\n"
    "GROMACS's flags that only place work, such as -pme, -dd and -ntmpi, are accepted.\n";

enum { MAX_THREADS = 1024 };

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static const struct {
    const char *flag, *name;
    const char *extensions[4]; /* the first is the default */
} files[PATH_COUNT] = {{"s", "topol", {".tpr"}},
                       {"o", "traj", {".trr"}},
                       {"x", "traj_comp", {".xtc"}},
                       {"e", "ener", {".edr"}},
                       {"g", "md", {".log"}},
                       {"co", "confout", {".gro", ".pdb", ".g96"}},
                       {"cpo", "state", {".cpt"}},
                       {"px", "pullx", {".xvg"}},
                       {"pf", "pullf", {".xvg"}},
                       {"dhdl", "dhdl", {".xvg"}},
                       {"cpi", "state", {".cpt"}},
                       {"rerun", "rerun", {".xtc", ".trr", ".gro"}},
                       {"plumed", "plumed", {".dat"}},
                       {"f", "grompp", {".mdp"}},
                       {"p", "topol", {".top"}},
                       {"c", "conf", {".gro", ".pdb", ".g96", ".xml"}},
                       {"n", "index", {".ndx"}},
                       {"r", "restraint", {".gro", ".pdb", ".g96"}},
                       {"t", "state", {".cpt", ".trr"}},
                       {"system", "system", {".xml"}},
                       {"integrator", "integrator", {".xml"}}};

/* Flags that only say where GROMACS is to work, or how much it is to print. A run here has one
 * device, and is always reproducible. */
static const char *const idle_options[] = {
    "pme", "pmefft", "bonded",  "update", "pinoffset", "pinstride", "npme",    "ntomp_pme", "dlb",
    "dd",  "dds",    "ddorder", "rdd",    "rcon",      "nice",      "stepout", "maxwarn"};
static const char *const idle_switches[] = {"quiet", "reprod", "copyright", "ddcheck"};

typedef struct parser {
    arguments *out;
    const char *default_name, *structure_flag, *names[PATH_COUNT];
    bool given[PATH_COUNT];
    bool append, append_given, idle;
    int64_t total_threads, ranks;
} parser;

__attribute__((format(printf, 2, 3))) static bool refuse(arguments *out, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    (void)vsnprintf(out->problem, sizeof out->problem, format, values);
    va_end(values);
    return false;
}

static bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* In either case, as GROMACS takes the extensions of files. */
static bool among(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] && strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

static bool note_idle(arguments *out, const char *flag)
{
    const size_t used = strlen(out->idle_flags);
    (void)snprintf(out->idle_flags + used, sizeof out->idle_flags - used, " -%s", flag);
    return true;
}

/* A negative number is a value. */
static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && !strchr("0123456789.", word[1]);
}

static const char *flag_name(const char *word)
{
    return word + (word[1] == '-' ? 2 : 1);
}

static bool read_integer(arguments *out, const char *flag, const char *value, int64_t least,
                         int64_t most, int64_t *result)
{
    char *end = NULL;
    errno = 0;
    *result = strtoll(value, &end, 10);
    if (errno == 0 && end != value && *end == '\0' && *result >= least && *result <= most)
        return true;
    return refuse(out, "-%s needs a whole number from %lld to %lld, not '%s'", flag,
                  (long long)least, (long long)most, value);
}

/* GROMACS lists GPUs as "0,1" or, with one digit each, as "01". */
static bool read_gpu(arguments *out, const char *flag, const char *value)
{
    const size_t digits = strspn(value, "0123456789");
    if (digits == 0 || value[strspn(value, "0123456789,")] != '\0')
        return refuse(out, "-%s needs a list of GPU numbers, not '%s'", flag, value);
    for (const char *at = value; *at; at += *at == ',') {
        const size_t width = value[digits] ? strspn(at, "0123456789") : 1;
        if (width == 0 || width > 4 || out->gpu_count == MAX_GPUS)
            return refuse(out, "-%s needs up to %d GPU numbers, not '%s'", flag, MAX_GPUS, value);
        out->gpus[out->gpu_count++] = value[digits] ? (int32_t)strtol(at, NULL, 10) : *at - '0';
        at += width;
    }
    return true;
}

static bool read_time(arguments *out, const char *flag, const char *value, double *result)
{
    char *end = NULL;
    *result = strtod(value, &end);
    return (end != value && *end == '\0' && isfinite(*result)) ||
           refuse(out, "-%s needs a number, not '%s'", flag, value);
}

static bool read_device(arguments *out, const char *value)
{
    static const char *const choices[] = {"auto", "cpu", "gpu"};
    for (out->device = DEVICE_AUTO; out->device <= DEVICE_GPU; out->device++)
        if (same(value, choices[out->device]))
            return true;
    return refuse(out, "-nb needs auto, cpu or gpu, not '%s'", value);
}

static bool read_simd(arguments *out, const char *value)
{
    static const char *const choices[] = {"auto", "portable", "avx2", "avx512"};
    for (out->simd = TERN_SIMD_AUTO; out->simd <= TERN_SIMD_AVX512; out->simd++)
        if (same(value, choices[out->simd]))
            return true;
    return refuse(out, "-simd needs auto, portable, avx2 or avx512, not '%s'", value);
}

static bool read_plumed_engine(arguments *out, const char *value)
{
    static const char *const choices[] = {"auto", "tern", "plumed"};
    for (size_t k = 0; k < COUNT_OF(choices); k++)
        if (same(value, choices[k]))
            return out->plumed_engine = (tern_plumed_engine)k, true;
    return refuse(out, "-plumed_engine needs auto, tern or plumed, not '%s'", value);
}

static bool *find_switch(parser *p, const char *flag)
{
    arguments *out = p->out;
    const struct {
        const char *flag;
        bool *value;
    } switches[] = {{"tunepme", &out->tune_pme},
                    {"resethway", &out->reset_halfway},
                    {"confout", &out->write_structure},
                    {"backup", &out->backup},
                    {"append", &p->append},
                    {"v", &out->verbose},
                    {"h", &out->help},
                    {"help", &out->help},
                    {"version", &out->version}};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (same(flag, switches[i].flag))
            return switches[i].value;
    return among(flag, idle_switches, COUNT_OF(idle_switches)) ? &p->idle : NULL;
}

static bool read_switch(arguments *out, const char *flag, const char *value, bool *result)
{
    *result = !value || same(value, "yes") || same(value, "true") || same(value, "1");
    if (*result || same(value, "no") || same(value, "false") || same(value, "0"))
        return true;
    return refuse(out, "-%s needs yes, no or nothing, not '%s'", flag, value);
}

static bool read_value(parser *p, const char *flag, const char *text)
{
    arguments *out = p->out;
    if (same(flag, "deffnm")) {
        p->default_name = text;
        return *text || refuse(out, "-deffnm needs a name");
    }
    if (same(flag, "nsteps"))
        return read_integer(out, flag, text, TERN_STEPS_OF_INPUT, INT64_MAX / 4, &out->step_count);
    if (same(flag, "ntomp"))
        return read_integer(out, flag, text, 0, MAX_THREADS, &out->thread_count);
    if (same(flag, "nt"))
        return read_integer(out, flag, text, 0, MAX_THREADS, &p->total_threads);
    if (same(flag, "ntmpi"))
        return read_integer(out, flag, text, 0, MAX_THREADS, &p->ranks);
    if (same(flag, "nstlist"))
        return read_integer(out, flag, text, 0, 1000000, &out->search_interval);
    if (same(flag, "replex"))
        return read_integer(out, flag, text, 0, INT32_MAX, &out->exchange_interval);
    if (same(flag, "nex"))
        return read_integer(out, flag, text, 0, INT32_MAX, &out->exchange_trials);
    if (same(flag, "reseed"))
        return read_integer(out, flag, text, -1, INT64_MAX, &out->exchange_seed);
    if (same(flag, "gpu_id") || same(flag, "gputasks"))
        return read_gpu(out, flag, text);
    if (same(flag, "maxh"))
        return read_time(out, flag, text, &out->max_hours);
    if (same(flag, "cpt"))
        return read_time(out, flag, text, &out->checkpoint_minutes);
    if (same(flag, "nb"))
        return read_device(out, text);
    if (same(flag, "pin")) {
        out->pin = same(text, "auto") || same(text, "on");
        return out->pin || same(text, "off") ||
               refuse(out, "-pin needs auto, on or off, not '%s'", text);
    }
    if (same(flag, "simd"))
        return read_simd(out, text);
    if (same(flag, "plumed_engine"))
        return read_plumed_engine(out, text);
    if (among(flag, idle_options, COUNT_OF(idle_options)))
        return *text ? note_idle(out, flag) : refuse(out, "-%s needs a value", flag);
    return refuse(out, "the option -%s is not implemented; mdrun -h lists those that are", flag);
}

/* `value` is NULL where none follows the flag. */
static bool read_option(parser *p, const char *flag, const char *value)
{
    arguments *out = p->out;
    for (int file = 0; file < PATH_COUNT; file++) {
        if (same(flag, files[file].flag)) {
            p->names[file] = value;
            return p->given[file] = true;
        }
    }
    bool *on = find_switch(p, flag);
    bool *target = on || strncmp(flag, "no", 2) != 0 ? on : find_switch(p, flag + 2);
    if (!target)
        return read_value(p, flag, value ? value : "");
    p->append_given |= target == &p->append;
    if (target == &p->idle)
        note_idle(out, flag);
    if (on)
        return read_switch(out, flag, value, on);
    *target = false;
    return !value || refuse(out, "-%s takes no value, and is followed by '%s'", flag, value);
}

static bool is_file(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && !S_ISDIR(info.st_mode);
}

static bool are_one_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool name_file(const parser *p, int file)
{
    /* Formats that GROMACS would take in place of ours. */
    static const char *const others[] = {".tng", ".cpt", ".pdb", ".g96", ".brk", ".ent", ".esp"};
    const char *given = p->names[file], *const *extensions = files[file].extensions;
    const char *usual = file >= PATH_SETTINGS ? NULL : p->default_name;
    const char *name = given ? given : usual ? usual : files[file].name;
    const char *dot = given ? strrchr(given, '.') : NULL;
    const bool complete = dot && among(dot, extensions, COUNT_OF(files[file].extensions));
    const char *flag = file == PATH_STRUCTURE ? p->structure_flag : files[file].flag;
    char *path = p->out->paths[file];
    if (!*name)
        return refuse(p->out, "-%s has an empty file name", flag);
    const bool stands = file >= PATH_PLUMED && given && is_file(given);
    if (dot && !complete && !stands && among(dot, others, COUNT_OF(others)))
        return refuse(p->out, "-%s %s: the %s format is not implemented; use %s", flag, given, dot,
                      extensions[0]);
    if (strlen(name) + strlen(extensions[0]) >= PATH_SIZE)
        return refuse(p->out, "the path for -%s is longer than %d bytes", flag, PATH_SIZE - 1);
    if (stands)
        return snprintf(path, PATH_SIZE, "%s", given) > 0;
    /* A file to read has the first extension under which it exists. */
    for (size_t k = 0; file >= PATH_RERUN && !complete && k < COUNT_OF(files[file].extensions); k++)
        if (extensions[k] && snprintf(path, PATH_SIZE, "%s%s", name, extensions[k]) > 0 &&
            is_file(path))
            return true;
    return snprintf(path, PATH_SIZE, "%s%s", name, complete ? "" : extensions[0]) > 0;
}

/* -c is the final structure of a run input, as in gmx mdrun, and else the first, as in grompp. */
static bool choose_input(parser *p)
{
    bool *given = p->given;
    const bool is_text = given[PATH_SETTINGS] || given[PATH_TOPOLOGY] || given[PATH_SYSTEM];
    p->structure_flag = given[PATH_STRUCTURE] ? "co" : "c";
    if (!is_text && given[PATH_START] && !given[PATH_STRUCTURE])
        p->names[PATH_STRUCTURE] = p->names[PATH_START], given[PATH_START] = false;
    for (int file = PATH_SETTINGS; file < PATH_COUNT; file++)
        if (given[file] && (given[PATH_INPUT] || !is_text))
            return refuse(p->out, "-%s %s", files[file].flag,
                          is_text ? "cannot go with -s" : "needs -f, -p or -system");
    if (given[PATH_SYSTEM] && (given[PATH_TOPOLOGY] || !given[PATH_START]))
        return refuse(p->out, "-system needs positions from -c, and cannot go with -p");
    if (given[PATH_INTEGRATOR] && !given[PATH_SYSTEM])
        return refuse(p->out, "-integrator needs -system");
    if (is_text && !given[PATH_SYSTEM])
        given[PATH_SETTINGS] = given[PATH_TOPOLOGY] = given[PATH_START] = true;
    return true;
}

static bool name_files(parser *p)
{
    arguments *out = p->out;
    for (int file = 0; file < PATH_COUNT; file++)
        if ((file < PATH_RESUME || p->given[file]) && !name_file(p, file))
            return false;
    for (int file = PATH_SETTINGS; file < PATH_COUNT && out->write_structure; file++)
        if (are_one_file(out->paths[file], out->paths[PATH_STRUCTURE]))
            return refuse(out,
                          "the final structure would replace the input %s; name another with -co",
                          out->paths[file]);
    return true;
}

static bool conclude(parser *p)
{
    arguments *out = p->out;
    if (out->device == DEVICE_CPU && out->gpu_count > 0)
        return refuse(out, "-gpu_id or -gputasks cannot go with -nb cpu");
    /* The threads of all of GROMACS's ranks become those of the one here. */
    const int64_t threads =
        p->total_threads ? p->total_threads : out->thread_count * (p->ranks > 1 ? p->ranks : 1);
    out->core_count = out->folders ? p->total_threads : 0;
    if (!out->folders)
        out->thread_count = threads < MAX_THREADS ? threads : MAX_THREADS;
    if (out->exchange_interval > 0 && out->folder_count < 2)
        return refuse(out, "-replex needs two folders or more after -multidir");
    if (out->exchange_interval == 0 && out->exchange_trials > 0)
        return refuse(out, "-nex needs -replex");
    if (p->ranks > 0)
        note_idle(out, "ntmpi");
    out->max_hours = fmax(out->max_hours, 0.0);
    out->append = !p->append_given ? TERN_APPEND_AUTO
                  : p->append      ? TERN_APPEND_YES
                                   : TERN_APPEND_NO;
    if (!choose_input(p) || !name_files(p))
        return false;
    if (out->plumed_engine != TERN_PLUMED_AUTO && !p->given[PATH_PLUMED])
        return refuse(out, "-plumed_engine needs -plumed");
    for (int file = 0; file < PATH_COUNT; file++)
        out->unnamed[file] = p->default_name && !p->names[file];
    snprintf(out->last_good, sizeof out->last_good, "%s%slast_good.gro",
             p->default_name ? p->default_name : "", p->default_name ? "_" : "");
    return true;
}

/* Where the word `mdrun` stands when the program is called in place of gmx, or 0. */
static int find_command(int count, char **words)
{
    static const char *const before[] = {"-quiet", "-noquiet", "-nobackup", "-backup",
                                         "-nocopyright"};
    int i = 1;
    while (i < count && among(words[i], before, COUNT_OF(before)))
        i++;
    return i < count && same(words[i], "mdrun") ? i : 0;
}

bool parse_arguments(int count, char **words, arguments *out)
{
    *out = (arguments){.step_count = TERN_STEPS_OF_INPUT,
                       .exchange_seed = -1,
                       .checkpoint_minutes = 15.0,
                       .pin = true,
                       .tune_pme = true,
                       .write_structure = true,
                       .backup = true};
    parser p = {.out = out};
    const int command = find_command(count, words);
    for (int i = 1; i < count; i++) {
        if (i == command)
            continue;
        if (!is_flag(words[i]))
            return refuse(out, "'%s' belongs to no option; mdrun -h lists them", words[i]);
        const char *flag = flag_name(words[i]);
        for (int earlier = command + 1; earlier < i; earlier++)
            if (is_flag(words[earlier]) && same(flag_name(words[earlier]), flag))
                return refuse(out, "-%s is given twice", flag);
        if (same(flag, "multidir")) {
            for (out->folders = words + i + 1; i + 1 < count && !is_flag(words[i + 1]); i++)
                out->folder_count++;
            if (out->folder_count == 0 || out->folder_count > TERN_MAX_REPLICAS)
                return refuse(out, "-multidir needs 1 to %d folders", TERN_MAX_REPLICAS);
            continue;
        }
        const bool has_value = i + 1 < count && i + 1 != command && !is_flag(words[i + 1]);
        if (!read_option(&p, flag, has_value ? words[++i] : NULL))
            return false;
        while (same(flag, "dd") && i + 1 < count && !is_flag(words[i + 1])) /* a vector */
            i++;
    }
    return conclude(&p);
}
