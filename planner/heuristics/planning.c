#include "planner/heuristics/planning.h"

static void (*const beginnings[NS_POLICIES])(Planning *) = {
    [NS_POLICY_AUTO] = search_begin,      [NS_POLICY_RANDOM] = list_begin,
    [NS_POLICY_ROUND_ROBIN] = list_begin, [NS_POLICY_MIN_MIN] = batch_begin,
    [NS_POLICY_MAX_MIN] = batch_begin,    [NS_POLICY_SUFFERAGE] = batch_begin,
    [NS_POLICY_MCT] = batch_begin,        [NS_POLICY_HEFT] = list_begin,
    [NS_POLICY_HCPT] = list_begin,        [NS_POLICY_LOOKAHEAD] = list_begin,
    [NS_POLICY_PEFT] = list_begin,
};

Planning *planning_new(const Model *model, NsPolicyId policy, uint64_t seed, double budget)
{
    g_assert(beginnings[policy] && model->task_count && model->lane_count);
    Planning *planning = g_new(Planning, 1);
    *planning = (Planning){ model,
                            policy,
                            budget,
                            g_rand_new_with_seed((guint32)(seed ^ seed >> 32)),
                            .effort = 1,
                            .advance = beginnings[policy],
                            .scratch = g_ptr_array_new_with_free_func(g_free) };
    planning->placed = SCRATCH(planning, Placement, model->task_count);
    planning->order = SCRATCH(planning, uint32_t, model->task_count);
    return planning;
}

void planning_free(Planning *planning)
{
    if (planning->policy == NS_POLICY_AUTO)
        search_end(planning);
    g_rand_free(planning->random);
    g_ptr_array_unref(planning->scratch);
    g_free(planning);
}

bool planning_run(Planning *planning, double work)
{
    for (double until = planning->work + work; planning->advance && planning->work < until;)
        planning->advance(planning);
    return !planning->advance;
}

double planning_makespan(const Planning *planning)
{
    const Model *model = planning->model;
    double makespan = 0;
    for (uint32_t task = 0; task < model->task_count; task++) {
        const Placement *placed = &planning->placed[task];
        makespan =
            fmax(makespan, placed->finish + model_transfer(model, model->lanes[placed->lane].host,
                                                           model->host_count, model->tasks[task].result));
    }
    return makespan;
}

void *planning_alloc(Planning *planning, size_t count, size_t size)
{
    void *memory = g_malloc0_n(MAX(count, 1), size);
    g_ptr_array_add(planning->scratch, memory);
    return memory;
}

static int compare_keys(const void *left, const void *right, void *keys)
{
    double a = ((const double *)keys)[*(const uint32_t *)left];
    double b = ((const double *)keys)[*(const uint32_t *)right];
    return (a > b) - (a < b);
}

void planning_sort(uint32_t *tasks, uint32_t count, const double *keys)
{
    g_qsort_with_data(tasks, (int)count, sizeof *tasks, compare_keys, (void *)keys);
}

double planning_arrival(const Planning *planning, uint32_t task, uint32_t host)
{
    const Model *model = planning->model;
    double arrival = 0;
    FOR_EACH_INPUT (input, model, task) {
        const Datum *file = &model->files[input->file];
        const Placement *maker = file->maker == NONE ? NULL : &planning->placed[file->maker];
        double time = maker ? maker->finish : file->ready;
        if (!(file->held && file->held[host]))
            time += model_transfer(model, maker ? model->lanes[maker->lane].host : file->place, host,
                                   input->burst);
        arrival = MAX(arrival, time);
    }
    return arrival;
}
