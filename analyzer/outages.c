/* Failures that follow each other closely form a burst. Each burst, and each pair of nodes that shares small
 * bursts, is tested against independent Poisson failures, with Bonferroni's bound on false alarms. */
#include "analyzer/outages.h"

#include "analyzer/peers.h"
#include "common/sort.h"

#include <math.h>

#define NEARLY_ALL 0.8
#define LEAST_NODES 3
#define LEAST_EXCESS 3 /* times the number expected, so that a large pool's busy hours are no outages */
#define MOST_PAIRED 8  /* failures in a burst whose pairs are counted; it keeps the cost linear */

typedef struct {
    double start, end;
    guint node;
    bool back; /* it ended in a repair */
} Failure;

typedef struct {
    guint failures;
    double uptime;
    guint burst;  /* the latest that it was counted in, plus 1 */
    guint leader; /* among its companions */
    guint times;
} Node;

typedef struct {
    const NsHistory *history;
    GArray *failures; /* by start */
    Node *nodes;
    double rate;   /* of failures in the whole pool */
    double link;   /* the longest gap within a burst */
    double window; /* what "at once" may hide: the link, or the time between a log's probes */
    GArray *pairs; /* guint64: two nodes, once for each time that they failed at once */
} Search;

static void collect_failures(Search *search, double since)
{
    const NsHistory *history = search->history;
    double first = history->until;
    for (guint index = 0; index < history->timelines->len; index++) {
        Node *node = &search->nodes[index];
        NsSpells spells = ns_spells_of(g_ptr_array_index(history->timelines, index), history->until);
        node->leader = index;
        for (NsSpell spell; ns_spells_next(&spells, &spell);) {
            if (spell.kind == NS_SPELL_UP && spell.end > since) {
                node->uptime += spell.end - MAX(spell.start, since);
                first = MIN(first, MAX(spell.start, since));
            } else if (ns_spell_is_failure(&spell) && spell.start > since) {
                Failure failure = { spell.start, spell.end, index, spell.after == NS_SPELL_UP };
                g_array_append_val(search->failures, failure);
                node->failures++;
            }
        }
    }
    ns_sort_by_number(search->failures);
    search->rate = search->failures->len / (history->until - first);
}

/* Sorts the numbers. 0 if there are none. */
static double quantile(GArray *numbers, double share)
{
    ns_sort_by_number(numbers);
    return numbers->len ? g_array_index(numbers, double, (guint)(share * numbers->len)) : 0;
}

static double median_length(const Failure *failures, guint count)
{
    g_autoptr(GArray) lengths = g_array_sized_new(FALSE, FALSE, sizeof(double), count);
    for (guint i = 0; i < count; i++) {
        double length = failures[i].end - failures[i].start;
        g_array_append_val(lengths, length);
    }
    return quantile(lengths, 0.5);
}

/* Both scales come from the log itself. A link is short beside the usual gap between failures, and beside the
 * usual down spell. In a log of probes, neither a gap nor a down spell is shorter than the probes' period. */
static void choose_scales(Search *search)
{
    const Failure *failures = (const Failure *)search->failures->data;
    guint count = search->failures->len;
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 1; i < count; i++) {
        double gap = failures[i].start - failures[i - 1].start;
        if (gap > 0)
            g_array_append_val(gaps, gap);
    }
    double mean_gap = count / search->rate / (gaps->len + 1);
    double down = median_length(failures, count);
    search->link = fmin(mean_gap / 10, down / 2);
    search->window = fmax(search->link, down > 0 ? fmin(quantile(gaps, 0.1), down) : quantile(gaps, 0.1));
}

static bool is_excess(guint count, double mean, double trials)
{
    return count >= LEAST_EXCESS * mean && ns_is_beyond_chance(count, mean, trials);
}

static void note_pairs(Search *search, const Failure *burst, guint count)
{
    for (guint a = 0; a < count; a++) {
        for (guint b = a + 1; b < count && burst[b].start - burst[a].start <= search->link; b++) {
            guint64 pair =
                (guint64)MIN(burst[a].node, burst[b].node) << 32 | MAX(burst[a].node, burst[b].node);
            if (burst[a].node != burst[b].node)
                g_array_append_val(search->pairs, pair);
        }
    }
}

static NsOutage describe_burst(const Search *search, const Failure *burst, guint count, GArray *nodes)
{
    NsOutage outage = { burst->start, median_length(burst, count), g_array_copy(nodes) };
    double reach = 2 * fmax(burst[count - 1].start - burst->start, fmin(search->link, outage.length / 20));
    guint back_together = 0;
    for (guint i = 0; i < count; i++) {
        const NsTimeline *timeline = g_ptr_array_index(search->history->timelines, burst[i].node);
        double length = burst[i].end - burst[i].start;
        outage.core_time += length * ns_timeline_size_after(timeline, outage.start).cpus;
        outage.site = i == 0 || outage.site == timeline->site ? timeline->site : NULL;
        back_together += burst[i].back && fabs(length - outage.length) <= reach;
    }
    outage.together = back_together >= NEARLY_ALL * count;
    return outage;
}

static void find_outages(Search *search, GArray *outages)
{
    const Failure *failures = (const Failure *)search->failures->data;
    guint total = search->failures->len;
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint first = 0, end = 0; first < total; first = end) {
        g_array_set_size(nodes, 0);
        do {
            Node *node = &search->nodes[failures[end].node];
            if (node->burst != first + 1)
                g_array_append_val(nodes, failures[end].node);
            node->burst = first + 1;
        } while (++end < total && failures[end].start - failures[end - 1].start <= search->link);
        double expected = search->rate * (failures[end - 1].start - failures[first].start + search->window);
        if (nodes->len >= LEAST_NODES && is_excess(nodes->len - 1, expected, total)) {
            NsOutage outage = describe_burst(search, failures + first, end - first, nodes);
            g_array_append_val(outages, outage);
        }
        if (end - first <= MOST_PAIRED)
            note_pairs(search, failures + first, end - first);
    }
}

/* The number of outages that start at `time` or before. */
static guint outages_until(const GArray *outages, double time)
{
    guint low = 0;
    for (guint high = outages->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(outages, NsOutage, middle).start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void count_nodes_up(const NsHistory *history, GArray *outages)
{
    g_autofree int *changes = g_new0(int, outages->len + 1);
    for (guint index = 0; outages->len && index < history->timelines->len; index++) {
        NsSpells spells = ns_spells_of(g_ptr_array_index(history->timelines, index), history->until);
        for (NsSpell spell; ns_spells_next(&spells, &spell);) {
            if (spell.kind == NS_SPELL_UP) {
                changes[outages_until(outages, spell.start)]++;
                changes[outages_until(outages, spell.end)]--;
            }
        }
    }
    int up = 0;
    for (guint i = 0; i < outages->len; i++) {
        NsOutage *outage = &g_array_index(outages, NsOutage, i);
        up += changes[i];
        outage->up = MAX((guint)up, outage->nodes->len);
        outage->observer = outage->together && 2 * outage->nodes->len > outage->up;
    }
}

static guint leader_of(Node *nodes, guint node)
{
    while (nodes[node].leader != node)
        node = nodes[node].leader = nodes[nodes[node].leader].leader;
    return node;
}

static int compare_pairs(const void *left, const void *right)
{
    guint64 a = *(const guint64 *)left;
    guint64 b = *(const guint64 *)right;
    return (a > b) - (a < b);
}

static void join_companions(Search *search)
{
    g_array_sort(search->pairs, compare_pairs);
    const guint64 *pairs = (const guint64 *)search->pairs->data;
    Node *nodes = search->nodes;
    double count = search->history->timelines->len;
    for (guint first = 0, end = 0; first < search->pairs->len; first = end) {
        while (end < search->pairs->len && pairs[end] == pairs[first])
            end++;
        guint a = (guint)(pairs[first] >> 32);
        guint b = (guint)pairs[first];
        guint times = end - first;
        double expected = 2 * search->window * nodes[a].failures * nodes[b].failures /
                          fmin(nodes[a].uptime, nodes[b].uptime);
        /* The first time is not counted: one shared outage does not make a habit. */
        if (is_excess(times - 1, expected, count * (count - 1) / 2)) {
            a = leader_of(nodes, a);
            b = leader_of(nodes, b);
            nodes[b].leader = a;
            nodes[a].times = MAX(times, MAX(nodes[a].times, nodes[b].times));
        }
    }
}

static void list_companions(Search *search, GArray *companions)
{
    guint count = search->history->timelines->len;
    g_autofree GArray **members = g_new0(GArray *, count);
    for (guint node = 0; node < count; node++) {
        guint leader = leader_of(search->nodes, node);
        if (!search->nodes[leader].times)
            continue;
        if (!members[leader]) {
            members[leader] = g_array_new(FALSE, FALSE, sizeof(guint));
            NsCompanions group = { members[leader], search->nodes[leader].times };
            g_array_append_val(companions, group);
        }
        g_array_append_val(members[leader], node);
    }
}

NsShared ns_shared_find(const NsHistory *history, double since)
{
    NsShared shared = { g_array_new(FALSE, FALSE, sizeof(NsOutage)),
                        g_array_new(FALSE, FALSE, sizeof(NsCompanions)) };
    g_autoptr(GArray) failures = g_array_new(FALSE, FALSE, sizeof(Failure));
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autofree Node *nodes = g_new0(Node, history->timelines->len);
    Search search = { history, failures, nodes, .pairs = pairs };
    collect_failures(&search, since);
    if (!failures->len || !isfinite(search.rate))
        return shared;
    choose_scales(&search);
    find_outages(&search, shared.outages);
    count_nodes_up(history, shared.outages);
    join_companions(&search);
    list_companions(&search, shared.companions);
    return shared;
}

void ns_shared_clear(NsShared *shared)
{
    for (guint i = 0; i < shared->outages->len; i++)
        g_array_unref(g_array_index(shared->outages, NsOutage, i).nodes);
    for (guint i = 0; i < shared->companions->len; i++)
        g_array_unref(g_array_index(shared->companions, NsCompanions, i).nodes);
    g_array_unref(shared->outages);
    g_array_unref(shared->companions);
}
