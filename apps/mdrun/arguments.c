#include "arguments.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char usage[] =
    "Usage: mdrun [-s topol.tpr] [-deffnm NAME] [options]\n"
    "\n"
    "Runs a molecular dynamics simulation from a GROMACS run input.\n"
    "\n"
    "Files (a missing extension is added; existing outputs are backed up):\n"
    "  -deffnm NAME     the default name of all files\n"
    "  -s FILE          run input (topol.tpr)\n"
    "  -o FILE          full-precision trajectory (traj.trr)\n"
    "  -x FILE          compressed trajectory (traj_comp.xtc)\n"
    "  -e FILE          energies (ener.edr)\n"
    "  -g FILE          log (md.log)\n"
    "  -c FILE          final structure (confout.gro)\n"
    "\n"
    "Options:\n"
    "  -nsteps N        run N steps; -1 is no end, and -2 the input's number (-2)\n"
    "  -maxh HOURS      stop after 0.99 times this\n"
    "  -nb auto|cpu|gpu where the whole step runs (auto: on a GPU if there is one)\n"
    "  -gpu_id N        the GPU to use; of a list, the first\n"
    "  -ntomp N         CPU threads (0: OMP_NUM_THREADS, or all cores); a GPU run needs one\n"
    "  -nstlist N       steps between pair searches (0: the cheapest)\n"
    "  -[no]tunepme     allow a finer PME mesh where that is faster (yes)\n"
    "  -[no]resethway   restart the timers halfway (no)\n"
    "  -[no]confout     write the final structure (yes)\n"
    "  -[no]v           show progress even when not on a terminal (no)\n"
    "  -h, -version     print this help, or the version and the GPU\n";

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static const struct {
    const char *flag, *name, *extension;
} files[PATH_COUNT] = {{"s", "topol", ".tpr"}, {"o", "traj", ".trr"}, {"x", "traj_comp", ".xtc"},
                       {"e", "ener", ".edr"},  {"g", "md", ".log"},   {"c", "confout", ".gro"}};

typedef struct parser {
    arguments *out;
    const char *default_name, *names[PATH_COUNT];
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
static bool read_gpu(arguments *out, const char *value)
{
    const size_t digits = strspn(value, "0123456789");
    if (digits == 0 || value[strspn(value, "0123456789,")] != '\0' || (value[digits] && digits > 4))
        return refuse(out, "-gpu_id needs a list of GPU numbers, not '%s'", value);
    out->gpu = value[digits] ? strtol(value, NULL, 10) : value[0] - '0';
    return true;
}

static bool read_hours(arguments *out, const char *value)
{
    char *end = NULL;
    const double hours = strtod(value, &end);
    if (end == value || *end != '\0' || !isfinite(hours))
        return refuse(out, "-maxh needs a number of hours, not '%s'", value);
    out->max_hours = fmax(hours, 0.0);
    return true;
}

static bool read_device(arguments *out, const char *value)
{
    static const char *const choices[] = {"auto", "cpu", "gpu"};
    for (out->device = DEVICE_AUTO; out->device <= DEVICE_GPU; out->device++)
        if (same(value, choices[out->device]))
            return true;
    return refuse(out, "-nb needs auto, cpu or gpu, not '%s'", value);
}

static bool *find_switch(arguments *out, const char *flag)
{
    const struct {
        const char *flag;
        bool *value;
    } switches[] = {{"tunepme", &out->tune_pme},
                    {"resethway", &out->reset_halfway},
                    {"confout", &out->write_structure},
                    {"v", &out->verbose},
                    {"h", &out->help},
                    {"help", &out->help},
                    {"version", &out->version}};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (same(flag, switches[i].flag))
            return switches[i].value;
    return NULL;
}

static bool read_switch(arguments *out, const char *flag, const char *value, bool *result)
{
    *result = !value || same(value, "yes") || same(value, "true") || same(value, "1");
    if (*result || same(value, "no") || same(value, "false") || same(value, "0"))
        return true;
    return refuse(out, "-%s needs yes, no or nothing, not '%s'", flag, value);
}

/* `value` is NULL where none follows the flag. */
static bool read_option(parser *p, const char *flag, const char *value)
{
    arguments *out = p->out;
    for (int file = 0; file < PATH_COUNT; file++) {
        if (same(flag, files[file].flag)) {
            p->names[file] = value;
            return true;
        }
    }
    bool *on = find_switch(out, flag);
    if (on)
        return read_switch(out, flag, value, on);
    bool *off = strncmp(flag, "no", 2) == 0 ? find_switch(out, flag + 2) : NULL;
    if (off) {
        *off = false;
        return !value || refuse(out, "-%s takes no value, and is followed by '%s'", flag, value);
    }
    const char *text = value ? value : "";
    if (same(flag, "deffnm")) {
        p->default_name = text;
        return *text || refuse(out, "-deffnm needs a name");
    }
    if (same(flag, "nsteps"))
        return read_integer(out, flag, text, STEPS_OF_INPUT, INT64_MAX / 4, &out->step_count);
    if (same(flag, "ntomp"))
        return read_integer(out, flag, text, 0, 1024, &out->thread_count);
    if (same(flag, "nstlist"))
        return read_integer(out, flag, text, 0, 1000000, &out->search_interval);
    if (same(flag, "gpu_id"))
        return read_gpu(out, text);
    if (same(flag, "maxh"))
        return read_hours(out, text);
    if (same(flag, "nb"))
        return read_device(out, text);
    return refuse(out, "the option -%s is not implemented; mdrun -h lists those that are", flag);
}

static bool name_file(const parser *p, int file)
{
    /* Formats that GROMACS would write in place of ours. */
    static const char *const others[] = {".tng", ".cpt", ".pdb", ".g96", ".brk", ".ent", ".esp"};
    const char *given = p->names[file], *extension = files[file].extension;
    const char *name = given ? given : p->default_name ? p->default_name : files[file].name;
    const char *dot = given ? strrchr(given, '.') : NULL;
    if (!*name)
        return refuse(p->out, "-%s has an empty file name", files[file].flag);
    for (size_t i = 0; dot && i < COUNT_OF(others); i++)
        if (same(dot, others[i]))
            return refuse(p->out, "-%s %s: the %s format is not implemented; use %s",
                          files[file].flag, given, dot, extension);
    const int length = snprintf(p->out->paths[file], PATH_SIZE, "%s%s", name,
                                dot && same(dot, extension) ? "" : extension);
    return length < PATH_SIZE || refuse(p->out, "the path for -%s is longer than %d bytes",
                                        files[file].flag, PATH_SIZE - 1);
}

bool parse_arguments(int count, char **words, arguments *out)
{
    *out = (arguments){
        .step_count = STEPS_OF_INPUT, .gpu = ANY_GPU, .tune_pme = true, .write_structure = true};
    parser p = {.out = out};
    for (int i = 1; i < count; i++) {
        if (!is_flag(words[i]))
            return refuse(out, "'%s' belongs to no option; mdrun -h lists them", words[i]);
        const char *flag = flag_name(words[i]);
        for (int earlier = 1; earlier < i; earlier++)
            if (is_flag(words[earlier]) && same(flag_name(words[earlier]), flag))
                return refuse(out, "-%s is given twice", flag);
        if (!read_option(&p, flag, i + 1 < count && !is_flag(words[i + 1]) ? words[++i] : NULL))
            return false;
    }
    if (out->device == DEVICE_CPU && out->gpu != ANY_GPU)
        return refuse(out, "-gpu_id cannot go with -nb cpu");
    for (int file = 0; file < PATH_COUNT; file++)
        if (!name_file(&p, file))
            return false;
    return true;
}
