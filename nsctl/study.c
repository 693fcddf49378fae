#include "nsctl/study.h"

#include "analyzer/survival.h"
#include "common/cost.h"
#include "common/quantity.h"
#include "nsctl/figures.h"
#include "nsctl/history_options.h"
#include "sim/chance.h"

#include <math.h>

#define MOST_NODES 100000
#define UNITS_A_NODE 1000
#define STRETCHES 64   /* of a range, each with a weight of its own */
#define WARM_UP_PART 8 /* the earlier job is this many times smaller */
#define PAST_SPELLS 10 /* of drawn outages, that the head has on record */
#define ANY_TIME 1.8e9

static struct {
    char *platform, *size, *tasks, *units, *work, *length, *startup, *input, *output, *uneven, *noise;
    char *common, *head_bandwidth, *slow, *slowdown, *slow_after;
    char *outages, *start, *mtbf, *mttr, *silence;
    gboolean in_place, fit, cold;
} given;

const GOptionEntry ns_study_options[] = {
    NS_OPTION_TEXT("platform", &given.platform, "FILE",
                   "The nodes, as CSV: node,speed,bandwidth,latency,cpus"),
    NS_OPTION_TEXT("pool", &given.size, "N", "Draw this many unequal nodes instead (default: 20)"),
    NS_OPTION_TEXT("head-bandwidth", &given.head_bandwidth, "SIZE", "What the head's link carries a second"),
    NS_OPTION_TEXT("slow", &given.slow, "N", "The first N nodes slow down during the job"),
    NS_OPTION_TEXT("slowdown", &given.slowdown, "N", "They become this many times slower (default: 4)"),
    NS_OPTION_TEXT("slow-after", &given.slow_after, "DURATION",
                   "From this long after its start (default: 0s)"),
    NS_OPTION_TEXT("tasks", &given.tasks, "FILE", "A job of one subtask a row, as CSV: work,cost"),
    NS_OPTION_TEXT("units", &given.units, "N", "A range of this many units instead (default: 1,000 a node)"),
    NS_OPTION_TEXT("work", &given.work, "N", "A unit's work, in what a node's speed counts a second"),
    NS_OPTION_TEXT("length", &given.length, "DURATION", "Or what all nodes take for the range (default: 1h)"),
    NS_OPTION_TEXT("uneven", &given.uneven, "N", "The deviation of the logarithm of work along the range"),
    NS_OPTION_TEXT("noise", &given.noise, "N", "The deviation of the logarithm of an attempt's time"),
    NS_OPTION_TEXT("startup", &given.startup, "DURATION", "What each attempt takes to start (default: 1s)"),
    NS_OPTION_TEXT("input", &given.input, "SIZE", "What each unit fetches"),
    NS_OPTION_TEXT("output", &given.output, "SIZE", "What each unit returns"),
    NS_OPTION_TEXT("common", &given.common, "SIZE", "An input that each node fetches once"),
    NS_OPTION_FLAG("in-place", &given.in_place, "The job is not sandboxed"),
    NS_OPTION_TEXT("outages", &given.outages, "FILE",
                   "Replay this log, which may be any that `analyze` reads"),
    NS_OPTION_TEXT("start", &given.start, "DURATION",
                   "Start this far into it (default: drawn from its third quarter)"),
    NS_OPTION_FLAG("fit", &given.fit, "Draw outages from Weibull laws fitted to that log instead"),
    NS_OPTION_TEXT("mtbf", &given.mtbf, "DURATION",
                   "Draw outages; nodes fail from 4 times less to 4 times more often"),
    NS_OPTION_TEXT("mttr", &given.mttr, "DURATION", "Their mean length (default: a tenth of --mtbf)"),
    NS_OPTION_TEXT("silence", &given.silence, "DURATION", "Until the head notices a failure (default: 10s)"),
    NS_OPTION_FLAG("cold", &given.cold, "The head knows no past outages and no earlier job"),
    G_OPTION_ENTRY_NULL,
};

struct NsStudy {
    NsSimScenario scenario;
    NsSimNode *nodes;
    NsSimJob warm_up;
    NsFigures platform;
    NsHistory *log;
    NsSimLaw up, down;
    double *weights, *costs;
    double length, uneven, mtbf;
    double first, start; /* of the log; and of the job in it, or NaN */
};

static bool read_number(const char *option, const char *text, double *number, GError **error)
{
    return !text || (ns_cost_parse(text, '.', number) && *number > 0) ||
           ns_fail(error, NS_ERROR_USAGE, "%s: '%s' is not a number above 0", option, text);
}

static bool read_duration(const char *option, const char *text, double *seconds, GError **error)
{
    return !text || ns_parse_duration(option, text, seconds, error);
}

static bool refuse_if(bool wrong, const char *message, GError **error)
{
    return !wrong || ns_fail(error, NS_ERROR_USAGE, "%s", message);
}

static bool check_choices(GError **error)
{
    return refuse_if(given.platform && given.size, "give --platform or --pool, not both", error) &&
           refuse_if(
               given.tasks && (given.units || given.work || given.length || given.uneven),
               "--units, --work, --length and --uneven describe a range, so they do not go with --tasks",
               error) &&
           refuse_if(given.work && given.length, "give --work or --length, not both", error) &&
           refuse_if(given.outages && given.mtbf, "give --outages or --mtbf, not both", error) &&
           refuse_if(given.mttr && !given.mtbf, "--mttr needs --mtbf", error) &&
           refuse_if(!given.outages && (given.fit || given.start || ns_history_option_given()),
                     "--fit, --start and the options for reading a log need --outages", error) &&
           refuse_if(!given.slow && (given.slowdown || given.slow_after),
                     "--slowdown and --slow-after need --slow", error) &&
           refuse_if(given.in_place && (given.input || given.output || given.common),
                     "a job that runs --in-place moves no data", error);
}

static bool read_pool(NsStudy *study, GError **error)
{
    static const NsFigureColumn columns[] = {
        { "speed", NAN }, { "bandwidth", 0 }, { "latency", 0 }, { "cpus", 1 }
    };
    uint64_t count = 20;
    if ((given.size && !ns_parse_count("--pool", given.size, 1, MOST_NODES, &count, error)) ||
        (given.platform &&
         !ns_figures_read(given.platform, columns, G_N_ELEMENTS(columns), &study->platform, error)))
        return false;
    if (given.platform)
        count = study->platform.names->len;
    else
        study->platform.names = g_ptr_array_new_with_free_func(g_free);
    if (count > MOST_NODES)
        return ns_fail(error, NS_ERROR_USAGE, "%s: the limit is %d nodes", given.platform, MOST_NODES);
    study->scenario.nodes = study->nodes = g_new0(NsSimNode, count);
    study->scenario.node_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        if (!given.platform)
            g_ptr_array_add(study->platform.names, g_strdup_printf("node%zu", i + 1));
        const double *row = given.platform
                                ? &g_array_index(study->platform.values, double, i *G_N_ELEMENTS(columns))
                                : (const double[]){ 1, 0, 0, 1 };
        study->nodes[i] = (NsSimNode){ g_ptr_array_index(study->platform.names, i),
                                       (uint32_t)CLAMP(row[3], 1, NS_MAX_CPUS), row[0], row[1], row[2] };
    }
    return true;
}

static bool read_changes(NsStudy *study, GError **error)
{
    uint64_t slow = 0;
    uint64_t bandwidth = 0;
    double slowdown = 4;
    double after = 0;
    if ((given.slow && !ns_parse_count("--slow", given.slow, 1, study->scenario.node_count, &slow, error)) ||
        (given.head_bandwidth &&
         !ns_parse_size("--head-bandwidth", given.head_bandwidth, &bandwidth, error)) ||
        !read_number("--slowdown", given.slowdown, &slowdown, error) ||
        !refuse_if(slowdown < 1 || slowdown > 1e6, "--slowdown: it is from 1 to 1,000,000", error) ||
        !read_duration("--slow-after", given.slow_after, &after, error))
        return false;
    study->scenario.head_bandwidth = (double)bandwidth;
    for (uint64_t i = 0; i < slow; i++) {
        study->nodes[i].slowdown = slowdown;
        study->nodes[i].slows_at = after;
    }
    return true;
}

static bool read_tasks(NsStudy *study, GError **error)
{
    static const NsFigureColumn columns[] = { { "work", NAN }, { "cost", 0 } };
    g_auto(NsFigures) tasks = { 0 };
    if (!ns_figures_read(given.tasks, columns, G_N_ELEMENTS(columns), &tasks, error))
        return false;
    NsSimJob *job = &study->scenario.job;
    size_t priced = 0;
    job->spec.kind = NS_STEP_CSV;
    job->spec.units = job->weight_count = tasks.names->len;
    job->work = 1;
    job->weights = study->weights = g_new(double, job->weight_count);
    study->costs = g_new(double, job->weight_count);
    for (size_t i = 0; i < job->weight_count; i++) {
        study->weights[i] = g_array_index(tasks.values, double, 2 * i);
        study->costs[i] = g_array_index(tasks.values, double, 2 * i + 1);
        priced += study->costs[i] > 0;
    }
    job->spec.costs = priced ? study->costs : NULL;
    return !priced || priced == job->weight_count ||
           ns_fail(error, NS_ERROR_USAGE, "%s: give every row a cost above 0, or none", given.tasks);
}

static bool read_job(NsStudy *study, GError **error)
{
    NsSimJob *job = &study->scenario.job;
    *job = (NsSimJob){ { NS_STEP_RANGE, .units = (uint64_t)UNITS_A_NODE * study->scenario.node_count,
                         .signature = 1, .sandbox = !given.in_place },
                       .startup = 1 };
    return (!given.units ||
            ns_parse_count("--units", given.units, 1, NS_MAX_UNITS, &job->spec.units, error)) &&
           read_number("--work", given.work, &job->work, error) &&
           read_number("--uneven", given.uneven, &study->uneven, error) &&
           read_number("--noise", given.noise, &job->noise, error) &&
           read_duration("--length", given.length, &study->length, error) &&
           read_duration("--startup", given.startup, &job->startup, error) &&
           (!given.input || ns_parse_size("--input", given.input, &job->input, error)) &&
           (!given.output || ns_parse_size("--output", given.output, &job->output, error)) &&
           (!given.common || ns_parse_size("--common", given.common, &job->common, error)) &&
           (!given.tasks || read_tasks(study, error)) &&
           refuse_if(study->length <= 0, "--length: it must be above 0", error) &&
           refuse_if(study->uneven > 3 || job->noise > 3, "--uneven and --noise are at most 3", error) &&
           (!job->input || job->spec.units <= NS_MAX_UNIT_BUNDLES ||
            ns_fail(error, NS_ERROR_USAGE, "--input: at most %s units can have inputs of their own",
                    ns_count_text(NS_MAX_UNIT_BUNDLES).text));
}

static bool fit_law(const NsHistory *log, NsSpellKind kind, NsSimLaw *law, GError **error)
{
    g_auto(NsLengths) lengths = ns_lengths_new();
    for (guint i = 0; i < log->timelines->len; i++)
        ns_lengths_add(&lengths, g_ptr_array_index(log->timelines, i), log->until, kind);
    g_autoptr(GArray) curve = ns_kaplan_meier(&lengths);
    NsWeibull fit = ns_weibull_fit(curve);
    *law = (NsSimLaw){ fit.shape.value, fit.scale.value };
    return refuse_if(!isfinite(law->shape * law->scale), "--fit: the log has too few failures and repairs",
                     error);
}

static bool read_outages(NsStudy *study, GError **error)
{
    if (!read_duration("--mtbf", given.mtbf, &study->mtbf, error))
        return false;
    study->up = (NsSimLaw){ 1, study->mtbf };
    study->down = (NsSimLaw){ 1, study->mtbf / 10 };
    if (!read_duration("--mttr", given.mttr, &study->down.scale, error) ||
        !refuse_if(given.mtbf && !(study->mtbf > 0 && study->down.scale > 0),
                   "--mtbf and --mttr must be above 0", error) ||
        !read_duration("--start", given.start, &study->start, error) ||
        !read_duration("--silence", given.silence, &study->scenario.silence, error))
        return false;
    if (!given.outages)
        return true;
    study->log = ns_history_read(given.outages, error);
    if (!study->log)
        return false;
    for (guint i = 0; i < study->log->notes->len; i++)
        ns_say("%s", (const char *)g_ptr_array_index(study->log->notes, i));
    for (guint i = 0; i < study->log->timelines->len; i++) {
        const NsTimeline *timeline = g_ptr_array_index(study->log->timelines, i);
        study->first = fmin(study->first, g_array_index(timeline->events, NsEvent, 0).time);
    }
    return !given.fit || (fit_law(study->log, NS_SPELL_UP, &study->up, error) &&
                          fit_law(study->log, NS_SPELL_FAILED, &study->down, error));
}

NsStudy *ns_study_read(GError **error)
{
    g_autoptr(NsStudy) study = g_new(NsStudy, 1);
    *study = (NsStudy){
        { .commit = 0.003, .silence = NS_SILENT_BEATS * NS_BEAT_PERIOD, .give_up = NS_SIM_GIVE_UP },
        .length = 3600,
        .first = INFINITY,
        .start = NAN
    };
    bool read = check_choices(error) && read_pool(study, error) && read_changes(study, error) &&
                read_job(study, error) && read_outages(study, error);
    return read ? g_steal_pointer(&study) : NULL;
}

void ns_study_free(NsStudy *study)
{
    ns_figures_clear(&study->platform);
    g_clear_pointer(&study->log, ns_history_free);
    g_free(study->nodes);
    g_free(study->weights);
    g_free(study->costs);
    g_free(study);
}

static double draw_between(NsChance *chance, double least, double most)
{
    return least * pow(most / least, ns_chance_uniform(chance));
}

/* A node that the log does not name gets the timeline of one that is drawn from it. */
static const NsTimeline *draw_timeline(const NsHistory *log, const char *name, NsChance *chance)
{
    const NsTimeline *named = given.platform ? g_hash_table_lookup(log->by_name, name) : NULL;
    return named
               ? named
               : g_ptr_array_index(log->timelines, (guint)(ns_chance_uniform(chance) * log->timelines->len));
}

/* Returns the speed of all slots. */
static double draw_nodes(NsStudy *study, uint64_t seed)
{
    double speed = 0;
    for (uint32_t i = 0; i < study->scenario.node_count; i++) {
        NsSimNode *node = &study->nodes[i];
        NsChance chance = ns_chance_new(seed, NS_CHANCE_NODES, i);
        if (!given.platform) {
            node->speed = draw_between(&chance, 1, 8);
            node->bandwidth = draw_between(&chance, 1e6, 1e7);
            node->latency = draw_between(&chance, 1e-4, 2e-2);
        }
        node->up = (NsSimLaw){ study->up.shape,
                               study->up.scale * (given.mtbf ? draw_between(&chance, 0.25, 4) : 1) };
        node->down = study->down;
        node->timeline = study->log && !given.fit ? draw_timeline(study->log, node->name, &chance) : NULL;
        speed += node->speed * node->slots;
    }
    return speed;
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
    if (given.tasks) {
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

NsSimScenario ns_study_scenario(NsStudy *study, uint64_t seed)
{
    NsSimScenario *scenario = &study->scenario;
    double speed = draw_nodes(study, seed);
    if (!given.tasks && !given.work)
        scenario->job.work = study->length * speed / (double)scenario->job.spec.units;
    if (study->uneven > 0)
        draw_weights(study, seed);
    scenario->seed = seed;
    scenario->start = ANY_TIME;
    scenario->past = PAST_SPELLS * (study->up.scale > 0 ? study->up.scale + study->down.scale : 24 * 3600);
    if (study->log && !given.fit) {
        NsChance chance = ns_chance_new(seed, NS_CHANCE_START, 0);
        double drawn = (study->log->until - study->first) * (2 + ns_chance_uniform(&chance)) / 4;
        scenario->past = isnan(study->start) ? drawn : study->start;
        scenario->start = study->first + scenario->past;
    }
    study->warm_up = earlier_job(study);
    scenario->warm_up = given.cold ? NULL : &study->warm_up;
    scenario->past *= !given.cold;
    return *scenario;
}
