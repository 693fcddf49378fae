/* The policies by name. planner/policy.c has what they do, and docs/policies.md explains it. */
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
    NS_POLICIES
} NsPolicyId;

typedef struct {
    const char *name, *summary;
    bool reliable; /* it goes by Pw */
} NsPolicyInfo;

extern const NsPolicyInfo ns_policies[NS_POLICIES];

/* NULL and "" are auto. NS_POLICIES if there is none of that name. */
NsPolicyId ns_policy_find(const char *name);

/* Checks that the step's policy exists, and has a use for its Pw if it states one. */
bool ns_policy_check(const NsStepSpec *spec, GError **error);

/* The Pw that the step's subtasks are sized for, or NaN if none is. */
double ns_policy_survival(const NsStepSpec *spec);
