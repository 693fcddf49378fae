/* The planner's own state, shared by the files of this folder only. */
#pragma once

#include "common/policy.h"
#include "planner/planner.h"
#include "planner/ranking.h"
#include "planner/sizing.h"

/* A normal distribution. An infinite variance says that nothing is known. */
typedef struct {
    double mean, variance;
} Belief;

#define UNKNOWN_NODE ((Belief){ 0, 0.5 })

/* Beliefs about one thing, each weighted by its precision. */
typedef struct {
    double sum, weight;
} Votes;

/* How a step stands on the pool. Times are those of its estimates: seconds only if `timed`. */
typedef struct {
    double time;
    bool timed;
    int32_t uses_left;
    double unit;    /* the seconds that one of those is taken to be */
    double left;    /* until the step ends, if it could be split at will */
    double best;    /* for the longest subtask that waits, on the node that suits it best */
    double soonest; /* until some node could have finished that */
} Survey;

/* The forecaster's last answer about a node. */
typedef struct {
    double time, horizon, hazard;
} Forecast;

typedef struct Node Node;
typedef struct Step Step;

/* Why a node that is connected gets no work. */
enum {
    HOLD_LEAVING = 1,
    HOLD_DRAINED = 2,
    HOLD_UNHEALTHY = 4,
    HOLD_RESTING = 8,      /* between the probes of its quarantine */
    HOLD_QUARANTINED = 16, /* which alone does not keep it from work */
};

/* A time for which a node is kept from one step, or from all. */
typedef struct {
    Node *node;
    Step *step; /* or NULL */
    double until;
    uint32_t count;       /* since its last success */
    GSequenceIter *place; /* NULL unless it lasts */
} Pause;

/* What a node has broken since its last success. */
typedef struct {
    uint32_t streak;      /* failures */
    uint32_t convictions; /* those of them that have then succeeded elsewhere */
    uint64_t command;     /* of the latest of those */
    bool varied;          /* they were not all of one command */
    NsAttemptId settled;  /* older failures no longer count */
    Pause pause;
} Repute;

struct Node {
    NsNodeId id;
    uint32_t slots;
    uint64_t incarnation;
    bool connected;
    unsigned holds;
    Repute repute;
    bool serving;       /* connected, and not kept from work */
    bool stalled;       /* it has handed queued work back, and has finished nothing since */
    bool overdue;       /* it is taken as lost only because it did not return after the head did */
    uint32_t busy;      /* attempts in its slots or queued for them */
    uint32_t returning; /* attempts whose results are on the way */
    double renewed, round_trip;
    double bandwidth;          /* or 0 */
    double sending, receiving; /* until when its link is taken, by the transfers of plans and graphs */
    Belief level;              /* the logarithm of how slow it is */
    double speed;              /* which follows from that */
    const char *architecture;
    GHashTable *cached; /* keys of heavy blobs */
    NsUptime uptime;
    Forecast *forecast;   /* apart, since even a look at the node renews it */
    uint32_t casualties;  /* attempts given up since it went down */
    GQueue attempts;      /* Attempt */
    GQueue lapsed;        /* Attempt: closed as lost, but a result may yet come */
    GQueue pairings;      /* Pairing */
    GSequenceIter *open;  /* its place among the nodes to offer work to, or NULL */
    uint64_t refuses_all; /* that was so of `contested` at this count of `contests`; or 0 */
};

typedef struct Policy Policy;
typedef struct Agenda Agenda;
typedef struct Vertex Vertex;

struct Step {
    NsStepId id;
    const NsStepSpec *spec;
    const Policy *policy; /* NULL for auto */
    void *policy_state;
    NsPolicyId heuristic; /* that places its subtasks, or auto */
    Agenda *agenda;       /* or NULL */
    const double *times;  /* as given, or NULL */
    uint32_t timed_nodes;
    Vertex *vertex;    /* if it is attached to a graph, which then hands it out */
    double deferred;   /* nothing of it is handed out before this */
    bool lacks_inputs; /* one has been lost */
    double needed_by;  /* its graph gains nothing if it ends sooner; or 0 */
    NsPlanner *planner;
    NsStepState state;
    NsSpanSet fresh, tried; /* both wait; the second have failed before */
    NsSpanSet failed;
    uint64_t assigned, done; /* units */
    uint64_t exhausted;      /* subtasks that have used up their tries */
    GQueue attempts, lapsed; /* Attempt */
    GHashTable *pairings;    /* node id -> Pairing */
    double known_rate;       /* units a second, over the slots of serving nodes whose pace is settled */
    uint64_t known_slots;
    double known_speed; /* of those slots, by their nodes' levels */
    uint32_t refusing;  /* serving nodes that cannot run it */
    uint32_t benched;   /* nodes that sit out for a while, which count as refusing */
    uint32_t outlived;  /* the most losses of a subtask that then succeeded */
    GHashTable *losses; /* see culprit.c; or NULL */
    uint64_t refusing_slots;
    double refusing_speed;
    NsRanking *ranking; /* of `fresh`, if units have costs */
    Votes votes;        /* on its level: one from each pairing, and one from its last run */
    Belief last_run;    /* that vote */
    double change;      /* as in a lesson, before this run */
    double startup;     /* the mean over its nodes, or NaN */
    double spread;      /* as in a lesson */
    uint64_t spread_count;
    double observed_cost, bytes_per_cost;
    Survey survey;
    double mean_rate; /* cost a second on a sample of slots, where links matter; else 0 */
    int32_t mean_rate_uses;
    double ends; /* when a range is expected to, or 0 */
    int32_t ends_uses;
    double began;      /* its first assignment, or infinite */
    GList in_ending;   /* its data is NULL unless it is in that list */
    uint64_t reviewed; /* for copying, at this count of `changes` */
    double next_review;
    uint64_t recuts;      /* subtasks that were ended to be cut anew */
    uint64_t proven;      /* the largest subtask that has succeeded */
    double shortest;      /* and the shortest, in seconds */
    bool has_unit_paths;  /* each unit has inputs or outputs of its own */
    GSequenceIter *ready; /* its place among the steps with work to hand out, or NULL */
};

/* What is known of one step on one node. */
typedef struct {
    Step *step;
    Node *node;
    NsPace pace;
    Belief seen;       /* the logarithm of its seconds for a unit of cost, by its own subtasks alone */
    Belief node_level; /* as it was before those */
    NsShare share;
    bool refused;
    uint32_t streak; /* failures since its last success */
    Pause pause;
    bool took_on; /* it was lost with an attempt that it had not refused */
    GList in_node;
} Pairing;

typedef enum {
    OUT_OF_REACH,
    AT_NODE,   /* counted in its node's `busy` */
    RETURNING, /* counted in its node's `returning` */
} Whereabouts;

typedef struct Attempt {
    NsAttempt facts;
    Step *step;
    Node *node;
    Whereabouts whereabouts;
    bool doomed; /* its node is to kill it */
    bool lapsed;
    double stranded; /* as in an action */
    bool fell_alone; /* that was a failure, and the node had nothing else */
    double started;  /* as far as could be foreseen */
    double length;   /* that a plan expects, or 0 */
    double foreseen; /* seconds until it ends, when the last plan was begun */
    NsTraffic traffic;
    struct Attempt *twin; /* the next in the ring of open attempts on its units; itself if alone */
    uint32_t copies;      /* made of it so far */
    GList in_twins;       /* its data is NULL unless it has any */
    GList in_recallable;  /* its data is NULL unless it is in that list */
    double expires;
    GSequenceIter *expiry; /* set while nothing renews its lease */
    GList in_step, in_node;
} Attempt;

struct NsPlanner {
    GHashTable *nodes, *steps, *attempts; /* by id */
    GSequence *open;                      /* Node, least loaded first */
    GHashTable *parked;                   /* Node: has a free slot, and found nothing that it may run */
    GHashTable *congested; /* Node: likewise, but its results are on the way, and then it asks again */
    GSequence *ready,
        *contested;       /* Step, fewest attempts first; the second are those that some node refuses */
    uint64_t contests;    /* counts the changes that may give a node something in `contested` */
    GHashTable *doubtful; /* Step: may have no node left that can run it */
    GSequence *expiries;  /* Attempt, earliest first */
    GSequence *pauses;    /* Pause, earliest first */
    GHashTable *holders;  /* key of a heavy blob -> set of the Nodes that have it */
    GQueue recallable;    /* Attempt: may not have started, and another node might start it sooner */
    double bandwidth;     /* the sum over the nodes that have measured theirs */
    uint32_t measured;
    uint32_t serving;
    uint64_t slots;       /* of serving nodes */
    double speed;         /* of those slots */
    GHashTable *commands; /* by signature */
    GQueue commands_by_age;
    GQueue ending;      /* Step: all its work is handed out, and may be copied */
    GQueue twins;       /* Attempt */
    double next_review; /* of those steps, or infinite */
    double ask_again;   /* when nodes that chose to wait think again, or infinite */
    uint64_t changes;   /* to the loads of nodes */
    NsBlindness blind;
    NsForecaster *forecaster;
    uint64_t falls;             /* failures of nodes, as they were seen */
    double last_fall, deserted; /* when a node last vanished, and when the last of several did */
    double watched_until;       /* as the driver last said, or 0 */
    NsAttemptId next_attempt;
    double commit_time;
    double expecting_until; /* or 0 */
    GArray *actions;
    guint actions_taken;

    double now; /* of the latest turn */
    uint64_t turns;
    uint64_t pool_changes; /* nodes that have started or stopped serving */
    GHashTable *dozing;    /* Node: not parked, but to be offered work at `ask_again` */
    GQueue thinking;       /* Agenda: its plan is being made */
    double thought;        /* the work of that in this turn */
    uint64_t seed, plans;
    double head_bandwidth, best_bandwidth; /* or 0 */
    double head_sending;                   /* as for a node */
    GQueue graphs, restless;               /* NsGraph; the second have news */
    GSequence *claims;                     /* NsGraph: has work to hand out; fewest attempts first */
    bool files_may_return;                 /* with nodes that are expected */
    uint32_t asked;                        /* steps that graphs have asked for and not got */
    GArray *requests;
    guint requests_taken;
};

#define SURVEYED 48

typedef struct {
    const Node *nodes[SURVEYED];
    size_t count;
} Sample;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* planner.c */
void planner_act(NsPlanner *planner, const NsAction *action);
Node *planner_node(const NsPlanner *planner, NsNodeId id);
GHashTable *planner_new_node_set(void);  /* whose order does not depend on addresses, so that runs repeat */
Sample planner_sample(const Step *step); /* of the nodes that may run it */
Step *planner_step(const NsPlanner *planner, NsStepId id);

typedef enum {
    OFFER_TAKEN,
    OFFER_DECLINED,
    OFFER_RESERVED, /* not now, but the node's next free slot belongs to this job */
} Answer;

/* dispatch.c: call these after any change to a node's load, or to a step's attempts or waiting units. */
void dispatch_reconsider_node(NsPlanner *planner, Node *node);
void dispatch_reconsider_step(Step *step);
void dispatch_wake_parked(NsPlanner *planner);
void dispatch_wake_congested(NsPlanner *planner); /* too, for a step that they have not been offered */
bool dispatch_has_parked(const NsPlanner *planner);
void dispatch_wake_heirs(NsPlanner *planner); /* to what was kept for a node that has stopped serving */
void dispatch_assign(Step *step, Node *node, NsSpan span, Attempt *twin, double patience, double now);
void dispatch_all(NsPlanner *planner, double now);
void dispatch_place(GSequence *sequence, GSequenceIter **at, void *item, bool belongs,
                    GCompareDataFunc compare);
void dispatch_ask_again(NsPlanner *planner, Node *node, double time); /* after it has declined */
void dispatch_wake_if_due(NsPlanner *planner, double now);
bool dispatch_refuses(Step *step, Node *node);
Answer dispatch_offer_step(Step *step, Node *node, double now);
/* For how long a subtask of this length may queue at a full node, whose slots will get `share` more each. */
double dispatch_patience(const NsPlanner *planner, const Node *node, double duration, double share);

/* node.c */
void node_set_holds(NsPlanner *planner, Node *node, unsigned holds);

/* locality.c: where the heavy inputs are. */
void locality_init(NsPlanner *planner);
void locality_reset_node(NsPlanner *planner, Node *node, NsBytes cached);
uint64_t locality_missing(const Step *step, const Node *node, uint64_t unit); /* bytes that it would fetch */
Node *locality_better_node(const Step *step, Node *node, uint64_t unit); /* one that is free, or `node` */
uint64_t locality_best_unit(const Step *step,
                            const Node *node); /* of the fresh ones, of which there are some */

/* estimate.c */
void estimate_begin(Step *step);
Belief estimate_node_level(const Step *step, const Node *node);
bool estimate_remembers(const Step *step, const Node *node); /* its speed, from earlier jobs */
NsEstimate estimate_of(const Step *step, const Node *node);
double estimate_time(NsEstimate estimate, double cost);
void estimate_observe(Pairing *pairing, double cost, double seconds, uint64_t bytes);
void estimate_sample_links(Step *step); /* before a decision that rests on shares */
void estimate_conclude(Step *step);

/* lessons.c */
const NsLesson *lessons_of_command(const NsPlanner *planner, uint64_t signature); /* or NULL */
void lessons_learn_command(NsPlanner *planner, const NsLesson *lesson);
void lessons_learn_node(NsPlanner *planner, Node *node, Belief level);

/* prospect.c */
typedef struct {
    double rest; /* seconds, if its node lasts */
    double cost; /* of all its work, as that looks by now, for the estimates of other nodes */
    bool on_schedule;
} Prospect;

double prospect_wait(const Step *step, const Node *node, NsSpan span); /* until it would start, in seconds */
Prospect prospect_of(const Attempt *attempt, double now);
double prospect_hazard(const NsPlanner *planner, const Node *node, double now, double horizon);
double prospect_with_restarts(const NsPlanner *planner, const Node *node, double now, double seconds);

/* In the units of the step's estimates: for how long each of the node's slots is busy yet, and until the step
 * ends if it can be split at will. */
double prospect_until_free(const Step *step, const Node *node, NsEstimate estimate, double now);
double prospect_time_left(const Step *step, const Sample *sample, double now);

/* match.c */
bool match_unit(Step *step, const Node *node, double now,
                uint64_t *unit); /* may replace `unit`; false to wait */
/* The idle node that would end it first, for a copy if `beside` is set; or NULL. */
Node *match_idle_node(const Step *step, NsSpan span, double cost, const Attempt *beside, double now,
                      double *seconds);

/* copy.c */
bool copy_is_allowed(const Step *step);
bool copy_is_original(const Attempt *attempt); /* the oldest of its twins */
bool copy_suits(const Attempt *attempt, const Node *node);
void copy_reconsider_step(Step *step);
void copy_join(Attempt *attempt, Attempt *twin);
bool copy_leave(Attempt *attempt, NsOutcome outcome); /* whether a twin is left */
void copy_onto_idle_nodes(NsPlanner *planner, double now);
bool copy_give_way(NsPlanner *planner, double now); /* frees one slot for work that waits, if it can */

/* cut.c */
NsPace cut_pace(const Step *step, const Node *node); /* the node's own, or one that stands in for it */
NsSizing cut_sizing(const Step *step, const Node *node, const NsPace *pace, double now);
uint64_t cut_auto_size(const Step *step, const Node *node, uint64_t available, double now);
uint64_t cut_size(Step *step, Node *node, uint64_t available, double now); /* 0 if the node should wait */

/* recall.c */
void recall_note(Attempt *attempt);
void recall_drop(Attempt *attempt);
bool recall_for_idle_nodes(NsPlanner *planner); /* whether it recalled any */
bool recall_is_queued(const Attempt *attempt);

/* timeline.c */
double timeline_fall(NsPlanner *planner, Node *node, double now, bool observed); /* returns its date */
NsCause timeline_held_as(unsigned holds);                                        /* or NS_CAUSE_NONE */
void timeline_hold(NsPlanner *planner, Node *node, unsigned before); /* after its holds have changed */
void timeline_blame_agent(NsPlanner *planner, Node *node);
void timeline_rise(NsPlanner *planner, Node *node, double now, const NsArrival *arrival, bool same_run);
double timeline_hazard(const NsPlanner *planner, const Node *node, double now, double horizon);

/* step.c */
void step_set_policy(Step *step, NsPolicyId policy);
uint64_t step_waiting(const Step *step);
double step_cost(const Step *step, NsSpan span);
double step_waiting_cost(const Step *step);
void step_take(Step *step, NsSpanSet *set, NsSpan span);
void step_put_back(Step *step, NsSpan span);
void step_settle(Step *step);
void step_stop(Step *step, NsStepState state);
void step_free(Step *step);

/* pairing.c */
Pairing *pairing_find(const Step *step, const Node *node);
Pairing *pairing_get(Step *step, Node *node);
void pairing_free(Pairing *pairing);
void pairing_count(Pairing *pairing, int sign); /* into or out of its step's sums */
void pairing_observe_overrun(Pairing *pairing, NsSpan span, double seconds); /* of one that did not end */
double pairing_share(const Step *step, const Node *node); /* a slot's part of the speed of all */
void pairing_observe(Pairing *pairing, NsSpan span, double seconds, const NsTraffic *traffic);
void pairing_add_traffic(Pairing *pairing, const NsTraffic *traffic);
bool pairing_may_run(const Step *step, const Node *node);
void pairing_set_refused(Pairing *pairing, bool refused);
double pairing_total_rate(const Step *step);      /* units a second on all slots that may run it, or NaN */
void pairing_doubt_contested(NsPlanner *planner); /* after a node has stopped serving */
void pairing_stop_refused_steps(NsPlanner *planner);

/* attempt.c */
Attempt *attempt_open(Step *step, Node *node, const NsAttempt *facts, Attempt *twin);
void attempt_drop(Attempt *attempt, double now); /* one that has a twin */
void attempt_move(Attempt *attempt, Whereabouts whereabouts);
void attempt_kill(Attempt *attempt);
void attempt_close(Attempt *attempt, NsOutcome outcome, double elapsed);
void attempt_forget(Attempt *attempt); /* one that has lapsed */
void attempt_reopen(Attempt *attempt); /* likewise, if nobody has taken its units on */

/* lease.c */
void lease_run_down(Attempt *attempt, double renewed, bool observed);
void lease_resume(Attempt *attempt);
void lease_end_at(Attempt *attempt, double time);
void lease_expire_all(NsPlanner *planner, double now);
double lease_next_expiry(const NsPlanner *planner);
