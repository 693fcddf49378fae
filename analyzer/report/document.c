/* The records of the nodes, the sites and the pool, which every page draws on. */
#include "analyzer/report/document.h"

#include "analyzer/peers.h"

#include <math.h>

NsSpellTally ns_core_times(const NsTimeline *timeline, double since, double until)
{
    NsSpellTally sum = { 0 };
    while (since < until) {
        NsFormerSize size = ns_timeline_size_after(timeline, since);
        NsSpellTally part = ns_tally_of(timeline, since, fmin(size.until, until));
        sum.uptime += size.cpus * part.uptime;
        sum.downtime += size.cpus * part.downtime;
        sum.announced += size.cpus * part.announced;
        sum.unobserved += size.cpus * part.unobserved;
        since = size.until;
    }
    return sum;
}

static NsRecord *record_node(NsDocument *document, guint index)
{
    const NsTimeline *timeline = g_ptr_array_index(document->history->timelines, index);
    const NsReportWork *work = document->report->work;
    NsRecord *node = g_new(NsRecord, 1);
    *node = (NsRecord){ .name = timeline->name,
                        .nodes = 1,
                        .cpus = timeline->cpus,
                        .whole = ns_tally_of(timeline, -INFINITY, document->until),
                        .period = ns_tally_of(timeline, document->after, document->until),
                        .timeline = timeline,
                        .site = timeline->site };
    node->cost =
        ns_core_times(timeline, document->after, document->until).downtime + (work ? work[index].lost : 0);
    NsSpell spell = { .cause = NS_CAUSE_UNOBSERVED };
    for (NsSpells spells = ns_spells_of(timeline, document->until); ns_spells_next(&spells, &spell);)
        document->first = MIN(document->first, spell.start);
    node->state = ns_cause_name(ns_cause_kind(spell.cause) == NS_SPELL_UP ? NS_CAUSE_NONE : spell.cause);
    node->down_for = ns_cause_is_failure(spell.cause) ? spell.end - spell.start : 0;
    return node;
}

static void join(NsRecord *group, NsRecord *node)
{
    g_ptr_array_add(group->members, node);
    group->nodes++;
    group->cpus += node->cpus;
    group->cost += node->cost;
    ns_tally_add(&group->whole, &node->whole);
    ns_tally_add(&group->period, &node->period);
}

static void free_site(void *site)
{
    g_ptr_array_unref(((NsRecord *)site)->members);
    g_free(site);
}

static void record_nodes(NsDocument *document)
{
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    for (guint index = 0; index < document->history->timelines->len; index++) {
        NsRecord *node = record_node(document, index);
        join(&document->pool, node);
        if (!node->site)
            continue;
        NsRecord *site = g_hash_table_lookup(sites, node->site);
        if (!site) {
            site = g_new(NsRecord, 1);
            *site = (NsRecord){ .name = node->site, .members = g_ptr_array_new() };
            g_hash_table_insert(sites, (void *)node->site, site);
            g_ptr_array_add(document->sites, site);
        }
        join(site, node);
        node->site_record = site;
    }
}

static void estimate_all(GPtrArray *records, double horizon, NsGammas *gammas)
{
    for (guint i = 0; i < records->len; i++) {
        NsRecord *record = g_ptr_array_index(records, i);
        record->estimate = ns_estimate(&record->whole, horizon, gammas);
    }
}

static void borrow_from_pool(GPtrArray *nodes)
{
    g_autofree NsExposure *failing = g_new(NsExposure, nodes->len);
    g_autofree NsExposure *mending = g_new(NsExposure, nodes->len);
    for (guint i = 0; i < nodes->len; i++) {
        const NsSpellTally *tally = &((NsRecord *)g_ptr_array_index(nodes, i))->whole;
        failing[i] = (NsExposure){ tally->failures, tally->uptime };
        mending[i] = (NsExposure){ tally->repairs, tally->downtime };
    }
    NsPrior of_failing;
    NsPrior of_mending;
    ns_prior_fit(&of_failing, failing, nodes->len);
    ns_prior_fit(&of_mending, mending, nodes->len);
    for (guint i = 0; i < nodes->len; i++) {
        NsRecord *node = g_ptr_array_index(nodes, i);
        node->borrowed_mtbf = ns_interval_inverse(ns_prior_rate(&of_failing, failing[i]));
        node->borrowed_mttr = 1 / ns_prior_rate(&of_mending, mending[i]).value;
        node->borrowed_availability = 1 / (1 + node->borrowed_mttr / node->borrowed_mtbf.value);
    }
}

/* The first half of the history is for learning only. */
static void forecast(NsDocument *document)
{
    double horizon = document->report->horizon;
    NsBacktest test = { .from = (document->first + document->until) / 2, .horizons = { horizon } };
    g_autoptr(NsForecaster) forecaster = ns_backtest(document->history, &test, &document->score);
    for (guint i = 0; i < document->pool.members->len; i++) {
        NsRecord *node = g_ptr_array_index(document->pool.members, i);
        node->survival = ns_forecaster_survival(forecaster, i, document->until, horizon);
    }
}

static char *headline_of(const NsDocument *document)
{
    if (!document->pool.nodes)
        return g_strdup("No node has been observed.");
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autoptr(GDateTime) end = g_date_time_new_from_unix_local((gint64)CLAMP(document->until, -1e12, 1e12));
    GString *line = g_string_new(NULL);
    g_string_printf(
        line, "%s and %s in the %s from %s to %s %s.", ns_phrase_count(document->pool.nodes, "node").text,
        ns_phrase_count(document->pool.period.failures, "failure").text,
        ns_phrase_duration(document->until - document->since).text, ns_phrase_time(document->since).text,
        ns_phrase_time(document->until).text, g_date_time_get_timezone_abbreviation(end ? end : now));
    if (document->first < document->since)
        g_string_append_printf(line, " Estimates, forecasts and the week use the whole history, of %s.",
                               ns_phrase_duration(document->until - document->first).text);
    if (!document->pool.cpus)
        g_string_append(line, " Cores are unknown, so a node counts as one.");
    return g_string_free(line, FALSE);
}

NsDocument *ns_document_new(const NsReport *report)
{
    NsDocument *document = g_new(NsDocument, 1);
    *document = (NsDocument){ .report = report,
                              .history = report->history,
                              .first = report->history->until,
                              .until = report->history->until,
                              .after = report->since,
                              .pool.members = g_ptr_array_new_with_free_func(g_free),
                              .sites = g_ptr_array_new_with_free_func(free_site),
                              .tables = g_ptr_array_new_with_free_func(ns_table_free) };
    record_nodes(document);
    document->since = CLAMP(report->since, document->first, document->until);
    NsGammas gammas = { 0 };
    estimate_all(document->pool.members, report->horizon, &gammas);
    estimate_all(document->sites, report->horizon, &gammas);
    document->pool.estimate = ns_estimate(&document->pool.whole, report->horizon, &gammas);
    borrow_from_pool(document->pool.members);
    forecast(document);
    g_autofree char *subject = ns_phrase_printable(report->subject ? report->subject : "the pool");
    document->title = g_strconcat("Reliability of ", subject, NULL);
    document->headline = headline_of(document);
    return document;
}

void ns_document_free(NsDocument *document)
{
    g_ptr_array_unref(document->tables);
    g_ptr_array_unref(document->sites);
    g_ptr_array_unref(document->pool.members);
    g_free(document->title);
    g_free(document->headline);
    g_free(document);
}

NsTable *ns_document_add(NsDocument *document, const NsTable *form)
{
    NsTable *table = ns_table_new(form);
    g_ptr_array_add(document->tables, table);
    return table;
}
