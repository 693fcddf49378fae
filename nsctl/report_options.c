#include "nsctl/report_options.h"

#include "common/quantity.h"

static char *format, *table, *horizon;

const GOptionEntry ns_report_options[] = {
    NS_OPTION_TEXT("format", &format, "FORMAT", "text (default), html, csv or json"),
    NS_OPTION_TEXT("table", &table, "NAME", "Print this table as CSV (default: nodes)"),
    NS_OPTION_TEXT("horizon", &horizon, "DURATION", "How far ahead the chances look (default: 4h)"),
    G_OPTION_ENTRY_NULL,
};

bool ns_report_options_read(bool json, NsReport *report, GError **error)
{
    NsReportFormat implied = json ? NS_REPORT_JSON : table ? NS_REPORT_CSV : NS_REPORT_TEXT;
    report->format = format ? ns_report_format_named(format) : implied;
    report->table = table;
    if (report->format == NS_REPORT_FORMATS)
        return ns_fail(error, NS_ERROR_USAGE, "--format: '%s' is not text, html, csv or json", format);
    if (json && report->format != NS_REPORT_JSON)
        return ns_fail(error, NS_ERROR_USAGE, "--json and --format %s contradict each other", format);
    if (table && report->format != NS_REPORT_CSV)
        return ns_fail(error, NS_ERROR_USAGE, "--table is for CSV; the other formats hold every table");
    if (!ns_parse_duration("--horizon", horizon ? horizon : "4h", &report->horizon, error))
        return false;
    return report->horizon > 0 || ns_fail(error, NS_ERROR_USAGE, "--horizon must be longer than 0s");
}
