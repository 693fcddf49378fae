#include "common/policy.h"
#include "nsctl/command.h"
#include "nsctl/draft.h"
#include "nsctl/history_options.h"
#include "nsctl/show.h"
#include "nsctl/study/study.h"
#include "sim/gantt.h"

#include <math.h>
#include <stdio.h>

static struct {
    char **policies;
    char *survival, *blind, *seed, *runs, *gantt;
    gboolean fresh;
} given;

static const GOptionEntry options[] = {
    NS_OPTION_LIST("policy", &given.policies, "NAME", "A policy to compare, or `all` (default: auto)"),
    NS_OPTION_TEXT("survival", &given.survival, "P", "Pw, for the policies that go by it (default: 0.8)"),
    NS_OPTION_FLAG("fresh", &given.fresh, "Use no speeds from the earlier job"),
    NS_OPTION_TEXT("blind", &given.blind, "WHAT", "Hide `speed`, `links` or `reliability` from auto"),
    NS_OPTION_TEXT("seed", &given.seed, "N", "The seed of the first run (default: 1)"),
    NS_OPTION_TEXT("runs", &given.runs, "N", "Take the mean over this many seeds (default: 1)"),
    NS_OPTION_TEXT("gantt", &given.gantt, "FILE", "Draw the first policy's first run, as SVG"),
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    NsPolicyId policies[NS_POLICIES];
    size_t count;
    uint64_t seed, runs;
    NsStepSpec spec; /* for its Pw */
    NsBlindness blind;
} Comparison;

/* Sums over the runs. */
typedef struct {
    double makespan, bound, ratio, worst, lost, copied, attempts, planned, distributed, servers;
    uint64_t unfinished;
} Score;

static void add_policy(Comparison *comparison, NsPolicyId policy)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->policies[i] == policy)
            return;
    comparison->policies[comparison->count++] = policy;
}

static bool read_blindness(NsBlindness *blind, GError **error)
{
    static const char *const names[] = { "speed", "links", "reliability" };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(given.blind, names[i]))
            *blind = (NsBlindness)(1U << i);
    return *blind || ns_fail(error, NS_ERROR_USAGE, "--blind: '%s' is none of speed, links and reliability",
                             given.blind);
}

/* A range is cut by the sizing policies; a bag or a graph is placed by the heuristics. */
static bool suits(NsPolicyId policy, const NsSimJob *job)
{
    return policy == NS_POLICY_AUTO ||
           ns_policies[policy].heuristic == (job->graph || job->spec.kind != NS_STEP_RANGE);
}

static bool check_settings(const Comparison *comparison, const NsSimJob *job, GError **error)
{
    bool has_auto = false;
    bool goes_by_survival = false;
    for (size_t i = 0; i < comparison->count; i++) {
        has_auto |= comparison->policies[i] == NS_POLICY_AUTO;
        goes_by_survival |=
            ns_policies[comparison->policies[i]].reliable && suits(comparison->policies[i], job);
    }
    if (given.survival && !goes_by_survival)
        return ns_fail(error, NS_ERROR_USAGE, "--survival needs a range, and a --policy that goes by it");
    return !given.blind || has_auto || ns_fail(error, NS_ERROR_USAGE, "--blind is only for the policy auto");
}

static bool read_policies(Comparison *comparison, const NsSimJob *job, GError **error)
{
    for (char **name = given.policies; name && *name; name++) {
        bool all = g_str_equal(*name, "all");
        if (!all && !ns_policy_check(&(NsStepSpec){ .policy = *name }, error))
            return false;
        if (!all && ns_policies[ns_policy_find(*name)].heuristic && !suits(ns_policy_find(*name), job))
            return ns_fail(error, NS_ERROR_USAGE,
                           "--policy: %s does not cut ranges; it needs --tasks, --times or --workflow",
                           *name);
        for (NsPolicyId policy = 0; policy < NS_POLICIES; policy++)
            if (all ? suits(policy, job) : policy == ns_policy_find(*name))
                add_policy(comparison, policy);
    }
    if (!comparison->count)
        add_policy(comparison, NS_POLICY_AUTO);
    return check_settings(comparison, job, error);
}

static bool read_comparison(Comparison *comparison, GError **error)
{
    return (!given.seed || ns_parse_count("--seed", given.seed, 0, UINT32_MAX, &comparison->seed, error)) &&
           (!given.runs || ns_parse_count("--runs", given.runs, 1, 100000, &comparison->runs, error)) &&
           (!given.survival || ns_parse_survival(given.survival, &comparison->spec, error)) &&
           (!given.blind || read_blindness(&comparison->blind, error));
}

static bool draw(const NsSimScenario *scenario, const NsSimResult *result, GArray *bars, GError **error)
{
    g_autoptr(GString) svg = ns_gantt_draw(scenario, result, bars);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents(given.gantt, svg->str, (gssize)svg->len, &cause) ||
           ns_fail(error, NS_ERROR_USAGE, "--gantt: %s", cause->message);
}

/* The name of the node whose result counted for each task of a bag; null for one that has none. */
static json_object *list_assignment(const NsSimScenario *scenario, const GArray *bars)
{
    json_object *list = json_object_new_array();
    json_object_array_put_idx(list, scenario->job.spec.units - 1, NULL);
    for (guint i = 0; i < bars->len; i++) {
        const NsSimBar *bar = &g_array_index(bars, NsSimBar, i);
        for (uint64_t unit = bar->first; bar->fate == NS_SIM_USED && unit < bar->end; unit++)
            json_object_array_put_idx(list, unit, ns_json_new_text(scenario->nodes[bar->node].name));
    }
    return list;
}

/* `answer` is for the first run of the first policy, which is also the one that is drawn; or NULL. */
static bool run_once(const NsSimScenario *scenario, json_object *answer, Score *score, GError **error)
{
    g_autoptr(GArray) bars =
        answer && (given.gantt || scenario->job.times) ? g_array_new(FALSE, FALSE, sizeof(NsSimBar)) : NULL;
    NsSimResult result = ns_sim_run(scenario, bars);
    if (isinf(result.bound))
        return ns_fail(error, NS_ERROR_USAGE,
                       "with seed %" G_GUINT64_FORMAT
                       ", the nodes are never up for long enough to do the job",
                       scenario->seed);
    score->makespan += result.makespan;
    score->bound += result.bound;
    double ratio = result.makespan > 0 ? result.makespan / result.bound : 1;
    score->ratio += ratio;
    score->worst = fmax(score->worst, ratio);
    score->planned += result.planned;
    score->distributed += result.distributed;
    score->servers += scenario->placement ? scenario->placement->servers->len : 0;
    score->lost += result.lost;
    score->copied += result.copied;
    score->attempts += (double)result.attempts;
    score->unfinished += !result.done;
    if (answer && scenario->job.times)
        ns_json_set(answer, "assignment", list_assignment(scenario, bars));
    return !answer || !given.gantt || draw(scenario, &result, bars, error);
}

/* With the digits that a comparison with a known optimum needs. */
static void set_seconds(json_object *object, const char *key, double seconds)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.12g", seconds);
    ns_json_set(object, key, isfinite(seconds) ? json_object_new_double_s(seconds, text) : NULL);
}

static void describe(json_object *object, NsPolicyId policy, const Score *score, double runs)
{
    ns_json_set_text(object, "policy", ns_policies[policy].name);
    set_seconds(object, "makespan", score->makespan / runs);
    set_seconds(object, "bound", score->bound / runs);
    ns_json_set_real(object, "ratio", score->ratio / runs);
    ns_json_set_real(object, "worst", score->worst);
    ns_json_set_real(object, "lost", score->lost / runs);
    ns_json_set_real(object, "copied", score->copied / runs);
    ns_json_set_count(object, "attempts", (uint64_t)round(score->attempts / runs));
    ns_json_set_count(object, "unfinished", score->unfinished);
    set_seconds(object, "planned", score->planned / runs);
    set_seconds(object, "distributed", score->distributed / runs);
    ns_json_set_count(object, "servers", (uint64_t)round(score->servers / runs));
}

static void show(const Comparison *comparison, const Score *scores, json_object *answer, bool json)
{
    static const NsColumn columns[] = {
        { "POLICY", "policy", NS_SHOW_TEXT },          { "MAKESPAN", "makespan", NS_SHOW_DURATION },
        { "BOUND", "bound", NS_SHOW_DURATION },        { "RATIO", "ratio", NS_SHOW_RATIO },
        { "WORST", "worst", NS_SHOW_RATIO },           { "LOST", "lost", NS_SHOW_PERCENT },
        { "COPIED", "copied", NS_SHOW_PERCENT },       { "ATTEMPTS", "attempts", NS_SHOW_COUNT },
        { "UNFINISHED", "unfinished", NS_SHOW_COUNT }, { NULL },
    };
    describe(answer, comparison->policies[0], &scores[0], (double)comparison->runs);
    json_object *list = ns_json_add_list(answer, "policies");
    for (size_t i = 0; i < comparison->count; i++)
        describe(ns_json_add_item(list), comparison->policies[i], &scores[i], (double)comparison->runs);
    if (ns_show_json(json, answer))
        return;
    ns_show_table(list, columns);
    uint64_t servers = ns_json_count(answer, "servers");
    if (!isnan(scores->distributed))
        printf("\nThe common input was distributed in %s, with %" G_GUINT64_FORMAT " server%s.\n",
               ns_duration_text(ns_json_real(answer, "distributed")).text, servers, ns_plural(servers));
}

static bool run(const NsCall *call, GError **error)
{
    Comparison comparison = { .seed = 1, .runs = 1 };
    Score scores[NS_POLICIES] = { 0 };
    g_autoptr(json_object) answer = json_object_new_object();
    g_autoptr(NsStudy) study = read_comparison(&comparison, error) ? ns_study_read(error) : NULL;
    if (!study || !read_policies(&comparison, ns_study_job(study), error))
        return false;
    for (uint64_t number = 0; number < comparison.runs; number++) {
        NsSimScenario scenario = ns_study_scenario(study, comparison.seed + number);
        scenario.blind |= comparison.blind;
        scenario.job.spec.fresh = given.fresh;
        scenario.job.spec.survival = comparison.spec.survival;
        for (size_t i = 0; i < comparison.count; i++) {
            scenario.job.spec.policy = ns_policies[comparison.policies[i]].name;
            if (!run_once(&scenario, number || i ? NULL : answer, &scores[i], error))
                return false;
        }
    }
    show(&comparison, scores, answer, call->json);
    return true;
}

const NsCommand ns_command_sim = {
    .name = "sim",
    .summary = NS_SIM_SUMMARY,
    .examples = "  nsctl sim --pool 50 --mtbf 2h --policy all --runs 20\n"
                "  nsctl sim --platform lab.csv --outages events.csv --length 6h --gantt run.svg\n"
                "  nsctl sim --workflow montage.dax --platform lab.csv --policy all\n"
                "  nsctl sim --topology campus.graphml --common 20GB\n",
    .takes = NS_TAKES_NOTHING,
    .options = { ns_study_options, options, ns_history_options },
    .run = run,
};
