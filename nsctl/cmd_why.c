#include "common/quote.h"
#include "nsctl/command.h"
#include "nsctl/show.h"
#include "nsctl/show_plan.h"

#include <stdio.h>

#define LINES_SHOWN 10

static char *limit;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("limit", &limit, "N", "Show up to this many nodes, failures and setbacks (default: 10)"),
    G_OPTION_ENTRY_NULL,
};

static void show_printed(json_object *attempt, const char *stream)
{
    json_object *printed = json_object_object_get(attempt, stream);
    g_autoptr(GBytes) content = ns_json_content(printed);
    NsBytes tail = ns_bytes_of(content);
    if (!tail.size)
        return;
    g_autoptr(GString) text =
        g_string_new_len((const char *)tail.data, (gssize)(tail.size - (tail.data[tail.size - 1] == '\n')));
    for (size_t at = 0; at < text->len; at++)
        if (!text->str[at] || text->str[at] == '\t')
            text->str[at] = ' ';
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    guint count = g_strv_length(lines);
    if (count > LINES_SHOWN || tail.size < ns_json_count(printed, "size"))
        printf("    the end of its %s (%s):\n", stream, ns_size_text(ns_json_count(printed, "size")).text);
    else
        printf("    its %s:\n", stream);
    for (char **line = lines + (count - MIN(count, LINES_SHOWN)); *line; line++) {
        g_autofree char *quoted = ns_is_printable(*line) ? NULL : ns_quote(*line);
        printf("      %s\n", quoted ? quoted : *line);
    }
}

static void show_attempts(json_object *attempts, const char *title)
{
    if (ns_json_length(attempts))
        printf("\n%s\n", title);
    for (size_t i = 0; i < ns_json_length(attempts); i++) {
        json_object *attempt = json_object_array_get_idx(attempts, i);
        bool one = g_str_equal(ns_json_text(attempt, "first"), ns_json_text(attempt, "last"));
        printf("  %s %s on %s: %s",
               *ns_json_text(attempt, "step") ? "step"
               : one                          ? "unit"
                                              : "units",
               ns_json_text(attempt, "unit"), ns_json_text(attempt, "node"),
               ns_json_text(attempt, "message"));
        if (ns_json_real(attempt, "elapsed") > 0)
            printf(", after %s", ns_duration_text(ns_json_real(attempt, "elapsed")).text);
        putchar('\n');
        show_printed(attempt, "stdout");
        show_printed(attempt, "stderr");
    }
}

static void show_plan(json_object *status, json_object *plan, size_t most)
{
    uint64_t copies = ns_json_count(plan, "copies");
    uint64_t waiting = ns_json_count(plan, "waiting_nodes");
    if (json_object_object_get(status, "remaining"))
        printf("About %s to go, if no node fails.\n",
               ns_duration_text(ns_json_real(status, "remaining")).text);
    if (copies)
        printf("%s cop%s running on spare slots, in case a node fails or lags.\n", ns_count_text(copies).text,
               copies == 1 ? "y is" : "ies are");
    if (waiting)
        printf("%s node%s idle on purpose: the job should end sooner if what is left goes to others.\n",
               ns_count_text(waiting).text, waiting == 1 ? " is" : "s are");
    ns_show_plan_nodes(plan, most);
}

static bool run(const NsCall *call, GError **error)
{
    uint64_t most = 10;
    if (limit && !ns_parse_count("--limit", limit, 1, 10000, &most, error))
        return false;
    g_autoptr(json_object) answer = ns_client_query(call->client, "why", call->arguments[0], most, error);
    if (!answer || ns_show_json(call->json, answer))
        return answer != NULL;
    json_object *failures = json_object_object_get(answer, "failures");
    json_object *setbacks = json_object_object_get(answer, "setbacks");
    ns_show_job_title(answer);
    json_object *plan = json_object_object_get(answer, "plan");
    if (plan)
        show_plan(answer, plan, most);
    show_attempts(failures, "Failed:");
    show_attempts(setbacks, "Setbacks, the latest first:");
    const char *state = ns_json_text(answer, "state");
    if (g_str_equal(state, "failed") || g_str_equal(state, "cancelled"))
        printf("\n`nsctl retry %s` runs the units that are not done.\n", ns_json_text(answer, "id"));
    else if (!ns_json_length(failures) && !ns_json_length(setbacks) && !*ns_json_text(answer, "reason"))
        puts("Nothing has gone wrong.");
    return true;
}

const NsCommand ns_command_why = {
    .name = "why",
    .summary = "Explain how a job is being cut, or why it waits or failed",
    .examples = "  nsctl why last\n"
                "  nsctl why --json --limit 1000 12\n",
    .takes = NS_TAKES_JOB,
    .options = { options },
    .run = run,
};
