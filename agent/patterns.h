/* Which of an attempt's new files are to come back: the step's --out patterns, for one subtask. */
#pragma once

#include "common/command.h"

typedef struct NsPatterns NsPatterns;

NsPatterns *ns_patterns_new(const NsStepSpec *step, const NsSubtask *subtask);
void ns_patterns_free(NsPatterns *patterns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsPatterns, ns_patterns_free)

/* Whether any matches the path or a folder above it. Those that do are noted as met. */
bool ns_patterns_match(NsPatterns *patterns, const char *path);

/* The first that was never met, or NULL. */
const char *ns_patterns_unmet(const NsPatterns *patterns);
