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
