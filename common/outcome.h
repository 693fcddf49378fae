/* How an attempt can end. The numbers travel and are stored: add to the end only. */
#pragma once

#include <stdbool.h>

typedef enum {
    NS_OUTCOME_SUCCEEDED,
    NS_OUTCOME_FAILED,    /* the command's own fault: it uses up a try */
    NS_OUTCOME_LOST,      /* may have started; ended by a dead node or a lease */
    NS_OUTCOME_KILLED,    /* started, and was ended on the head's word */
    NS_OUTCOME_RETURNED,  /* never started */
    NS_OUTCOME_NO_FOLDER, /* these three: never started, and the node cannot run this step at all */
    NS_OUTCOME_NO_PROGRAM,
    NS_OUTCOME_NO_USER,
    NS_OUTCOME_SURPLUS, /* ended by the head, since another attempt has the same units */
    NS_OUTCOME_NO_ROOM, /* failed for its node's full disk: it uses no try */
    NS_OUTCOMES
} NsOutcome;

const char *ns_outcome_name(NsOutcome outcome);
bool ns_outcome_is_refusal(NsOutcome outcome);
