/* Flows over any routes, against progressive filling done the plain way. */
#include "sim/mesh.h"
#include "tests/unit/test.h"

#define LINKS 7
#define FLOWS 30
#define TINY 1e-9

typedef struct Case Case;
struct Case {
    SimMesh *mesh;
    SimClock *clock;
    uint32_t links[LINKS], count;
    double starts, stops, bytes; /* it is stopped at `stops`, unless it has ended */
    bool stream;
    const Case *source;
    SimTimer timer;
    SimFlow flow;
    double ended, wanted; /* 0 if it was stopped */
    double left, rate;    /* for the plain way */
    bool moving, rising;
};

static void on_ended(void *data)
{
    Case *each = data;
    each->ended = each->clock->now;
}

static void on_stop(void *each)
{
    sim_flow_stop(&((Case *)each)->flow);
}

static void on_start(void *data)
{
    Case *each = data;
    SimPath path = { each->links, each->count };
    if (each->stream)
        sim_flow_stream(&each->flow, each->mesh, path, each->bytes, each->source ? &each->source->flow : NULL,
                        on_ended, each);
    else
        sim_flow_start(&each->flow, each->mesh, path, each->bytes, on_ended, each);
    sim_timer_set(each->clock, &each->timer, each->stops, on_stop, each);
}

static double gap_to_source(const Case *each)
{
    return each->source && each->source->moving ? each->left - each->source->left : INFINITY;
}

/* By how much the rising flows can rise before this link is full. */
static double headroom(const Case *cases, const double *capacities, uint32_t link)
{
    double spare = capacities[link];
    int rising = 0;
    for (const Case *each = cases; each < cases + FLOWS; each++)
        for (uint32_t i = 0; i < each->count; i++) {
            spare -= each->links[i] == link ? each->rate : 0;
            rising += each->links[i] == link && each->rising;
        }
    return rising && capacities[link] > 0 ? spare / rising : INFINITY;
}

static void fill(Case *cases, const double *capacities)
{
    for (;;) {
        double rooms[LINKS];
        double least = INFINITY;
        for (uint32_t link = 0; link < LINKS; link++)
            least = fmin(least, rooms[link] = headroom(cases, capacities, link));
        if (isinf(least))
            return;
        for (Case *each = cases; each < cases + FLOWS; each++) {
            each->rate += each->rising ? least : 0;
            for (uint32_t i = 0; i < each->count; i++)
                each->rising &= rooms[each->links[i]] > least;
            each->rising &= gap_to_source(each) > TINY || each->source->rising;
        }
    }
}

/* Returns the time of the next change. */
static double step(Case *cases, const double *capacities, double now)
{
    for (Case *each = cases; each < cases + FLOWS; each++) {
        each->rising = each->moving = each->starts <= now && now < each->stops && each->wanted == 0;
        each->rate = 0;
    }
    for (Case *each = cases; each < cases + FLOWS; each++)
        each->rising &= gap_to_source(each) > TINY || (gap_to_source(each) > -TINY && each->source->rising);
    fill(cases, capacities);
    double next = INFINITY;
    for (const Case *each = cases; each < cases + FLOWS; each++) {
        if (each->starts > now)
            next = fmin(next, each->starts);
        if (each->moving)
            next = fmin(next, fmin(each->stops, now + each->left / each->rate));
        double gap = gap_to_source(each);
        if (each->moving && isfinite(gap) && fabs(gap) > TINY && gap * (each->rate - each->source->rate) > 0)
            next = fmin(next, now + gap / (each->rate - each->source->rate));
    }
    for (Case *each = cases; each < cases + FLOWS; each++)
        if (each->moving && (each->left -= each->rate * (next - now)) < TINY)
            each->wanted = next;
    return next;
}

/* Link 0 has no limit. Whole numbers make flows start and end together. */
static void draw(Case *cases, Case *each, bool streams)
{
    each->starts = test_below(40);
    each->bytes = 10 + 10 * test_below(8);
    each->links[each->count++] = 1 + test_below(LINKS - 1);
    for (uint32_t link = 0; link < LINKS; link++)
        if (link != each->links[0] && !test_below(5))
            each->links[each->count++] = link;
    each->stream = streams && test_below(4);
    const Case *source = each > cases ? &cases[test_below((uint64_t)(each - cases))] : NULL;
    if (each->stream && source && source->stream) {
        each->source = source;
        each->starts = source->starts + test_below(2) * test_between(0, 5);
        each->bytes = source->bytes * (test_below(3) ? 1 : test_between(0.2, 1));
    }
    each->stops = test_below(5) ? INFINITY : each->starts + test_between(0, 10);
    each->left = each->bytes;
}

static void compare(bool streams)
{
    SimClock clock = { 0 };
    double capacities[LINKS] = { 0 };
    Case cases[FLOWS];
    for (int link = 1; link < LINKS; link++)
        capacities[link] = test_below(2) ? 10 : test_between(2, 40);
    SimMesh *mesh = sim_mesh_new(&clock, capacities, LINKS);
    for (Case *each = cases; each < cases + FLOWS; each++) {
        *each = (Case){ mesh, &clock };
        draw(cases, each, streams);
        sim_timer_set(&clock, &each->timer, each->starts, on_start, each);
    }
    while (sim_clock_tick(&clock))
        continue;
    for (double now = 0; isfinite(now);)
        now = step(cases, capacities, now);
    for (const Case *each = cases; each < cases + FLOWS; each++)
        EXPECT(fabs(each->ended - each->wanted) < 1e-5, "it ended at %g, not %g", each->ended, each->wanted);
    sim_mesh_free(mesh);
    sim_heap_clear(&clock.timers);
}

TEST(flows_share_their_routes_max_min_fairly)
{
    for (int round = 0; round < 100; round++)
        compare(false);
}

TEST(a_stream_never_gets_ahead_of_its_source)
{
    for (int round = 0; round < 100; round++)
        compare(true);
}
