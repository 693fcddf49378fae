/* The parts that charts are made of. A chart is NS_SVG_WIDTH units wide, and is scaled to the page. */
#pragma once

#include <glib.h>

#define NS_SVG_WIDTH 1080

/* Green and red differ in lightness too, for those who cannot tell the hues apart. */
#define NS_GREEN "#8ccab4"
#define NS_RED "#b92d26"
#define NS_PALE_GREEN "#a5d6b0"
#define NS_PALE_RED "#ec7f70"
#define NS_AMBER "#e3ad3c"
#define NS_BLUE "#3d7cc9"
#define NS_PURPLE "#9668c4"
#define NS_GREY "#aab4bf"

/* Like printf, but each argument is escaped. Texts must be printable UTF-8. */
void ns_markup(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The description is for those who cannot see the chart. */
void ns_svg_open(GString *html, double height, const char *description);
void ns_svg_close(GString *html);

/* `anchor` is "start", "middle" or "end"; `y` is the middle of the line. */
void ns_svg_text(GString *html, double x, double y, const char *anchor, const char *text);

/* Goes after a chart. */
void ns_svg_legend(GString *html, const char *const *colours, const char *const *labels, guint count);

/* A plot whose values run from 0 to 1 both ways. */
typedef struct {
    double left, top, width, height;
} NsPlot;

double ns_plot_x(const NsPlot *plot, double share);
double ns_plot_y(const NsPlot *plot, double share);

/* Horizontal grid lines that part 0 to 100% into this many steps, with their labels. */
void ns_plot_percents(GString *html, const NsPlot *plot, int steps);

/* A vertical grid line, with its label below. */
void ns_plot_tick(GString *html, const NsPlot *plot, double share, const char *label);
