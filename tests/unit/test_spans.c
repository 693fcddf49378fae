#include "planner/spans.h"
#include "tests/unit/test.h"

#include <inttypes.h>

#define UNITS 48

/* A set, the same unit by unit, and the copy that its observer keeps. */
typedef struct {
    NsSpanSet set;
    bool present[UNITS];
    uint64_t attempt[UNITS];
    NsSpan copy[UNITS + 1]; /* by end */
} Model;

static void observe(NsSpanSet *set, const NsSpan *span, bool present)
{
    Model *model = set->owner;
    model->copy[span->end] = present ? *span : (NsSpan){ 0 };
}

/* Where the run of units that are like `first` ends. */
static uint64_t end_of_run(const Model *model, uint64_t first)
{
    uint64_t end = first;
    while (end < UNITS && model->present[end] == model->present[first] &&
           model->attempt[end] == model->attempt[first])
        end++;
    return end;
}

static void mark(Model *model, NsSpan span, bool present)
{
    for (uint64_t unit = span.first; unit < span.end; unit++) {
        model->present[unit] = present;
        model->attempt[unit] = present ? span.attempt : 0;
    }
}

static bool is_span(const NsSpan *span, uint64_t first, uint64_t end, uint64_t attempt)
{
    return span && span->first == first && span->end == end && span->attempt == attempt;
}

static void expect_agreement(const Model *model, unsigned round)
{
    uint64_t units = 0;
    uint64_t passed = 0;
    unsigned spans = 0;
    for (uint64_t first = 0, end; first < UNITS; first = end) {
        end = end_of_run(model, first);
        if (!model->present[first])
            continue;
        EXPECT(is_span(ns_spans_from(&model->set, passed), first, end, model->attempt[first]),
               "round %u: the set differs at %" PRIu64, round, first);
        EXPECT(is_span(&model->copy[end], first, end, model->attempt[first]),
               "round %u: the copy differs at %" PRIu64, round, first);
        units += end - first;
        passed = end;
        spans++;
    }
    for (size_t end = 0; end <= UNITS; end++)
        spans -= model->copy[end].end != 0;
    EXPECT(!ns_spans_from(&model->set, passed) && !spans, "round %u: a span is left over", round);
    EXPECT(model->set.units == units, "round %u: the count is wrong", round);
}

TEST(a_set_and_its_observers_copy_agree_with_a_bitmap)
{
    Model model = { 0 };
    ns_spans_init(&model.set, &model);
    model.set.observer = observe;
    for (unsigned round = 1; round <= 20000; round++) {
        NsSpan span = { .first = test_below(UNITS), .attempt = test_below(4) ? 0 : round };
        span.end = span.first + 1 + test_below(MIN(UNITS - span.first, 6));
        bool alike = span.end <= end_of_run(&model, span.first);
        bool held = alike && model.present[span.first];
        EXPECT(ns_spans_hold(&model.set, span.first, span.end) == held, "round %u: hold is wrong", round);
        if (alike && !held)
            ns_spans_add(&model.set, span);
        else
            EXPECT(ns_spans_remove(&model.set, span.first, span.end) == held, "round %u: remove is wrong",
                   round);
        if (alike)
            mark(&model, span, !held);
        expect_agreement(&model, round);
    }
    ns_spans_clear(&model.set);
}

TEST(both_sides_of_a_cut_keep_the_spans_history)
{
    const uint64_t many = UINT64_C(1000000000000000);
    NsSpanSet set;
    ns_spans_init(&set, NULL);
    ns_spans_add(&set, (NsSpan){ 0, many, .tries = 2, .node = 3, .attempt = 4 });
    ck_assert(ns_spans_remove(&set, 10, many - 10));
    const NsSpan *low = ns_spans_from(&set, 9);
    const NsSpan *high = ns_spans_from(&set, 10);
    ck_assert(is_span(low, 0, 10, 4) && low->tries == 2 && low->node == 3);
    ck_assert(is_span(high, many - 10, many, 4) && high->tries == 2 && high->node == 3);
    ns_spans_clear(&set);
}
