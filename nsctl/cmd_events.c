#include "common/cell.h"
#include "common/quote.h"
#include "nsctl/command.h"
#include "nsctl/history_options.h"
#include "nsctl/record.h"
#include "nsctl/show.h"

#include <math.h>

static char *since, *only;
static gboolean dry_run, past;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("since", &since, "DURATION", "List only the latest"),
    NS_OPTION_TEXT("of", &only, "NODE", "List only this node's"),
    NS_OPTION_FLAG("past", &past, "Forget only what is from before the nodes joined"),
    NS_OPTION_FLAG("dry-run", &dry_run, "Say what an import would do, and change nothing"),
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    const NsHistory *history;
    const NsTimeline *only; /* or NULL */
    double since;
    bool json;
    uint64_t count;
} Listing;

static const char *state_of(NsCause cause)
{
    NsSpellKind kind = ns_cause_kind(cause);
    return kind == NS_SPELL_UP ? "up" : kind == NS_SPELL_UNKNOWN ? "unknown" : "down";
}

static void print_json(const char *node, NsEvent event)
{
    g_autoptr(json_object) item = json_object_new_object();
    ns_json_set_text(item, "node", node);
    ns_json_set_real(item, "time", event.time);
    ns_json_set_text(item, "state", state_of(event.cause));
    ns_json_set_text(item, "cause", event.cause == NS_CAUSE_NONE ? NULL : ns_cause_name(event.cause));
    fputs(ns_json_print(item), stdout);
}

static void print_row(const char *node, NsEvent event)
{
    double milliseconds = round(event.time * 1000);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)floor(milliseconds / 1000));
    g_autofree char *second = date ? g_date_time_format(date, "%FT%T") : NULL;
    g_autofree char *quoted = ns_is_printable(node) ? NULL : ns_quote(node);
    ns_cell_write(quoted ? quoted : node, stdout);
    if (second)
        printf(",%s.%03.0fZ", second, milliseconds - floor(milliseconds / 1000) * 1000);
    else
        printf(",%.3f", event.time);
    printf(",%s,%s\n", state_of(event.cause), event.cause == NS_CAUSE_NONE ? "" : ns_cause_name(event.cause));
}

static void print_event(void *data, guint index, NsEvent event)
{
    Listing *listing = data;
    const NsTimeline *timeline = g_ptr_array_index(listing->history->timelines, index);
    if (event.time < listing->since || (listing->only && listing->only != timeline))
        return;
    if (listing->json && listing->count++)
        fputs(",\n", stdout);
    (listing->json ? print_json : print_row)(timeline->name, event);
}

static bool list(const NsCall *call, GError **error)
{
    double period = INFINITY;
    if (since && !ns_parse_duration("--since", since, &period, error))
        return false;
    g_autoptr(NsHistory) history = ns_record_fetch(call->client, error);
    if (!history)
        return false;
    Listing listing = { history, only ? g_hash_table_lookup(history->by_name, only) : NULL,
                        history->until - period, call->json };
    if (only && !listing.only)
        return ns_fail(error, NS_ERROR_USAGE, "--of: there is no node %s; `nsctl nodes` lists them", only);
    fputs(call->json ? "[" : "node,time,state,cause\n", stdout);
    ns_history_replay(history, print_event, &listing);
    fputs(call->json ? "]\n" : "", stdout);
    return true;
}

static bool import(const NsCall *call, GError **error)
{
    g_autoptr(NsHistory) log = ns_history_read(call->arguments[1], error);
    for (guint i = 0; log && i < log->notes->len; i++)
        ns_say("%s", (const char *)g_ptr_array_index(log->notes, i));
    g_autoptr(json_object) answer = log ? ns_record_import(call->client, log, dry_run, error) : NULL;
    if (!answer || ns_show_json(call->json, answer))
        return answer != NULL;
    uint64_t events = ns_json_count(answer, "events");
    uint64_t nodes = ns_json_count(answer, "nodes");
    uint64_t left_out = ns_json_count(answer, "left_out");
    ns_say("%s %s event%s of %s node%s",
           ns_json_count(answer, "changed") || !events ? (dry_run ? "would import" : "imported")
                                                       : "nothing has changed: the record has these",
           ns_count_text(events).text, ns_plural(events), ns_count_text(nodes).text, ns_plural(nodes));
    if (left_out)
        ns_say("left out %s event%s from after the log's end, the future, or since the node joined the pool",
               ns_count_text(left_out).text, ns_plural(left_out));
    if (ns_json_count(answer, "added"))
        ns_say("names that are new to the pool: %s", ns_count_text(ns_json_count(answer, "added")).text);
    if (ns_json_count(answer, "unfit"))
        ns_say("of those, names that no agent may take: %s",
               ns_count_text(ns_json_count(answer, "unfit")).text);
    return true;
}

static bool forget(const NsCall *call, GError **error)
{
    g_autoptr(json_object) answer =
        ns_client_query_nodes(call->client, "forget", call->arguments + 1, past != FALSE, error);
    if (answer)
        ns_show_json(call->json, answer);
    return answer != NULL;
}

static bool run(const NsCall *call, GError **error)
{
    const char *verb = call->arguments[0];
    bool importing = g_strcmp0(verb, "import") == 0;
    const char *for_import = dry_run ? "dry-run" : ns_history_option_given();
    if (verb && (since || only))
        return ns_fail(error, NS_ERROR_USAGE, "--since and --of are only for listing events");
    if (for_import && !importing)
        return ns_fail(error, NS_ERROR_USAGE, "--%s is only for `nsctl events import`", for_import);
    if (past && (!verb || importing))
        return ns_fail(error, NS_ERROR_USAGE, "--past is only for `nsctl events forget`");
    return (!verb ? list : importing ? import : forget)(call, error);
}

const NsCommand ns_command_events = {
    .name = "events",
    .summary = "List when the pool's nodes went up and down, as CSV, or import a log of their past",
    .examples = "  nsctl events --since 1d --of lab-3\n"
                "  nsctl events import outages.csv\n"
                "  sacctmgr -P show event | nsctl events import -\n"
                "  nsctl events forget lab-3 lab-4\n",
    .takes = NS_TAKES_IMPORT,
    .options = { options, ns_history_options },
    .run = run,
};
