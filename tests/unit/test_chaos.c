/* The planner under random events, against a model of agents that do the worst that they may: each attempt
 * runs to the very end of its lease, any message in flight is lost with its link, and results come late or
 * twice. The head may die in any commit. */
#include "common/bundle.h"
#include "common/policy.h"
#include "tests/unit/driver.h"
#include "tests/unit/test.h"

#include <inttypes.h>

#define ROUNDS 250
#define EVENTS 500
#define MOST_NODES 4
#define MOST_STEPS 3
#define MOST_UNITS 150
#define KEYS 5 /* of heavy blobs, from 1 */

typedef enum {
    SENT,
    QUEUED,
    RUNNING,
    ENDED,
    REPORTED, /* on this link, but the acknowledgement has not come */
    GONE
} Phase;

typedef struct {
    NsAttempt attempt;
    Phase phase;
    NsOutcome outcome;
    double lease_end;
    bool kill_sent, recall_sent;
    bool orphaned; /* its agent has been replaced, and only its lease will end it */
} Task;

typedef struct {
    bool connected;
    uint64_t incarnation, ended;
} Agent;

typedef struct {
    bool bad[MOST_UNITS];
    bool started[MOST_UNITS];
    double costs[MOST_UNITS];
} Units;

typedef struct {
    Driver *head;
    unsigned round;
    bool calm;     /* only bad units fail */
    GArray *tasks; /* Task */
    Agent agents[MOST_NODES + 1];
    Units units[MOST_STEPS + 1];
    GByteArray *bundles, *heavy; /* what sandboxed steps may have as inputs */
    unsigned closed[NS_OUTCOMES], late, recalled, reopened, unstored; /* over all rounds */
} World;

static Task *first_task(const World *world)
{
    return (Task *)world->tasks->data;
}

static Task *end_of_tasks(const World *world)
{
    return first_task(world) + world->tasks->len;
}

static const NsStepSpec *spec_of(const World *world, const Task *task)
{
    return &driver_step(world->head, task->attempt.step)->spec;
}

static void end_task(Task *task, NsOutcome outcome)
{
    task->phase = task->orphaned ? GONE : ENDED;
    task->outcome = outcome;
}

static void cut_short(Task *task, NsOutcome outcome)
{
    if (task->phase == QUEUED || task->phase == RUNNING)
        end_task(task, task->phase == RUNNING ? outcome : NS_OUTCOME_RETURNED);
}

static void renew(const World *world, Task *task)
{
    const NsStepSpec *spec = spec_of(world, task);
    double now = world->head->now;
    task->lease_end = spec->once || spec->sandbox
                          ? INFINITY
                          : now + ns_lease_length(spec->lease, now - task->attempt.assigned);
}

static const char *architecture_of(NsNodeId node)
{
    return node % 2 ? "x86_64" : "aarch64";
}

/* What the head decides */

static bool is_given_up(const DriverStep *step, const Task *task)
{
    for (guint i = 0; i < step->attempts->len; i++)
        if (g_array_index(step->attempts, NsAttempt, i).id == task->attempt.id)
            return false;
    return true;
}

static bool is_twin(const NsAttempt *one, const NsAttempt *other)
{
    return one->node != other->node && one->span.first == other->span.first &&
           one->span.end == other->span.end;
}

static void take_assignment(World *world, const NsAttempt *attempt)
{
    const DriverStep *step = driver_step(world->head, attempt->step);
    const NsSpan *span = &attempt->span;
    uint64_t block = step->spec.kind == NS_STEP_RANGE ? step->spec.block : 1;
    EXPECT(step->state == NS_STATE_ACTIVE, "round %u: a stopped step is given a slot", world->round);
    EXPECT(!block || (span->first % block == 0 && span->end == MIN(span->first + block, step->spec.units)),
           "round %u: a block is cut at %" PRIu64 "-%" PRIu64, world->round, span->first, span->end);
    EXPECT(!step->spec.architecture || g_str_equal(step->spec.architecture, architecture_of(attempt->node)),
           "round %u: #%" PRIu64 " goes to a node that cannot run it", world->round, attempt->id);
    for (Task *other = first_task(world); other < end_of_tasks(world); other++)
        EXPECT(other->phase > RUNNING || other->attempt.step != step->id || step->spec.once ||
                   (step->spec.sandbox && (is_given_up(step, other) || is_twin(&other->attempt, attempt))) ||
                   other->attempt.span.end <= span->first || span->end <= other->attempt.span.first,
               "round %u: #%" PRIu64 " gets units that #%" PRIu64 " may still run", world->round, attempt->id,
               other->attempt.id);
    Task task = { *attempt, SENT };
    renew(world, &task);
    g_array_append_val(world->tasks, task);
}

static Task *find_task(const World *world, NsAttemptId id)
{
    for (Task *task = first_task(world); task < end_of_tasks(world); task++)
        if (task->attempt.id == id)
            return task;
    return NULL;
}

static void on_action(void *data, const NsAction *action)
{
    World *world = data;
    if (action->type == NS_ACTION_ASSIGN) {
        take_assignment(world, &action->attempt);
    } else if (action->type == NS_ACTION_KILL) {
        Task *task = find_task(world, action->attempt.id);
        EXPECT(world->agents[action->attempt.node].connected, "round %u: a kill has no link", world->round);
        if (task)
            task->kill_sent = true;
    } else if (action->type == NS_ACTION_RECALL) {
        Task *task = find_task(world, action->attempt.id);
        EXPECT(world->agents[action->attempt.node].connected, "round %u: a recall has no link", world->round);
        if (task)
            task->recall_sent = true;
        world->recalled++;
    } else if (action->type == NS_ACTION_REOPEN) {
        const Task *task = find_task(world, action->attempt.id);
        EXPECT(task && !task->orphaned && spec_of(world, task)->sandbox,
               "round %u: #%" PRIu64 " is reopened wrongly", world->round, action->attempt.id);
        world->reopened++;
    } else if (action->type == NS_ACTION_CLOSE) {
        const Task *task = find_task(world, action->attempt.id);
        EXPECT(action->outcome != NS_OUTCOME_SUCCEEDED ||
                   (task && task->phase >= ENDED && task->outcome == NS_OUTCOME_SUCCEEDED),
               "round %u: #%" PRIu64 " did not succeed", world->round, action->attempt.id);
        world->closed[action->outcome]++;
        world->late += action->again;
    }
}

/* What agents do */

static void start_task(World *world, Task *task)
{
    if (task->recall_sent && test_below(4)) {
        end_task(task, NS_OUTCOME_RETURNED);
        return;
    }
    if (!world->calm && !test_below(12)) {
        end_task(task, test_below(3)   ? NS_OUTCOME_RETURNED
                       : test_below(2) ? NS_OUTCOME_NO_FOLDER
                                       : NS_OUTCOME_NO_ROOM);
        return;
    }
    bool *started = world->units[task->attempt.step].started;
    for (uint64_t unit = task->attempt.span.first; unit < task->attempt.span.end; unit++) {
        EXPECT(!started[unit] || !spec_of(world, task)->once, "round %u: unit %" PRIu64 " starts twice",
               world->round, unit);
        started[unit] = true;
    }
    task->phase = RUNNING;
}

static bool holds_bad_unit(const World *world, NsStepId step, uint64_t first, uint64_t end)
{
    return memchr(world->units[step].bad + first, true, end - first) != NULL;
}

static void finish_task(const World *world, Task *task)
{
    const NsAttempt *attempt = &task->attempt;
    bool fails = holds_bad_unit(world, attempt->step, attempt->span.first, attempt->span.end) ||
                 (!world->calm && !test_below(8));
    end_task(task, task->kill_sent && test_below(2) ? NS_OUTCOME_KILLED
                   : fails                          ? NS_OUTCOME_FAILED
                                                    : NS_OUTCOME_SUCCEEDED);
}

static void report_task(World *world, Task *task)
{
    const NsAttempt *attempt = &task->attempt;
    if (!world->calm && !test_below(4)) {
        ns_planner_attempt_returning(world->head->planner, attempt->node, attempt->id);
        return;
    }
    double per_unit = attempt->step % 2 ? 0.002 : 1; /* the short ones are queued ahead */
    double seconds = per_unit * (double)(1 + (attempt->span.end - attempt->span.first) * attempt->node);
    task->phase = REPORTED;
    if (spec_of(world, task)->sandbox)
        ns_planner_attempt_moved(world->head->planner, attempt->node, attempt->id,
                                 &(NsTraffic){ .send_time = seconds * test_below(3) });
    ns_planner_attempt_ended(world->head->planner, attempt->node, attempt->id, task->outcome, seconds);
}

static void advance_task(World *world, Task *task)
{
    bool connected = world->agents[task->attempt.node].connected;
    if (task->phase == SENT && !spec_of(world, task)->once)
        task->phase = QUEUED;
    else if (task->phase <= QUEUED)
        start_task(world, task);
    else if (task->phase == RUNNING)
        finish_task(world, task);
    else if (connected &&
             (task->phase == ENDED || (task->phase == REPORTED && !world->calm && !test_below(4))))
        report_task(world, task);
    else if (task->phase == REPORTED)
        task->phase = GONE;
}

static void connect_agent(World *world, NsNodeId node)
{
    Agent *agent = &world->agents[node];
    g_autoptr(GByteArray) held = g_byte_array_new();
    for (Task *task = first_task(world); task < end_of_tasks(world); task++)
        if (task->attempt.node == node && task->phase != GONE && !task->orphaned)
            ns_numbers_add(held, task->attempt.id);
    NsArrival arrival = { 1 + test_below(3), agent->incarnation, agent->ended, ns_bytes_of_array(held),
                          architecture_of(node) };
    agent->connected = true;
    ns_planner_node_up(world->head->planner, world->head->now, node, &arrival);
    driver_apply(world->head);
    /* Kills arrive before the welcome that renews the leases. */
    for (Task *task = first_task(world); task < end_of_tasks(world); task++) {
        if (task->attempt.node != node || task->orphaned)
            continue;
        if (task->kill_sent)
            cut_short(task, NS_OUTCOME_KILLED);
        renew(world, task);
    }
}

static void drop_link(World *world, NsNodeId node)
{
    world->agents[node].connected = false;
    for (Task *task = first_task(world); task < end_of_tasks(world); task++) {
        if (task->attempt.node != node)
            continue;
        task->kill_sent = task->recall_sent = false;
        task->phase = task->phase == SENT ? GONE : task->phase == REPORTED ? ENDED : task->phase;
    }
}

static void disconnect_agent(World *world, NsNodeId node)
{
    if (!world->agents[node].connected)
        return;
    drop_link(world, node);
    ns_planner_node_down(world->head->planner, world->head->now, node, test_below(4));
}

static void replace_agent(World *world, NsNodeId node)
{
    Agent *agent = &world->agents[node];
    bool cleanly = test_below(3);
    disconnect_agent(world, node);
    for (Task *task = first_task(world); task < end_of_tasks(world); task++) {
        if (task->attempt.node != node || task->orphaned)
            continue;
        task->orphaned = true;
        if (cleanly || task->phase != RUNNING)
            task->phase = GONE;
    }
    if (cleanly && test_below(2))
        ns_planner_incarnation_ended(world->head->planner, node, agent->incarnation);
    agent->ended = cleanly ? agent->incarnation : 0;
    agent->incarnation++;
}

/* Nodes that are connected keep up their beats all the while. */
static void pass_time(World *world, double until)
{
    world->head->now = until;
    for (NsNodeId node = 1; node <= world->head->nodes->len; node++)
        if (world->agents[node].connected)
            ns_planner_node_renewed(world->head->planner, until, node, 0.001);
    for (Task *task = first_task(world); task < end_of_tasks(world); task++) {
        if (world->agents[task->attempt.node].connected && !task->orphaned)
            renew(world, task);
        else if (task->lease_end < until)
            cut_short(task, NS_OUTCOME_LOST);
    }
}

/* What befalls the head */

static void restart_head(World *world)
{
    for (NsNodeId node = 1; node <= world->head->nodes->len; node++)
        drop_link(world, node);
    pass_time(world, world->head->now + test_below(100));
    driver_restart(world->head);
    ns_planner_expect_nodes(world->head->planner, world->head->now + 10);
}

/* It has taken in every result that there was, and has decided on more, but none of that is stored or sent.
 */
static void crash_in_commit(World *world)
{
    for (Task *task = first_task(world); task < end_of_tasks(world); task++)
        if (task->phase == ENDED && world->agents[task->attempt.node].connected)
            report_task(world, task);
    ns_planner_plan(world->head->planner, world->head->now);
    for (NsAction action; ns_planner_next_action(world->head->planner, &action);)
        world->unstored++;
    restart_head(world);
}

/* To ask for failed units again is to allow them a second start. */
static void retry(World *world, DriverStep *step, bool failed_too)
{
    for (uint64_t unit = 0; failed_too && step->spec.once && unit < step->spec.units; unit++)
        world->units[step->id].started[unit] &= !driver_has_failed(step, unit);
    driver_retry(world->head, step, failed_too);
}

static void command(World *world, DriverStep *step)
{
    if (step->state == NS_STATE_ACTIVE)
        ns_planner_cancel_step(world->head->planner, step->id);
    else if (test_below(3))
        retry(world, step, test_below(2));
    else
        driver_shelve(world->head, step);
}

static void sweep(World *world)
{
    for (guint i = world->tasks->len; i-- > 0;)
        if (g_array_index(world->tasks, Task, i).phase == GONE)
            g_array_remove_index_fast(world->tasks, i);
}

static void do_something(World *world)
{
    Driver *head = world->head;
    NsNodeId node = 1 + test_below(head->nodes->len);
    DriverStep *step = driver_step(head, 1 + test_below(head->steps->len));
    uint32_t dice = test_below(100);
    if (dice < 12 && !world->agents[node].connected)
        connect_agent(world, node);
    else if (dice == 12 || dice == 13 || dice == 14)
        disconnect_agent(world, node);
    else if (dice == 15)
        replace_agent(world, node);
    else if (dice == 16 && world->agents[node].connected)
        ns_planner_node_leaving(head->planner, node);
    else if (dice == 17)
        (test_below(2) ? restart_head : crash_in_commit)(world);
    else if (dice == 35)
        ns_planner_node_drained(head->planner, head->now, node, !test_below(3));
    else if (dice == 18 || (dice < 24 && step->state != NS_STATE_ACTIVE))
        command(world, step);
    else if (dice == 24 || dice == 25)
        pass_time(world, fmin(ns_planner_deadline(head->planner), head->now + 1000));
    else if (dice >= 26 && dice < 30)
        pass_time(world, head->now + test_below(40));
    else if (dice >= 30 && dice < 34 && world->agents[node].connected)
        ns_planner_node_caches(head->planner, node, 1 + test_below(KEYS), test_below(3));
    else if (dice == 34 && world->agents[node].connected)
        ns_planner_node_bandwidth(head->planner, node, 1U << test_below(31));
    else if (world->tasks->len)
        advance_task(world, &g_array_index(world->tasks, Task, test_below(world->tasks->len)));
    driver_apply(head);
    sweep(world);
}

/* A round */

static void make_sandboxed(const World *world, NsStepSpec *spec)
{
    spec->sandbox = true;
    spec->lease = 0;
    spec->unit_width = test_below(2);
    spec->unit_inputs = ns_bytes_of_array(world->bundles);
    if (test_below(2))
        spec->heavy = ns_bytes_of_array(world->heavy);
    if (!test_below(4))
        spec->architecture = architecture_of(1);
    if (!test_below(4))
        spec->profile = (NsProfile){ 1, test_below(3), test_below(3) };
}

static void add_random_step(World *world)
{
    NsStepSpec spec = { test_below(3) ? NS_STEP_RANGE : NS_STEP_ARRAY, .units = 1 + test_below(MOST_UNITS) };
    spec.block = spec.kind == NS_STEP_RANGE && !test_below(3) ? 1 + test_below(9) : 0;
    spec.retries = test_below(3);
    spec.once = !test_below(4);
    spec.lease = test_below(3) ? 0 : 5;
    if (test_below(2))
        make_sandboxed(world, &spec);
    Units *units = &world->units[world->head->steps->len + 1];
    *units = (Units){ 0 };
    for (uint64_t unit = 0; unit < spec.units; unit++)
        units->costs[unit] = 1U << test_below(8);
    spec.costs = spec.kind == NS_STEP_ARRAY && test_below(2) ? units->costs : NULL;
    spec.signature = test_below(3);
    spec.policy = ns_policies[test_below(2) ? 0 : test_below(NS_POLICIES)].name;
    spec.fresh = !test_below(4);
    driver_add_step(world->head, spec);
    for (uint32_t left = test_below(4); left; left--)
        units->bad[test_below(spec.units)] = true;
}

/* Goes on until no task is left and the planner awaits no time. */
static void run_calmly(World *world)
{
    for (unsigned turns = 0;; turns++) {
        EXPECT(turns < 10000, "round %u never comes to rest", world->round);
        driver_plan(world->head);
        sweep(world);
        if (!world->tasks->len && isinf(ns_planner_deadline(world->head->planner)))
            return;
        if (!world->tasks->len)
            pass_time(world, ns_planner_deadline(world->head->planner));
        for (guint i = 0; i < world->tasks->len; i++) {
            advance_task(world, &g_array_index(world->tasks, Task, i));
            driver_apply(world->head);
        }
    }
}

static void expect_only_bad_units_failed(const World *world, const DriverStep *step)
{
    uint64_t block = MAX(step->spec.block, 1);
    bool cut_anywhere = step->spec.once && step->spec.kind == NS_STEP_RANGE && !step->spec.block;
    EXPECT(step->state == NS_STATE_DONE || step->state == NS_STATE_FAILED, "round %u: a step has not ended",
           world->round);
    for (uint64_t unit = 0; unit < step->spec.units; unit++) {
        uint64_t first = unit - unit % block;
        bool doomed = holds_bad_unit(world, step->id, first, MIN(first + block, step->spec.units));
        EXPECT(driver_has_failed(step, unit) == doomed || (cut_anywhere && !doomed),
               "round %u: unit %" PRIu64 " has the wrong end", world->round, unit);
    }
}

static void settle(World *world)
{
    Driver *head = world->head;
    world->calm = true;
    for (NsNodeId node = 1; node <= head->nodes->len; node++)
        ns_planner_node_drained(head->planner, head->now, node, false);
    for (NsNodeId node = 1; node <= head->nodes->len; node++)
        if (!world->agents[node].connected)
            connect_agent(world, node);
    run_calmly(world);
    /* Some of these may have been leaving. */
    for (NsNodeId node = 1; node <= head->nodes->len; node++) {
        disconnect_agent(world, node);
        connect_agent(world, node);
    }
    run_calmly(world);
    for (NsStepId id = 1; id <= head->steps->len; id++) {
        DriverStep *step = driver_step(head, id);
        EXPECT(step->state != NS_STATE_ACTIVE, "round %u: a step is stuck", world->round);
        retry(world, step, true);
        run_calmly(world);
        expect_only_bad_units_failed(world, step);
    }
}

static void play_round(World *world)
{
    g_autoptr(Driver) head = driver_new();
    g_autoptr(GArray) tasks = g_array_sized_new(FALSE, FALSE, sizeof(Task), 64);
    head->listener = on_action;
    head->data = world;
    world->head = head;
    world->tasks = tasks;
    world->calm = false;
    for (uint32_t left = 1 + test_below(MOST_NODES); left; left--)
        world->agents[driver_add_node(head)] = (Agent){ .incarnation = 1 };
    for (uint32_t left = 1 + test_below(MOST_STEPS); left; left--)
        add_random_step(world);
    for (unsigned event = 0; event < EVENTS; event++) {
        do_something(world);
        if (test_below(2))
            driver_plan(head);
    }
    settle(world);
}

TEST(whatever_happens_no_unit_runs_twice_at_once_in_place_and_each_good_one_gets_one_result)
{
    g_autoptr(GByteArray) bundles = g_byte_array_new();
    g_autoptr(GByteArray) heavy = g_byte_array_new();
    for (unsigned unit = 0; unit < MOST_UNITS; unit++)
        ns_bundles_add(bundles, &(NsBundle){ .size = NS_HEAVY, .heavy = test_below(KEYS + 1) });
    ns_numbers_add(heavy, KEYS);
    ns_numbers_add(heavy, NS_HEAVY);
    World world = { .bundles = bundles, .heavy = heavy };
    for (; world.round < ROUNDS; world.round++)
        play_round(&world);
    for (NsOutcome outcome = 0; outcome <= NS_OUTCOME_NO_FOLDER; outcome++)
        ck_assert_msg(world.closed[outcome], "the model never led to '%s'", ns_outcome_name(outcome));
    ck_assert_msg(world.closed[NS_OUTCOME_SURPLUS], "the model never led to a copy");
    ck_assert_msg(world.unstored, "the model never lost a commit");
    ck_assert_msg(world.late, "the model never led to a late result");
    ck_assert_msg(world.recalled && world.reopened, "the model never led to a recall, or to a reopening");
}
