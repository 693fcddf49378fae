/* What a heuristic sees: tasks that are joined by files, and hosts with a lane for each slot. A bag is a
 * model in which no task makes a file. Times are seconds from the moment of planning. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define NONE UINT32_MAX

typedef struct {
    uint32_t id;
    double startup, pace;      /* a task takes startup + cost * pace */
    double slowness;           /* seconds a byte on its link */
    double latency;            /* one way */
    double hazard;             /* failures a second */
    double sending, receiving; /* until when its link is taken */
    uint32_t first_lane, lane_count;
} Host;

typedef struct {
    uint32_t host;
    double free;
} Lane;

typedef struct {
    double size;
    uint32_t maker;   /* a task, or NONE if the next two say where it is and from when */
    uint32_t place;   /* a host, or the head */
    double ready;     /* 0 if it exists */
    bool *held;       /* by host, where more than `place` have it; or NULL. The model frees it. */
    uint32_t readers; /* counted by model_seal */
} Datum;

typedef struct {
    uint32_t file;
    double burst; /* its bytes, and those of the task's earlier inputs from the same source */
} Input;

typedef struct {
    uint64_t item; /* the owner's name for it */
    double cost;
    const double *times; /* in place of the cost: by host id - 1; or NULL */
    double result;       /* bytes that it sends to the head */
    uint32_t first_input, input_count;
    uint32_t first_child, child_count; /* set by model_seal */
    uint32_t last_host;                /* in the plan before, or NONE */
    double last_start;
} Task;

/* Each task comes after the makers of its inputs. */
typedef struct {
    GArray *host_list, *lane_list, *file_list, *input_list, *task_list;
    bool via_head;
    double commit; /* for which the head stores an assignment */

    /* Set by model_seal. The head is hosts[host_count], and has no lane. */
    Host *hosts;
    Lane *lanes;
    Datum *files;
    Input *inputs;
    Task *tasks;
    uint32_t *children;
    uint32_t host_count, lane_count, file_count, input_count, task_count;
    bool is_bag;
    double mean_slowness, mean_latency;
} Model;

Model *model_new(void);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* Hosts come first, and then the head with no lanes. Each returns the index. */
uint32_t model_add_host(Model *model, Host host, const double *free, uint32_t lanes);
uint32_t model_add_file(Model *model, Datum file);
uint32_t model_add_task(Model *model, Task task, const uint32_t *inputs, uint32_t count);
void model_seal(Model *model);

#define FOR_EACH_INPUT(input, model, task) \
    for (const Input *input = (model)->inputs + (model)->tasks[task].first_input, \
                     *input##_end = input + (model)->tasks[task].input_count; \
         input < input##_end; input++)

/* Never 0, so that the tasks of a lane start at different times. */
static inline double model_time(const Model *model, uint32_t task, uint32_t host)
{
    const Task *what = &model->tasks[task];
    const Host *where = &model->hosts[host];
    double time = what->times ? what->times[where->id - 1] : where->startup + what->cost * where->pace;
    return MAX(time, 1e-9);
}

/* With the links to itself, as the published heuristics take it. */
static inline double model_transfer(const Model *model, uint32_t from, uint32_t to, double bytes)
{
    const Host *a = &model->hosts[from];
    const Host *b = &model->hosts[to];
    return from == to || bytes == 0 ? 0 : a->latency + b->latency + bytes * MAX(a->slowness, b->slowness);
}

static inline double model_mean_transfer(const Model *model, double bytes)
{
    return bytes == 0 ? 0 : 2 * model->mean_latency + bytes * model->mean_slowness;
}

double model_mean_time(const Model *model, uint32_t task);

/* A makespan that no plan is likely to beat: by the longest path, and by all the work. */
double model_least_makespan(const Model *model);
