#include "tests/unit/driver.h"

#include "planner/graph/graph.h"
#include "tests/unit/test.h"

#include <inttypes.h>

static void free_step(void *data)
{
    DriverStep *step = data;
    g_hash_table_unref(step->spans);
    g_array_unref(step->attempts);
    g_array_unref(step->results);
    g_array_unref(step->shares);
    g_free(step);
}

Driver *driver_new(void)
{
    Driver *driver = g_new(Driver, 1);
    *driver = (Driver){ .planner = ns_planner_new(1),
                        .steps = g_ptr_array_new_with_free_func(free_step),
                        .nodes = g_array_new(FALSE, FALSE, sizeof(NsUptime)),
                        .lessons = g_array_new(FALSE, FALSE, sizeof(NsLesson)) };
    return driver;
}

void driver_free(Driver *driver)
{
    ns_planner_free(driver->planner);
    g_ptr_array_unref(driver->steps);
    g_array_unref(driver->nodes);
    g_array_unref(driver->lessons);
    g_free(driver);
}

NsNodeId driver_add_node(Driver *driver)
{
    NsUptime history = { .latest = { driver->now, NS_CAUSE_UNOBSERVED } };
    g_array_append_val(driver->nodes, history);
    ns_planner_add_node(driver->planner, driver->nodes->len, &history);
    return driver->nodes->len;
}

DriverStep *driver_add_step(Driver *driver, NsStepSpec spec)
{
    DriverStep *step = g_new(DriverStep, 1);
    *step = (DriverStep){ .id = driver->steps->len + 1,
                          .spec = spec,
                          .spans = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
                          .attempts = g_array_new(FALSE, FALSE, sizeof(NsAttempt)),
                          .results = g_array_new(FALSE, FALSE, sizeof(NsSpan)),
                          .shares = g_array_new(FALSE, FALSE, sizeof(NsShare)) };
    g_ptr_array_add(driver->steps, step);
    ns_planner_add_step(driver->planner, step->id, &step->spec);
    driver_apply(driver);
    return step;
}

DriverStep *driver_step(const Driver *driver, NsStepId id)
{
    return g_ptr_array_index(driver->steps, id - 1);
}

static void store_assignment(Driver *driver, const NsAttempt *attempt)
{
    EXPECT(attempt->id > driver->last_attempt, "attempt %" PRIu64 " is not new", attempt->id);
    NsCause state = g_array_index(driver->nodes, NsUptime, attempt->node - 1).latest.cause;
    EXPECT(state == NS_CAUSE_NONE || state == NS_CAUSE_QUARANTINED,
           "attempt %" PRIu64 " goes to a node that is down", attempt->id);
    driver->last_attempt = attempt->id;
    g_array_append_vals(driver_step(driver, attempt->step)->attempts, attempt, 1);
}

static void store_close(DriverStep *step, const NsAction *action)
{
    guint at = 0;
    while (at < step->attempts->len && g_array_index(step->attempts, NsAttempt, at).id != action->attempt.id)
        at++;
    EXPECT(action->again == (at == step->attempts->len), "attempt %" PRIu64 " is closed out of turn",
           action->attempt.id);
    if (!action->again)
        g_array_remove_index(step->attempts, at);
    if (action->outcome == NS_OUTCOME_SUCCEEDED)
        g_array_append_vals(step->results, &action->attempt.span, 1);
}

static void store_span(DriverStep *step, DriverSpan span, bool present)
{
    if (present) {
        DriverSpan *kept = g_memdup2(&span, sizeof span);
        g_hash_table_replace(step->spans, &kept->span.end, kept);
    } else {
        g_hash_table_remove(step->spans, &span.span.end);
    }
}

static void store_share(DriverStep *step, const NsShare *share)
{
    for (guint i = step->shares->len; i-- > 0;)
        if (g_array_index(step->shares, NsShare, i).node == share->node)
            g_array_remove_index(step->shares, i);
    g_array_append_vals(step->shares, share, 1);
}

static void store(Driver *driver, const NsAction *action)
{
    switch (action->type) {
    case NS_ACTION_ASSIGN:
        store_assignment(driver, &action->attempt);
        break;
    case NS_ACTION_REOPEN:
        g_array_append_val(driver_step(driver, action->attempt.step)->attempts, action->attempt);
        break;
    case NS_ACTION_KILL:
    case NS_ACTION_RECALL:
        break;
    case NS_ACTION_LESSON:
        g_array_append_val(driver->lessons, action->lesson);
        break;
    case NS_ACTION_CLOSE:
        store_close(driver_step(driver, action->attempt.step), action);
        break;
    case NS_ACTION_SPAN:
        store_span(driver_step(driver, action->span.step),
                   (DriverSpan){ action->span.span, action->span.failed }, action->span.present);
        break;
    case NS_ACTION_SHARE:
        store_share(driver_step(driver, action->share.step), &action->share);
        break;
    case NS_ACTION_STEP:
        driver_step(driver, action->step)->state = ns_planner_tally(driver->planner, action->step).state;
        break;
    case NS_ACTION_NODE:
    case NS_ACTION_AMEND:
        g_array_index(driver->nodes, NsUptime, action->node.id - 1) = action->node.uptime;
        break;
    }
}

void driver_apply(Driver *driver)
{
    for (NsAction action; ns_planner_next_action(driver->planner, &action);) {
        store(driver, &action);
        if (driver->listener)
            driver->listener(driver->data, &action);
    }
}

static int compare_spans(const void *left, const void *right)
{
    const NsSpan *a = left;
    const NsSpan *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

static void gather(GArray *all, NsSpan span, uint64_t *units)
{
    g_array_append_val(all, span);
    *units += span.end - span.first;
}

static void expect_partition(GArray *spans, uint64_t units)
{
    uint64_t next = 0;
    g_array_sort(spans, compare_spans);
    for (guint i = 0; i < spans->len; i++) {
        const NsSpan *span = &g_array_index(spans, NsSpan, i);
        EXPECT(span->first >= next, "unit %" PRIu64 " is in two places", span->first);
        EXPECT(span->first == next, "unit %" PRIu64 " is nowhere", next);
        EXPECT(span->end > span->first, "the span at %" PRIu64 " is empty", next);
        next = span->end;
    }
    EXPECT(next == units, "the record covers %" PRIu64 " of %" PRIu64 " units", next, units);
}

static bool is_copy(const DriverStep *step, guint index)
{
    const NsAttempt *attempts = (const NsAttempt *)step->attempts->data;
    for (guint i = 0; step->spec.sandbox && !step->spec.once && i < index; i++)
        if (attempts[i].span.first == attempts[index].span.first &&
            attempts[i].span.end == attempts[index].span.end)
            return true;
    return false;
}

static void audit(const Driver *driver, const DriverStep *step)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(NsSpan));
    NsTally stored = { .state = step->state, .attempts = step->attempts->len };
    GHashTableIter spans;
    g_hash_table_iter_init(&spans, step->spans);
    for (DriverSpan *each; g_hash_table_iter_next(&spans, NULL, (void **)&each);)
        gather(all, each->span, each->failed ? &stored.failed : &stored.waiting);
    for (guint i = 0; i < step->attempts->len; i++)
        if (!is_copy(step, i))
            gather(all, g_array_index(step->attempts, NsAttempt, i).span, &stored.assigned);
    for (guint i = 0; i < step->results->len; i++)
        gather(all, g_array_index(step->results, NsSpan, i), &stored.done);
    expect_partition(all, step->spec.units);

    NsTally told = ns_planner_tally(driver->planner, step->id);
    EXPECT(told.state == stored.state && told.waiting == stored.waiting && told.assigned == stored.assigned &&
               told.done == stored.done && told.failed == stored.failed && told.attempts == stored.attempts,
           "the tally of step %" PRIu64 " differs from its record", step->id);
    EXPECT(told.state != NS_STATE_ACTIVE || told.waiting || told.assigned, "an active step has no work");
    EXPECT(told.state != NS_STATE_DONE || told.done == step->spec.units, "a step is done too soon");
}

void driver_plan(Driver *driver)
{
    driver_apply(driver);
    do {
        ns_planner_plan(driver->planner, driver->now);
        driver_apply(driver);
    } while (ns_planner_is_thinking(driver->planner));
    EXPECT(ns_planner_deadline(driver->planner) > driver->now, "the planner's deadline has passed already");
    for (NsStepId id = 1; id <= driver->steps->len; id++)
        if (!driver_step(driver, id)->shelved)
            audit(driver, driver_step(driver, id));
}

static void restore(Driver *driver, DriverStep *step)
{
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(NsSpan));
    g_autoptr(GArray) failed = g_array_new(FALSE, FALSE, sizeof(NsSpan));
    GHashTableIter spans;
    g_hash_table_iter_init(&spans, step->spans);
    for (DriverSpan *each; g_hash_table_iter_next(&spans, NULL, (void **)&each);)
        g_array_append_val(each->failed ? failed : waiting, each->span);
    NsStepRecord record = { step->state, waiting, failed, step->attempts, step->shares };
    ns_planner_restore_step(driver->planner, driver->now, step->id, &step->spec, &record);
    step->shelved = false;
}

void driver_restart(Driver *driver)
{
    driver_apply(driver);
    ns_planner_free(driver->planner);
    driver->planner = ns_planner_new(driver->last_attempt + 1);
    for (NsNodeId id = 1; id <= driver->nodes->len; id++) {
        NsUptime *node = &g_array_index(driver->nodes, NsUptime, id - 1);
        if (node->latest.cause == NS_CAUSE_NONE)
            *node = (NsUptime){ { driver->now, NS_CAUSE_UNOBSERVED },
                                ns_uptime_total(node, driver->now),
                                node->failures };
        ns_planner_add_node(driver->planner, id, node);
    }
    for (guint i = 0; i < driver->lessons->len; i++)
        ns_planner_teach(driver->planner, &g_array_index(driver->lessons, NsLesson, i));
    for (NsStepId id = 1; id <= driver->steps->len; id++)
        if (!driver_step(driver, id)->shelved)
            restore(driver, driver_step(driver, id));
    driver_apply(driver);
}

void driver_shelve(Driver *driver, DriverStep *step)
{
    driver_apply(driver);
    if (step->shelved || step->state == NS_STATE_ACTIVE || step->attempts->len)
        return;
    ns_planner_remove_step(driver->planner, step->id);
    step->shelved = true;
}

void driver_retry(Driver *driver, DriverStep *step, bool failed_too)
{
    if (step->shelved)
        restore(driver, step);
    ns_planner_retry_step(driver->planner, step->id, failed_too);
    driver_apply(driver);
}

static gboolean is_failed_unit(void *end, void *value, void *unit)
{
    const DriverSpan *stored = value;
    return stored->failed && stored->span.first <= *(uint64_t *)unit && *(uint64_t *)unit < stored->span.end;
}

bool driver_has_failed(const DriverStep *step, uint64_t unit)
{
    return g_hash_table_find(step->spans, is_failed_unit, &unit) != NULL;
}
