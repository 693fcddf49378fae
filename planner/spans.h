/* A set of units as disjoint spans, so that a billion units cost what ten do. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t first, end; /* `end` is one past the last unit, and is what names the span */
    uint32_t tries;      /* used up so far */
    uint32_t node;       /* where it last failed, or 0 */
    uint64_t attempt;    /* that failure, or 0. Only spans with 0 merge. */
} NsSpan;

typedef struct NsSpanSet NsSpanSet;

/* Told of each span that appears, changes or goes, so that a copy can be kept. */
typedef void (*NsSpanObserver)(NsSpanSet *set, const NsSpan *span, bool present);

struct NsSpanSet {
    GTree *spans;
    uint64_t units;
    NsSpanObserver observer; /* or NULL */
    void *owner;
};

void ns_spans_init(NsSpanSet *set, void *owner);
void ns_spans_clear(NsSpanSet *set);

/* The units must not be in the set. */
void ns_spans_add(NsSpanSet *set, NsSpan span);

/* Removes the units if one span holds them all. */
bool ns_spans_remove(NsSpanSet *set, uint64_t first, uint64_t end);

/* The lowest span that ends after `unit`, or NULL. It is valid until the set changes. */
const NsSpan *ns_spans_from(const NsSpanSet *set, uint64_t unit);

/* Whether one span holds all the units. */
bool ns_spans_hold(const NsSpanSet *set, uint64_t first, uint64_t end);
