/* Shared links, against max-min fairness worked out the slow way. */
#include "sim/links.h"
#include "tests/unit/test.h"

#define LINKS 6
#define FLOWS 40

typedef struct {
    SimClock *clock;
    SimLink *link;
    double starts, stops, bytes; /* it is stopped at `stops`, unless it has ended */
    SimTimer timer;
    SimTransfer transfer;
    double ended, wanted; /* 0 if it was stopped */
    double left, rate;    /* for the slow way */
} Flow;

static void on_ended(void *data)
{
    Flow *flow = data;
    flow->ended = flow->clock->now;
}

static void on_stop(void *flow)
{
    sim_transfer_stop(&((Flow *)flow)->transfer);
}

static void on_start(void *data)
{
    Flow *flow = data;
    sim_transfer_start(&flow->transfer, flow->link, flow->bytes, on_ended, flow);
    sim_timer_set(flow->clock, &flow->timer, flow->stops, on_stop, flow);
}

static bool is_moving(const Flow *flow, double now)
{
    return flow->starts <= now && now < flow->stops && flow->wanted == 0;
}

static double set_rates(Flow *flows, double now, double level)
{
    double sum = 0;
    for (Flow *flow = flows; flow < flows + FLOWS; flow++) {
        int sharers = 0;
        for (const Flow *other = flows; other < flows + FLOWS; other++)
            sharers += other->link == flow->link && is_moving(other, now);
        flow->rate = is_moving(flow, now) ? fmin(level, flow->link->capacity / sharers) : 0;
        sum += flow->rate;
    }
    return sum;
}

/* Finds the level that fills the trunk by bisection, and returns the time of the next change. */
static double step(Flow *flows, double now, double trunk)
{
    double low = 0;
    double high = trunk;
    for (int round = 0; round < 50; round++)
        *(set_rates(flows, now, (low + high) / 2) > trunk ? &high : &low) = (low + high) / 2;
    double next = INFINITY;
    for (const Flow *flow = flows; flow < flows + FLOWS; flow++)
        if (flow->starts > now)
            next = fmin(next, flow->starts);
        else if (flow->rate > 0)
            next = fmin(next, fmin(flow->stops, now + flow->left / flow->rate));
    for (Flow *flow = flows; flow < flows + FLOWS; flow++)
        if (flow->rate > 0 && (flow->left -= flow->rate * (next - now)) < 1e-9)
            flow->wanted = next;
    return next;
}

static void compare(double capacity)
{
    SimClock clock = { 0 };
    SimTrunk trunk;
    SimLink links[LINKS];
    Flow flows[FLOWS];
    sim_trunk_init(&trunk, &clock, capacity);
    for (int i = 0; i < LINKS; i++)
        sim_link_init(&links[i], &trunk, i || capacity == 0 ? test_between(1, 20) : 0);
    for (Flow *flow = flows; flow < flows + FLOWS; flow++) {
        *flow =
            (Flow){ &clock, &links[test_below(LINKS)], test_between(0, 50), INFINITY, test_between(1, 100) };
        flow->left = flow->bytes;
        if (!test_below(4))
            flow->stops = flow->starts + test_between(0, 10);
        sim_timer_set(&clock, &flow->timer, flow->starts, on_start, flow);
    }
    while (sim_clock_tick(&clock))
        continue;
    for (double now = 0; isfinite(now);)
        now = step(flows, now, capacity > 0 ? capacity : 1000);
    for (const Flow *flow = flows; flow < flows + FLOWS; flow++)
        EXPECT(fabs(flow->ended - flow->wanted) < 1e-5, "it ended at %g, not %g", flow->ended, flow->wanted);
    sim_trunk_clear(&trunk);
    sim_heap_clear(&clock.timers);
}

TEST(transfers_share_their_own_link_equally)
{
    compare(0);
}

TEST(what_a_narrow_link_leaves_of_the_trunk_goes_to_the_others)
{
    for (int round = 0; round < 8; round++)
        compare(test_between(5, 80));
}
