#include "tests/unit/story.h"

#include <inttypes.h>

Driver *head;
static GString *trace;

static void note_action(void *unused, const NsAction *action)
{
    static const char *const states[] = { "active", "done", "failed", "cancelled", "hopeless", "refused" };
    static const char *const outcomes[NS_OUTCOMES] = { "succeeded", "failed",  "lost",    "killed",
                                                       "returned",  "refused", "refused", "refused", "surplus" };
    const NsAttempt *attempt = &action->attempt;
    const char *comma = trace->len ? ", " : "";
    if (action->type == NS_ACTION_ASSIGN) {
        g_string_append_printf(trace, "%s#%" PRIu64 " %c %s %" PRIu64, comma, attempt->id,
                               (char)('A' + attempt->node - A), action->patience > 0 ? "queues" : "runs",
                               attempt->span.first);
        if (attempt->span.end - attempt->span.first > 1)
            g_string_append_printf(trace, "-%" PRIu64, attempt->span.end - 1);
    } else if (action->type == NS_ACTION_KILL) {
        g_string_append_printf(trace, "%skill #%" PRIu64, comma, attempt->id);
    } else if (action->type == NS_ACTION_RECALL) {
        g_string_append_printf(trace, "%srecall #%" PRIu64, comma, attempt->id);
    } else if (action->type == NS_ACTION_REOPEN) {
        g_string_append_printf(trace, "%s#%" PRIu64 " reopened", comma, attempt->id);
    } else if (action->type == NS_ACTION_CLOSE) {
        g_string_append_printf(trace, "%s#%" PRIu64 " %s%s", comma, attempt->id, outcomes[action->outcome],
                               action->again ? " after all" : "");
    } else if (action->type == NS_ACTION_STEP) {
        g_string_append_printf(trace, "%sstep %s", comma, states[driver_step(head, action->step)->state]);
    }
}

const char *turn(void)
{
    driver_plan(head);
    const char *decided = test_keep(g_strdup(trace->str));
    g_string_truncate(trace, 0);
    return decided;
}

void arrive_holding(NsNodeId node, uint32_t slots, NsAttemptId attempt)
{
    g_autoptr(GByteArray) held = g_byte_array_new();
    if (attempt)
        ns_numbers_add(held, attempt);
    ns_planner_node_up(head->planner, head->now, node, &(NsArrival){ slots, 1, 0, ns_bytes_of_array(held) });
}

void arrive(NsNodeId node)
{
    arrive_holding(node, 1, 0);
}

void vanish(NsNodeId node)
{
    ns_planner_node_down(head->planner, head->now, node, true);
}

DriverStep *begin(NsNodeId up, NsStepSpec spec)
{
    if (head) {
        driver_free(head);
        g_string_free(trace, TRUE);
    }
    head = driver_new();
    head->listener = note_action;
    trace = g_string_new(NULL);
    for (NsNodeId node = A; node <= C; node++)
        driver_add_node(head);
    for (NsNodeId node = A; node <= up; node++)
        arrive(node);
    return driver_add_step(head, spec);
}

NsStepSpec array(uint64_t units)
{
    return (NsStepSpec){ NS_STEP_ARRAY, .units = units, .retries = 1 };
}

NsStepSpec range(uint64_t units)
{
    return (NsStepSpec){ NS_STEP_RANGE, .units = units, .retries = 1 };
}

NsStepSpec once(NsStepSpec spec)
{
    spec.once = true;
    return spec;
}

void finish(NsNodeId node, NsAttemptId attempt, NsOutcome outcome)
{
    ns_planner_attempt_ended(head->planner, node, attempt, outcome, 100);
}

void pass_lease(void)
{
    head->now = ns_planner_deadline(head->planner);
    ck_assert_double_finite(head->now);
}

NsTally tally(const DriverStep *step)
{
    return ns_planner_tally(head->planner, step->id);
}

NsUptime uptime(NsNodeId node)
{
    return ns_planner_node_outlook(head->planner, head->now, node).uptime;
}

unsigned run_out(const DriverStep *step, double per_unit, uint64_t bad, uint64_t bad_end)
{
    unsigned count = 0;
    for (turn(); step->state == NS_STATE_ACTIVE; turn()) {
        EXPECT(step->attempts->len && ++count < 5000, "the step does not end");
        NsAttempt oldest = g_array_index(step->attempts, NsAttempt, 0);
        bool fails = oldest.span.first < bad_end && bad < oldest.span.end;
        double seconds = 0.01 + per_unit * (double)(oldest.span.end - oldest.span.first);
        head->now = fmax(head->now, oldest.assigned + seconds);
        ns_planner_attempt_ended(head->planner, oldest.node, oldest.id,
                                 fails ? NS_OUTCOME_FAILED : NS_OUTCOME_SUCCEEDED, seconds);
    }
    return count;
}
