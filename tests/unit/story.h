/* The words for stories about one decision of the planner each. Nodes are A, B and C, attempts are #1, #2 and
 * so on, and units count from 0. */
#pragma once

#include "tests/unit/driver.h"
#include "tests/unit/test.h"

enum {
    A = 1,
    B,
    C
};

extern Driver *head;

#define THEN(decided) ck_assert_str_eq(turn(), decided)

/* Plans, and returns all that the planner has decided since the last turn. */
const char *turn(void);

/* The agent of incarnation 1 connects, holding one attempt, or none for 0. */
void arrive_holding(NsNodeId node, uint32_t slots, NsAttemptId attempt);

void arrive(NsNodeId node);
void vanish(NsNodeId node);

/* The first `up` nodes are up, with a slot each. */
void begin_idle(NsNodeId up);
DriverStep *begin(NsNodeId up, NsStepSpec spec);

NsStepSpec array(uint64_t units);
NsStepSpec range(uint64_t units);
NsStepSpec sandboxed(NsStepSpec spec);
NsStepSpec once(NsStepSpec spec);

/* Long enough that nothing is queued ahead. */
void finish(NsNodeId node, NsAttemptId attempt, NsOutcome outcome);

/* As if earlier jobs had shown it beyond doubt. */
void teach_speed(NsNodeId node, double speed);

/* Gives the step a command that has taken this long for a unit of cost at speed 1. */
NsStepSpec known_to_take(double seconds, NsStepSpec spec);

/* Moves the clock on, and has the attempt succeed then. */
void finish_at(double time, NsNodeId node, NsAttemptId attempt);

void pass_lease(void);
NsTally tally(const DriverStep *step);
NsUptime uptime(NsNodeId node);

/* Ends attempts, oldest first, while the step is active: those that hold a unit from `bad` to `bad_end`
 * fail. Returns how many there were. */
unsigned run_out(const DriverStep *step, double per_unit, uint64_t bad, uint64_t bad_end);
