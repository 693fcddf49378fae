/* The head's record of its nodes' timelines, in the store. */
#pragma once

#include "daemon/head.h"

/* The numbers are stored. */
typedef enum {
    NS_SOURCE_POOL,    /* what the head saw and the node's journal added, since it joined */
    NS_SOURCE_MACHINE, /* from its wtmp, when it joined */
    NS_SOURCE_IMPORTED,
} NsSource;

/* For the loop. */
void ns_record_add(NsHead *head, NsNodeId node, NsEvent event, NsSource source);

/* Corrects the node's latest event. With NS_CAUSE_NONE, it did not happen. */
void ns_record_amend(NsHead *head, NsNodeId node, NsCause cause);

/* Replaces all that the node has from before it joined. */
void ns_record_replace_past(NsHead *head, NsNodeId node, const GArray *events);

void ns_record_add_size(NsHead *head, NsNodeId node, NsFormerSize size);
void ns_record_erase(NsHead *head, NsNodeId node);

typedef enum {
    NS_RECORD_BY_ID,    /* with an empty timeline in the place of each forgotten node */
    NS_RECORD_LISTED,   /* without those */
    NS_RECORD_IMPORTED, /* and with imported events only */
} NsRecordView;

/* For any thread: a timeline for each node, in the order of their ids. */
NsHistory *ns_record_load(NsDatabase *reader, double until, NsRecordView view, GError **error);

/* For other threads than the loop: has the planner learn the whole record anew. */
bool ns_record_relearn(NsHead *head, NsDatabase *reader, GError **error);
