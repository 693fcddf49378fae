/* The job, and the earlier one from which the head has learned. */
#include "common/cost.h"
#include "common/quantity.h"
#include "nsctl/study/state.h"

#include <math.h>

#define UNITS_A_NODE 1000
#define STRETCHES 64    /* of a range, each with a weight of its own */
#define WARM_UP_PART 8  /* the earlier job is this many times smaller */
#define MOST_BYTES 1e15 /* of a task */

enum {
    WORK,
    COST,
    INPUT,
    OUTPUT,
    COLUMNS
};

/* NULL if it is 0 for all. Free with g_free. */
static uint64_t *sizes_in(const NsFigures *tasks, size_t column)
{
    g_autofree uint64_t *sizes = g_new(uint64_t, tasks->names->len);
    bool any = false;
    for (size_t i = 0; i < tasks->names->len; i++) {
        sizes[i] = (uint64_t)fmin(g_array_index(tasks->values, double, COLUMNS *i + column), MOST_BYTES);
        any |= sizes[i] > 0;
    }
    return any ? g_steal_pointer(&sizes) : NULL;
}

static bool read_tasks(NsStudy *study, const char *path, GError **error)
{
    NsSimJob *job = &study->scenario.job;
    const NsFigureColumn columns[COLUMNS] = { { "work" },
                                              { "cost", NULL, NAN },
                                              { "input", "bytes", (double)job->input },
                                              { "output", "bytes", (double)job->output } };
    g_auto(NsFigures) tasks = { 0 };
    if (!ns_figures_read(path, columns, COLUMNS, &tasks, error))
        return false;
    bool priced = false;
    job->spec.kind = NS_STEP_CSV;
    job->spec.units = job->weight_count = tasks.names->len;
    job->work = 1;
    job->weights = study->weights = g_new(double, job->weight_count);
    job->inputs = study->inputs = sizes_in(&tasks, INPUT);
    job->outputs = study->outputs = sizes_in(&tasks, OUTPUT);
    job->input = job->output = 0;
    study->costs = g_new(double, job->weight_count);
    for (size_t i = 0; i < job->weight_count; i++) {
        study->weights[i] = g_array_index(tasks.values, double, COLUMNS *i + WORK);
        study->costs[i] = g_array_index(tasks.values, double, COLUMNS *i + COST);
        priced |= study->costs[i] > 0;
    }
    ns_costs_fill_gaps(study->costs, job->weight_count);
    job->spec.costs = priced ? study->costs : NULL;
    return study_refuse_if(study_given.in_place && (job->inputs || job->outputs),
                           "a job that runs --in-place moves no data", error);
}

/* A task's work is its mean time, for the shares that are lost and copied. */
static void take_times(NsStudy *study)
{
    NsSimJob *job = &study->scenario.job;
    uint32_t nodes = study->scenario.node_count;
    job->times = (const double *)study->platform.values->data;
    job->spec.kind = NS_STEP_CSV;
    job->spec.units = job->weight_count = study->platform.values->len / nodes;
    job->work = 1;
    job->weights = study->weights = g_new0(double, job->weight_count);
    for (size_t i = 0; i < study->platform.values->len; i++)
        study->weights[i / nodes] += job->times[i] / nodes;
}

static bool read_file(NsStudy *study, GError **error)
{
    if (study_given.times)
        take_times(study);
    if (!study_given.workflow)
        return !study_given.tasks || read_tasks(study, study_given.tasks, error);
    study->dag = ns_dag_read(study_given.workflow, error);
    study->scenario.job.graph = study->dag ? ns_dag_graph(study->dag) : NULL;
    return study->dag;
}

bool study_read_job(NsStudy *study, GError **error)
{
    NsSimJob *job = &study->scenario.job;
    *job = (NsSimJob){ { NS_STEP_RANGE, .units = (uint64_t)UNITS_A_NODE * study->scenario.node_count,
                         .signature = 1, .sandbox = !study_given.in_place },
                       .startup = study_given.ideal ? 0 : 1 };
    return (!study_given.units ||
            ns_parse_count("--units", study_given.units, 1, NS_MAX_UNITS, &job->spec.units, error)) &&
           study_read_number("--work", study_given.work, &job->work, error) &&
           study_read_number("--uneven", study_given.uneven, &study->uneven, error) &&
           study_read_number("--noise", study_given.noise, &job->noise, error) &&
           study_read_duration("--length", study_given.length, &study->length, error) &&
           study_read_duration("--startup", study_given.startup, &job->startup, error) &&
           (!study_given.input || ns_parse_size("--input", study_given.input, &job->input, error)) &&
           (!study_given.output || ns_parse_size("--output", study_given.output, &job->output, error)) &&
           (!study_given.common || ns_parse_size("--common", study_given.common, &job->common, error)) &&
           read_file(study, error) &&
           study_refuse_if(study->length <= 0, "--length: it must be above 0", error) &&
           study_refuse_if(study->uneven > 3 || job->noise > 3, "--uneven and --noise are at most 3",
                           error) &&
           (!(job->input || job->inputs) || job->spec.units <= NS_MAX_UNIT_BUNDLES ||
            ns_fail(error, NS_ERROR_USAGE, "at most %s units can have inputs of their own",
                    ns_count_text(NS_MAX_UNIT_BUNDLES).text));
}

static void draw_weights(NsStudy *study, uint64_t seed)
{
    NsSimJob *job = &study->scenario.job;
    NsChance chance = ns_chance_new(seed, NS_CHANCE_WEIGHTS, 0);
    job->weight_count = MIN(STRETCHES, job->spec.units);
    job->weights = study->weights = g_renew(double, study->weights, job->weight_count);
    for (size_t i = 0; i < job->weight_count; i++)
        study->weights[i] = ns_chance_lognormal(&chance, study->uneven);
}

/* A part of the same range; or, before a bag, a range of another command, which shows only the nodes' speeds.
 */
static NsSimJob earlier_job(const NsStudy *study)
{
    const NsSimJob *job = &study->scenario.job;
    NsSimJob earlier = *job;
    if (study_given.tasks) {
        earlier = (NsSimJob){ { NS_STEP_RANGE, .units = (uint64_t)UNITS_A_NODE * study->scenario.node_count,
                                .sandbox = job->spec.sandbox },
                              .startup = job->startup,
                              .noise = job->noise };
        for (size_t i = 0; i < job->weight_count; i++)
            earlier.work += job->weights[i] / (double)earlier.spec.units;
    }
    earlier.spec.units = MAX(earlier.spec.units / WARM_UP_PART, 1);
    earlier.weight_count = MIN(earlier.weight_count, earlier.spec.units);
    return earlier;
}

void study_draw_job(NsStudy *study, uint64_t seed)
{
    NsSimScenario *scenario = &study->scenario;
    double speed = 0;
    for (uint32_t i = 0; i < scenario->node_count; i++)
        speed += study->nodes[i].speed * study->nodes[i].slots;
    if (scenario->job.spec.kind == NS_STEP_RANGE && !study_given.work)
        scenario->job.work = study->length * speed / (double)scenario->job.spec.units;
    if (study->uneven > 0)
        draw_weights(study, seed);
    study->warm_up = earlier_job(study);
    scenario->warm_up = study_given.cold || study_given.ideal ? NULL : &study->warm_up;
}
