#include "common/cost.h"
#include "nsctl/command.h"
#include "nsctl/plan_request.h"
#include "nsctl/show.h"
#include "nsctl/show_plan.h"
#include "sim/predict.h"

#include <math.h>
#include <stdio.h>

#define RUNS 400
#define SEED 1

static struct {
    char *unit_time, *limit;
    gboolean tag;
} given;

static const GOptionEntry options[] = {
    NS_OPTION_TEXT("unit-time", &given.unit_time, "TIME",
                   "What a unit takes on an average CPU of the pool (default: as learned)"),
    NS_OPTION_TEXT("limit", &given.limit, "N", "Show up to this many nodes (default: 10)"),
    { "tag", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &given.tag, NULL, NULL }, /* as `run` has it */
    G_OPTION_ENTRY_NULL,
};

static bool read_unit_time(double *seconds, GError **error)
{
    return ns_parse_duration("--unit-time", given.unit_time, seconds, error) &&
           (*seconds > 0 || ns_fail(error, NS_ERROR_USAGE, "--unit-time: a unit must take some time"));
}

static bool add_prediction(json_object *answer, const NsDraft *draft, GError **error)
{
    NsPrediction prediction = { NAN, NAN, 0 };
    if (json_object_object_get(answer, "length")) {
        NsStepSpec spec = draft->step;
        g_autofree double *costs =
            spec.cost_column ? ns_costs_read(&spec, ns_texts_of(draft->table), error) : NULL;
        if (spec.cost_column && !costs)
            return false;
        spec.costs = costs;
        g_autoptr(NsPlan) plan = ns_plan_read(answer);
        g_autoptr(GArray) repairs = ns_plan_read_repairs(answer);
        prediction = ns_predict(&(NsPredictionTask){ plan, &spec, repairs, RUNS, SEED });
    }
    ns_json_set_count(answer, "units", draft->step.units);
    ns_json_set_real(answer, "median", prediction.median);
    ns_json_set_real(answer, "p90", prediction.p90);
    ns_json_set_count(answer, "runs", prediction.runs);
    return true;
}

static NsShortText finish_text(json_object *answer, const char *key)
{
    double seconds = ns_json_real(answer, key);
    return isnan(seconds) ? (NsShortText){ "never" } : ns_duration_text(seconds);
}

static void show_prediction(json_object *answer, const NsDraft *draft)
{
    printf("  %-16s %s\n", "median", finish_text(answer, "median").text);
    printf("  %-16s %s\n", "90th percentile", finish_text(answer, "p90").text);
    printf("From %s simulated runs, at the pace that %s.\n",
           ns_count_text(ns_json_count(answer, "runs")).text,
           given.unit_time ? "--unit-time states" : "this command has shown before");
    if (!ns_json_length(json_object_object_get(answer, "repairs")))
        puts("No node has come back from an outage yet, so how often nodes fail is a guess, and one that\n"
             "fails is taken to be back at once.");
    if (!json_object_object_get(answer, "p90"))
        puts(draft->step.once ? "Too many runs lost a unit with its node, and --once forbids another try."
                              : "In too many runs, a subtask was longer than any node stayed up.");
    if (draft->workflow)
        puts("The time that --reduce takes is not counted.");
    if (draft->cargo)
        puts(given.unit_time
                 ? "The time that it takes to move inputs and outputs is not counted."
                 : "The time that it takes to send the inputs that all units share is not counted.");
}

static void show_plan(json_object *answer, const NsDraft *draft, size_t most)
{
    json_object *nodes = json_object_object_get(answer, "nodes");
    uint64_t up = 0;
    uint64_t slots = 0;
    for (size_t i = 0; i < ns_json_length(nodes); i++) {
        json_object *node = json_object_array_get_idx(nodes, i);
        const char *state = ns_json_text(node, "state");
        bool is_up = g_str_equal(state, "up") || g_str_equal(state, "waits");
        up += is_up;
        slots += is_up ? ns_json_count(node, "slots") : 0;
    }
    if (!up) {
        puts("No node that is up can run this job; it would wait for one.");
        return;
    }
    printf("%s unit%s on %s node%s with %s slot%s.\n", ns_count_text(draft->step.units).text,
           ns_plural(draft->step.units), ns_count_text(up).text, ns_plural(up), ns_count_text(slots).text,
           ns_plural(slots));
    bool timed = ns_json_count(answer, "runs") > 0;
    if (timed)
        show_prediction(answer, draft);
    else
        printf("%s, so there is no finish time, only shares.\n"
               "Run a part of it first, or state a time, as in --unit-time 2s.\n",
               draft->step.fresh ? "--fresh sets aside what was learned"
                                 : "This command has not been timed in this folder");
    size_t others = ns_json_length(json_object_object_get(answer, "others"));
    if (others)
        printf("It would share the pool with %s other job%s%s.\n", ns_count_text(others).text,
               ns_plural(others), timed ? ", whose work is counted" : "");
    ns_show_plan_nodes(answer, most);
}

static bool run(const NsCall *call, GError **error)
{
    uint64_t most = 10;
    double unit_time = 0;
    if ((given.limit && !ns_parse_count("--limit", given.limit, 1, 1000000, &most, error)) ||
        (given.unit_time && !read_unit_time(&unit_time, error)))
        return false;
    g_autoptr(NsDraft) draft = ns_draft_new(call->arguments, error);
    if (!draft)
        return false;
    if (draft->dry_run)
        return ns_draft_print(draft, call->json, error);
    if (ns_draft_workflow_file())
        return ns_fail(error, NS_ERROR_USAGE,
                       "plan: a workflow cannot be foreseen on the live pool; `nsctl sim --workflow FILE` "
                       "simulates one");
    g_autoptr(json_object) answer = ns_plan_ask(call->client, draft, unit_time, error);
    if (!answer || !add_prediction(answer, draft, error))
        return false;
    if (!ns_show_json(call->json, answer))
        show_plan(answer, draft, most);
    return true;
}

const NsCommand ns_command_plan = {
    .name = "plan",
    .summary = NS_PLAN_SUMMARY,
    .examples = "  nsctl plan --range 1-1000000000 -- ./primes {first} {last}\n"
                "  nsctl plan --unit-time 90s --array 1-500 -- ./render {}\n"
                "  nsctl plan --json --csv sweep.csv --cost {epochs} -- ./train {rate} {epochs}\n",
    .takes = NS_TAKES_COMMAND,
    .options = { ns_draft_options, ns_policy_options, ns_sandbox_options, ns_flow_options, options },
    .run = run,
};
