/* What the simulator's files share. head.c is the only one that speaks to the planner. */
#pragma once

#include "sim/life.h"
#include "sim/links.h"
#include "sim/work.h"

typedef struct Sim Sim;

typedef struct {
    Sim *sim;
    const NsSimNode *truth;
    NsNodeId id;
    SimLife life;
    bool up;
    double fell; /* the age of the job when it last went down */
    uint64_t incarnation;
    SimTimer change, noticed;
    SimLink in, out;
    GQueue attempts, queue; /* all that it has or is being sent; those that wait for a slot or for inputs */
    uint32_t running;
    NsStepId supplied; /* the step whose common input it has */
    SimTransfer supply;
    double supply_began, supply_took; /* the second is 0 once an attempt has reported it */
    double moved, moving;             /* bytes and seconds, from which it measures its bandwidth */
} SimMachine;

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
    SimTransfer transfer;
    NsTraffic traffic;
    NsOutcome outcome;
    bool started;
    double duration, elapsed; /* that it needs in its slot, and that it has had */
    NsSimBar bar;
    GList in_machine, in_queue;
} SimAttempt;

struct Sim {
    const NsSimScenario *scenario;
    SimClock clock;
    SimTrunk sending, receiving; /* as the head sees them */
    SimMachine *machines;
    GHashTable *attempts; /* by id */

    NsPlanner *planner;
    bool has_news; /* the planner is owed a turn */
    SimTimer deadline;

    NsStepId step; /* of the job that runs now */
    NsStepSpec spec;
    GByteArray *heavy, *unit_inputs; /* of that spec */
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

/* attempt.c */
void sim_attempt_send(SimMachine *machine, const NsAttempt *facts, double patience);
void sim_attempt_order(SimAttempt *attempt, bool kill);
void sim_attempt_retire(SimAttempt *attempt);

/* Seconds since the job's start; minus infinity during the warm-up. */
static inline double sim_age(const Sim *sim)
{
    return sim->clock.now - sim->began;
}
