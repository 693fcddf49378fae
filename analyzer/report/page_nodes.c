/* The estimates of the pool, its sites and its nodes. */
#include "analyzer/report/document.h"

#define AT(member) offsetof(NsRecord, member)
#define BRIEF (NS_FIELD_INTERVAL | NS_FIELD_BRIEF)

/* What all three have. Only the pool has room to show people the figures that are marked DETAIL. */
/* clang-format off */
#define ESTIMATES(DETAIL) \
    { "cpus", DETAIL("Cores"), NS_AS_COUNT, AT(cpus), NS_FIELD_NONZERO }, \
    { "failures", "Failures", NS_AS_COUNT, AT(whole.failures) }, \
    { "repairs", NULL, NS_AS_COUNT, AT(whole.repairs) }, \
    { "uptime", NULL, NS_AS_DURATION, AT(whole.uptime) }, \
    { "downtime", NULL, NS_AS_DURATION, AT(whole.downtime) }, \
    { "unobserved", NULL, NS_AS_DURATION, AT(whole.unobserved) }, \
    { "mtbf", "MTBF", NS_AS_DURATION, AT(estimate.mtbf), NS_FIELD_INTERVAL }, \
    { "mttr", "MTTR", NS_AS_DURATION, AT(estimate.mttr), BRIEF }, \
    { "availability", "Availability", NS_AS_SHARE, AT(estimate.availability), BRIEF }, \
    { "announced", "Announced", NS_AS_DURATION, AT(whole.announced), NS_FIELD_RARE }, \
    { "lambda", DETAIL("Failure rate, lambda"), NS_AS_RATE, AT(estimate.lambda), NS_FIELD_INTERVAL }, \
    { "mu", DETAIL("Repair rate, mu"), NS_AS_RATE, AT(estimate.mu), NS_FIELD_INTERVAL }, \
    { "p_stay", DETAIL("Up throughout"), NS_AS_SHARE, AT(estimate.stay), NS_FIELD_INTERVAL }, \
    { "p_up_down", DETAIL("Up now, down then"), NS_AS_SHARE, AT(estimate.up_down), NS_FIELD_INTERVAL }, \
    { "p_down_up", DETAIL("Down now, up then"), NS_AS_SHARE, AT(estimate.down_up), NS_FIELD_INTERVAL }
/* clang-format on */
#define SHOWN(title) title
#define HIDDEN(title) NULL

static const NsField pool_fields[] = {
    { "nodes", "Nodes", NS_AS_COUNT, AT(nodes) },
    ESTIMATES(SHOWN),
    { "cost", NULL, NS_AS_CORE_TIME, AT(cost) },
    { NULL },
};

static const NsField site_fields[] = {
    { "name", "Site", NS_AS_NAME, AT(name) },
    { "nodes", "Nodes", NS_AS_COUNT, AT(nodes) },
    ESTIMATES(HIDDEN),
    { "cost", "Cost", NS_AS_CORE_TIME, AT(cost) },
    { NULL },
};

static const NsField node_fields[] = {
    { "name", "Node", NS_AS_NAME, AT(name) },
    { "site", "Site", NS_AS_NAME, AT(site), NS_FIELD_WIDE },
    { "state", "State", NS_AS_WORDS, AT(state) },
    ESTIMATES(HIDDEN),
    { "borrowed_mtbf", "Borrowed MTBF", NS_AS_DURATION, AT(borrowed_mtbf), BRIEF },
    { "borrowed_mttr", NULL, NS_AS_DURATION, AT(borrowed_mttr) },
    { "borrowed_availability", NULL, NS_AS_SHARE, AT(borrowed_availability) },
    { "survival", "Forecast", NS_AS_SHARE, AT(survival) },
    { "cost", "Cost", NS_AS_CORE_TIME, AT(cost) },
    { NULL },
};

static int by_cost(const void *left, const void *right)
{
    const NsRecord *a = *(NsRecord *const *)left;
    const NsRecord *b = *(NsRecord *const *)right;
    int order = ns_larger_first(a->cost, b->cost);
    return order ? order : ns_larger_first((double)a->whole.failures, (double)b->whole.failures);
}

void ns_page_nodes(NsDocument *document)
{
    NsShortText horizon = ns_phrase_duration(document->report->horizon);

    NsTable *pool = ns_document_add(document, &(NsTable){ "pool", "The pool", pool_fields, .single = true });
    g_ptr_array_add(pool->rows, &document->pool);
    ns_table_say(pool,
                 "The two-state model of an average node, with 95%% intervals. Its chances look %s ahead.",
                 horizon.text);
    ns_table_show(pool, NULL, 1);

    NsTable *sites = ns_document_add(document, &(NsTable){ "sites", "Sites", site_fields });
    g_ptr_array_extend(sites->rows, document->sites, NULL, NULL);
    ns_table_show(sites, by_cost, 15);

    NsTable *nodes =
        ns_document_add(document, &(NsTable){ "nodes", "Nodes", node_fields, .chart = ns_chart_timelines });
    g_ptr_array_extend(nodes->rows, document->pool.members, NULL, NULL);
    ns_table_say(nodes,
                 "The costliest in the period come first. The borrowed MTBF leans on the pool where a node's "
                 "own record is "
                 "thin. The forecast is the chance of staying up for the next %s.",
                 horizon.text);
    ns_table_show(nodes, by_cost, 32);
}
