#include "planner/policy_quota.h"

#include "planner/policy_timing.h"

#include <math.h>

#define BISECTIONS 60
#define LEAST_ROUND 16 /* overheads: a shorter round costs more than fresh estimates gain */

typedef struct {
    uint64_t left, block;
} Quota;

typedef struct {
    Node *node;
    Timing timing;
    double cap;  /* units a block */
    double busy; /* seconds until its slots have ended what they run of the step, on average */
} Member;

void quotas_init(Quotas *quotas)
{
    *quotas = (Quotas){ g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void quotas_clear(Quotas *quotas)
{
    g_hash_table_unref(quotas->by_node);
}

static double busy_time(const Step *step, const Node *node, double now)
{
    double seconds = 0;
    for (const GList *each = node->attempts.head; each; each = each->next)
        if (((const Attempt *)each->data)->step == step)
            seconds += prospect_of(each->data, now).rest;
    return seconds / node->slots;
}

/* A node that has not been timed counts as the slowest that has, because too large a quota holds all up. */
static void doubt_untimed(const Step *step, GArray *members)
{
    double slowest = 0;
    for (guint i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        if (timing_is_known(step, member->node))
            slowest = fmax(slowest, member->timing.per_unit);
    }
    for (guint i = 0; i < members->len; i++) {
        Member *member = &g_array_index(members, Member, i);
        if (!timing_is_known(step, member->node))
            member->timing.per_unit = fmax(member->timing.per_unit, slowest);
    }
}

static GArray *list_members(const Step *step, double now)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    for (NsNodeId id = 1; id <= g_hash_table_size(step->planner->nodes); id++) {
        Node *node = planner_node(step->planner, id);
        if (!pairing_may_run(step, node))
            continue;
        Member member = { node, timing_of(step, node),
                          timing_cap(step, node, (double)step_waiting(step), now),
                          busy_time(step, node, now) };
        g_array_append_val(members, member);
    }
    doubt_untimed(step, members);
    return members;
}

static double block_time(const Member *member)
{
    return member->timing.overhead + member->cap * member->timing.per_unit;
}

/* By one slot, in blocks that each pay the overhead. */
static double units_within(const Member *member, double seconds)
{
    double free_time = fmax(seconds - member->busy, 0);
    double blocks = floor(free_time / block_time(member));
    double rest = free_time - blocks * block_time(member) - member->timing.overhead;
    return blocks * member->cap + floor(fmax(rest, 0) / member->timing.per_unit);
}

static double all_units_within(const GArray *members, double seconds)
{
    double units = 0;
    for (guint i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        units += member->node->slots * units_within(member, seconds);
    }
    return units;
}

/* The dissertation's N equations "all finish together" have this one unknown. */
static double finish_time(const GArray *members, double units)
{
    double early = 0;
    double late = block_time(&g_array_index(members, Member, 0));
    while (all_units_within(members, late) < units)
        late *= 2;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (early + late) / 2;
        if (all_units_within(members, middle) < units)
            early = middle;
        else
            late = middle;
    }
    return late;
}

static int compare_block_times(const void *left, const void *right)
{
    return COMPARE(block_time(left), block_time(right));
}

/* As long as the median node's longest block, and no more than half of the time that is left. */
static double round_time(GArray *members, double whole)
{
    g_array_sort(members, compare_block_times);
    const Member *median = &g_array_index(members, Member, members->len / 2);
    double least = LEAST_ROUND * median->timing.overhead;
    double seconds = fmin(block_time(median), whole / 2 < least ? whole : whole / 2);
    double slots = 0;
    for (guint i = 0; i < members->len; i++)
        slots += g_array_index(members, Member, i).node->slots;
    /* Units may be so long that such a round would leave most slots without one. */
    return all_units_within(members, seconds) < slots ? fmin(finish_time(members, slots), whole) : seconds;
}

void quotas_share_out(Quotas *quotas, Step *step, bool one_round, double now)
{
    g_autoptr(GArray) members = list_members(step, now);
    double seconds = finish_time(members, (double)step_waiting(step));
    if (one_round)
        seconds = round_time(members, seconds);
    g_hash_table_remove_all(quotas->by_node);
    quotas->reserved = 0;
    for (guint i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        double units = units_within(member, seconds);
        if (units < 1)
            continue;
        Quota quota = { (uint64_t)units * member->node->slots,
                        (uint64_t)ceil(units / ceil(units / member->cap)) };
        g_hash_table_insert(quotas->by_node, member->node, g_memdup2(&quota, sizeof quota));
        quotas->reserved += quota.left;
        if (step->id)
            pairing_get(step, member->node); /* so that the step hears of its leaving */
    }
}

uint64_t quotas_take(Quotas *quotas, const Node *node, uint64_t available)
{
    Quota *quota = g_hash_table_lookup(quotas->by_node, node);
    if (!quota)
        return 0;
    uint64_t units = MIN(quota->left, quota->block);
    units = MIN(units, available);
    quota->left -= units;
    quotas->reserved -= units;
    return units;
}

static bool is_running(const Step *step, const Node *node)
{
    const GList *each = node->attempts.head;
    while (each && ((const Attempt *)each->data)->step != step)
        each = each->next;
    return each != NULL;
}

bool quotas_review(Quotas *quotas, const Step *step, const Node *node)
{
    const Quota *quota = g_hash_table_lookup(quotas->by_node, node);
    if (!quota || (pairing_may_run(step, node) && (quota->left || is_running(step, node))))
        return false;
    quotas->reserved -= quota->left;
    return g_hash_table_remove(quotas->by_node, node);
}
