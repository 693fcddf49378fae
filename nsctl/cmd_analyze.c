#include "nsctl/command.h"
#include "nsctl/history_options.h"
#include "nsctl/report_options.h"

#include <math.h>

static char *since;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("since", &since, "DURATION", "Report on this much of the log's end (default: all of it)"),
    G_OPTION_ENTRY_NULL,
};

static bool run(const NsCall *call, GError **error)
{
    const char *path = call->arguments[0];
    g_autofree char *name = g_path_get_basename(path);
    NsReport report = { .subject = g_str_equal(path, "-") ? "the log" : name };
    double period = INFINITY;
    if (!ns_report_options_read(call->json, &report, error) ||
        (since && !ns_parse_duration("--since", since, &period, error)))
        return false;
    g_autoptr(NsHistory) history = ns_history_read(path, error);
    if (!history)
        return false;
    for (guint i = 0; i < history->notes->len; i++)
        ns_say("%s", (const char *)g_ptr_array_index(history->notes, i));
    report.history = history;
    report.since = history->until - period;
    return ns_report_write(&report, stdout, error);
}

const NsCommand ns_command_analyze = {
    .name = "analyze",
    .summary = NS_ANALYZE_SUMMARY,
    .examples = "  nsctl analyze events.csv\n"
                "  nsctl analyze --format html events.csv > report.html\n"
                "  nsctl analyze --json --horizon 12h /var/log/wtmp\n",
    .takes = NS_TAKES_FILE,
    .options = { ns_report_options, options, ns_history_options },
    .run = run,
};
