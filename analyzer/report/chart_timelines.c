/* The period as a picture: how much of the pool was up, and the timelines of the nodes that are shown. Time
 * is cut into columns, so that the size does not grow with the number of spells. */
#include "analyzer/report/document.h"
#include "analyzer/report/svg.h"

#include <math.h>

#define COLUMNS 440
#define COLUMN_WIDTH 2
#define LEFT (NS_SVG_WIDTH - COLUMNS * COLUMN_WIDTH)
#define LONGEST_LABEL 26
#define ROW_HEIGHT 14
#define TICKS 4

typedef enum {
    UP,
    FAILED,
    ANNOUNCED,
    PARTLY_FAILED,
    UNOBSERVED,
    PAINTS
} Paint;

static const char *const colours[PAINTS] = { NS_GREEN, NS_RED, NS_AMBER, NS_PALE_RED, NS_GREY };
static const char *const labels[PAINTS] = { "up", "down", "announced", "down for a short time",
                                            "unobserved" };

typedef struct {
    double filled[PARTLY_FAILED]; /* in columns */
    bool failed;                  /* however briefly */
} Column;

static void add_timeline(Column *columns, const NsDocument *document, const NsTimeline *timeline)
{
    double scale = COLUMNS / (document->until - document->since);
    NsSpell spell;
    for (NsSpells spells = ns_spells_of(timeline, document->until); ns_spells_next(&spells, &spell);) {
        if (spell.kind == NS_SPELL_UNKNOWN || spell.end < document->since)
            continue;
        Paint paint = spell.kind == NS_SPELL_UP ? UP : spell.kind == NS_SPELL_FAILED ? FAILED : ANNOUNCED;
        double start = fmax(spell.start - document->since, 0) * scale;
        double end = (spell.end - document->since) * scale;
        int x = MIN((int)start, COLUMNS - 1);
        do {
            columns[x].filled[paint] += MIN(end, x + 1) - MAX(start, x);
            columns[x].failed |= paint == FAILED;
        } while (++x < COLUMNS && x < end);
    }
}

static double observed(const Column *column)
{
    return column->filled[UP] + column->filled[FAILED] + column->filled[ANNOUNCED];
}

static Paint paint_of(const Column *column)
{
    if (column->failed)
        return column->filled[FAILED] > observed(column) / 2 ? FAILED : PARTLY_FAILED;
    if (observed(column) == 0)
        return UNOBSERVED;
    return column->filled[ANNOUNCED] > column->filled[UP] ? ANNOUNCED : UP;
}

static void draw_node(GString *html, const NsDocument *document, const NsRecord *node, double y)
{
    Column columns[COLUMNS] = { 0 };
    add_timeline(columns, document, node->timeline);
    g_autofree char *label = ns_phrase_name_within(node->name, LONGEST_LABEL);
    ns_svg_text(html, LEFT - 6, y, "end", label);
    for (Paint paint = 0; paint < PAINTS; paint++) {
        g_autoptr(GString) path = g_string_new(NULL);
        for (int x = 0, end = 0; x < COLUMNS; x = ++end) {
            while (end < COLUMNS && paint_of(&columns[end]) == paint)
                end++;
            if (end > x)
                g_string_append_printf(path, "M%d %.0fh%d", LEFT + x * COLUMN_WIDTH, y,
                                       (end - x) * COLUMN_WIDTH);
        }
        if (path->len)
            ns_markup(html, "<path stroke=\"%s\" d=\"%s\"/>\n", colours[paint], path->str);
    }
}

static void draw_pool(GString *html, const NsDocument *document, const NsPlot *plot)
{
    Column columns[COLUMNS] = { 0 };
    for (guint i = 0; i < document->history->timelines->len; i++)
        add_timeline(columns, document, g_ptr_array_index(document->history->timelines, i));
    ns_plot_percents(html, plot, 2);
    ns_svg_text(html, LEFT - 48, ns_plot_y(plot, 0.5), "end", "Observed nodes up");
    ns_markup(html, "<path fill=\"%s\" d=\"M%d %.0f", NS_GREEN, LEFT, ns_plot_y(plot, 0));
    for (const Column *column = columns; column < columns + COLUMNS; column++) {
        double share = observed(column) > 0 ? column->filled[UP] / observed(column) : 0;
        g_string_append_printf(html, "V%.1fh%d", ns_plot_y(plot, share), COLUMN_WIDTH);
    }
    g_string_append_printf(html, "V%.0fz\"/>\n", ns_plot_y(plot, 0));
}

static void draw_axis(GString *html, const NsDocument *document, const NsPlot *plot)
{
    double span = document->until - document->since;
    for (int tick = 0; tick <= TICKS; tick++) {
        NsShortText time = ns_phrase_time(document->since + span * tick / TICKS);
        char *clock = strchr(time.text, ' ');
        if (clock && span >= 86400)
            *(span >= 20 * 86400 ? clock : strrchr(clock, ':')) = '\0';
        const char *label = clock && span < 86400 ? clock + 1 : time.text;
        ns_plot_tick(html, plot, (double)tick / TICKS, tick < TICKS ? label : "");
        if (tick == TICKS)
            ns_svg_text(html, NS_SVG_WIDTH, plot->top + plot->height + 14, "end", label);
    }
}

void ns_chart_timelines(GString *html, const NsDocument *document, const NsTable *table)
{
    if (document->until <= document->since)
        return;
    NsPlot pool = { LEFT, 8, COLUMNS * COLUMN_WIDTH, 70 };
    double top = pool.top + pool.height + 40;
    ns_svg_open(html, top + ROW_HEIGHT * table->shown->len, "The share of nodes that were up, and timelines");
    draw_axis(html, document, &pool);
    draw_pool(html, document, &pool);
    ns_markup(html, "<g stroke-width=\"%d\" shape-rendering=\"crispEdges\">\n", ROW_HEIGHT - 4);
    for (guint i = 0; i < table->shown->len; i++)
        draw_node(html, document, g_ptr_array_index(table->shown, i), top + ROW_HEIGHT * i);
    g_string_append(html, "</g>");
    ns_svg_close(html);
    ns_svg_legend(html, colours, labels, PAINTS);
}
