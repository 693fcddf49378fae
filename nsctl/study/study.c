#include "common/cost.h"
#include "common/quantity.h"
#include "nsctl/history_options.h"
#include "nsctl/study/state.h"

#include <math.h>

StudyOptions study_given;

const GOptionEntry ns_study_options[] = {
    NS_OPTION_TEXT("platform", &study_given.platform, "FILE",
                   "The nodes, as CSV: node,speed,bandwidth,latency,cpus"),
    NS_OPTION_TEXT("pool", &study_given.size, "N", "Draw this many unequal nodes instead (default: 20)"),
    NS_OPTION_TEXT("topology", &study_given.topology, "FILE", "Or a network, as `place` reads it"),
    NS_OPTION_TEXT("head", &study_given.head, "NAME", "The head's vertex in it (default: as for `place`)"),
    NS_OPTION_TEXT("placement", &study_given.placement, "HOW",
                   "Of servers: `centre` (default), `none`, `random` or `connected`"),
    NS_OPTION_TEXT("servers", &study_given.servers, "N", "How many (default: as many as `centre` chooses)"),
    NS_OPTION_TEXT("duplex", &study_given.duplex, "KIND", "Links are `full` or `half` duplex"),
    NS_OPTION_TEXT("head-bandwidth", &study_given.head_bandwidth, "SIZE",
                   "What the head's link carries a second"),
    NS_OPTION_TEXT("slow", &study_given.slow, "N", "The first N nodes slow down during the job"),
    NS_OPTION_TEXT("slowdown", &study_given.slowdown, "N", "They become this many times slower (default: 4)"),
    NS_OPTION_TEXT("slow-after", &study_given.slow_after, "DURATION",
                   "From this long after its start (default: 0s)"),
    NS_OPTION_TEXT("workflow", &study_given.workflow, "FILE",
                   "A graph: a workflow file, Pegasus DAX, WfFormat or DOT"),
    NS_OPTION_TEXT("times", &study_given.times, "FILE", "A bag, as CSV: a column of seconds for each node"),
    NS_OPTION_TEXT("tasks", &study_given.tasks, "FILE",
                   "A job of one subtask a row, as CSV: work,cost,input,output"),
    NS_OPTION_TEXT("units", &study_given.units, "N",
                   "A range of this many units instead (default: 1,000 a node)"),
    NS_OPTION_TEXT("work", &study_given.work, "N", "A unit's work, in what a node's speed counts a second"),
    NS_OPTION_TEXT("length", &study_given.length, "DURATION",
                   "Or what all nodes take for the range (default: 1h)"),
    NS_OPTION_TEXT("uneven", &study_given.uneven, "N",
                   "The deviation of the logarithm of work along the range"),
    NS_OPTION_TEXT("noise", &study_given.noise, "N", "The deviation of the logarithm of an attempt's time"),
    NS_OPTION_TEXT("startup", &study_given.startup, "DURATION",
                   "What each attempt takes to start (default: 1s)"),
    NS_OPTION_TEXT("input", &study_given.input, "SIZE", "What each unit fetches"),
    NS_OPTION_TEXT("output", &study_given.output, "SIZE", "What each unit returns"),
    NS_OPTION_TEXT("common", &study_given.common, "SIZE", "An input that each node fetches once"),
    NS_OPTION_FLAG("in-place", &study_given.in_place, "The job is not sandboxed"),
    NS_OPTION_TEXT("outages", &study_given.outages, "FILE",
                   "Replay this log, which may be any that `analyze` reads"),
    NS_OPTION_TEXT("start", &study_given.start, "DURATION",
                   "Start this far into it (default: drawn from its third quarter)"),
    NS_OPTION_FLAG("fit", &study_given.fit, "Draw outages from Weibull laws fitted to that log instead"),
    NS_OPTION_TEXT("mtbf", &study_given.mtbf, "DURATION",
                   "Draw outages; nodes fail from 4 times less to 4 times more often"),
    NS_OPTION_TEXT("mttr", &study_given.mttr, "DURATION", "Their mean length (default: a tenth of --mtbf)"),
    NS_OPTION_TEXT("silence", &study_given.silence, "DURATION",
                   "Until the head notices a failure (default: 10s)"),
    NS_OPTION_FLAG("ideal", &study_given.ideal,
                   "No overheads, and the head knows speeds and costs, as with --workflow"),
    NS_OPTION_FLAG("cold", &study_given.cold, "The head knows no past outages and no earlier job"),
    G_OPTION_ENTRY_NULL,
};

bool study_read_number(const char *option, const char *text, double *number, GError **error)
{
    return !text || (ns_cost_parse(text, '.', number) && *number > 0) ||
           ns_fail(error, NS_ERROR_USAGE, "%s: '%s' is not a number above 0", option, text);
}

bool study_read_duration(const char *option, const char *text, double *seconds, GError **error)
{
    return !text || ns_parse_duration(option, text, seconds, error);
}

bool study_refuse_if(bool wrong, const char *message, GError **error)
{
    return !wrong || ns_fail(error, NS_ERROR_USAGE, "%s", message);
}

double study_draw_between(NsChance *chance, double least, double most)
{
    return least * pow(most / least, ns_chance_uniform(chance));
}

static bool check_pool(const StudyOptions *given, GError **error)
{
    return study_refuse_if(!!given->platform + !!given->size + !!given->topology + !!given->times > 1,
                           "give only one of --platform, --pool, --topology and --times", error) &&
           study_refuse_if(!given->topology && (given->head || given->placement || given->servers),
                           "--head, --placement and --servers need --topology", error) &&
           study_refuse_if(!given->common && (given->placement || given->servers),
                           "servers carry a common input, so --placement and --servers need --common",
                           error) &&
           study_refuse_if(given->topology && given->head_bandwidth,
                           "the head's links are in the --topology, so --head-bandwidth does not go with it",
                           error) &&
           study_refuse_if(!given->slow && (given->slowdown || given->slow_after),
                           "--slowdown and --slow-after need --slow", error);
}

static bool check_job(const StudyOptions *given, GError **error)
{
    int files = !!given->tasks + !!given->workflow + !!given->times;
    bool moves = given->input || given->output || given->common;
    return study_refuse_if(files > 1, "give only one of --tasks, --workflow and --times", error) &&
           study_refuse_if(files && (given->units || given->work || given->length || given->uneven),
                           "--units, --work, --length and --uneven describe a range, so they do not go with "
                           "--tasks, --workflow or --times",
                           error) &&
           study_refuse_if(given->work && given->length, "give --work or --length, not both", error) &&
           study_refuse_if((given->workflow || given->times) && (moves || given->in_place),
                           "--input, --output, --common and --in-place do not go with --workflow or --times",
                           error) &&
           study_refuse_if(given->in_place && moves, "a job that runs --in-place moves no data", error);
}

static bool check_outages(const StudyOptions *given, GError **error)
{
    return study_refuse_if(given->outages && given->mtbf, "give --outages or --mtbf, not both", error) &&
           study_refuse_if(given->mttr && !given->mtbf, "--mttr needs --mtbf", error) &&
           study_refuse_if(!given->outages && (given->fit || given->start || ns_history_option_given()),
                           "--fit, --start and the options for reading a log need --outages", error);
}

NsStudy *ns_study_read(GError **error)
{
    static const NsSimScenario live = { .commit = 0.003, .silence = NS_SILENT_BEATS * NS_BEAT_PERIOD };
    bool ideal = study_given.ideal |= study_given.workflow || study_given.times;
    g_autoptr(NsStudy) study = g_new(NsStudy, 1);
    *study = (NsStudy){ ideal ? (NsSimScenario){ .half_duplex = !study_given.topology,
                                                 .free_messages = true,
                                                 .informed = !study_given.cold }
                              : live,
                        .head_bandwidth = NAN, .length = 3600, .first = INFINITY, .start = NAN };
    bool read = check_pool(&study_given, error) && check_job(&study_given, error) &&
                check_outages(&study_given, error) && study_read_pool(study, error) &&
                study_read_job(study, error) && study_read_outages(study, error) &&
                (!study->topology || study_place(study, error));
    return read ? g_steal_pointer(&study) : NULL;
}

void ns_study_free(NsStudy *study)
{
    ns_figures_clear(&study->platform);
    g_clear_pointer(&study->placement, ns_placement_free);
    g_clear_pointer(&study->topology, ns_topology_free);
    g_clear_pointer(&study->dag, ns_dag_free);
    g_clear_pointer(&study->log, ns_history_free);
    g_free(study->nodes);
    g_free(study->weights);
    g_free(study->costs);
    g_free(study->inputs);
    g_free(study->outputs);
    g_free(study);
}

const NsSimJob *ns_study_job(const NsStudy *study)
{
    return &study->scenario.job;
}

NsSimScenario ns_study_scenario(NsStudy *study, uint64_t seed)
{
    for (uint32_t i = 0; i < study->scenario.node_count; i++) {
        NsChance chance = ns_chance_new(seed, NS_CHANCE_NODES, i);
        study_draw_node(&study->nodes[i], &chance);
        study_draw_outages(study, &study->nodes[i], &chance);
    }
    if (study->topology)
        study_draw_servers(study, seed);
    else
        study_link_head(study);
    study_draw_job(study, seed);
    study_draw_start(study, seed);
    study->scenario.seed = seed;
    return study->scenario;
}
