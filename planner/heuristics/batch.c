/* The heuristics for tasks that are all ready, as Sukhoroslov and Nazarenko (2017) give them after Maheswaran
 * and others (1999). A task ends on a host when that is free, has fetched its inputs and has run it. */
#include "planner/heuristics/planning.h"

typedef struct {
    const double *row;     /* seconds on each host. Tasks that are alike share one. */
    double least;          /* of those */
    uint32_t best, second; /* hosts */
    double soonest, next;  /* its end on them */
} Choice;

typedef struct {
    Choice *choices;   /* by task */
    uint32_t *waiting; /* in their order */
    uint32_t waiting_count;
    double *lane_free;
    double *host_free;
    uint32_t *hosts; /* the soonest free first */
} Batch;

static uint32_t freest_lane(const Model *model, const Batch *batch, uint32_t host)
{
    uint32_t first = model->hosts[host].first_lane;
    uint32_t best = first;
    for (uint32_t lane = first + 1; lane < first + model->hosts[host].lane_count; lane++)
        best = batch->lane_free[lane] < batch->lane_free[best] ? lane : best;
    return best;
}

static void choose_hosts(Planning *planning, Choice *choice)
{
    const Batch *batch = planning->state;
    Choice found = { choice->row, choice->least, batch->hosts[0], NONE, INFINITY, INFINITY };
    uint32_t looked = 0;
    for (; looked < planning->model->host_count; looked++) {
        uint32_t host = batch->hosts[looked];
        if (batch->host_free[host] + found.least >= found.next)
            break;
        double end = batch->host_free[host] + found.row[host];
        if (end < found.soonest)
            found = (Choice){ found.row, found.least, host, found.best, end, found.soonest };
        else if (end < found.next)
            found = (Choice){ found.row, found.least, found.best, host, found.soonest, end };
    }
    *choice = found;
    planning->work += looked;
}

static void commit(Planning *planning, uint32_t task)
{
    const Model *model = planning->model;
    Batch *batch = planning->state;
    const Choice *choice = &batch->choices[task];
    uint32_t host = choice->best;
    uint32_t lane = freest_lane(model, batch, host);
    planning->placed[task] = (Placement){ lane, batch->lane_free[lane], choice->soonest };
    planning->order[planning->count++] = task;
    batch->lane_free[lane] = choice->soonest;
    batch->host_free[host] = batch->lane_free[freest_lane(model, batch, host)];
    uint32_t at = 0;
    while (batch->hosts[at] != host)
        at++;
    for (; at + 1 < model->host_count && batch->host_free[batch->hosts[at + 1]] <= batch->host_free[host];
         at++)
        batch->hosts[at] = batch->hosts[at + 1];
    batch->hosts[at] = host;
    planning->work += at + model->hosts[host].lane_count;
    if (planning->count == model->task_count)
        planning->advance = NULL;
}

static double urgency(NsPolicyId policy, const Choice *choice)
{
    return policy == NS_POLICY_MIN_MIN   ? -choice->soonest
           : policy == NS_POLICY_MAX_MIN ? choice->soonest
                                         : choice->next - choice->soonest;
}

static void place_most_urgent(Planning *planning)
{
    Batch *batch = planning->state;
    const Model *model = planning->model;
    uint32_t changed = planning->count
                           ? model->lanes[planning->placed[planning->order[planning->count - 1]].lane].host
                           : NONE;
    uint32_t chosen = 0;
    double most = -INFINITY;
    const Choice *before = NULL;
    for (uint32_t i = 0; i < batch->waiting_count; i++) {
        Choice *choice = &batch->choices[batch->waiting[i]];
        if (before && before->row == choice->row)
            *choice = *before;
        else if (changed == NONE || choice->best == changed || choice->second == changed)
            choose_hosts(planning, choice);
        if (urgency(planning->policy, choice) > most) {
            most = urgency(planning->policy, choice);
            chosen = i;
        }
        before = choice;
    }
    planning->work += batch->waiting_count;
    commit(planning, batch->waiting[chosen]);
    memmove(batch->waiting + chosen, batch->waiting + chosen + 1,
            (--batch->waiting_count - chosen) * sizeof *batch->waiting);
}

static bool is_like_last(const Model *model, uint32_t task)
{
    const Task *a = &model->tasks[task - 1];
    const Task *b = &model->tasks[task];
    if (a->cost != b->cost || a->times != b->times || a->input_count != b->input_count)
        return false;
    for (uint32_t i = 0; i < a->input_count; i++) {
        const Datum *x = &model->files[model->inputs[a->first_input + i].file];
        const Datum *y = &model->files[model->inputs[b->first_input + i].file];
        if (x->size != y->size || x->place != y->place || x->held != y->held)
            return false;
    }
    return true;
}

static void fill_row(Planning *planning, uint32_t task, Choice *choice)
{
    const Model *model = planning->model;
    double *row = SCRATCH(planning, double, model->host_count);
    *choice = (Choice){ row, INFINITY };
    for (uint32_t host = 0; host < model->host_count; host++) {
        row[host] = planning_arrival(planning, task, host) + model_time(model, task, host);
        choice->least = MIN(choice->least, row[host]);
    }
    planning->work += (1.0 + model->tasks[task].input_count) * model->host_count;
}

/* mct places each task as it comes. */
static void take_in_task(Planning *planning)
{
    const Model *model = planning->model;
    Batch *batch = planning->state;
    uint32_t task = batch->waiting_count++;
    batch->waiting[task] = task;
    if (task && is_like_last(model, task))
        batch->choices[task] = batch->choices[task - 1];
    else
        fill_row(planning, task, &batch->choices[task]);
    if (planning->policy == NS_POLICY_MCT) {
        choose_hosts(planning, &batch->choices[task]);
        commit(planning, task);
    } else if (batch->waiting_count == model->task_count) {
        planning->advance = place_most_urgent;
    }
}

void batch_begin(Planning *planning)
{
    const Model *model = planning->model;
    g_assert(model->is_bag);
    Batch *batch = planning->state = SCRATCH(planning, Batch, 1);
    *batch = (Batch){ SCRATCH(planning, Choice, model->task_count),
                      SCRATCH(planning, uint32_t, model->task_count),
                      0,
                      SCRATCH(planning, double, model->lane_count),
                      SCRATCH(planning, double, model->host_count),
                      SCRATCH(planning, uint32_t, model->host_count) };
    for (uint32_t lane = 0; lane < model->lane_count; lane++)
        batch->lane_free[lane] = model->lanes[lane].free;
    for (uint32_t host = 0; host < model->host_count; host++) {
        batch->hosts[host] = host;
        batch->host_free[host] = batch->lane_free[freest_lane(model, batch, host)];
    }
    planning_sort(batch->hosts, model->host_count, batch->host_free);
    planning->advance = take_in_task;
}
