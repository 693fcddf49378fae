/* One file that loads nothing and runs nothing. */
#include "analyzer/report/document.h"
#include "analyzer/report/svg.h"

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1d2530;--soft:#5d6875;--rule:#dde2e8;--paper:#fff;--card:#f4f6f8}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e3e8ee;--soft:#9aa6b3;--rule:#333c47;--paper:#14181d;"
    "--card:#1e242b}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:1080px;"
    "margin:0 auto;padding:24px 20px 48px}\n"
    "h1{font-size:26px;margin:0 0 4px;overflow-wrap:anywhere}\n"
    "h2{font-size:19px;margin:36px 0 6px;padding-top:14px;border-top:1px solid var(--rule)}\n"
    "p{margin:8px 0 12px;max-width:860px}code{white-space:nowrap;font-size:13px}\n"
    "nav a{margin-right:14px;color:var(--soft);font-size:14px;display:inline-block}\n"
    ".scroll{overflow-x:auto;margin:12px 0}\n"
    "table{border-collapse:collapse;font-size:13.5px;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:4px 9px;text-align:left;vertical-align:top;border-bottom:1px solid var(--rule)}\n"
    "th{vertical-align:bottom;color:var(--soft);font-weight:600}tbody tr:hover{background:var(--card)}\n"
    "td.number{white-space:nowrap}.number{text-align:right}#actions+p{font-size:17px;font-weight:600}\n"
    "small{display:block;color:var(--soft);font-size:11.5px;font-weight:400}\n"
    "dl{display:grid;grid-template-columns:repeat(auto-fill,minmax(170px,1fr));gap:8px;margin:12px 0}\n"
    "dl div{background:var(--card);border-radius:6px;padding:8px 12px}\n"
    "dt{color:var(--soft);font-size:12.5px}dd{margin:0;font-size:19px;font-weight:600}\n"
    "svg{display:block;width:100%;min-width:720px;font-size:12px}text{fill:var(--soft)}\n"
    ".grid{stroke:var(--rule);fill:none}.empty{fill:var(--card)}\n"
    ".legend{font-size:13px;color:var(--soft);max-width:none}\n"
    ".legend span{display:inline-block;margin-right:16px}\n"
    ".legend i{display:inline-block;width:11px;height:11px;border-radius:2px;margin-right:5px}\n"
    "@media print{nav{display:none}svg,tr{break-inside:avoid}.legend i{print-color-adjust:exact}}\n";

static void write_value(GString *html, const NsField *field, const void *row)
{
    g_autofree char *text = ns_field_text(field, row);
    g_autofree char *range = ns_field_range(field, row);
    ns_markup(html, "%s", text ? text : "\u2013");
    if (range)
        ns_markup(html, "<small>%s</small>", range);
}

static void write_figures(GString *html, const GPtrArray *fields, const void *row)
{
    g_string_append(html, "<dl>");
    for (guint i = 0; i < fields->len; i++) {
        const NsField *field = g_ptr_array_index(fields, i);
        ns_markup(html, "<div><dt>%s</dt><dd>", field->title);
        write_value(html, field, row);
        g_string_append(html, "</dd></div>\n");
    }
    g_string_append(html, "</dl>\n");
}

static const char *class_of(const NsField *field)
{
    return ns_field_is_number(field) ? " class=number" : "";
}

static void write_rows(GString *html, const GPtrArray *fields, const GPtrArray *rows)
{
    g_string_append(html, "<div class=scroll><table><thead><tr>");
    for (guint i = 0; i < fields->len; i++) {
        const NsField *field = g_ptr_array_index(fields, i);
        ns_markup(html, "<th%s>%s</th>", class_of(field), field->title);
    }
    g_string_append(html, "</tr></thead><tbody>\n");
    for (guint row = 0; row < rows->len; row++) {
        g_string_append(html, "<tr>");
        for (guint i = 0; i < fields->len; i++) {
            const NsField *field = g_ptr_array_index(fields, i);
            ns_markup(html, "<td%s>", class_of(field));
            write_value(html, field, g_ptr_array_index(rows, row));
            g_string_append(html, "</td>");
        }
        g_string_append(html, "</tr>\n");
    }
    g_string_append(html, "</tbody></table></div>\n");
}

/* What stands between backquotes is typed. */
static void write_lead(GString *html, const char *lead)
{
    g_auto(GStrv) parts = g_strsplit(lead, "`", -1);
    g_string_append(html, "<p>");
    for (guint i = 0; parts[i]; i++)
        ns_markup(html, i % 2 ? "<code>%s</code>" : "%s", parts[i]);
    g_string_append(html, "</p>\n");
}

static void write_table(GString *html, GString *contents, const NsDocument *document, const NsTable *table)
{
    g_autoptr(GPtrArray) fields = ns_table_shown_fields(table, 0);
    if (table->title && (table->lead->len || fields->len)) {
        ns_markup(html, "<h2 id=%s>%s</h2>\n", table->key, table->title);
        ns_markup(contents, "<a href=#%s>%s</a>", table->key, table->title);
    }
    if (table->lead->len)
        write_lead(html, table->lead->str);
    if (table->chart && table->rows->len)
        table->chart(html, document, table);
    if (fields->len && table->single)
        write_figures(html, fields, g_ptr_array_index(table->shown, 0));
    else if (fields->len)
        write_rows(html, fields, table->shown);
}

void ns_write_html(const NsDocument *document, FILE *out)
{
    g_autoptr(GString) top = g_string_new(NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    ns_markup(top,
              "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
              "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
              "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';"
              "style-src 'unsafe-inline'\">\n"
              "<title>%s</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>%s</h1>\n<p>%s</p>\n<nav>",
              document->title, style, document->title, document->headline);
    for (guint i = 0; document->pool.nodes && i < document->tables->len; i++)
        write_table(body, top, document, g_ptr_array_index(document->tables, i));
    fprintf(out, "%s</nav>\n%s</body>\n</html>\n", top->str, body->str);
}
