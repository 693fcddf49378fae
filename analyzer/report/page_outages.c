/* Nodes that go down together. */
#include "analyzer/outages.h"
#include "analyzer/report/document.h"

typedef struct {
    double start, length, cost;
    uint64_t count, up;
    const char *site;
    bool together, observer;
    GPtrArray *names;
} Outage;

typedef struct {
    uint64_t times;
    GPtrArray *names;
} Companions;

#define AT(member) offsetof(Outage, member)

static const NsField outage_fields[] = {
    { "start", "Start", NS_AS_TIME, AT(start) },
    { "length", "Length", NS_AS_DURATION, AT(length) },
    { "failed", "Failed", NS_AS_COUNT, AT(count) },
    { "up", "Of", NS_AS_COUNT, AT(up) },
    { "cost", "Cost", NS_AS_CORE_TIME, AT(cost) },
    { "site", "Site", NS_AS_NAME, AT(site) },
    { "together", "Back at once", NS_AS_FLAG, AT(together) },
    { "observer", "Observer?", NS_AS_FLAG, AT(observer) },
    { "nodes", "Nodes", NS_AS_NAMES, AT(names) },
    { NULL },
};

static const NsField companion_fields[] = {
    { "times", "Times", NS_AS_COUNT, offsetof(Companions, times) },
    { "nodes", "Nodes", NS_AS_NAMES, offsetof(Companions, names) },
    { NULL },
};

static GPtrArray *names_of(NsTable *table, const NsHistory *history, const GArray *nodes)
{
    GPtrArray *names = ns_table_list(table);
    for (guint i = 0; i < nodes->len; i++) {
        const NsTimeline *timeline = g_ptr_array_index(history->timelines, g_array_index(nodes, guint, i));
        g_ptr_array_add(names, timeline->name);
    }
    return names;
}

static int by_size(const void *left, const void *right)
{
    return ns_larger_first((double)(*(Outage *const *)left)->count, (double)(*(Outage *const *)right)->count);
}

static int by_times(const void *left, const void *right)
{
    return ns_larger_first((double)(*(Companions *const *)left)->times,
                           (double)(*(Companions *const *)right)->times);
}

static void add_outages(NsDocument *document, const GArray *outages)
{
    NsTable *table = ns_document_add(document, &(NsTable){ "outages", "Shared outages", outage_fields });
    uint64_t failures = 0;
    guint of_observer = 0;
    for (guint i = 0; i < outages->len; i++) {
        const NsOutage *found = &g_array_index(outages, NsOutage, i);
        Outage outage = { .start = found->start,
                          .length = found->length,
                          .cost = found->core_time,
                          .count = found->nodes->len,
                          .up = found->up,
                          .site = found->site,
                          .together = found->together,
                          .observer = found->observer,
                          .names = names_of(table, document->history, found->nodes) };
        ns_table_add(table, &outage, sizeof outage);
        failures += outage.count;
        of_observer += outage.observer;
    }
    if (!outages->len)
        ns_table_say(table, "At no moment did more nodes fail than chance explains.");
    else
        ns_table_say(table, "%s took more nodes at once than chance explains: %s of all failures.",
                     ns_phrase_count(outages->len, "outage").text,
                     ns_phrase_share((double)failures / (double)document->pool.period.failures).text);
    if (of_observer)
        ns_table_say(table,
                     "In %s, most nodes went at once and came back at once. That looks like the "
                     "observer's own outage; if it was, those failures are not the nodes'.",
                     ns_count_text(of_observer).text);
    ns_table_show(table, by_size, 10);
}

static void add_companions(NsDocument *document, const GArray *groups)
{
    NsTable *table = ns_document_add(document, &(NsTable){ "companions", NULL, companion_fields });
    for (guint i = 0; i < groups->len; i++) {
        const NsCompanions *found = &g_array_index(groups, NsCompanions, i);
        Companions group = { found->times, names_of(table, document->history, found->nodes) };
        ns_table_add(table, &group, sizeof group);
    }
    if (groups->len)
        ns_table_say(table,
                     "These nodes fail together again and again. Look for what they share, such as power "
                     "or a switch.");
    ns_table_show(table, by_times, 5);
}

void ns_page_outages(NsDocument *document)
{
    g_auto(NsShared) shared = ns_shared_find(document->history, document->after);
    add_outages(document, shared.outages);
    add_companions(document, shared.companions);
}
