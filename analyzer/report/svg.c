#include "analyzer/report/svg.h"

void ns_markup(GString *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(html, text);
}

void ns_svg_open(GString *html, double height, const char *description)
{
    ns_markup(html, "<div class=scroll><svg viewBox=\"0 0 %d %.0f\" role=\"img\" aria-label=\"%s\">\n",
              NS_SVG_WIDTH, height, description);
}

void ns_svg_close(GString *html)
{
    g_string_append(html, "</svg></div>\n");
}

void ns_svg_text(GString *html, double x, double y, const char *anchor, const char *text)
{
    ns_markup(html, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">%s</text>\n", x, y + 4, anchor, text);
}

void ns_svg_legend(GString *html, const char *const *colours, const char *const *labels, guint count)
{
    g_string_append(html, "<p class=legend>");
    for (guint i = 0; i < count; i++)
        ns_markup(html, "<span><i style=\"background:%s\"></i>%s</span>", colours[i], labels[i]);
    g_string_append(html, "</p>\n");
}

double ns_plot_x(const NsPlot *plot, double share)
{
    return plot->left + plot->width * CLAMP(share, 0, 1);
}

double ns_plot_y(const NsPlot *plot, double share)
{
    return plot->top + plot->height * (1 - CLAMP(share, 0, 1));
}

void ns_plot_percents(GString *html, const NsPlot *plot, int steps)
{
    for (int step = 0; step <= steps; step++) {
        double y = ns_plot_y(plot, (double)step / steps);
        g_autofree char *label = g_strdup_printf("%d%%", 100 * step / steps);
        ns_markup(html, "<path class=\"grid\" d=\"M%.0f %.1fh%.0f\"/>", plot->left, y, plot->width);
        ns_svg_text(html, plot->left - 6, y, "end", label);
    }
}

void ns_plot_tick(GString *html, const NsPlot *plot, double share, const char *label)
{
    double x = ns_plot_x(plot, share);
    ns_markup(html, "<path class=\"grid\" d=\"M%.1f %.0fv%.0f\"/>", x, plot->top, plot->height + 4);
    ns_svg_text(html, x, plot->top + plot->height + 14, "middle", label);
}
