#include "terminal.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t stop_asked;

static void ask_to_stop(int number)
{
    (void)number;
    stop_asked = 1;
}

static double now(void)
{
    struct timespec time = {0, 0};
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

terminal terminal_open(bool verbose)
{
    struct sigaction action = {.sa_handler = ask_to_stop,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes then fails as a full disk does */
    const bool interactive = isatty(STDERR_FILENO);
    return (terminal){interactive, interactive || verbose, false, now(), "", NULL};
}

static void end_line(terminal *self)
{
    if (self->line_open)
        fputc('\n', stderr);
    self->line_open = false;
}

static void print_line(terminal *self, const char *start, const char *line)
{
    end_line(self);
    char plain[9000]; /* written at once, since ranks share the stream */
    size_t length = 0;
    for (; line[length] && length + 1 < sizeof plain; length++)
        plain[length] = iscntrl((unsigned char)line[length]) ? '?' : line[length];
    fprintf(stderr, "%s%.*s\n", start, (int)length, plain);
}

void terminal_greet(terminal *self)
{
    if (*self->greeting)
        print_line(self, "", self->greeting);
    *self->greeting = '\0';
    if (self->notes)
        fputs(self->notes, stderr);
    self->notes = NULL;
}

static void show(terminal *self, const tern_progress *p)
{
    char end[32] = "", state[80] = "", left[48] = "";
    if (p->ns_per_day > 0)
        snprintf(state, sizeof state, ", %.1f ns/day", p->ns_per_day);
    else if (!isnan(p->potential))
        snprintf(state, sizeof state, ", Epot = %.6e, Fmax = %.4e", p->potential, p->max_force);
    if (p->last_step < INT64_MAX)
        snprintf(end, sizeof end, " of %" PRId64, p->last_step);
    const double seconds = ceil(p->seconds_left);
    if (isfinite(seconds))
        snprintf(left, sizeof left, ", %.0f:%02.0f:%02.0f left", floor(seconds / 3600),
                 floor(fmod(seconds, 3600) / 60), fmod(seconds, 60));
    fprintf(stderr, "%sStep %" PRId64 "%s%s%s%s", self->interactive ? "\r" : "", p->step, end,
            state, left, self->interactive ? "\033[K" : "\n");
    self->line_open = self->interactive;
    self->shown_at = now();
}

bool terminal_progress(void *data, const tern_progress *progress)
{
    terminal *self = data;
    terminal_greet(self);
    if (self->shows_progress && ((progress->finished && progress->ns_per_day > 0) ||
                                 now() - self->shown_at >= (self->interactive ? 0.5 : 5.0)))
        show(self, progress);
    if (progress->finished) {
        end_line(self);
        if (progress->ns_per_day > 0)
            fprintf(stderr, "Performance: %.3f ns/day\n", progress->ns_per_day);
    }
    return stop_asked;
}

bool terminal_ensemble_progress(void *data, const tern_ensemble_progress *p)
{
    terminal *self = data;
    flockfile(stderr);
    terminal_greet(self);
    if (self->shows_progress && now() - self->shown_at >= (self->interactive ? 0.5 : 5.0)) {
        fprintf(stderr, "%s%.0f%% done; %zu of %zu replicas run and %zu have ended; %.1f ns/day%s",
                self->interactive ? "\r" : "", floor(100 * p->done), p->running, p->count, p->ended,
                p->ns_per_day, self->interactive ? "\033[K" : "\n");
        self->line_open = self->interactive, self->shown_at = now();
    }
    funlockfile(stderr);
    return stop_asked;
}

void terminal_tell(terminal *self, const char *start, const char *folder, const char *line)
{
    char whole[9000];
    snprintf(whole, sizeof whole, "%s: %s", folder, line);
    flockfile(stderr);
    print_line(self, start, whole);
    funlockfile(stderr);
}

void terminal_notice(void *data, const char *line)
{
    terminal_greet(data);
    print_line(data, "", line);
}

int terminal_fail(terminal *self, const char *message)
{
    print_line(self, "mdrun: ", message);
    return EXIT_FAILURE;
}
