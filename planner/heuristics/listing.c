#include "planner/heuristics/listing.h"

#define SAME 1e-9 /* of the longest path */

static uint32_t *count_parents(Planning *planning)
{
    const Model *model = planning->model;
    uint32_t *parents = SCRATCH(planning, uint32_t, model->task_count);
    for (uint32_t task = 0; task < model->task_count; task++)
        FOR_EACH_INPUT (input, model, task)
            parents[task] += model->files[input->file].maker != NONE;
    return parents;
}

/* Of the tasks whose parents are listed, takes the one of highest priority, or with none the newest. */
static void list_ready(Planning *planning, const double *priority, uint32_t *list)
{
    const Model *model = planning->model;
    uint32_t *parents = count_parents(planning);
    uint32_t *ready = SCRATCH(planning, uint32_t, model->task_count);
    uint32_t count = 0;
    for (uint32_t task = model->task_count; task--;)
        if (!parents[task])
            ready[count++] = task;
    for (uint32_t listed = 0; count; listed++) {
        uint32_t best = count - 1;
        for (uint32_t i = best; priority && i--;)
            best = priority[ready[i]] > priority[ready[best]] ? i : best;
        const Task *task = &model->tasks[list[listed] = ready[best]];
        memmove(ready + best, ready + best + 1, (--count - best) * sizeof *ready);
        planning->work += priority ? count : 1;
        for (uint32_t i = task->child_count; i--;)
            if (!--parents[model->children[task->first_child + i]])
                ready[count++] = model->children[task->first_child + i];
    }
}

void listing_depth_first(Planning *planning, uint32_t *list)
{
    list_ready(planning, NULL, list);
}

static const double *mean_times(Planning *planning)
{
    const Model *model = planning->model;
    double *times = SCRATCH(planning, double, model->task_count);
    for (uint32_t task = 0; task < model->task_count; task++)
        times[task] = model_mean_time(model, task);
    planning->work += (double)model->task_count * model->host_count;
    return times;
}

static const double *upward_ranks(Planning *planning, const double *times)
{
    const Model *model = planning->model;
    double *ranks = SCRATCH(planning, double, model->task_count);
    for (uint32_t task = model->task_count; task--;) {
        ranks[task] = times[task] + fmax(ranks[task], model_mean_transfer(model, model->tasks[task].result));
        FOR_EACH_INPUT (input, model, task) {
            uint32_t maker = model->files[input->file].maker;
            if (maker != NONE)
                ranks[maker] = fmax(ranks[maker], model_mean_transfer(model, input->burst) + ranks[task]);
        }
    }
    return ranks;
}

const double *listing_by_upward_rank(Planning *planning, uint32_t *list)
{
    const double *ranks = upward_ranks(planning, mean_times(planning));
    double *keys = SCRATCH(planning, double, planning->model->task_count);
    for (uint32_t task = 0; task < planning->model->task_count; task++) {
        list[task] = task;
        keys[task] = -ranks[task];
    }
    planning_sort(list, planning->model->task_count, keys);
    return ranks;
}

/* AEST */
static const double *earliest_starts(Planning *planning, const double *times)
{
    const Model *model = planning->model;
    double *starts = SCRATCH(planning, double, model->task_count);
    for (uint32_t task = 0; task < model->task_count; task++)
        FOR_EACH_INPUT (input, model, task) {
            const Datum *file = &model->files[input->file];
            double made = file->maker == NONE ? file->ready : starts[file->maker] + times[file->maker];
            starts[task] = fmax(starts[task], made + model_mean_transfer(model, input->burst));
        }
    return starts;
}

typedef struct {
    const Model *model;
    const double *starts;
    GArray *stack; /* tasks */
    bool *listed;
    uint32_t *list;
    uint32_t count;
} Trees;

/* The publication leaves open which parent comes first. As Sukhoroslov and Nazarenko did, it is the one that
 * can start last. */
static void list_with_parents(Trees *trees, uint32_t root)
{
    GArray *stack = g_array_append_val(trees->stack, root);
    while (stack->len) {
        guint height = stack->len;
        uint32_t task = g_array_index(stack, uint32_t, height - 1);
        FOR_EACH_INPUT (input, trees->model, task) {
            uint32_t maker = trees->model->files[input->file].maker;
            if (maker != NONE && !trees->listed[maker])
                g_array_append_val(stack, maker);
        }
        if (stack->len > height) {
            planning_sort(&g_array_index(stack, uint32_t, height), stack->len - height, trees->starts);
            continue;
        }
        g_array_set_size(stack, height - 1);
        if (!trees->listed[task])
            trees->list[trees->count++] = task;
        trees->listed[task] = true;
    }
}

/* A task's latest start, ALST, is the longest path less its upward rank. */
void listing_by_critical_parents(Planning *planning, uint32_t *list)
{
    const Model *model = planning->model;
    const double *times = mean_times(planning);
    const double *ranks = upward_ranks(planning, times);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    Trees trees = { model, earliest_starts(planning, times), stack,
                    SCRATCH(planning, bool, model->task_count), list };
    uint32_t *by_start = SCRATCH(planning, uint32_t, model->task_count);
    double longest = 0;
    for (uint32_t task = 0; task < model->task_count; task++) {
        by_start[task] = task;
        longest = fmax(longest, trees.starts[task] + ranks[task]);
    }
    planning_sort(by_start, model->task_count, trees.starts);
    for (uint32_t i = 0; i < model->task_count; i++)
        if (trees.starts[by_start[i]] + ranks[by_start[i]] >= longest * (1 - SAME))
            list_with_parents(&trees, by_start[i]);
    /* The rest hang on the exit, which is the last critical task. */
    for (uint32_t i = model->task_count; i--;)
        if (!model->tasks[by_start[i]].child_count)
            list_with_parents(&trees, by_start[i]);
}

const double *listing_by_optimistic_cost(Planning *planning, uint32_t *list)
{
    const Model *model = planning->model;
    size_t hosts = model->host_count;
    double *table = SCRATCH(planning, double, model->task_count *hosts);
    double *ranks = SCRATCH(planning, double, model->task_count);
    double *through = SCRATCH(planning, double, hosts); /* from the task's start on each host to the end */
    for (uint32_t task = model->task_count; task--;) {
        double *row = table + task * hosts;
        double best = INFINITY;
        for (uint32_t host = 0; host < hosts; host++) {
            row[host] = MAX(row[host], model_mean_transfer(model, model->tasks[task].result));
            ranks[task] += row[host] / (double)hosts;
            through[host] = row[host] + model_time(model, task, host);
            best = MIN(best, through[host]);
        }
        FOR_EACH_INPUT (input, model, task) {
            uint32_t maker = model->files[input->file].maker;
            double moved = best + model_mean_transfer(model, input->burst);
            for (size_t host = 0; maker != NONE && host < hosts; host++)
                table[maker * hosts + host] = MAX(table[maker * hosts + host], MIN(through[host], moved));
        }
    }
    planning->work += (double)(model->task_count + model->input_count) * (double)hosts;
    list_ready(planning, ranks, list);
    return table;
}
