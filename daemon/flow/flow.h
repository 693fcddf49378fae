/* The head's side of a job of several steps: its files and their content, and what earlier runs have made.
 * The planner's graph decides what runs when and where. */
#pragma once

#include "daemon/jobs.h"

/* For any thread, until ns_flow_enliven: of a new job, and of one that is stored. */
NsFlow *ns_flow_new(NsDatabase *reader, const NsJob *job, GBytes *workflow, GError **error);
NsFlow *ns_flow_load(NsDatabase *reader, const NsJob *job, GError **error);
void ns_flow_free(NsFlow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsFlow, ns_flow_free)

/* The rest is for the loop. First, for jobs.c and steps.c: */

void ns_flow_enliven(NsFlow *flow, NsLive *live);
void ns_flow_store(NsFlow *flow);                   /* of a new job */
void ns_flow_find_saved(NsFlow *flow);              /* while the head starts, since it reads the disk */
void ns_flow_take_step(NsFlow *flow, NsStep *step); /* one that has been restored */
void ns_flow_proceed(NsFlow *flow);                 /* starts it, or goes on after `retry` */
bool ns_flow_cancel(NsFlow *flow);                  /* false if it has ended */
void ns_flow_flush(NsFlow *flow);                   /* brings its job's standing up to date */
bool ns_flow_has_run(const NsFlow *flow, uint32_t place);

/* Sets the step's name, spec and bytes. What it makes `again` goes to the head, and so is lost only once. */
void ns_flow_describe_step(const NsFlow *flow, NsStep *step, bool again);
void ns_flow_step_changed(NsFlow *flow, NsStep *step);

/* Each does a slice of work, and says whether there was any: giving new jobs to the planner, and answering
 * what the graphs ask. */
bool ns_flows_advance(NsHead *head);
bool ns_flows_answer(NsHead *head);

/* For attempts of steps that are `wired`: */

/* Adds the portions that it reads. False, having stopped, if they take more than `most` bytes. */
bool ns_flow_list_inputs(const NsStep *step, NsSpan span, size_t most, GByteArray *portions);

/* Whether a success may stand, and then storing it. */
bool ns_flow_check_result(const NsStep *step, const NsAttempt *attempt, const NsResult *result,
                          GError **error);
void ns_flow_take_result(NsStep *step, const NsAttempt *attempt, const NsResult *result);

/* What a node's cache holds, as the planner is told. */
void ns_flows_node_has(NsHead *head, NsNodeId node, NsBytes keys);
void ns_flows_node_caches(NsHead *head, NsNodeId node, uint64_t key, bool present);
