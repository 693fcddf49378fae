/* The live pool's servers: when to search for them, who is appointed, and what follows when one fails.
 *
 * A node that a plan names is appointed only once a member of its group has reached it. Like the planner,
 * this does no I/O and reads no clock: its driver makes the probes and runs the searches that it asks for. */
#pragma once

#include "planner/nearness/picture.h"

#define NS_SHUNNED 60       /* seconds for which a server that has failed is not chosen again */
#define NS_UNREACHABLE 3600 /* and a node that its group could not reach */
#define NS_PLAN_LIFE 60     /* seconds after which a plan is checked when it is next used */

typedef struct NsRoster NsRoster;

/* A node's failures a second. */
typedef double NsHazardOf(void *data, NsNodeId node);

/* The topology may be NULL. Otherwise it must have a head, and outlive the roster. */
NsRoster *ns_roster_new(const NsNetwork *topology, NsHazardOf *hazard, void *data);
void ns_roster_free(NsRoster *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsRoster, ns_roster_free)

/* The name must outlive the roster. `where.mapped` is filled in here. */
void ns_roster_node_up(NsRoster *roster, NsNodeId id, const char *name, NsWhereabouts where);
void ns_roster_node_down(NsRoster *roster, NsNodeId id);

/* False if no probe is due. Each must be answered before the next is asked for. */
bool ns_roster_next_probe(NsRoster *roster, NsSounding *sounding);
void ns_roster_found(NsRoster *roster, double now, const NsFinding *finding);

/* A region to search, or NULL. It must be adopted, which takes it back, before the next is asked for. */
NsRegion *ns_roster_next_search(NsRoster *roster, double now);
void ns_roster_adopt(NsRoster *roster, double now, NsRegion *region);

/* A transfer from the server has failed for this node. One node alone deposes only a few servers; then it is
 * taken to be at fault itself, and is left to the head. */
void ns_roster_complain(NsRoster *roster, double now, NsNodeId id, NsNodeId server);

/* The server has failed the head. */
void ns_roster_shun(NsRoster *roster, double now, NsNodeId server);

/* The node is about to fetch a large input of the step. That makes it a good heir to its server, and has an
 * old plan checked against the latest estimates. */
void ns_roster_note_use(NsRoster *roster, double now, NsNodeId id, NsStepId step);

/* The appointed server of the node, or 0 for the head. */
NsNodeId ns_roster_source(const NsRoster *roster, double now, NsNodeId id);

/* How many nodes fetch from it. */
unsigned ns_roster_group_size(const NsRoster *roster, NsNodeId id);

/* False while probes or a search may yet give the node a server, which a large fetch should wait for. */
bool ns_roster_is_decided(const NsRoster *roster, NsNodeId id);

/* Whether no probe and no search is due or under way. */
bool ns_roster_is_at_rest(const NsRoster *roster);

/* The whole pool, with the plans that are in force. */
NsPicture ns_roster_picture(const NsRoster *roster);
