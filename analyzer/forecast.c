/* Keeps the nodes' tracks and the pool's sums up to date, and sets itself lessons: questions about the recent
 * past, whose outcomes the tracks already hold. Only events change it, so asking has no effect. */
#include "analyzer/forecast.h"

#include "analyzer/forecast_weights.h"

#include <float.h>
#include <math.h>

/* A pool that has never failed is taken to have had this much of a failure. A count, unlike a default
 * MTBF, sets no time scale. */
#define PRIOR_FAILURES 0.1
#define POOL_MEMORY 20.0 /* failures a node */
#define TOGETHER 0.03    /* failures this many pool MTBFs apart count as half a shared one */
#define LATEST 4         /* failures that a new one is compared with */

#define FIRST_LESSONS 8.0 /* a failure */
#define LEAST_LESSONS 0.02
#define LESSONS_HALVED 1000.0 /* after this many failures */
#define LESSONS_AT_ONCE 128
#define LONGEST_LESSON 0.65 /* pool MTBFs */
#define LESSON_OCTAVES 6.0

/* Only there to keep the arithmetic finite. */
#define SHORTEST 1e-6
#define LONGEST 1e15

typedef struct {
    NsTrack track;
    NsCompanions companions;
} Node;

typedef struct {
    uint32_t node;
    double time;
} Failure;

struct NsForecaster {
    GArray *nodes;
    uint32_t up;
    double clock;            /* the time of the newest event */
    double uptime, failures; /* of the pool until then, fading */
    uint64_t failures_seen;
    Failure latest[LATEST];
    NsRhythm rhythm;
    NsWeights weights;
    uint64_t lessons;
    double last_lesson;
};

static void clear_node(void *node)
{
    ns_track_clear(&((Node *)node)->track);
}

NsForecaster *ns_forecaster_new(void)
{
    NsForecaster *forecaster = g_new0(NsForecaster, 1);
    forecaster->nodes = g_array_new(FALSE, TRUE, sizeof(Node));
    g_array_set_clear_func(forecaster->nodes, clear_node);
    forecaster->clock = -INFINITY;
    for (int i = 0; i < LATEST; i++)
        forecaster->latest[i].time = -INFINITY;
    ns_weights_init(&forecaster->weights);
    return forecaster;
}

void ns_forecaster_free(NsForecaster *forecaster)
{
    g_array_unref(forecaster->nodes);
    g_free(forecaster);
}

static Node *node_at(const NsForecaster *forecaster, uint32_t index)
{
    return &g_array_index(forecaster->nodes, Node, index);
}

/* Open spells count: they are censored, not dropped. */
static double pool_mtbf(const NsForecaster *forecaster, double now)
{
    double uptime = forecaster->uptime;
    if (forecaster->up && now > forecaster->clock)
        uptime += forecaster->up * (now - forecaster->clock);
    return MAX(uptime, SHORTEST) / (forecaster->failures + PRIOR_FAILURES);
}

static NsSigns read_signs(const NsForecaster *forecaster, const Node *node, NsMoment moment, double horizon)
{
    NsQuestion question = { moment, horizon, pool_mtbf(forecaster, moment.now), &forecaster->rhythm,
                            .shared = node->companions.shared };
    for (int i = 0; i < NS_COMPANIONS; i++)
        if (question.shared[i] > 0)
            question.companions[i] = &node_at(forecaster, node->companions.nodes[i])->track;
    return ns_signs_read(&question);
}

/* The node and the horizon are spread evenly by Roberts's R2 sequence. Neither may depend on the node's own
 * record, which holds the outcome. */
static void take_lesson(NsForecaster *forecaster, double until)
{
    forecaster->lessons++;
    uint64_t which = (forecaster->lessons * 0xC13FA9A902A6328FU) >> 32;
    double octaves = LESSON_OCTAVES * 0x1p-64 * (double)(forecaster->lessons * 0x91E10DA5C79E7B1DU);
    const Node *node = node_at(forecaster, (uint32_t)((which * forecaster->nodes->len) >> 32));
    double horizon = LONGEST_LESSON * pool_mtbf(forecaster, until) * exp2(-octaves);
    NsMoment moment;
    bool failed;
    if (horizon >= SHORTEST && ns_track_recall(&node->track, until - horizon, until, &moment, &failed)) {
        NsSigns signs = read_signs(forecaster, node, moment, horizon);
        ns_weights_learn(&forecaster->weights, &signs, failed);
    }
}

/* Lessons are spaced evenly in time, since the moments of events are not typical ones. */
static void take_lessons(NsForecaster *forecaster, double now, double rate)
{
    double a_failure =
        FIRST_LESSONS / (1 + (double)forecaster->failures_seen / LESSONS_HALVED) + LEAST_LESSONS;
    double behind = now - forecaster->last_lesson;
    double due = MIN(behind * rate * a_failure, LESSONS_AT_ONCE);
    for (int lesson = 1; lesson <= due; lesson++) {
        forecaster->last_lesson += behind / due;
        take_lesson(forecaster, forecaster->last_lesson);
    }
}

static void advance(NsForecaster *forecaster, double now)
{
    if (forecaster->up && forecaster->failures_seen) {
        double rate = forecaster->up / pool_mtbf(forecaster, now);
        take_lessons(forecaster, now, rate);
        ns_rhythm_pass(&forecaster->rhythm, forecaster->clock, now, rate);
    } else {
        forecaster->last_lesson = now;
    }
    if (forecaster->up)
        forecaster->uptime += forecaster->up * (now - forecaster->clock);
    forecaster->clock = now;
}

/* A node came up, or with -1 went down, at a time that the clock may have passed. */
static void count_up(NsForecaster *forecaster, double time, int change)
{
    forecaster->up += (uint32_t)change;
    forecaster->uptime = MAX(forecaster->uptime + change * (forecaster->clock - time), 0);
}

static void find_companions(NsForecaster *forecaster, Failure failure)
{
    NsCompanions *companions = &node_at(forecaster, failure.node)->companions;
    ns_companions_fade(companions);
    double near = TOGETHER * pool_mtbf(forecaster, failure.time);
    for (int i = 0; i < LATEST; i++) {
        Failure other = forecaster->latest[i];
        double apart = (failure.time - other.time) / near;
        if (other.node != failure.node && fabs(apart) < 3) {
            float weight = (float)(1 / (1 + apart * apart));
            ns_companions_meet(companions, other.node, weight);
            ns_companions_meet(&node_at(forecaster, other.node)->companions, failure.node, weight);
        }
    }
    forecaster->latest[forecaster->failures_seen % LATEST] = failure;
}

static void count_failure(NsForecaster *forecaster, Failure failure)
{
    double kept = 1 - 1 / (POOL_MEMORY * (forecaster->nodes->len + 5));
    forecaster->uptime *= kept;
    forecaster->failures = forecaster->failures * kept + 1;
    forecaster->failures_seen++;
    ns_rhythm_count(&forecaster->rhythm, failure.time, 1);
    find_companions(forecaster, failure);
}

void ns_forecaster_record(NsForecaster *forecaster, uint32_t node, NsEvent event)
{
    if (node >= forecaster->nodes->len)
        g_array_set_size(forecaster->nodes, node + 1);
    NsTrack *track = &node_at(forecaster, node)->track;
    NsSpellKind kind = ns_cause_kind(event.cause);
    bool was_up = track->state == NS_TRACK_UP;
    if (was_up == (kind == NS_SPELL_UP))
        return;
    double time = event.time;
    if (track->state != NS_TRACK_NEW)
        time = MAX(time, was_up ? track->start : track->stop);
    if (time > forecaster->clock)
        advance(forecaster, time);
    count_up(forecaster, time, was_up ? -1 : 1);
    if (!was_up) {
        ns_track_come_up(track, time);
        return;
    }
    bool failed = kind == NS_SPELL_FAILED || kind == NS_SPELL_OFF;
    ns_track_go_down(track, time, failed);
    if (failed)
        count_failure(forecaster, (Failure){ node, time });
}

/* What the failure has meanwhile taught of companions and weights is left to fade. */
void ns_forecaster_retract(NsForecaster *forecaster, uint32_t node)
{
    if (node >= forecaster->nodes->len)
        return;
    NsTrack *track = &node_at(forecaster, node)->track;
    if (track->state == NS_TRACK_NEW || track->state == NS_TRACK_UP)
        return;
    if (track->state == NS_TRACK_FAILED) {
        forecaster->failures = MAX(forecaster->failures - 1, 0);
        ns_rhythm_count(&forecaster->rhythm, track->stop, -1);
    }
    count_up(forecaster, track->stop, 1);
    ns_track_undo_down(track);
}

double ns_forecaster_hazard(NsForecaster *forecaster, uint32_t node, double now, double horizon)
{
    static const Node stranger;
    const Node *known = node < forecaster->nodes->len ? node_at(forecaster, node) : &stranger;
    horizon = fmin(fmax(horizon, SHORTEST), LONGEST);
    NsSigns signs = read_signs(forecaster, known, ns_track_present(&known->track, now), horizon);
    return fmin(fmax(ns_weights_risk(&forecaster->weights, &signs) / horizon, DBL_MIN), 1 / SHORTEST);
}

double ns_forecaster_survival(NsForecaster *forecaster, uint32_t node, double now, double horizon)
{
    double chance = exp(-horizon * ns_forecaster_hazard(forecaster, node, now, horizon));
    return fmin(fmax(chance, DBL_MIN), 1 - DBL_EPSILON);
}
