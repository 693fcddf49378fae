#include "sim/gantt.h"

#include "common/quantity.h"
#include "common/quote.h"

#include <inttypes.h>
#include <math.h>

#define LEFT 130.0
#define WIDTH 900.0
#define TOP 56.0
#define LANE 14.0
#define MOST_LANES 16 /* of a node */
#define MOST_TICKS 8
#define DAY 86400.0
#define SHORTEST 0.01 /* seconds, of the axis */

static const char *const colours[NS_SIM_FATES] = { "#5fb596", "#ee7f6d", "#9b62c9", "#c9ced6" };
static const char *const fates[NS_SIM_FATES] = { "used", "lost", "copied", "down" };

static int compare_bars(const void *left, const void *right)
{
    const NsSimBar *a = left;
    const NsSimBar *b = right;
    return a->node != b->node ? (a->node > b->node) - (a->node < b->node)
                              : (a->started > b->started) - (a->started < b->started);
}

/* XML cannot hold control characters, even as references. */
static char *escape(const char *text)
{
    g_autofree char *printable = ns_is_printable(text) ? g_strdup(text) : ns_quote(text);
    return g_markup_escape_text(printable, -1);
}

static void draw_box(GString *svg, double x, double y, double width, double height, NsSimFate fate,
                     const char *title)
{
    g_autofree char *escaped = escape(title);
    g_string_append_printf(svg,
                           "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s' stroke='white'"
                           " stroke-width='.5'><title>%s</title></rect>\n",
                           x, y, width, height, colours[fate], escaped);
}

static void draw_text(GString *svg, double x, double y, const char *anchor, const char *text)
{
    g_autofree char *escaped = escape(text);
    g_string_append_printf(svg, "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>\n", x, y, anchor,
                           escaped);
}

/* `free_from` holds when each of the node's lanes has room again. */
static void draw_bar(GString *svg, const NsSimGraph *graph, const NsSimBar *bar, double top,
                     double *free_from, uint32_t lanes, double length)
{
    uint32_t lane = 0;
    for (uint32_t i = 1; i < lanes; i++)
        lane = free_from[i] < free_from[lane] ? i : lane;
    double from = CLAMP(bar->started, 0, length) / length * WIDTH;
    double width = CLAMP(bar->stopped, 0, length) / length * WIDTH - from;
    if (bar->fate == NS_SIM_DOWN) {
        draw_box(svg, LEFT + from, top, width, lanes * LANE, bar->fate, fates[bar->fate]);
        return;
    }
    g_autofree char *title = graph ? g_strdup_printf("%s, %s", graph->names[bar->step], fates[bar->fate])
                                   : g_strdup_printf("units %" PRIu64 "-%" PRIu64 ", %s", bar->first + 1,
                                                     bar->end, fates[bar->fate]);
    draw_box(svg, LEFT + from, top + lane * LANE, width, LANE, bar->fate, title);
    free_from[lane] = bar->stopped;
}

/* The seconds between ticks: round on a clock from a second to a day, and else in decimals. */
static double tick_step(double length)
{
    static const double on_clock[] = { 1,   2,   5,    10,   15,   30,    60,    120,   300,
                                       600, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY };
    double least = length / MOST_TICKS;
    for (size_t i = 0; least >= 1 && i < G_N_ELEMENTS(on_clock); i++)
        if (on_clock[i] >= least)
            return on_clock[i];
    double unit = least < 1 ? 1 : DAY;
    double decade = unit * pow(10, floor(log10(least / unit)));
    return decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
}

static void draw_frame(GString *svg, const NsSimResult *result, double bottom)
{
    for (NsSimFate fate = 0; fate < NS_SIM_FATES; fate++) {
        draw_box(svg, LEFT + 80 * fate, 10, 12, 12, fate, fates[fate]);
        draw_text(svg, LEFT + 80 * fate + 16, 20, "start", fates[fate]);
    }
    double length = fmax(result->makespan, SHORTEST);
    double step = tick_step(length);
    for (int tick = 0; tick * step <= length; tick++)
        draw_text(svg, LEFT + WIDTH * tick * step / length, bottom + 16, "middle",
                  ns_duration_text(tick * step).text);
    double bound = LEFT + WIDTH * fmin(result->bound / length, 1);
    g_string_append_printf(svg, "<path d='M%.1f %.1fV%.1f' stroke='black' stroke-dasharray='4 3'/>\n", bound,
                           TOP - 8, bottom);
    draw_text(svg, bound, TOP - 12, "middle", "bound");
}

GString *ns_gantt_draw(const NsSimScenario *scenario, const NsSimResult *result, GArray *bars)
{
    GString *svg = g_string_new(NULL);
    double top = TOP;
    guint next = 0;
    g_array_sort(bars, compare_bars);
    for (uint32_t node = 0; node < MIN(scenario->node_count, NS_GANTT_NODES); node++) {
        uint32_t lanes = MIN(scenario->nodes[node].slots, MOST_LANES);
        double free_from[MOST_LANES] = { 0 };
        draw_text(svg, LEFT - 8, top + LANE - 3, "end", scenario->nodes[node].name);
        for (; next < bars->len && g_array_index(bars, NsSimBar, next).node == node; next++)
            draw_bar(svg, scenario->job.graph, &g_array_index(bars, NsSimBar, next), top, free_from, lanes,
                     fmax(result->makespan, SHORTEST));
        top += lanes * LANE + 3;
    }
    draw_frame(svg, result, top);
    g_autofree char *start = g_strdup_printf("<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' "
                                             "height='%.0f' font-family='sans-serif' font-size='11'"
                                             " style='background: white'>\n",
                                             LEFT + WIDTH + 40, top + 28);
    return g_string_append(g_string_prepend(svg, start), "</svg>\n");
}
