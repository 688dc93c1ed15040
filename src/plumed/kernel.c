#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_DEEPBIND */
#include "plumed/kernel.h"

#include <dlfcn.h>
#include <string.h>

#include "core/inline.h"
#include "core/units.h"

/* The start of what the library exports as plumed_symbol_table, from its version 2 on. With a
 * handler, a command reports its failure instead of throwing an exception. */
typedef struct failure_handler {
    void *data;
    void (*call)(void *data, int code, const char *message, const void *details);
} failure_handler;

struct kernel_table {
    int version;
    void *(*create)(void);
    void (*throwing_command)(void *handle, const char *key, const void *value);
    void (*finalize)(void *handle);
    void (*command)(void *handle, const char *key, const void *value, failure_handler handler);
};

/* PLUMED's message has several lines, of which the first tell where in its source it failed. */
static void note_failure(void *data, int code, const char *message, const void *details)
{
    plumed_kernel *self = data;
    (void)code, (void)details;
    const char *cause = message ? strstr(message, "ERROR") : "it gave no reason";
    cause = cause ? cause : message + strspn(message, " \n");
    self->status = tern_fail(self->pool.ctx, TERN_ERR_ARGUMENT, "PLUMED failed: %s", cause);
    for (char *at = self->pool.ctx->message; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
}

static void command(plumed_kernel *self, const char *key, const void *value)
{
    if (self->status == TERN_OK)
        self->table->command(self->handle, key, value, (failure_handler){self, note_failure});
}

/* The library stays loaded, since it may leave threads and exit handlers behind. It prefers its own
 * FFTW and other libraries to ours, which the address sanitizer forbids. */
static tern_status load(plumed_kernel *self, const char *path)
{
    tern_context *ctx = self->pool.ctx;
    const int own_first = dlsym(RTLD_DEFAULT, "__asan_init") ? 0 : RTLD_DEEPBIND;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | own_first);
    if (!library)
        return tern_fail(ctx, TERN_ERR_IO, "cannot load PLUMED's kernel (PLUMED_KERNEL): %.800s",
                         dlerror());
    self->table = dlsym(library, "plumed_symbol_table");
    if (!self->table || self->table->version < 2)
        return tern_fail(
            ctx, TERN_ERR_UNSUPPORTED,
            "%.600s (PLUMED_KERNEL) is not the libplumedKernel.so of PLUMED 2.5 or later", path);
    self->handle = self->table->create();
    return self->handle ? TERN_OK : tern_fail(ctx, TERN_ERR_MEMORY, "PLUMED is out of memory");
}

static tern_status build(void *object, tern_pool *scratch, const void *arguments)
{
    plumed_kernel *self = object;
    const kernel_request *r = arguments;
    const size_t n = r->system->atom_count;
    (void)scratch;
    self->masses = tern_pool_host(&self->pool, 8 * n, sizeof(double));
    self->asked = tern_pool_host(&self->pool, n, sizeof *self->asked);
    TERN_TRY(self->pool.status);
    self->charges = self->masses + n, self->x = self->charges + n, self->f = self->x + 3 * n;
    for (size_t i = 0; i < n; i++) {
        self->masses[i] = r->system->masses[i];
        self->charges[i] = r->system->charges ? r->system->charges[i] : 0.0;
    }
    TERN_TRY(load(self, r->library));
    const int precision = sizeof(double), atom_count = (int)n, yes = 1;
    const double thermal_energy = TERN_BOLTZMANN * r->temperature;
    command(self, "setRealPrecision", &precision);
    command(self, "setPlumedDat", r->script);
    if (r->temperature > 0)
        command(self, "setKbT", &thermal_energy);
    if (r->restarts)
        command(self, "setRestart", &yes);
    command(self, "setNatoms", &atom_count);
    command(self, "setMDEngine", "tern");
    command(self, "setLogFile", r->log ? r->log : "/dev/null");
    command(self, "setTimestep", &r->time_step);
    command(self, "init", NULL);
    return self->status;
}

static void release(void *object)
{
    plumed_kernel *self = object;
    if (self->handle)
        self->table->finalize(self->handle);
}

static const tern_class kernel_class = {sizeof(plumed_kernel), build, release};

tern_status tern_kernel_create(tern_context *ctx, const kernel_request *request,
                               plumed_kernel **out)
{
    return tern_object_create(ctx, &kernel_class, request, out);
}

void tern_kernel_destroy(plumed_kernel *self)
{
    tern_object_destroy(&kernel_class, self);
}

tern_status tern_kernel_ask(plumed_kernel *self, int64_t step)
{
    const long number = (long)step;
    int count = 0, needs_energy = 0;
    const int *atoms = NULL;
    command(self, "setStepLong", &number);
    command(self, "setStopFlag", &self->stops);
    command(self, "prepareDependencies", NULL);
    command(self, "isEnergyNeeded", &needs_energy);
    command(self, "createFullList", &count);
    command(self, "getFullList", (const void *)&atoms);
    TERN_TRY(self->status);
    self->asked_count = count;
    if (count > 0)
        memcpy(self->asked, atoms, (size_t)count * sizeof *atoms);
    command(self, "clearFullList", NULL);
    return needs_energy
               ? tern_fail(self->pool.ctx, TERN_ERR_UNSUPPORTED, "PLUMED's ENERGY is not supported")
               : self->status;
}

tern_status tern_kernel_compute(plumed_kernel *self, bool checkpoint)
{
    const int yes = 1;
    memset(self->virial, 0, sizeof self->virial);
    command(self, "setPositions", self->x);
    command(self, "setMasses", self->masses);
    command(self, "setCharges", self->charges);
    command(self, "setBox", self->box);
    command(self, "setForces", self->f);
    command(self, "setVirial", self->virial);
    if (checkpoint)
        command(self, "doCheckPoint", &yes);
    command(self, "shareData", NULL);
    command(self, "performCalc", NULL);
    return self->status;
}
