/* What the simulator's files share. head.c and graph.c are the only ones that speak to the planner. */
#pragma once

#include "sim/life.h"
#include "sim/network.h"
#include "sim/work.h"

typedef struct Sim Sim;

typedef struct SimMachine SimMachine;

/* A node's part in moving the common input. */
typedef struct {
    NsStepId step; /* whose input it has */
    bool wanted;   /* it is fetching, or has stalled with `left` to go */
    double left;
    double began, took; /* the second is 0 once an attempt has reported it */
    SimShipment shipment;
    SimMachine *server, *stand_in; /* NULL for the head. The second had its group after it was last missed. */
    GQueue group;
    GList in_group;
} SimCommon;

struct SimMachine {
    Sim *sim;
    const NsSimNode *truth;
    NsNodeId id;
    SimLife life;
    bool up;
    double fell; /* the age of the job when it last went down */
    uint64_t incarnation;
    SimTimer change, noticed;
    double latency, lag;    /* of data and of a message, to or from the head */
    GQueue attempts, queue; /* all that it has or is being sent; those that wait for a slot or for inputs */
    uint32_t running;
    SimCommon common;
    GHashTable *files;    /* of a graph; or NULL */
    GQueue serving;       /* the transfers of those to others */
    double moved, moving; /* bytes and seconds, from which it measures its bandwidth */
};

typedef enum {
    SIM_SENT,
    SIM_QUEUED,
    SIM_RUNNING,
    SIM_ENDED, /* its outputs or its result are on the way */
} SimPhase;

typedef struct {
    NsAttempt facts;
    SimMachine *machine;
    double patience;
    SimPhase phase;
    double began;    /* the phase */
    SimTimer timer;  /* for the end of the phase */
    SimTimer order;  /* a kill or a recall on its way */
    SimTimer notice; /* the word that it has left its slot */
    SimShipment shipment;
    const NsGraphStep *step; /* or NULL */
    uint32_t missing;        /* inputs */
    NsTraffic traffic;
    NsOutcome outcome;
    bool started;
    double duration, elapsed; /* that it needs in its slot, and that it has had */
    NsSimBar bar;
    GList in_machine, in_queue;
} SimAttempt;

typedef struct {
    NsPlacement plan;      /* only its servers and sources */
    SimMachine **machines; /* by vertex; NULL without a placement */
} SimServers;

struct Sim {
    const NsSimScenario *scenario;
    SimClock clock;
    SimNetwork *network;
    SimServers servers;
    SimMachine *machines;
    GHashTable *attempts; /* by id */

    NsPlanner *planner;
    bool has_news; /* the planner is owed a turn */
    SimTimer deadline;

    NsStepId step; /* of the job that runs now */
    NsStepSpec spec;
    GByteArray *heavy, *unit_inputs; /* of that spec */
    double *costs;                   /* of that spec, if the head is informed */
    double usual_speed;              /* at which a cost is seconds */
    NsGraph *graph;
    GPtrArray *runs; /* of its steps, by id - 1 */
    SimWork work;
    bool active;
    double began; /* infinite during the warm-up */
    double limit; /* the age at which to give up */
    bool given_up;

    NsSimResult result;
    GArray *bars;
};

/* head.c */
void sim_head_start(Sim *sim);
void sim_head_submit(Sim *sim, const NsSimJob *job);
void sim_head_turn(Sim *sim);
void sim_head_withdraw(Sim *sim);
void sim_head_forget_job(Sim *sim);
void sim_head_greet(SimMachine *machine);
void sim_head_hear_beat(const SimMachine *machine);
void sim_head_miss(SimMachine *machine, bool announced);
void sim_head_hear_supplied(SimMachine *machine, const SimAttempt *attempt); /* NULL for the common input */
void sim_head_hear_returning(void *data);
void sim_head_hear_result(void *data);

/* machine.c */
void sim_machine_boot(SimMachine *machine);
void sim_machine_await_change(SimMachine *machine);
void sim_machine_drop_work(SimMachine *machine, NsSimFate fate);
void sim_machine_note_outage(const SimMachine *machine);
void sim_machine_measure(SimMachine *machine, uint64_t bytes, double seconds);

/* attempt.c */
void sim_attempt_send(SimMachine *machine, const NsAttempt *facts, double patience);
void sim_attempt_order(SimAttempt *attempt, bool kill);
void sim_attempt_give_up(SimAttempt *attempt); /* it is handed back, after this call */
void sim_attempt_retire(SimAttempt *attempt);
void sim_attempt_fill_slots(SimMachine *machine);

/* common_input.c */
void sim_common_set_up(Sim *sim);
void sim_common_tear_down(Sim *sim);
void sim_common_rejoin(SimMachine *machine);
bool sim_common_is_there(const SimMachine *machine);
void sim_common_fetch(SimMachine *machine);
void sim_common_drop(SimMachine *machine);  /* its group stalls */
void sim_common_resume(SimMachine *server); /* which has been missed */

/* graph.c */
void sim_graph_submit(Sim *sim);
void sim_graph_answer(Sim *sim);
void sim_graph_end_step(Sim *sim, NsStepId id);
void sim_graph_hear_success(const SimAttempt *attempt);
void sim_graph_hear_file(Sim *sim, uint32_t file, NsNodeId place);
uint32_t sim_graph_step_of(const Sim *sim, NsStepId id);
NsNodeId sim_graph_source(Sim *sim, uint32_t file, NsNodeId node);

/* files.c */
void sim_files_gather(SimAttempt *attempt); /* counts the inputs that are missing, and fetches them */
void sim_files_forgo(SimAttempt *attempt);
void sim_files_keep(SimMachine *machine, uint32_t file);
void sim_files_save(SimMachine *machine, uint32_t file);
void sim_files_lose(SimMachine *machine);     /* which has no attempts left */
void sim_files_redirect(SimMachine *machine); /* which has been missed: its transfers seek other sources */

/* Seconds since the job's start; minus infinity during the warm-up. */
static inline double sim_age(const Sim *sim)
{
    return sim->clock.now - sim->began;
}
