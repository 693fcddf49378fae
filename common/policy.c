#include "common/policy.h"

#include <math.h>

const NsPolicyInfo ns_policies[NS_POLICIES] = {
    [NS_POLICY_AUTO] = { "auto", "Weighs start-ups, failures and the job's end; the default" },
    [NS_POLICY_UNIFORM] = { "uniform", "Equal blocks, one a slot" },
    [NS_POLICY_UNIFORM_RELIABLE] = { "uniform-reliable", "Equal blocks that the least reliable node survives",
                                     true },
    [NS_POLICY_PROPORTIONAL] = { "proportional", "One block a slot, so that all finish together" },
    [NS_POLICY_PROPORTIONAL_RELIABLE] = { "proportional-reliable",
                                          "The same shares, in blocks that their nodes survive", true },
    [NS_POLICY_BARRIER] = { "barrier", "Rounds of such blocks, planned anew between rounds", true },
    [NS_POLICY_CONTINUOUS] = { "continuous", "Each block sized when its node asks", true },
    [NS_POLICY_RANDOM] = { "random", "Each task on a slot drawn by lot", .heuristic = true },
    [NS_POLICY_ROUND_ROBIN] = { "round-robin", "Tasks dealt to the slots in turn", .heuristic = true },
    [NS_POLICY_OLB] = { "olb", "The next task to the next free slot", .heuristic = true },
    [NS_POLICY_MIN_MIN] = { "min-min", "First the task that can end soonest", .heuristic = true },
    [NS_POLICY_MAX_MIN] = { "max-min", "First the task whose soonest end is latest", .heuristic = true },
    [NS_POLICY_SUFFERAGE] = { "sufferage", "First the task that loses most on its second-best node",
                              .heuristic = true },
    [NS_POLICY_MCT] = { "mct", "Each task, once ready, where it would end first", .heuristic = true },
    [NS_POLICY_HEFT] = { "heft", "By the longest path to the end, each where it would end first",
                         .heuristic = true },
    [NS_POLICY_HCPT] = { "hcpt", "The critical path first, with what it waits for", .heuristic = true },
    [NS_POLICY_LOOKAHEAD] = { "lookahead", "As heft, but each task where the whole job would end first",
                              .heuristic = true },
    [NS_POLICY_PEFT] = { "peft", "As heft, with a hopeful estimate of what follows on each node",
                         .heuristic = true },
};

NsPolicyId ns_policy_find(const char *name)
{
    NsPolicyId id = NS_POLICY_AUTO;
    while (name && *name && id < NS_POLICIES && !g_str_equal(name, ns_policies[id].name))
        id++;
    return id;
}

static char *list_names(bool reliable_only)
{
    GString *names = g_string_new(NULL);
    for (NsPolicyId id = 0; id < NS_POLICIES; id++)
        if (ns_policies[id].reliable || !reliable_only)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", ns_policies[id].name);
    return g_string_free(names, FALSE);
}

bool ns_policy_check(const NsStepSpec *spec, GError **error)
{
    NsPolicyId id = ns_policy_find(spec->policy);
    g_autofree char *names = list_names(id != NS_POLICIES);
    if (id == NS_POLICIES)
        return ns_fail(error, NS_ERROR_USAGE, "--policy: '%s' is not one of %s", spec->policy, names);
    if (ns_policies[id].heuristic && ns_step_is_sized(spec))
        return ns_fail(error, NS_ERROR_USAGE,
                       "the policy %s does not cut ranges: give --block, or choose another policy",
                       ns_policies[id].name);
    if (spec->survival > 0 && !ns_policies[id].reliable)
        return ns_fail(error, NS_ERROR_USAGE, "--survival means nothing to the policy %s; it is for %s",
                       ns_policies[id].name, names);
    if (spec->survival > 0 && !ns_step_is_sized(spec))
        return ns_fail(error, NS_ERROR_USAGE,
                       "--survival sizes subtasks, so it needs --range and no --block");
    return true;
}

double ns_policy_survival(const NsStepSpec *spec)
{
    NsPolicyId id = ns_policy_find(spec->policy);
    if (id == NS_POLICIES || !ns_policies[id].reliable || !ns_step_is_sized(spec))
        return NAN;
    return spec->survival > 0 ? spec->survival : NS_DEFAULT_SURVIVAL;
}
