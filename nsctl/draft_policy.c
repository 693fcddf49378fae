/* The options that say how a job is planned. */
#include "common/cost.h"
#include "common/policy.h"
#include "nsctl/draft.h"

static struct {
    char *policy, *survival, *cost;
    gboolean fresh;
} options;

const GOptionEntry ns_policy_options[] = {
    NS_OPTION_TEXT("cost", &options.cost, "N|{column}", "A unit's relative size, if you know it"),
    NS_OPTION_TEXT("policy", &options.policy, "NAME", "One of `nsctl policies` (default: auto)"),
    NS_OPTION_TEXT("survival", &options.survival, "P",
                   "The chance of finishing that a policy sizes for (default: 0.8)"),
    NS_OPTION_FLAG("fresh", &options.fresh, "Use no speeds that earlier jobs have taught"),
    G_OPTION_ENTRY_NULL,
};

char *ns_draft_cost_column(void)
{
    const char *cost = options.cost;
    bool braced = cost && *cost == '{' && g_str_has_suffix(cost, "}") && strlen(cost) > 2;
    return braced ? g_strndup(cost + 1, strlen(cost) - 2) : NULL;
}

static bool read_cost(NsStepSpec *step, GError **error)
{
    g_autofree char *column = ns_draft_cost_column();
    if (column)
        return step->kind == NS_STEP_CSV ||
               ns_fail(error, NS_ERROR_USAGE, "--cost %s names a column, so it needs --csv", options.cost);
    return (ns_cost_parse(options.cost, '.', &step->cost) && step->cost >= NS_MIN_COST) ||
           ns_fail(error, NS_ERROR_USAGE, "--cost: '%s' is neither a number above 0 nor a {column} in braces",
                   options.cost);
}

bool ns_parse_survival(const char *text, NsStepSpec *step, GError **error)
{
    char *end;
    step->survival = g_ascii_strtod(text, &end);
    return (!*end && step->survival > 0 && step->survival < 1) ||
           ns_fail(error, NS_ERROR_USAGE, "--survival: '%s' is not a chance above 0 and below 1, such as 0.9",
                   text);
}

bool ns_draft_add_policy(NsDraft *draft, GError **error)
{
    NsStepSpec *step = &draft->step;
    step->policy = options.policy;
    step->fresh = options.fresh;
    return (!options.cost || read_cost(step, error)) &&
           (!options.survival || ns_parse_survival(options.survival, step, error)) &&
           ns_policy_check(step, error);
}
