/* A network with its groups, as SVG. */
#include "nsctl/show_place.h"

#include "analyzer/report/svg.h"

#include <math.h>
#include <stdio.h>

#define SIDE 900.0 /* of the square that holds the network */
#define MARGIN 90.0
#define TOP 110.0
#define LETTER 6.6 /* the mean width at the labels' size */
#define LINE 13.0
#define MOST_LABELLED 150 /* vertices of a network in which plain nodes have their names */
#define INK "#27313b"

typedef struct {
    double x, y;
} Point;

typedef struct {
    double left, top, right, bottom;
} Box;

typedef struct {
    GString *svg;
    json_object *vertices;
    size_t count;
    double radius; /* of a plain node */
    double left;
    GArray *taken; /* Box: what a label must not hide */
} Drawing;

static json_object *vertex_at(const Drawing *drawing, size_t index)
{
    return json_object_array_get_idx(drawing->vertices, index);
}

static Point point_of(const Drawing *drawing, json_object *vertex)
{
    return (Point){ drawing->left + SIDE * ns_json_real(vertex, "x"),
                    TOP + SIDE * ns_json_real(vertex, "y") };
}

static bool has_role(json_object *vertex, const char *role)
{
    return g_str_equal(ns_json_text(vertex, "role"), role);
}

static bool leads(json_object *vertex)
{
    return has_role(vertex, "head") || has_role(vertex, "server");
}

static const char *colour_of(json_object *vertex)
{
    static const char *const colours[] = { "#3d7cc9", "#e8853a", "#3fa35f", "#d1495b", "#9668c4",
                                           "#2bb3c0", "#c9b22e", "#e58fc0", "#8c5a3c", "#9ccb55",
                                           "#1f4a7d", "#8fb8ea", "#7d2252" };
    return json_object_object_get(vertex, "group")
               ? colours[ns_json_count(vertex, "group") % G_N_ELEMENTS(colours)]
               : "#ffffff";
}

static double radius_of(const Drawing *drawing, json_object *vertex)
{
    if (leads(vertex))
        return fmax(1.5 * drawing->radius, 4) + has_role(vertex, "head") * 3;
    return has_role(vertex, "switch") ? drawing->radius / 2 : drawing->radius;
}

static void draw_links(const Drawing *drawing, json_object *links)
{
    for (size_t i = 0; i < ns_json_length(links); i++) {
        json_object *link = json_object_array_get_idx(links, i);
        Point from = point_of(drawing, vertex_at(drawing, ns_json_count(link, "from")));
        Point to = point_of(drawing, vertex_at(drawing, ns_json_count(link, "to")));
        double copies = (double)ns_json_count(link, "copies");
        ns_markup(drawing->svg, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"%.1f\"/>\n",
                  from.x, from.y, to.x, to.y, copies > 0 ? "#8b97a4" : "#dde2e7",
                  (1 + log2(fmax(copies, 1))) * drawing->radius / 5);
    }
}

/* A curve, so that it does not hide the link that it may run along. */
static void draw_feed(const Drawing *drawing, json_object *server)
{
    json_object *source = vertex_at(drawing, ns_json_count(server, "source"));
    Point from = point_of(drawing, source), to = point_of(drawing, server);
    Point bend = { (from.x + to.x) / 2 + (to.y - from.y) / 6, (from.y + to.y) / 2 - (to.x - from.x) / 6 };
    double rest = fmin(1, 1.4 * radius_of(drawing, server) / fmax(hypot(to.x - bend.x, to.y - bend.y), 1));
    ns_markup(drawing->svg,
              "<path d=\"M%.1f %.1fQ%.1f %.1f %.1f %.1f\" fill=\"none\" stroke=\"%s\" stroke-width=\"%.1f\" "
              "stroke-dasharray=\"5 3\" marker-end=\"url(#tip)\"/>\n",
              from.x, from.y, bend.x, bend.y, to.x + rest * (bend.x - to.x), to.y + rest * (bend.y - to.y),
              colour_of(source), drawing->radius / 4);
}

static void draw_shape(GString *svg, Point at, double radius, const char *role, const char *colour,
                       const char *title)
{
    bool head = g_str_equal(role, "head"), round = !head && !g_str_equal(role, "server");
    ns_markup(svg,
              "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"%.1f\" "
              "transform=\"translate(%.1f %.1f)%s\" "
              "fill=\"%s\" stroke=\"" INK "\" stroke-width=\"%.1f\"><title>%s</title></rect>\n",
              -radius, -radius, 2 * radius, 2 * radius, round ? radius : 0, at.x, at.y,
              head ? " rotate(45)" : "", colour, radius / (round ? 10 : 5), title);
}

static void draw_vertex(Drawing *drawing, json_object *vertex)
{
    Point at = point_of(drawing, vertex);
    double radius = radius_of(drawing, vertex);
    draw_shape(drawing->svg, at, radius, ns_json_text(vertex, "role"),
               has_role(vertex, "switch") ? INK : colour_of(vertex), ns_json_text(vertex, "name"));
    Box box = { at.x - radius, at.y - radius, at.x + radius, at.y + radius };
    if (leads(vertex) || drawing->count <= MOST_LABELLED)
        g_array_append_val(drawing->taken, box);
}

static bool is_free(const Drawing *drawing, Box box)
{
    for (guint i = 0; i < drawing->taken->len; i++) {
        Box other = g_array_index(drawing->taken, Box, i);
        if (box.left < other.right && other.left < box.right && box.top < other.bottom &&
            other.top < box.bottom)
            return false;
    }
    return box.left >= 0 && box.right <= SIDE + 2 * MARGIN;
}

/* On the first side that has room, if one has. */
static void draw_label(Drawing *drawing, json_object *vertex)
{
    const char *name = ns_json_text(vertex, "name");
    Point at = point_of(drawing, vertex);
    double gap = radius_of(drawing, vertex) * (has_role(vertex, "head") ? 1.4 : 1) + 3;
    double half = LETTER * (double)g_utf8_strlen(name, -1) / 2;
    const Point middles[] = { { at.x + gap + half, at.y },
                              { at.x - gap - half, at.y },
                              { at.x, at.y - gap - LINE / 2 },
                              { at.x, at.y + gap + LINE / 2 } };
    for (size_t i = 0; i < G_N_ELEMENTS(middles); i++) {
        Box box = { middles[i].x - half, middles[i].y - LINE / 2, middles[i].x + half,
                    middles[i].y + LINE / 2 };
        if (!is_free(drawing, box))
            continue;
        g_array_append_val(drawing->taken, box);
        ns_markup(drawing->svg,
                  "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\" font-weight=\"%s\">%s</text>\n",
                  i == 0   ? box.left
                  : i == 1 ? box.right
                           : middles[i].x,
                  middles[i].y + 4,
                  i == 0   ? "start"
                  : i == 1 ? "end"
                           : "middle",
                  leads(vertex) ? "bold" : "normal", name);
        return;
    }
}

static void draw_top(GString *svg, json_object *answer, double height)
{
    static const char *const roles[] = { "head", "server", "node" };
    g_autofree char *headline = ns_place_headline(answer);
    bool plan = json_object_object_get(answer, "head");
    ns_markup(
        svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %.0f %.0f\" font-family=\"sans-serif\" "
        "font-size=\"11\" fill=\"" INK "\">\n<title>%s</title>\n"
        "<marker id=\"tip\" viewBox=\"0 0 6 6\" refX=\"5\" refY=\"3\" markerWidth=\"5\" markerHeight=\"5\" "
        "orient=\"auto\"><path d=\"M0 0L6 3L0 6z\"/></marker>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
        "<text x=\"24\" y=\"34\" font-size=\"18\">%s</text>\n",
        SIDE + 2 * MARGIN, height, headline, headline);
    double x = 32;
    for (size_t i = !plan; i < G_N_ELEMENTS(roles); i++) {
        draw_shape(svg, (Point){ x, 60 }, 6, roles[i], NS_GREY, roles[i]);
        ns_svg_text(svg, x + 13, 60, "start", roles[i]);
        x += 72;
    }
    ns_svg_text(svg, x, 60, "start",
                plan ? "A colour is a group. An arrow feeds a server. A thicker link carries more copies, a "
                       "pale one none."
                     : "A colour is a group. A thicker link carries more copies, a pale one none.");
}

static void draw(Drawing *drawing, json_object *answer, json_object *links)
{
    Point extent = { 0, 0 };
    for (size_t i = 0; i < drawing->count; i++)
        extent = (Point){ fmax(extent.x, ns_json_real(vertex_at(drawing, i), "x")),
                          fmax(extent.y, ns_json_real(vertex_at(drawing, i), "y")) };
    drawing->left = MARGIN + SIDE * (1 - extent.x) / 2;
    drawing->radius = CLAMP(80 / sqrt((double)drawing->count), 1.5, 6);
    draw_top(drawing->svg, answer, TOP + SIDE * extent.y + MARGIN / 2);
    draw_links(drawing, links);
    for (size_t i = 0; i < drawing->count; i++)
        if (json_object_object_get(vertex_at(drawing, i), "source"))
            draw_feed(drawing, vertex_at(drawing, i));
    for (int leading = 0; leading < 2; leading++)
        for (size_t i = 0; i < drawing->count; i++)
            if (leads(vertex_at(drawing, i)) == leading)
                draw_vertex(drawing, vertex_at(drawing, i));
    static const char *const roles[] = { "head", "server", "node", "switch" };
    size_t servers = ns_json_length(json_object_object_get(answer, "servers"));
    size_t named = drawing->count <= MOST_LABELLED ? G_N_ELEMENTS(roles)
                   : servers <= MOST_LABELLED / 2  ? 2
                                                   : 1;
    for (size_t role = 0; role < named; role++)
        for (size_t i = 0; i < drawing->count; i++)
            if (has_role(vertex_at(drawing, i), roles[role]))
                draw_label(drawing, vertex_at(drawing, i));
    g_string_append(drawing->svg, "</svg>\n");
}

bool ns_draw_place(json_object *answer, const char *path, GError **error)
{
    json_object *parts = json_object_object_get(answer, "drawing");
    json_object *vertices = json_object_object_get(parts, "vertices");
    g_autoptr(GString) svg = g_string_new(NULL);
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(Box));
    draw(&(Drawing){ svg, vertices, ns_json_length(vertices), .taken = taken }, answer,
         json_object_object_get(parts, "links"));
    FILE *file = fopen(path, "we");
    bool written = file && fputs(svg->str, file) >= 0;
    return (file && fclose(file) == 0 && written) ||
           ns_fail_errno(error, NS_ERROR_USAGE, "cannot write %s", path);
}
