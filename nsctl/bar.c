#include "nsctl/bar.h"

#include "common/host.h"
#include "common/quantity.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"
#define WIDEST_BAR 30

NsBar ns_bar_new(void)
{
    return (NsBar){ isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0, false,
                    ns_boot_clock() };
}

static char *describe(const NsBar *bar, const NsProgress *progress)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s/%s", ns_count_text(progress->done).text, ns_count_text(progress->units).text);
    if (progress->failed)
        g_string_append_printf(text, ", %s failed", ns_count_text(progress->failed).text);
    if (*progress->note)
        g_string_append_printf(text, ", %s", progress->note);
    else if (progress->remaining >= 0)
        g_string_append_printf(text, ", %u running, %s left", progress->running,
                               ns_duration_text(ceil(progress->remaining)).text);
    else
        g_string_append_printf(text, ", %u running, %s so far", progress->running,
                               ns_duration_text(floor(ns_boot_clock() - bar->began)).text);
    return g_string_free(text, FALSE);
}

void ns_bar_draw(NsBar *bar, const NsProgress *progress)
{
    pid_t foreground = bar->enabled ? tcgetpgrp(STDERR_FILENO) : 0;
    if (!bar->enabled || (foreground > 0 && foreground != getpgrp()))
        return;
    struct winsize window = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int columns = (window.ws_col ? window.ws_col : 80) - 1;
    double part = (double)(progress->done + progress->failed) / (double)progress->units;
    int width = CLAMP(columns / 4, 1, WIDEST_BAR);
    g_autofree char *filled = g_strnfill((gsize)(part * width), '#');
    g_autofree char *text = describe(bar, progress);
    g_autofree char *line = g_strdup_printf("[%-*s] %3d%% %s", width, filled, (int)(part * 100), text);
    fprintf(stderr, "\r%.*s\033[K", columns, line);
    bar->shown = true;
}

void ns_bar_hide(NsBar *bar)
{
    if (bar->shown)
        fputs(CLEAR_LINE, stderr);
    bar->shown = false;
}
