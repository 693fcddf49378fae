#include "planner/spans.h"

static int compare_ends(const void *left, const void *right, void *unused)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void ns_spans_init(NsSpanSet *set, void *owner)
{
    *set = (NsSpanSet){ .spans = g_tree_new_full(compare_ends, NULL, NULL, g_free), .owner = owner };
}

void ns_spans_clear(NsSpanSet *set)
{
    g_tree_unref(set->spans);
}

static NsSpan *span_from(const NsSpanSet *set, uint64_t unit)
{
    GTreeNode *node = g_tree_upper_bound(set->spans, &unit);
    return node ? g_tree_node_value(node) : NULL;
}

static void tell(NsSpanSet *set, const NsSpan *span, bool present)
{
    if (set->observer)
        set->observer(set, span, present);
}

static void insert(NsSpanSet *set, NsSpan span)
{
    NsSpan *kept = g_memdup2(&span, sizeof span);
    g_tree_insert(set->spans, &kept->end, kept);
    tell(set, kept, true);
}

static void drop(NsSpanSet *set, NsSpan span)
{
    g_tree_remove(set->spans, &span.end);
    tell(set, &span, false);
}

void ns_spans_add(NsSpanSet *set, NsSpan span)
{
    set->units += span.end - span.first;
    const NsSpan *before = g_tree_lookup(set->spans, &span.first);
    if (!span.attempt && before && !before->attempt) {
        span.first = before->first;
        drop(set, *before);
    }
    NsSpan *after = span_from(set, span.end);
    if (!span.attempt && after && !after->attempt && after->first == span.end) {
        after->first = span.first;
        tell(set, after, true);
    } else {
        insert(set, span);
    }
}

bool ns_spans_remove(NsSpanSet *set, uint64_t first, uint64_t end)
{
    NsSpan *holder = span_from(set, first);
    if (!holder || holder->first > first || holder->end < end)
        return false;
    set->units -= end - first;
    NsSpan before = *holder;
    before.end = first;
    holder->first = end;
    if (holder->first == holder->end)
        drop(set, *holder);
    else
        tell(set, holder, true);
    if (before.first < before.end)
        insert(set, before);
    return true;
}

const NsSpan *ns_spans_from(const NsSpanSet *set, uint64_t unit)
{
    return span_from(set, unit);
}

bool ns_spans_hold(const NsSpanSet *set, uint64_t first, uint64_t end)
{
    const NsSpan *holder = span_from(set, first);
    return holder && holder->first <= first && holder->end >= end;
}
