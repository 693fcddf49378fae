/* Every decision about work: who runs what, how much of it, and what happens when that goes wrong.
 *
 * The planner does no I/O and reads no clock. Its driver reports events, each with the time in seconds on
 * a clock that never goes back, then calls ns_planner_plan and carries out the actions in order. Events
 * about an attempt may come from anyone; all other ids must be known. Ids are never 0. */
#pragma once

#include "analyzer/uptime.h"
#include "common/wire.h"
#include "logger/merge.h"
#include "planner/pace.h"
#include "planner/spans.h"

/* A step stops when this many subtasks have used up their tries and none has succeeded. */
#define NS_HOPELESS_FAILURES 20

#define NS_COMMANDS_REMEMBERED 4096

typedef struct NsPlanner NsPlanner;
typedef uint32_t NsNodeId;
typedef uint64_t NsStepId;
typedef uint64_t NsAttemptId;

/* The numbers are stored: add to the end only. */
typedef enum {
    NS_STATE_ACTIVE,
    NS_STATE_DONE,
    NS_STATE_FAILED, /* every unit has ended, and some have failed */
    NS_STATE_CANCELLED,
    NS_STATE_HOPELESS, /* stopped by NS_HOPELESS_FAILURES */
    NS_STATE_REFUSED,  /* stopped because no node can run it */
} NsStepState;

typedef struct {
    NsAttemptId id;
    NsStepId step;
    NsNodeId node;
    uint64_t incarnation; /* of the agent that was given it */
    NsSpan span;
    double assigned;
} NsAttempt;

/* What one node has done for one step. */
typedef struct {
    NsStepId step;
    NsNodeId node;
    uint64_t subtasks, units;
    double seconds;
    double send_time, return_time; /* spent on moving data, beside `seconds` of running */
    uint64_t sent, returned;       /* bytes */
    double startup, per_unit;      /* NaN until known */
} NsShare;

/* What finished work has taught of a node or of a command, for later steps. */
typedef struct {
    uint64_t signature; /* of the command, or 0 */
    NsNodeId node;      /* or 0 */
    /* A unit of cost takes exp(the command's level + the node's level) seconds. */
    double level, variance;
    double startup; /* command: seconds */
    double spread;  /* command: the variance of the logarithm of a subtask's time about its estimate */
    double bytes;   /* command: moved in and out for a unit of cost */
    double change;  /* command: the variance of its level from one job to the next, or 0 if unknown */
} NsLesson;

typedef enum {
    NS_ACTION_ASSIGN, /* store the attempt, and then send it */
    NS_ACTION_KILL,   /* tell its node to end the attempt; only the id and the node are set */
    NS_ACTION_RECALL, /* ask its node to hand the attempt back, unless it has started */
    NS_ACTION_REOPEN, /* store again an attempt that was closed as lost: it is still running */
    NS_ACTION_CLOSE,  /* the attempt has ended. If it succeeded, its result is the one for its units. */
    NS_ACTION_SPAN,   /* a change to the step's waiting or failed units */
    NS_ACTION_SHARE,
    NS_ACTION_LESSON, /* replaces the one with that signature and node */
    NS_ACTION_STEP,   /* the step's state has changed */
    NS_ACTION_NODE,   /* a new event for the node's timeline */
    NS_ACTION_AMEND,  /* a new cause for its latest event; with NS_CAUSE_NONE, that did not happen */
} NsActionType;

typedef struct {
    NsActionType type;
    union {
        struct {
            NsAttempt attempt;
            double patience;   /* assign: seconds that it may queue at the node, or 0 for any */
            NsOutcome outcome; /* close */
            bool again;        /* close: it was closed as lost before */
            bool culprit;      /* close: its loss is held against its subtask */
            double stranded;   /* close, reopen: when its node went down while it held a slot, or 0 */
        };
        struct {
            NsStepId step;
            NsSpan span;
            bool failed, present;
        } span;
        NsShare share;
        NsLesson lesson;
        NsStepId step;
        struct {
            NsNodeId id;
            NsUptime uptime;
        } node;
    };
} NsAction;

/* Attempts are numbered from `first_attempt` on. */
NsPlanner *ns_planner_new(NsAttemptId first_attempt);
void ns_planner_free(NsPlanner *planner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsPlanner, ns_planner_free)

/* Ends leases that have run out, and hands out work. */
void ns_planner_plan(NsPlanner *planner, double now);

/* When ns_planner_plan is due even without an event; infinite if never. */
double ns_planner_deadline(const NsPlanner *planner);

bool ns_planner_next_action(NsPlanner *planner, NsAction *action);

/* How long the driver takes to make a decision durable. */
void ns_planner_commit_took(NsPlanner *planner, double seconds);

/* Until this time, nodes that are down may be on their way back from the head's own absence. */
void ns_planner_expect_nodes(NsPlanner *planner, double until);

/* For experiments: what `auto` is to ignore. Set it before the first step. */
typedef enum {
    NS_BLIND_SPEED = 1,
    NS_BLIND_LINKS = 2,
    NS_BLIND_RELIABILITY = 4,
} NsBlindness;

void ns_planner_blind(NsPlanner *planner, NsBlindness blind);

/* A lesson that was stored. Its node must have been added. */
void ns_planner_teach(NsPlanner *planner, const NsLesson *lesson);

/* Nodes */

typedef struct {
    uint32_t slots;
    uint64_t incarnation;
    uint64_t ended;           /* an incarnation of which nothing runs, or 0 */
    NsBytes held;             /* numbers: the attempts that the node holds */
    const char *architecture; /* or NULL */
    NsBytes cached;           /* numbers: the keys of the heavy blobs that it has */
    NsAccountOfNode account;
    bool first; /* it has never been up here */
} NsArrival;

/* The node starts down, as the latest event of `history` must say. Ids count from 1. */
void ns_planner_add_node(NsPlanner *planner, NsNodeId node_id, const NsUptime *history);
void ns_planner_node_up(NsPlanner *planner, double now, NsNodeId node_id, const NsArrival *arrival);

/* An event from before a node first came up here. */
void ns_planner_node_recalls(NsPlanner *planner, NsNodeId node_id, NsEvent event);

/* Takes over what has been learned from the whole record, in place of what it has learned so far. */
void ns_planner_relearn(NsPlanner *planner, NsExperience experience);

/* A sign of life, which renews the leases of the node's attempts. */
void ns_planner_node_renewed(NsPlanner *planner, double now, NsNodeId node_id, double round_trip);

/* What the node has measured on real transfers, in bytes a second. */
void ns_planner_node_bandwidth(NsPlanner *planner, NsNodeId node_id, double bandwidth);

/* A heavy blob has come into the node's cache, or has left it. */
void ns_planner_node_caches(NsPlanner *planner, NsNodeId node_id, uint64_t key, bool present);

/* The node is stopping on purpose: it gets no more work, and its going is no failure. */
void ns_planner_node_leaving(NsPlanner *planner, NsNodeId node_id);

/* Either keeps new work from the node, connected or not, and is no failure. Resuming ends a quarantine too.
 */
void ns_planner_node_drained(NsPlanner *planner, double now, NsNodeId node_id, bool drained);
void ns_planner_node_unhealthy(NsPlanner *planner, double now, NsNodeId node_id, bool unhealthy);

/* The node's attempts may still be running. Those in place stay its own until their leases end; sandboxed
 * ones go to others at once. `observed` is false if the head itself was away. */
void ns_planner_node_down(NsPlanner *planner, double now, NsNodeId node_id, bool observed);

/* The head last watched its nodes at this time. A going that it did not observe is dated no later. */
void ns_planner_watched_until(NsPlanner *planner, double time);

/* The node has had time to return since the head was away. If it is still unobserved, it is lost. */
void ns_planner_node_overdue(NsPlanner *planner, NsNodeId node_id);

/* Nothing that this incarnation started runs any more. */
void ns_planner_incarnation_ended(NsPlanner *planner, NsNodeId node_id, uint64_t incarnation);

/* Steps */

/* A step as it was stored. Units that are in no span and no attempt are done. Copies of a subtask are
 * attempts with the same span. */
typedef struct {
    NsStepState state;
    GArray *waiting, *failed; /* NsSpan */
    GArray *attempts;         /* NsAttempt */
    GArray *shares;           /* NsShare */
} NsStepRecord;

/* `spec` must outlive the step. Restoring takes every lease as just renewed. */
void ns_planner_add_step(NsPlanner *planner, NsStepId step_id, const NsStepSpec *spec);
void ns_planner_restore_step(NsPlanner *planner, double now, NsStepId step_id, const NsStepSpec *spec,
                             const NsStepRecord *record);
void ns_planner_cancel_step(NsPlanner *planner, NsStepId step_id);

/* Attempts of which nothing is known, up to this old, may have had leases at that time. The step waits those
 * out. */
void ns_planner_defer_step(NsPlanner *planner, NsStepId step_id, double time, double age);

/* Resumes a stopped step. With `failed_too`, its failed units wait again, with all their tries. */
void ns_planner_retry_step(NsPlanner *planner, NsStepId step_id, bool failed_too);

/* The step must have no attempt open. */
void ns_planner_remove_step(NsPlanner *planner, NsStepId step_id);

/* Attempts */

/* The attempt, if this node may still deliver a result for it; else NULL. */
const NsAttempt *ns_planner_awaited(const NsPlanner *planner, NsNodeId node_id, NsAttemptId attempt_id);

/* Whether the node has an attempt of the step open. */
bool ns_planner_node_has_step(const NsPlanner *planner, NsNodeId node_id, NsStepId step_id);

/* The attempt has ended and so has its agent, whose next run will bring the result. That is waited for
 * briefly. */
void ns_planner_attempt_shelved(NsPlanner *planner, double now, NsNodeId node_id, NsAttemptId attempt_id);

/* What moving the attempt's data took. It comes just before ns_planner_attempt_ended, if at all. */
void ns_planner_attempt_moved(NsPlanner *planner, NsNodeId node_id, NsAttemptId attempt_id,
                              const NsTraffic *traffic);

/* The attempt has left its slot, and its result is on the way. */
void ns_planner_attempt_returning(NsPlanner *planner, NsNodeId node_id, NsAttemptId attempt_id);

/* Yields an NS_ACTION_CLOSE for it unless the result is not wanted, and on success ends its copies. */
void ns_planner_attempt_ended(NsPlanner *planner, NsNodeId node_id, NsAttemptId attempt_id, NsOutcome outcome,
                              double elapsed);

/* Questions */

typedef struct {
    NsStepState state;
    uint64_t waiting, assigned, done, failed; /* units */
    uint32_t attempts;                        /* that are open */
} NsTally;

typedef struct {
    uint32_t running;         /* attempts that hold a slot */
    uint32_t copies;          /* attempts on units that an older one has too */
    uint32_t returning;       /* attempts whose results are on the way */
    uint32_t stranded;        /* attempts that wait for their lease to end */
    double released;          /* when the first of those leases ends */
    uint32_t nodes, refusing; /* nodes that take work, and those of them that cannot run the step */
    double deferred;          /* the time that it waits for, or 0 */
    uint32_t benched;         /* other nodes, which sit out because its subtasks keep failing there */
    double remaining;         /* seconds, or NaN */
} NsOutlook;

typedef struct {
    NsUptime uptime;
    double hazard; /* failures a second, as forecast for the near future */
    uint32_t running;
    double round_trip, bandwidth; /* NaN until measured */
    const char *architecture;     /* a static string, or NULL */
    NsCause held;                 /* why it is kept from work, or NS_CAUSE_NONE */
    uint32_t broken; /* subtasks since its last success that have failed there and then succeeded elsewhere */
} NsNodeOutlook;

/* A subtask takes startup + cost * per_cost seconds, where a unit costs 1 unless the step has `costs`. */
typedef struct {
    double startup, per_cost;
    bool timed;      /* if not, the two are no seconds, and per_cost only compares one node with another */
    double variance; /* of the logarithm of per_cost */
    double spread;   /* as in a lesson */
} NsEstimate;

/* What a step would start from, if it were added now. */
NsEstimate ns_planner_expect(const NsPlanner *planner, const NsStepSpec *spec, NsNodeId node_id);
NsEstimate ns_planner_estimate(const NsPlanner *planner, NsStepId step_id, NsNodeId node_id);

NsTally ns_planner_tally(const NsPlanner *planner, NsStepId step_id);
NsOutlook ns_planner_outlook(const NsPlanner *planner, double now, NsStepId step_id);
NsNodeOutlook ns_planner_node_outlook(const NsPlanner *planner, double now, NsNodeId node_id);
