/* Kaplan-Meier curves of up spells and of down spells, beside the models, on a logarithmic scale of time. */
#include "analyzer/report/spells.h"
#include "analyzer/report/svg.h"

#include <math.h>

#define MODELS 3 /* the legend's entries before the sites' */
#define MOST_SITES 3
#define WIDEST_RANGE 1e6
#define MODEL_POINTS 60

static const char *const colours[MODELS + MOST_SITES] = { NS_BLUE,  NS_RED,   NS_GREY,
                                                          NS_GREEN, NS_AMBER, NS_PURPLE };

typedef struct {
    NsCurvePoint *const *points;
    guint count;
} Curve;

typedef struct {
    NsPlot plot;
    double least, most; /* lengths */
} Panel;

static Curve find_curve(const NsTable *table, const char *site, NsSpellKind kind)
{
    Curve curve = { 0 };
    for (guint i = 0; i < table->rows->len; i++) {
        NsCurvePoint *const *point = (NsCurvePoint *const *)table->rows->pdata + i;
        if ((*point)->site == site && (*point)->kind == kind && !curve.count++)
            curve.points = point;
    }
    return curve;
}

static double share_of(const Panel *panel, double length)
{
    return log(fmax(length, panel->least) / panel->least) / log(panel->most / panel->least);
}

static double x_of(const Panel *panel, double length)
{
    return ns_plot_x(&panel->plot, share_of(panel, length));
}

static void draw_axis(GString *html, const Panel *panel)
{
    static const double ticks[] = { 1e-3, 1e-2,  0.1,   1,      10,      60,       600,
                                    3600, 21600, 86400, 604800, 2592000, 31557600, 315576000 };
    static const char *const labels[] = { "1 ms", "10 ms", "0.1 s", "1 s", "10 s", "1 min", "10 min",
                                          "1 h",  "6 h",   "1 d",   "7 d", "30 d", "1 y",   "10 y" };
    for (size_t i = 0; i < G_N_ELEMENTS(ticks); i++)
        if (ticks[i] >= panel->least && ticks[i] <= panel->most)
            ns_plot_tick(html, &panel->plot, share_of(panel, ticks[i]), labels[i]);
    ns_plot_percents(html, &panel->plot, 4);
}

static void draw_band(GString *html, const Panel *panel, Curve curve)
{
    ns_markup(html, "<path fill=\"%s\" opacity=\".2\" d=\"", NS_BLUE);
    for (guint i = 0; i + 1 < curve.count; i++) {
        const NsStep *step = &curve.points[i]->step;
        double x = x_of(panel, step->length);
        if (isfinite(step->survival.low))
            g_string_append_printf(html, "M%.1f %.1fH%.1fV%.1fH%.1fz", x,
                                   ns_plot_y(&panel->plot, step->survival.high),
                                   x_of(panel, curve.points[i + 1]->step.length),
                                   ns_plot_y(&panel->plot, step->survival.low), x);
    }
    g_string_append(html, "\"/>\n");
}

static void draw_steps(GString *html, const Panel *panel, Curve curve, const char *colour, double width)
{
    ns_markup(html, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%.1f\" d=\"M%.0f %.0f", colour, width,
              panel->plot.left, panel->plot.top);
    for (guint i = 0; i < curve.count; i++)
        g_string_append_printf(html, "H%.1fV%.1f", x_of(panel, curve.points[i]->step.length),
                               ns_plot_y(&panel->plot, curve.points[i]->step.survival.value));
    g_string_append(html, "\"/>\n");
}

static void draw_model(GString *html, const Panel *panel, double shape, double scale, const char *colour)
{
    if (!isfinite(shape) || !isfinite(scale) || scale <= 0)
        return;
    ns_markup(html, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" stroke-dasharray=\"5 3\" d=\"M",
              colour);
    for (int i = 0; i <= MODEL_POINTS; i++) {
        double length = panel->least * pow(panel->most / panel->least, (double)i / MODEL_POINTS);
        g_string_append_printf(html, "%.1f %.1f ", x_of(panel, length),
                               ns_plot_y(&panel->plot, exp(-pow(length / scale, shape))));
    }
    g_string_append(html, "\"/>\n");
}

static void draw_panel(GString *html, const NsTable *table, NsSpellKind kind, double mean,
                       const GPtrArray *sites)
{
    bool up = kind == NS_SPELL_UP;
    Curve pool = find_curve(table, NULL, kind);
    Panel panel = { { up ? 44 : 590, 30, 470, 240 } };
    guint first = 0;
    while (first < pool.count && pool.points[first]->step.length <= 0)
        first++;
    if (first >= pool.count)
        return;
    panel.most = pool.points[pool.count - 1]->step.length;
    panel.least = CLAMP(pool.points[first]->step.length / 2, panel.most / WIDEST_RANGE, panel.most / 100);
    ns_svg_text(html, panel.plot.left, 10, "start",
                up ? "Share of up spells that last longer than this"
                   : "Share of down spells that last longer");
    draw_axis(html, &panel);
    draw_band(html, &panel, pool);
    for (guint i = 0; i < sites->len && i < MOST_SITES; i++)
        draw_steps(html, &panel, find_curve(table, g_ptr_array_index(sites, i), kind), colours[MODELS + i],
                   1);
    draw_model(html, &panel, 1, mean, NS_GREY);
    draw_model(html, &panel, pool.points[0]->fit->shape.value, pool.points[0]->fit->scale.value, NS_RED);
    draw_steps(html, &panel, pool, NS_BLUE, 2);
}

void ns_chart_curves(GString *html, const NsDocument *document, const NsTable *table)
{
    if (!document->pool.whole.failures)
        return;
    const char *labels[MODELS + MOST_SITES] = { "observed (Kaplan-Meier), with its 95% interval",
                                                "Weibull fit", "two-state model" };
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; document->sites->len > 1 && i < table->rows->len && sites->len < MOST_SITES; i++) {
        const char *site = ((const NsCurvePoint *)g_ptr_array_index(table->rows, i))->site;
        if (site && !g_ptr_array_find(sites, site, NULL)) {
            g_ptr_array_add(names, ns_phrase_name(site));
            labels[MODELS + sites->len] = g_ptr_array_index(names, sites->len);
            g_ptr_array_add(sites, (void *)site);
        }
    }
    ns_svg_open(html, 296, "Survival curves of up spells and of down spells");
    draw_panel(html, table, NS_SPELL_UP, document->pool.estimate.mtbf.value, sites);
    draw_panel(html, table, NS_SPELL_FAILED, document->pool.estimate.mttr.value, sites);
    ns_svg_close(html);
    ns_svg_legend(html, colours, labels, MODELS + sites->len);
}
