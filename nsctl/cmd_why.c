#include "common/quote.h"
#include "nsctl/command.h"
#include "nsctl/show.h"

#include <stdio.h>

#define LINES_SHOWN 10

static char *limit;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("limit", &limit, "N", "Show up to this many failures, and as many setbacks (default: 10)"),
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
        printf("  unit%s %s on %s: %s", one ? "" : "s", ns_json_text(attempt, "unit"),
               ns_json_text(attempt, "node"), ns_json_text(attempt, "message"));
        if (ns_json_real(attempt, "elapsed") > 0)
            printf(", after %s", ns_duration_text(ns_json_real(attempt, "elapsed")).text);
        putchar('\n');
        show_printed(attempt, "stdout");
        show_printed(attempt, "stderr");
    }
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
    .summary = "Explain why a job waits or failed, with what failed attempts printed",
    .examples = "  nsctl why last\n"
                "  nsctl why --json --limit 1000 12\n",
    .takes = NS_TAKES_JOB,
    .options = { options },
    .run = run,
};
