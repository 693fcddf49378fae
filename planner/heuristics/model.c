#include "planner/heuristics/model.h"

#include <stdlib.h>

static void clear_file(void *file)
{
    g_free(((Datum *)file)->held);
}

/* The data of such an array is never NULL. */
static GArray *new_list(guint size)
{
    return g_array_sized_new(FALSE, FALSE, size, 16);
}

Model *model_new(void)
{
    Model *model = g_new(Model, 1);
    *model = (Model){ new_list(sizeof(Host)), new_list(sizeof(Lane)), new_list(sizeof(Datum)),
                      new_list(sizeof(Input)), new_list(sizeof(Task)) };
    g_array_set_clear_func(model->file_list, clear_file);
    return model;
}

void model_free(Model *model)
{
    g_array_unref(model->host_list);
    g_array_unref(model->lane_list);
    g_array_unref(model->file_list);
    g_array_unref(model->input_list);
    g_array_unref(model->task_list);
    g_free(model->children);
    g_free(model);
}

uint32_t model_add_host(Model *model, Host host, const double *free, uint32_t lanes)
{
    host.first_lane = model->lane_list->len;
    host.lane_count = lanes;
    for (uint32_t i = 0; i < lanes; i++)
        g_array_append_vals(model->lane_list, &(Lane){ model->host_list->len, free[i] }, 1);
    return g_array_append_val(model->host_list, host)->len - 1;
}

uint32_t model_add_file(Model *model, Datum file)
{
    return g_array_append_val(model->file_list, file)->len - 1;
}

uint32_t model_add_task(Model *model, Task task, const uint32_t *inputs, uint32_t count)
{
    task.first_input = model->input_list->len;
    task.input_count = count;
    for (uint32_t i = 0; i < count; i++)
        g_array_append_vals(model->input_list, &(Input){ inputs[i] }, 1);
    return g_array_append_val(model->task_list, task)->len - 1;
}

static uint64_t source_of(const Datum *file)
{
    return file->maker == NONE ? file->place : (uint64_t)NONE + file->maker;
}

static int compare_inputs(const void *left, const void *right, void *files)
{
    uint32_t a = ((const Input *)left)->file;
    uint32_t b = ((const Input *)right)->file;
    uint64_t of_a = source_of((Datum *)files + a);
    uint64_t of_b = source_of((Datum *)files + b);
    return of_a != of_b ? (of_a > of_b) - (of_a < of_b) : (a > b) - (a < b);
}

static void sum_bursts(Model *model, const Task *task)
{
    Input *inputs = model->inputs + task->first_input;
    qsort_r(inputs, task->input_count, sizeof *inputs, compare_inputs, model->files);
    for (uint32_t i = 0; i < task->input_count; i++) {
        Datum *file = &model->files[inputs[i].file];
        bool follows = i && source_of(file) == source_of(&model->files[inputs[i - 1].file]);
        inputs[i].burst = file->size + (follows ? inputs[i - 1].burst : 0);
        file->readers++;
        if (file->maker != NONE)
            model->tasks[file->maker].child_count++;
    }
}

/* A child is listed once for each file that it reads. */
static void list_children(Model *model)
{
    uint32_t total = 0;
    for (uint32_t task = 0; task < model->task_count; task++) {
        model->tasks[task].first_child = total;
        total += model->tasks[task].child_count;
        model->tasks[task].child_count = 0;
    }
    model->is_bag = !total;
    model->children = g_new(uint32_t, total + 1);
    for (uint32_t task = 0; task < model->task_count; task++)
        FOR_EACH_INPUT (input, model, task) {
            uint32_t maker = model->files[input->file].maker;
            if (maker != NONE)
                model->children[model->tasks[maker].first_child + model->tasks[maker].child_count++] = task;
        }
}

void model_seal(Model *model)
{
    model->hosts = (Host *)model->host_list->data;
    model->lanes = (Lane *)model->lane_list->data;
    model->files = (Datum *)model->file_list->data;
    model->inputs = (Input *)model->input_list->data;
    model->tasks = (Task *)model->task_list->data;
    model->host_count = model->host_list->len - 1;
    model->lane_count = model->lane_list->len;
    model->file_count = model->file_list->len;
    model->input_count = model->input_list->len;
    model->task_count = model->task_list->len;
    for (uint32_t task = 0; task < model->task_count; task++)
        sum_bursts(model, &model->tasks[task]);
    list_children(model);
    for (uint32_t host = 0; host < model->host_count; host++) {
        model->mean_slowness += model->hosts[host].slowness / model->host_count;
        model->mean_latency += model->hosts[host].latency / model->host_count;
    }
}

double model_mean_time(const Model *model, uint32_t task)
{
    double sum = 0;
    for (uint32_t host = 0; host < model->host_count; host++)
        sum += model_time(model, task, host) * model->hosts[host].lane_count;
    return sum / model->lane_count;
}

double model_least_makespan(const Model *model)
{
    g_autofree double *ends = g_new0(double, model->task_count);
    uint32_t fastest = 0;
    for (uint32_t host = 1; host < model->host_count; host++)
        fastest = model->hosts[host].pace < model->hosts[fastest].pace ? host : fastest;
    double path = 0;
    double work = 0;
    for (uint32_t task = 0; task < model->task_count; task++) {
        double time = model_time(model, task, fastest);
        for (uint32_t host = 0; model->tasks[task].times && host < model->host_count; host++)
            time = fmin(time, model_time(model, task, host));
        FOR_EACH_INPUT (input, model, task) {
            const Datum *file = &model->files[input->file];
            ends[task] = fmax(ends[task], file->maker == NONE ? file->ready : ends[file->maker]);
        }
        ends[task] += time;
        path = fmax(path, ends[task]);
        work += time;
    }
    return fmax(path, work / model->lane_count);
}
