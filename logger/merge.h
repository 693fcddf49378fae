/* Makes one timeline a node out of what the head saw, what the node's journal says, and imported logs. */
#pragma once

#include "logger/event.h"

#include <glib.h>

/* What a node says of the time since it last reached the head. */
typedef struct {
    const NsEvent *events; /* on the head's clock */
    guint count;
    bool whole; /* nothing is missing, so it was up until the first of them */
} NsAccountOfNode;

/* The head has had the node down since `seen`, and now it is back. Returns the NsEvents of what happened in
 * between: first `seen` with its true cause, which is NS_CAUSE_NONE if it did not happen at all.
 * `unreached` is what to call the time for which the node was up but not connected. */
GArray *ns_merge_account(NsEvent seen, double now, const NsAccountOfNode *account, NsCause unreached);

/* Lays a log's events, observed up to `until`, over those that were imported before. Only what lies before
 * `joined` is taken, which is infinite for a node that has not. Where the log ends, so does observation,
 * except that joining continues an up spell. Laying the same log again changes nothing. */
GArray *ns_merge_import(const GArray *before, const GArray *log, double until, double joined);
