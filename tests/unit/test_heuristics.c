#include "planner/heuristics/calendar.h"
#include "tests/unit/test.h"

#define BUDGET 1e6

typedef struct {
    uint32_t from, to; /* tasks, from 1 */
    double seconds;
} Edge;

static Model *on_hosts(uint32_t count, double slowness)
{
    Model *model = model_new();
    for (uint32_t id = 1; id <= count; id++)
        model_add_host(model, (Host){ id, 0, 1, slowness }, &(double){ 0 }, 1);
    model_add_host(model, (Host){ .slowness = slowness }, NULL, 0);
    return model;
}

static Model *matrix(const double *times, uint32_t tasks, uint32_t hosts, const Edge *edges,
                     uint32_t edge_count)
{
    Model *model = on_hosts(hosts, 1);
    for (uint32_t task = 0; task < tasks; task++) {
        uint32_t inputs[16];
        uint32_t count = 0;
        for (uint32_t i = 0; i < edge_count; i++)
            if (edges[i].to == task + 1)
                inputs[count++] = model_add_file(model, (Datum){ edges[i].seconds, edges[i].from - 1 });
        model_add_task(model, (Task){ task, 1, times + (size_t)task * hosts, .last_host = NONE }, inputs,
                       count);
    }
    model_seal(model);
    return model;
}

static Planning *plan(const Model *model, NsPolicyId policy)
{
    Planning *planning = planning_new(model, policy, g_rand_int(test_random()), BUDGET);
    while (!planning_run(planning, 1000))
        continue;
    return planning;
}

static double makespan(const Model *model, NsPolicyId policy)
{
    g_autoptr(Planning) planning = plan(model, policy);
    return planning_makespan(planning);
}

/* Each task as "task:host", in the order of choice, and then the makespan. */
static const char *choices(const Model *model, NsPolicyId policy)
{
    g_autoptr(Planning) planning = plan(model, policy);
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < planning->count; i++)
        g_string_append_printf(text, "%u:%u ", planning->order[i] + 1,
                               planning->placed[planning->order[i]].lane + 1);
    g_string_append_printf(text, "= %g", planning_makespan(planning));
    return test_keep(g_string_free(text, FALSE));
}

/* Topcuoglu, Hariri and Wu (2002), figures 3 and 4. */
TEST(heft_gives_the_schedule_of_its_paper)
{
    static const double times[] = { 14, 16, 9, 13, 19, 18, 11, 13, 19, 13, 8,  17, 12, 13, 10,
                                    13, 16, 9, 7,  15, 11, 5,  11, 14, 18, 12, 20, 21, 7,  16 };
    static const Edge edges[] = { { 1, 2, 18 }, { 1, 3, 12 }, { 1, 4, 9 },   { 1, 5, 11 },  { 1, 6, 14 },
                                  { 2, 8, 19 }, { 2, 9, 16 }, { 3, 7, 23 },  { 4, 8, 27 },  { 4, 9, 23 },
                                  { 5, 9, 13 }, { 6, 8, 15 }, { 7, 10, 17 }, { 8, 10, 11 }, { 9, 10, 13 } };
    g_autoptr(Model) model = matrix(times, 10, 3, edges, G_N_ELEMENTS(edges));
    const char *chosen = choices(model, NS_POLICY_HEFT);
    /* Tasks 3 and 4 both have the rank 80. */
    ck_assert(strstr(chosen, "1:3 3:3 4:2 ") == chosen || strstr(chosen, "1:3 4:2 3:3 ") == chosen);
    ck_assert_str_eq(chosen + 12, "2:1 5:3 6:2 9:2 7:3 8:1 10:2 = 80");
    ck_assert_double_lt(makespan(model, NS_POLICY_LOOKAHEAD), 80);
    /* By hand: the critical path is 1, 2, 9, 10, and 9 waits for 4 and 5 too. */
    g_autoptr(Planning) hcpt = plan(model, NS_POLICY_HCPT);
    const uint32_t listed[] = { 0, 1, 4, 3, 8 };
    ck_assert_mem_eq(hcpt->order, listed, sizeof listed);
}

/* Arabnejad and Barbosa (2014), figures 1 and 2. */
TEST(peft_gives_the_schedule_of_its_paper)
{
    static const double times[] = { 22, 21, 36, 22, 18, 18, 32, 27, 43, 7,  10, 4, 29, 27, 35,
                                    26, 17, 24, 14, 25, 30, 29, 23, 36, 15, 21, 8, 13, 16, 33 };
    static const Edge edges[] = { { 1, 2, 17 }, { 1, 3, 31 }, { 1, 4, 29 }, { 1, 5, 13 },  { 1, 6, 7 },
                                  { 2, 8, 3 },  { 2, 9, 30 }, { 3, 7, 16 }, { 4, 8, 11 },  { 4, 9, 7 },
                                  { 5, 9, 57 }, { 6, 8, 5 },  { 7, 10, 9 }, { 8, 10, 42 }, { 9, 10, 7 } };
    g_autoptr(Model) model = matrix(times, 10, 3, edges, G_N_ELEMENTS(edges));
    ck_assert_str_eq(choices(model, NS_POLICY_PEFT), "1:1 4:1 6:2 2:1 3:1 5:3 8:2 7:1 9:3 10:2 = 122");
    ck_assert_double_eq(makespan(model, NS_POLICY_HEFT), 133);
}

TEST(the_heuristics_for_bags_choose_as_by_hand)
{
    static const double times[] = { 4, 5, 2, 3, 3, 9, 7, 8 };
    g_autoptr(Model) model = matrix(times, 4, 2, NULL, 0);
    ck_assert_str_eq(choices(model, NS_POLICY_ROUND_ROBIN), "1:1 2:2 3:1 4:2 = 11");
    ck_assert_str_eq(choices(model, NS_POLICY_MCT), "1:1 2:2 3:1 4:2 = 11");
    ck_assert_str_eq(choices(model, NS_POLICY_MIN_MIN), "2:1 1:2 3:1 4:1 = 12");
    ck_assert_str_eq(choices(model, NS_POLICY_MAX_MIN), "4:1 3:2 1:1 2:2 = 12");
    ck_assert_str_eq(choices(model, NS_POLICY_SUFFERAGE), "3:1 1:2 2:1 4:1 = 12");
    ck_assert_double_eq(makespan(model, NS_POLICY_AUTO), 9);
}

/* The definition, with no short cut. */
static double plain_batch(const double *times, uint32_t tasks, uint32_t hosts, NsPolicyId policy)
{
    double free[8] = { 0 };
    bool placed[40] = { 0 };
    double last = 0;
    for (uint32_t round = 0; round < tasks; round++) {
        double most = -INFINITY;
        uint32_t chosen[2] = { 0 };
        for (uint32_t task = 0; task < tasks; task++) {
            const double *row = times + (size_t)task * hosts;
            uint32_t best = 0;
            double next = INFINITY;
            for (uint32_t host = 1; host < hosts; host++) {
                next = fmin(next, fmax(free[host] + row[host], free[best] + row[best]));
                best = free[host] + row[host] < free[best] + row[best] ? host : best;
            }
            double end = free[best] + row[best];
            double urgency = policy == NS_POLICY_MIN_MIN   ? -end
                             : policy == NS_POLICY_MAX_MIN ? end
                                                           : next - end;
            if (!placed[task] && urgency > most) {
                most = urgency;
                chosen[0] = task;
                chosen[1] = best;
            }
        }
        placed[chosen[0]] = true;
        last = fmax(last, free[chosen[1]] += times[chosen[0] * hosts + chosen[1]]);
    }
    return last;
}

TEST(the_short_cuts_for_bags_change_no_result)
{
    for (uint32_t round = 0; round < 300; round++) {
        double times[40 * 8];
        for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
            times[i] = test_between(1, round % 2 ? 1.5 : 100);
        uint32_t tasks = 1 + test_below(40);
        uint32_t hosts = 1 + test_below(8);
        NsPolicyId policy = NS_POLICY_MIN_MIN + round % 3;
        g_autoptr(Model) model = matrix(times, tasks, hosts, NULL, 0);
        EXPECT(makespan(model, policy) == plain_batch(times, tasks, hosts, policy), "%s differs",
               ns_policies[policy].name);
    }
}

TEST(auto_finds_a_planted_optimum_within_two_percent)
{
    enum {
        TASKS = 64,
        HOSTS = 4
    };
    static double times[TASKS * HOSTS];
    for (uint32_t task = 0; task < TASKS; task++) {
        double *row = times + (size_t)task * HOSTS;
        /* Each pair takes 100 on its own host, and longer on any other. */
        double own = task % 2 ? 100 - (row - HOSTS)[task / 2 % HOSTS] : 1 + test_below(98);
        for (uint32_t host = 0; host < HOSTS; host++)
            row[host] = own * (host == task / 2 % HOSTS ? 1 : test_between(1, 2));
    }
    g_autoptr(Model) model = matrix(times, TASKS, HOSTS, NULL, 0);
    ck_assert_double_le(makespan(model, NS_POLICY_AUTO), 1.02 * 100 * TASKS / 2 / HOSTS);
}

static Model *random_graph(bool is_bag)
{
    Model *model = model_new();
    uint32_t hosts = 1 + test_below(5);
    for (uint32_t id = 1; id <= hosts; id++) {
        const double free[] = { test_below(2) * test_below(50), 0, test_below(9) };
        model_add_host(
            model, (Host){ id, test_below(2), 1 + test_below(4), test_below(3), 0.01, 0.001 * test_below(2) },
            free, 1 + test_below(3));
    }
    model_add_host(model, (Host){ .slowness = 1 }, NULL, 0);
    model->via_head = test_below(2);
    uint32_t files = model_add_file(model, (Datum){ test_below(20), NONE, test_below(hosts + 1) }) + 1;
    for (uint32_t task = 0, tasks = 1 + test_below(30); task < tasks; task++) {
        uint32_t first = test_below(files);
        const uint32_t inputs[] = { first, (first + 1) % files, (first + 2) % files };
        model_add_task(model,
                       (Task){ task, test_below(4) * test_below(20), NULL, test_below(3), .last_host = NONE },
                       inputs, test_below(MIN(files, 3) + 1));
        if (!is_bag)
            files = model_add_file(model, (Datum){ test_below(2) * test_below(30), task }) + 1;
    }
    model_seal(model);
    return model;
}

static void expect_feasible(const Planning *planning)
{
    const Model *model = planning->model;
    bool listed[30] = { 0 };
    EXPECT(planning->count == model->task_count, "a task is left out");
    for (uint32_t i = 0; i < planning->count; i++) {
        uint32_t task = planning->order[i];
        const Placement *placed = &planning->placed[task];
        const Lane *lane = &model->lanes[placed->lane];
        EXPECT(!listed[task] && placed->start >= lane->free, "a task is placed twice or too soon");
        EXPECT(placed->finish >= placed->start + model_time(model, task, lane->host) - 1e-6,
               "a task is cut short");
        FOR_EACH_INPUT (input, model, task) {
            uint32_t maker = model->files[input->file].maker;
            EXPECT(maker == NONE || (listed[maker] && planning->placed[maker].finish <= placed->start),
                   "a task comes before its parent");
        }
        for (uint32_t other = 0; other < model->task_count; other++)
            EXPECT(!listed[other] || planning->placed[other].lane != placed->lane ||
                       planning->placed[other].finish <= placed->start ||
                       planning->placed[other].start >= placed->finish,
                   "two tasks share a lane");
        listed[task] = true;
    }
}

TEST(every_plan_is_feasible_and_lookahead_is_never_behind_heft)
{
    static const NsPolicyId policies[] = { NS_POLICY_AUTO,    NS_POLICY_RANDOM,   NS_POLICY_ROUND_ROBIN,
                                           NS_POLICY_HEFT,    NS_POLICY_HCPT,     NS_POLICY_LOOKAHEAD,
                                           NS_POLICY_PEFT,    NS_POLICY_MCT,      NS_POLICY_MIN_MIN,
                                           NS_POLICY_MAX_MIN, NS_POLICY_SUFFERAGE };
    for (uint32_t round = 0; round < 100; round++) {
        g_autoptr(Model) model = random_graph(round % 3 == 0);
        double ends[NS_POLICIES] = { 0 };
        for (size_t i = 0; i < (model->is_bag ? G_N_ELEMENTS(policies) : 7); i++) {
            g_autoptr(Planning) planning = plan(model, policies[i]);
            expect_feasible(planning);
            for (uint32_t task = 0; task < model->task_count; task++)
                ends[policies[i]] = fmax(ends[policies[i]], planning->placed[task].finish);
        }
        EXPECT(ends[NS_POLICY_LOOKAHEAD] <= ends[NS_POLICY_HEFT], "lookahead is behind");
    }
}

TEST(auto_keeps_readers_with_their_files_where_the_link_would_be_shared)
{
    Model *model = on_hosts(8, 1);
    model_add_task(model, (Task){ 0, 1, .last_host = NONE }, NULL, 0);
    for (uint32_t task = 1; task <= 8; task++)
        model_add_task(model, (Task){ task, 10, .last_host = NONE },
                       &(uint32_t){ model_add_file(model, (Datum){ 9, 0 }) }, 1);
    model_seal(model);
    g_autoptr(Model) owned = model;
    ck_assert_double_eq(makespan(model, NS_POLICY_HEFT), 20);
    /* Four stay, and the link carries the files of four in turn. */
    ck_assert_double_eq(makespan(model, NS_POLICY_AUTO), 1 + 4 * 9 + 10);
}

TEST(auto_gives_a_long_task_to_a_dependable_host_rather_than_a_fast_one)
{
    g_autoptr(Model) model = model_new();
    model_add_host(model, (Host){ 1, 0, 1, .hazard = 0.01 }, &(double){ 0 }, 1);
    model_add_host(model, (Host){ 2, 0, 1.3 }, &(double){ 0 }, 1);
    model_add_host(model, (Host){ 0 }, NULL, 0);
    model_add_task(model, (Task){ 0, 5, .last_host = NONE }, NULL, 0);
    uint32_t file = model_add_file(model, (Datum){ 0, 0 });
    model_add_task(model, (Task){ 1, 200, .last_host = NONE }, &file, 1);
    model_seal(model);
    ck_assert_str_eq(choices(model, NS_POLICY_AUTO), "1:1 2:2 = 265");
}

TEST(small_inputs_do_not_spoil_autos_plan_for_a_bag)
{
    g_autoptr(Model) model = model_new();
    for (uint32_t id = 1; id <= 20; id++)
        model_add_host(model, (Host){ id, 0, test_between(1, 5), 1 }, &(double){ 0 }, 1);
    uint32_t head = model_add_host(model, (Host){ .slowness = 1 }, NULL, 0);
    for (uint32_t task = 0; task < 200; task++)
        model_add_task(model, (Task){ task, 100, .last_host = NONE },
                       &(uint32_t){ model_add_file(model, (Datum){ 0.1, NONE, head }) }, 1);
    model_seal(model);
    ck_assert_double_le(makespan(model, NS_POLICY_AUTO), 1.01 * makespan(model, NS_POLICY_MIN_MIN));
}

TEST(a_file_that_all_read_spreads_as_a_tree)
{
    g_autoptr(Model) model = on_hosts(7, 1);
    uint32_t file = model_add_file(model, (Datum){ 10, NONE, 7 });
    for (uint32_t task = 0; task < 7; task++)
        model_add_task(model, (Task){ task, 1000, .last_host = NONE }, &file, 1);
    model_seal(model);
    ck_assert_double_eq(makespan(model, NS_POLICY_AUTO), 3 * 10 + 1000);
}

TEST(a_calendar_gives_each_transfer_the_first_free_seconds)
{
    g_autoptr(Model) model = matrix(&(double){ 1 }, 1, 1, NULL, 0);
    g_autoptr(Planning) planning = planning_new(model, NS_POLICY_HEFT, 0, 0);
    for (uint32_t round = 0; round < 100; round++) {
        Calendar calendar = { 0 };
        bool taken[300] = { 0 };
        for (uint32_t task = 0; task < 20; task++) {
            uint32_t from = test_below(200);
            uint32_t seconds = 1 + test_below(4);
            uint32_t end = from;
            for (uint32_t left = seconds; left; taken[end++] = true)
                left -= !taken[end];
            while (taken[end])
                end++;
            calendar_book(&calendar, planning, from, seconds, task);
            EXPECT(calendar_at(&calendar, from)->until == end, "the link is free at another time");
        }
        for (uint32_t time = 0; time < G_N_ELEMENTS(taken); time++)
            EXPECT(taken[time] == (calendar_at(&calendar, time + 0.5) != NULL), "the calendar is wrong");
    }
}
