#include "analyzer/report/document.h"

#include <gsl/gsl_errno.h>

static void (*const pages[])(NsDocument *) = {
    ns_page_actions,  ns_page_capacity, ns_page_nodes, ns_page_outages,
    ns_page_forecast, ns_page_spells,   ns_page_week,  ns_page_notes,
};

static const struct {
    const char *name;
    void (*write)(const NsDocument *, FILE *);
} formats[NS_REPORT_FORMATS] = {
    [NS_REPORT_TEXT] = { "text", ns_write_text },
    [NS_REPORT_CSV] = { "csv", NULL }, /* it holds one table */
    [NS_REPORT_JSON] = { "json", ns_write_json },
    [NS_REPORT_HTML] = { "html", ns_write_html },
};

NsReportFormat ns_report_format_named(const char *name)
{
    NsReportFormat format = 0;
    while (format < NS_REPORT_FORMATS && g_ascii_strcasecmp(formats[format].name, name) != 0)
        format++;
    return format;
}

static bool write_one_table(const NsDocument *document, const char *key, FILE *out, GError **error)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (guint i = 0; i < document->tables->len; i++) {
        const NsTable *table = g_ptr_array_index(document->tables, i);
        if (g_str_equal(table->key, key)) {
            ns_write_csv(table, out);
            return true;
        }
        g_string_append_printf(keys, "%s%s", i ? ", " : "", table->key);
    }
    return ns_fail(error, NS_ERROR_USAGE, "there is no table '%s'; there are %s", key, keys->str);
}

bool ns_report_write(const NsReport *report, FILE *out, GError **error)
{
    gsl_set_error_handler_off(); /* what GSL cannot compute is then NaN, and is shown as unknown */
    g_autoptr(NsDocument) document = ns_document_new(report);
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        pages[i](document);
    if (report->format == NS_REPORT_CSV)
        return write_one_table(document, report->table ? report->table : "nodes", out, error);
    formats[report->format].write(document, out);
    return true;
}
