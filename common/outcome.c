#include "common/outcome.h"

const char *ns_outcome_name(NsOutcome outcome)
{
    static const char *const names[NS_OUTCOMES] = {
        "succeeded", "failed",     "lost",    "killed",  "returned",
        "no-folder", "no-program", "no-user", "surplus", "no-room",
    };
    return outcome < NS_OUTCOMES ? names[outcome] : "unknown";
}

bool ns_outcome_is_refusal(NsOutcome outcome)
{
    return outcome == NS_OUTCOME_NO_FOLDER || outcome == NS_OUTCOME_NO_PROGRAM ||
           outcome == NS_OUTCOME_NO_USER;
}
