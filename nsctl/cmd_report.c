#include "nsctl/command.h"
#include "nsctl/record.h"
#include "nsctl/report_options.h"

static char *since;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("since", &since, "DURATION", "The period to report on (default: 7d)"),
    G_OPTION_ENTRY_NULL,
};

/* An entry for each timeline. Free with g_free. */
static NsReportWork *read_work(json_object *usage, const char *period, const NsHistory *history)
{
    json_object *list = json_object_object_get(usage, period);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < ns_json_length(list); i++) {
        json_object *node = json_object_array_get_idx(list, i);
        g_hash_table_insert(by_name, (char *)ns_json_text(node, "name"), node);
    }
    NsReportWork *work = g_new0(NsReportWork, history->timelines->len + 1);
    for (guint i = 0; i < history->timelines->len; i++) {
        const NsTimeline *timeline = g_ptr_array_index(history->timelines, i);
        json_object *node = g_hash_table_lookup(by_name, timeline->name);
        if (node)
            work[i] = (NsReportWork){ .useful = ns_json_real(node, "useful"),
                                      .lost = ns_json_real(node, "lost"),
                                      .copied = ns_json_real(node, "copied"),
                                      .staging = ns_json_real(node, "staging"),
                                      .running = ns_json_real(node, "running") };
    }
    return work;
}

static bool run(const NsCall *call, GError **error)
{
    g_autofree char *subject = g_strdup_printf("the pool on %s", g_get_host_name());
    NsReport report = { .subject = subject };
    double period;
    if (!ns_report_options_read(call->json, &report, error) ||
        !ns_parse_duration("--since", since ? since : "7d", &period, error))
        return false;
    g_autoptr(json_object) usage =
        ns_client_query(call->client, "usage", NULL, (uint64_t)(period * 1000), error);
    g_autoptr(NsHistory) history = usage ? ns_record_fetch(call->client, error) : NULL;
    if (!history)
        return false;
    g_autofree NsReportWork *work = read_work(usage, "period", history);
    g_autofree NsReportWork *before = read_work(usage, "before", history);
    report.history = history;
    report.since = history->until - period;
    report.work = work;
    report.work_before = before;
    return ns_report_write(&report, stdout, error);
}

const NsCommand ns_command_report = {
    .name = "report",
    .summary = NS_REPORT_SUMMARY,
    .examples = "  nsctl report\n"
                "  nsctl report --since 1d --format html > report.html\n",
    .options = { ns_report_options, options },
    .run = run,
};
