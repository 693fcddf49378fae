#include "nsctl/command.h"
#include "nsctl/record.h"
#include "nsctl/report_options.h"

static char *since;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("since", &since, "DURATION", "The period to report on (default: 7d)"),
    G_OPTION_ENTRY_NULL,
};

/* An entry for each timeline. No policy makes copies of subtasks, so `copied` is 0. Free with g_free. */
static NsReportWork *read_work(json_object *usage, const char *period, guint timelines)
{
    json_object *list = json_object_object_get(usage, period);
    NsReportWork *work = g_new0(NsReportWork, timelines + 1);
    for (size_t i = 0; i < ns_json_length(list); i++) {
        json_object *node = json_object_array_get_idx(list, i);
        uint64_t index = ns_json_count(node, "timeline");
        if (index < timelines)
            work[index] = (NsReportWork){ .useful = ns_json_real(node, "useful"),
                                          .lost = ns_json_real(node, "lost"),
                                          .staging = ns_json_real(node, "staging") };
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
    g_autofree NsReportWork *work = read_work(usage, "period", history->timelines->len);
    g_autofree NsReportWork *before = read_work(usage, "before", history->timelines->len);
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
