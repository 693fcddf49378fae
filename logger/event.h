/* What can happen to a node. Each event starts a spell of its timeline. */
#pragma once

#include <stdbool.h>

/* The numbers are stored: add to the end only. */
typedef enum {
    NS_CAUSE_NONE,       /* the node is up */
    NS_CAUSE_UNOBSERVED, /* the head was away, so nothing is known */
    NS_CAUSE_LOST,       /* it went without a word */
    NS_CAUSE_STOPPED,    /* its agent was told to stop */
    NS_CAUSE_LINK,       /* its connection broke, and it came back with its work */
    NS_CAUSES
} NsCause;

typedef struct {
    double time; /* Unix seconds */
    NsCause cause;
} NsEvent;

const char *ns_cause_name(NsCause cause);

/* Only an unannounced loss of a node's work is a failure. */
bool ns_cause_is_failure(NsCause cause);
