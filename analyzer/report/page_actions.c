/* Which nodes to repair, and what each has cost. */
#include "analyzer/peers.h"
#include "analyzer/report/document.h"

#include <math.h>

#define LEAST_SITE 5 /* nodes, for a site to be its nodes' peers */
#define OVERDUE 3    /* mean repairs; an exponential repair takes longer one time in twenty */

typedef struct {
    const char *name, *site, *why;
    double cost;
    bool fails_often, still_down;
    const char *state;
    uint64_t failures;
    double expected, p_value, down_for;
} Action;

#define AT(member) offsetof(Action, member)

static const NsField fields[] = {
    { "name", "Node", NS_AS_NAME, AT(name) },           { "site", "Site", NS_AS_NAME, AT(site) },
    { "cost", "Cost", NS_AS_CORE_TIME, AT(cost) },      { "why", "Why", NS_AS_WORDS, AT(why) },
    { "state", NULL, NS_AS_WORDS, AT(state) },          { "fails_often", NULL, NS_AS_FLAG, AT(fails_often) },
    { "failures", NULL, NS_AS_COUNT, AT(failures) },    { "expected", NULL, NS_AS_NUMBER, AT(expected) },
    { "p_value", NULL, NS_AS_NUMBER, AT(p_value) },     { "still_down", NULL, NS_AS_FLAG, AT(still_down) },
    { "down_for", NULL, NS_AS_DURATION, AT(down_for) }, { NULL },
};

static NsExposure exposure_of_peers(const NsDocument *document, const NsRecord *node)
{
    const NsRecord *site = node->site_record;
    const NsSpellTally *all = site && site->nodes >= LEAST_SITE ? &site->period : &document->pool.period;
    return (NsExposure){ all->failures - node->period.failures, all->uptime - node->period.uptime };
}

/* Without the open spells, so that a dead node does not set its own standard. 0 if none has ended. */
static double mean_repair(const NsRecord *pool)
{
    double downtime = pool->whole.downtime;
    for (guint i = 0; i < pool->members->len; i++)
        downtime -= ((const NsRecord *)g_ptr_array_index(pool->members, i))->down_for;
    return pool->whole.repairs ? fmax(downtime, 0) / (double)pool->whole.repairs : 0;
}

/* A node that is often away for long is judged by its own habit. */
static bool is_overdue(const NsRecord *node, double usual)
{
    if (node->whole.repairs)
        usual = fmax(usual, (node->whole.downtime - node->down_for) / (double)node->whole.repairs);
    return node->down_for > OVERDUE * usual;
}

/* NULL unless the pool itself keeps work from the node. */
static const char *name_hold(const char *state)
{
    NsCause cause = ns_cause_named(state);
    if (cause == NS_CAUSE_QUARANTINED)
        return "in quarantine, because it breaks subtasks that other nodes can run";
    return cause == NS_CAUSE_UNHEALTHY ? "its health check fails" : NULL;
}

static const char *explain(NsTable *table, const Action *action)
{
    const char *hold = name_hold(action->state);
    const char *often = "";
    if (action->fails_often)
        often = ns_table_words(table, "%s where its peers would have %s%s",
                               ns_phrase_count(action->failures, "failure").text,
                               action->expected < 0.1 ? "under 0.1" : ns_phrase_number(action->expected).text,
                               action->still_down || hold ? "; " : "");
    if (hold)
        return ns_table_words(table, "%s%s", often, hold);
    if (!action->still_down)
        return often;
    return ns_table_words(table, "%sstill down after %s", often, ns_phrase_duration(action->down_for).text);
}

static int by_cost(const void *left, const void *right)
{
    return ns_larger_first((*(Action *const *)left)->cost, (*(Action *const *)right)->cost);
}

static void introduce(NsTable *table, const NsDocument *document, double cost)
{
    if (!table->rows->len) {
        ns_table_say(table, "Nothing to repair: no node is overdue, or clearly fails more than its peers.");
        return;
    }
    const char *what = document->report->work ? "downtime and lost work" : "downtime";
    ns_table_say(table, "Repair %s, which cost %s in %s", ns_phrase_count(table->rows->len, "node").text,
                 ns_phrase_core_time(cost).text, what);
    if (cost > 0)
        g_string_append_printf(table->lead, ": %s of the pool's loss",
                               ns_phrase_share(fmin(cost / document->pool.cost, 1)).text);
    g_string_append_c(table->lead, '.');
}

void ns_page_actions(NsDocument *document)
{
    NsTable *table = ns_document_add(document, &(NsTable){ "actions", "Actions", fields });
    const GPtrArray *nodes = document->pool.members;
    g_autofree double *p_values = g_new(double, nodes->len);
    for (guint i = 0; i < nodes->len; i++) {
        const NsRecord *node = g_ptr_array_index(nodes, i);
        p_values[i] = ns_excess_p_value((NsExposure){ node->period.failures, node->period.uptime },
                                        exposure_of_peers(document, node));
    }
    double threshold = ns_discovery_threshold(p_values, nodes->len);
    double usual_repair = mean_repair(&document->pool);
    double cost = 0;
    for (guint i = 0; i < nodes->len; i++) {
        const NsRecord *node = g_ptr_array_index(nodes, i);
        NsExposure peers = exposure_of_peers(document, node);
        Action action = { .name = node->name,
                          .site = node->site,
                          .state = node->state,
                          .cost = node->cost,
                          .fails_often = p_values[i] <= threshold,
                          .still_down = is_overdue(node, usual_repair),
                          .failures = node->period.failures,
                          .expected = (double)peers.events / peers.time * node->period.uptime,
                          .p_value = p_values[i],
                          .down_for = node->down_for };
        if (action.fails_often || action.still_down || name_hold(node->state)) {
            action.why = explain(table, &action);
            ns_table_add(table, &action, sizeof action);
            cost += action.cost;
        }
    }
    g_ptr_array_sort(table->rows, by_cost);
    introduce(table, document, cost);
    ns_table_show(table, NULL, 10);
}
