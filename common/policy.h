/* The policies by name. planner/policy.c and planner/heuristics have what they do, and docs/policies.md
 * explains it. */
#pragma once

#include "common/job.h"

#define NS_DEFAULT_SURVIVAL 0.8 /* Pw: the least that the dissertation suggests */

typedef enum {
    NS_POLICY_AUTO,
    NS_POLICY_UNIFORM,
    NS_POLICY_UNIFORM_RELIABLE,
    NS_POLICY_PROPORTIONAL,
    NS_POLICY_PROPORTIONAL_RELIABLE,
    NS_POLICY_BARRIER,
    NS_POLICY_CONTINUOUS,
    NS_POLICY_RANDOM,
    NS_POLICY_ROUND_ROBIN,
    NS_POLICY_OLB,
    NS_POLICY_MIN_MIN,
    NS_POLICY_MAX_MIN,
    NS_POLICY_SUFFERAGE,
    NS_POLICY_MCT,
    NS_POLICY_HEFT,
    NS_POLICY_HCPT,
    NS_POLICY_LOOKAHEAD,
    NS_POLICY_PEFT,
    NS_POLICIES
} NsPolicyId;

typedef struct {
    const char *name, *summary;
    bool reliable;  /* it goes by Pw */
    bool heuristic; /* it places subtasks and steps, and cannot cut a range. The others but auto only do that.
                     */
} NsPolicyInfo;

extern const NsPolicyInfo ns_policies[NS_POLICIES];

/* NULL and "" are auto. NS_POLICIES if there is none of that name. */
NsPolicyId ns_policy_find(const char *name);

/* Checks that the step's policy exists, can run it, and has a use for its Pw if it states one. */
bool ns_policy_check(const NsStepSpec *spec, GError **error);

/* The Pw that the step's subtasks are sized for, or NaN if none is. */
double ns_policy_survival(const NsStepSpec *spec);
