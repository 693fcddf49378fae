/* Plans for the subtasks of one step. auto makes one only near the end, where times are known well and
 * failures are unlikely; else match.c decides as each node asks. */
#include "planner/graph/graph.h"
#include "planner/heuristics/agenda.h"

#define NEAR_THE_END 16 /* subtasks a slot */
#define EVEN 0.01       /* a spread */
#define LONG 200        /* turnarounds: shorter subtasks gain more from queues than from a plan */
#define SAFE 0.02       /* failures of a node that are expected before the end */

void ns_planner_step_times(NsPlanner *planner, NsStepId id, const double *times)
{
    Step *step = planner_step(planner, id);
    step->times = times;
    step->timed_nodes = g_hash_table_size(planner->nodes);
}

static NsSpan subtask_at(const Step *step, uint64_t first)
{
    return (NsSpan){ first, first + MIN(MAX(step->spec->block, 1), step->spec->units - first) };
}

static uint64_t subtasks_left(const Step *step)
{
    return step->fresh.units / MAX(step->spec->block, 1);
}

/* False if a node has some of its inputs already, which a model of a bag does not show. */
static bool add_subtask(Model *model, const Step *step, NsSpan span, uint32_t head)
{
    NsBytes bundles = ns_step_unit_inputs(step->spec, span.first, span.end - span.first);
    Datum input = { .maker = NONE, .place = head };
    bool held = false;
    for (size_t i = 0; i < ns_bundles_count(bundles); i++) {
        NsBundle bundle = ns_bundles_at(bundles, i);
        input.size += (double)bundle.size;
        held |= g_hash_table_contains(step->planner->holders, &bundle.heavy);
    }
    bool has_times = step->times && step->timed_nodes == g_hash_table_size(step->planner->nodes);
    Task task = { span.first, step_cost(step, span),
                  has_times ? step->times + span.first * step->timed_nodes : NULL, .last_host = NONE };
    task.result = fmax(task.cost * step->bytes_per_cost - input.size, 0);
    uint32_t file = input.size > 0 ? model_add_file(model, input) : NONE;
    model_add_task(model, task, &file, file != NONE);
    return !held;
}

static bool is_foreseeable(const Step *step, const Model *model, double horizon)
{
    for (guint i = 0; i + 1 < model->host_list->len; i++) {
        const Host *host = &g_array_index(model->host_list, Host, i);
        const Node *node = planner_node(step->planner, host->id);
        const Pairing *pairing = pairing_find(step, node);
        NsBytes heavy = step->spec->heavy;
        if (host->hazard * horizon > SAFE ||
            !(estimate_remembers(step, node) || (pairing && pairing->share.subtasks)))
            return false;
        for (size_t at = 0; at < ns_numbers_count(heavy); at += 2)
            if (!g_hash_table_contains(node->cached, &(uint64_t){ ns_numbers_at(heavy, at) }))
                return false;
    }
    return true;
}

/* The seconds that the step has left, roughly; 0 if its subtasks are too short for a plan. */
static double horizon_of(const Step *step)
{
    Sample sample = planner_sample(step);
    if (!sample.count)
        return 0;
    double cost = step_waiting_cost(step);
    double count = (double)MAX(subtasks_left(step), 1);
    double each =
        step->times ? step->times[0] : estimate_time(estimate_of(step, sample.nodes[0]), cost / count);
    if (!step->times && each < LONG * hosts_turnaround(step->planner))
        return 0;
    return fmax(each, 1e-9) * (1 + count / (double)step->planner->slots);
}

static bool describe(Agenda *agenda, Model *model, double now)
{
    const Step *step = agenda->owner;
    bool chooses = agenda->policy == NS_POLICY_AUTO && !step->times;
    double horizon = agenda->policy == NS_POLICY_AUTO ? horizon_of(step) : 0;
    bool wanted = !chooses || horizon > 0;
    g_autofree uint32_t *hosts = wanted ? hosts_add(model, step->planner, step, horizon, now) : NULL;
    wanted = wanted && (!chooses || is_foreseeable(step, model, horizon));
    model->via_head = true;
    uint64_t unit = 0;
    for (const NsSpan *span; wanted && !agenda->partial && (span = ns_spans_from(&step->fresh, unit));) {
        NsSpan subtask = subtask_at(step, MAX(unit, span->first));
        agenda->partial = model->task_list->len == hosts_window(step->planner);
        if (!agenda->partial)
            wanted = add_subtask(model, step, subtask, hosts[NS_HEAD]) || !chooses;
        unit = subtask.end;
    }
    if (!wanted)
        agenda->skips = (uint32_t)MAX(subtasks_left(step) / 2, step->planner->serving);
    return wanted;
}

/* Subtasks that are all alike start in their order, so that output can flow. */
static void adopted(Agenda *agenda)
{
    const Step *step = agenda->owner;
    if (agenda->policy != NS_POLICY_AUTO || step->spec->costs || step->times || step->spec->unit_width)
        return;
    uint64_t unit = 0;
    const NsSpan *span;
    for (uint32_t i = 0; i < agenda->count && (span = ns_spans_from(&step->fresh, unit)); i++) {
        agenda->entries[i].item = MAX(unit, span->first);
        unit = subtask_at(step, agenda->entries[i].item).end;
    }
}

static ItemState check(Agenda *agenda, uint64_t item, Node *node, Step **step, NsSpan *span)
{
    *step = agenda->owner;
    *span = subtask_at(*step, item);
    return ns_spans_hold(&(*step)->fresh, span->first, span->end) ? ITEM_READY : ITEM_GONE;
}

static bool may_plan(const Step *step)
{
    const NsPlanner *planner = step->planner;
    if (step->heuristic != NS_POLICY_AUTO)
        return step->heuristic != NS_POLICY_OLB;
    if (step->policy || ns_step_is_sized(step->spec) || planner->blind & (NS_BLIND_SPEED | NS_BLIND_LINKS))
        return false;
    return step->times || (step->spread <= EVEN && step->votes.weight > 0 && planner->serving > 1 &&
                           step->spec->units > MAX(step->spec->block, 1) &&
                           subtasks_left(step) < MIN(NEAR_THE_END * planner->slots, hosts_window(planner)));
}

bool bag_review(Step *step, double now)
{
    static const AgendaOwner methods = { describe, adopted, check };
    if (!step->fresh.units || !may_plan(step)) {
        if (step->agenda && (step->agenda->entries || step->agenda->planning)) {
            agenda_abandon(step->agenda);
            dispatch_wake_parked(step->planner);
        }
        return false;
    }
    if (!step->agenda)
        step->agenda = agenda_new(step->planner, step->heuristic, &methods, step);
    return agenda_review(step->agenda, now);
}
