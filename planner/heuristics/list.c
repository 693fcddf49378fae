/* The static heuristics for graphs. Each takes the tasks in the order of a list, and books a lane for each.
 */
#include "planner/heuristics/listing.h"

#define LOOKAHEAD_WORK 1e8 /* for a plan: past it, lookahead sees only the next tasks of its list */

/* A lane's tasks are linked from its end backwards. The ends are numbered after the tasks. */
typedef struct {
    uint32_t *list;
    uint32_t *before;         /* the task that ends last before this task or end, or NONE */
    uint32_t *after;          /* what a task was put in front of */
    const double *optimistic; /* peft's table, or NULL */
    uint32_t horizon;         /* tasks that lookahead places on trial */
    uint32_t trial_host;
    uint32_t best_host;
    double best_makespan, best_finish;
} Timetable;

typedef struct {
    Placement placement;
    uint32_t after;
} Opening;

/* The earliest gap from `ready` on that is long enough; without `insert`, the lane's end. */
static Opening find_gap(Planning *planning, uint32_t lane, double ready, double time, bool insert)
{
    const Timetable *table = planning->state;
    Opening opening = { 0 };
    double until = INFINITY;
    ready = MAX(ready, planning->model->lanes[lane].free);
    for (uint32_t after = planning->model->task_count + lane; ready + time <= until; planning->work++) {
        uint32_t before = table->before[after];
        double start = before == NONE ? ready : MAX(ready, planning->placed[before].finish);
        if (start + time <= until)
            opening = (Opening){ { lane, start, start + time }, after };
        if (before == NONE || !insert)
            break;
        until = planning->placed[before].start;
        after = before;
    }
    return opening;
}

static Opening find_on_host(Planning *planning, uint32_t task, uint32_t host, bool insert)
{
    const Model *model = planning->model;
    const Host *where = &model->hosts[host];
    double ready = planning_arrival(planning, task, host);
    double time = model_time(model, task, host);
    Opening best = find_gap(planning, where->first_lane, ready, time, insert);
    for (uint32_t i = 1; i < where->lane_count && best.placement.start > ready; i++) {
        Opening other = find_gap(planning, where->first_lane + i, ready, time, insert);
        best = other.placement.start < best.placement.start ? other : best;
    }
    planning->work += 1 + model->tasks[task].input_count;
    return best;
}

static Opening find_earliest_finish(Planning *planning, uint32_t task)
{
    const Timetable *table = planning->state;
    size_t hosts = planning->model->host_count;
    Opening best = { 0 };
    double least = 0;
    for (uint32_t host = 0; host < hosts; host++) {
        double beyond = table->optimistic ? table->optimistic[task * hosts + host] : 0;
        if (host && model_time(planning->model, task, host) + beyond >= least)
            continue;
        Opening opening = find_on_host(planning, task, host, true);
        if (!host || opening.placement.finish + beyond < least) {
            least = opening.placement.finish + beyond;
            best = opening;
        }
    }
    return best;
}

static void book(Planning *planning, uint32_t task, Opening opening)
{
    Timetable *table = planning->state;
    planning->placed[task] = opening.placement;
    planning->order[planning->count++] = task;
    table->after[task] = opening.after;
    table->before[task] = table->before[opening.after];
    table->before[opening.after] = task;
}

static void take_back(Planning *planning)
{
    Timetable *table = planning->state;
    uint32_t task = planning->order[--planning->count];
    table->before[table->after[task]] = table->before[task];
}

static void settle(Planning *planning, uint32_t task, Opening opening)
{
    book(planning, task, opening);
    if (planning->count == planning->model->task_count)
        planning->advance = NULL;
}

static void place_blindly(Planning *planning)
{
    const Model *model = planning->model;
    uint32_t task = ((Timetable *)planning->state)->list[planning->count];
    uint32_t lane = planning->policy == NS_POLICY_RANDOM
                        ? (uint32_t)g_rand_int_range(planning->random, 0, (gint32)model->lane_count)
                        : planning->count % model->lane_count;
    uint32_t host = model->lanes[lane].host;
    settle(planning, task,
           find_gap(planning, lane, planning_arrival(planning, task, host), model_time(model, task, host),
                    false));
    planning->work += 1 + model->tasks[task].input_count;
}

static void place_earliest(Planning *planning)
{
    uint32_t task = ((Timetable *)planning->state)->list[planning->count];
    settle(planning, task, find_earliest_finish(planning, task));
}

/* The last finish if heft placed the tasks that follow. It gives up once that is past `hopeless`. */
static double try_out(Planning *planning, uint32_t task, Opening opening, double hopeless)
{
    const Timetable *table = planning->state;
    uint32_t settled = planning->count;
    uint32_t end = MIN(planning->model->task_count, settled + 1 + table->horizon);
    double makespan = opening.placement.finish;
    book(planning, task, opening);
    while (planning->count < end && makespan <= hopeless) {
        uint32_t next = table->list[planning->count];
        book(planning, next, find_earliest_finish(planning, next));
        makespan = MAX(makespan, planning->placed[next].finish);
    }
    while (planning->count > settled)
        take_back(planning);
    return makespan;
}

/* Tries one host for the next task. */
static void look_ahead(Planning *planning)
{
    Timetable *table = planning->state;
    uint32_t task = table->list[planning->count];
    uint32_t host = table->trial_host++;
    Opening opening = find_on_host(planning, task, host, true);
    double makespan = try_out(planning, task, opening, host ? table->best_makespan : INFINITY);
    if (!host || makespan < table->best_makespan ||
        (makespan == table->best_makespan && opening.placement.finish < table->best_finish)) {
        table->best_host = host;
        table->best_makespan = makespan;
        table->best_finish = opening.placement.finish;
    }
    if (table->trial_host == planning->model->host_count) {
        table->trial_host = 0;
        settle(planning, task, find_on_host(planning, task, table->best_host, true));
    }
}

double list_lookahead_work(const Model *model)
{
    double tasks = model->task_count;
    double heft =
        model->lane_count * (tasks + model->input_count) + tasks * tasks / 2; /* the last is for gaps */
    return tasks * model->host_count * heft;
}

void list_begin(Planning *planning)
{
    const Model *model = planning->model;
    Timetable *table = planning->state = SCRATCH(planning, Timetable, 1);
    size_t links = (size_t)model->task_count + model->lane_count;
    *table = (Timetable){ SCRATCH(planning, uint32_t, model->task_count), SCRATCH(planning, uint32_t, links),
                          SCRATCH(planning, uint32_t, model->task_count) };
    memset(table->before, 0xff, links * sizeof *table->before);
    planning->advance = place_earliest;
    if (planning->policy == NS_POLICY_RANDOM || planning->policy == NS_POLICY_ROUND_ROBIN) {
        listing_depth_first(planning, table->list);
        planning->advance = place_blindly;
    } else if (planning->policy == NS_POLICY_HCPT) {
        listing_by_critical_parents(planning, table->list);
    } else if (planning->policy == NS_POLICY_PEFT) {
        table->optimistic = listing_by_optimistic_cost(planning, table->list);
    } else {
        listing_by_upward_rank(planning, table->list);
    }
    if (planning->policy == NS_POLICY_LOOKAHEAD) {
        table->horizon = (uint32_t)(model->task_count * fmin(LOOKAHEAD_WORK / list_lookahead_work(model), 1));
        planning->advance = table->horizon ? look_ahead : place_earliest;
    }
}
