#include "planner/heuristics/replay.h"

#define LEAD 3              /* times its transfers: how long before its lane is free a task starts to fetch */
#define MOST_COPIES 1000000 /* files times hosts */
#define SOURCES_LOOKED_AT 16 /* as in ns_graph_source */
#define SLIGHT 0.01          /* of a task's time: a shorter transfer is not worth timing */

/* Faster hosts take more of the work, so each is weighted by its speed. */
static double usual_pace(const Model *model)
{
    double speed = 0;
    double squares = 0;
    for (uint32_t host = 0; host < model->host_count; host++) {
        speed += 1 / model->hosts[host].pace;
        squares += 1 / (model->hosts[host].pace * model->hosts[host].pace);
    }
    return speed / squares;
}

/* NULL if no host fails. */
static const double *times_to_redo(Planning *planning)
{
    const Model *model = planning->model;
    bool fails = false;
    for (uint32_t host = 0; host < model->host_count; host++)
        fails |= model->hosts[host].hazard > 0;
    if (!fails)
        return NULL;
    double pace = usual_pace(model);
    double *times = SCRATCH(planning, double, model->task_count);
    for (uint32_t task = model->task_count; task--;) {
        times[task] +=
            model->tasks[task].times ? model_mean_time(model, task) : model->tasks[task].cost * pace;
        FOR_EACH_INPUT (input, model, task) {
            uint32_t maker = model->files[input->file].maker;
            if (maker != NONE)
                times[maker] = MAX(times[maker], times[task]);
        }
    }
    return times;
}

/* A failure may come at any moment of a task, which then runs again on a usual host. It costs what that ends
 * past the makespan. */
double replay_risk(const Replay *replay)
{
    const Model *model = replay->model;
    double risk = 0;
    for (uint32_t task = 0; replay->redo && task < model->task_count; task++) {
        const Placement *placed = &replay->placed[task];
        double length = placed->finish - placed->start;
        double failures = model->hosts[model->lanes[placed->lane].host].hazard * length;
        double worst = MAX(placed->finish + replay->redo[task] - replay->makespan, 0);
        risk += failures / (1 + failures / 2) *
                (worst < length ? worst * worst / (2 * length) : worst - length / 2);
    }
    return risk;
}

Replay *replay_new(Planning *planning)
{
    const Model *model = planning->model;
    Replay *replay = SCRATCH(planning, Replay, 1);
    *replay = (Replay){ planning,
                        model,
                        SCRATCH(planning, Placement, model->task_count),
                        SCRATCH(planning, double, model->task_count),
                        SCRATCH(planning, uint32_t, model->task_count),
                        SCRATCH(planning, Track, model->lane_count),
                        SCRATCH(planning, Link, model->host_count + 1),
                        SCRATCH(planning, Copies *, model->file_count),
                        SCRATCH(planning, Copies *, model->file_count) };
    replay->redo = times_to_redo(planning);
    for (uint32_t file = 0; file < model->file_count; file++) {
        if (model->files[file].readers < 2 || model->files[file].size == 0 ||
            (uint64_t)replay->shared_count * model->host_count > MOST_COPIES)
            continue;
        Copies *copies = SCRATCH(planning, Copies, 1);
        *copies = (Copies){ 0, SCRATCH(planning, uint32_t, model->host_count),
                            SCRATCH(planning, double, model->host_count) };
        for (uint32_t host = 0; host < model->host_count; host++)
            copies->arrivals[host] = INFINITY;
        replay->copies[file] = replay->shared[replay->shared_count++] = copies;
    }
    return replay;
}

void replay_reset(Replay *replay)
{
    const Model *model = replay->model;
    for (uint32_t lane = 0; lane < model->lane_count; lane++)
        replay->tracks[lane] = (Track){ model->lanes[lane].free, 0, NONE };
    for (uint32_t host = 0; host <= model->host_count; host++) {
        Link *link = &replay->links[host];
        *link = (Link){ link->out, model->hosts[host].receiving, NONE };
        link->out.count = 0;
        if (model->hosts[host].sending > 0)
            calendar_book(&link->out, replay->planning, 0, model->hosts[host].sending, NONE);
    }
    for (uint32_t i = 0; i < replay->shared_count; i++)
        for (Copies *copies = replay->shared[i]; copies->count;)
            copies->arrivals[copies->hosts[--copies->count]] = INFINITY;
    replay->makespan = replay->finishes = 0;
    replay->planning->work += model->lane_count + model->host_count + replay->shared_count;
}

/* The first terms of (exp(hazard * time) - 1) / hazard. */
double replay_time(const Model *model, uint32_t task, uint32_t host)
{
    double time = model_time(model, task, host);
    double failures = model->hosts[host].hazard * time;
    return time * (1 + failures * (0.5 + failures / 6));
}

/* A time that is the latest of several, and the task that it is due to. */
typedef struct {
    double time;
    uint32_t cause;
} Moment;

static void delay(Moment *moment, double time, uint32_t cause)
{
    if (time > moment->time)
        *moment = (Moment){ time, cause };
}

/* The host that has the file first, or the head. */
static uint32_t origin_of(const Replay *replay, const Datum *file)
{
    return file->maker == NONE ? file->place : replay->model->lanes[replay->placed[file->maker].lane].host;
}

/* From when the host has the file without a further transfer, if its maker has ended; or infinite. */
static double held_from(const Replay *replay, uint32_t index, uint32_t host)
{
    const Datum *file = &replay->model->files[index];
    if (file->size == 0 || origin_of(replay, file) == host || (file->held && file->held[host]))
        return 0;
    return replay->copies[index] ? replay->copies[index]->arrivals[host] : INFINITY;
}

static Moment first_gap(const Replay *replay, uint32_t host, Moment moment)
{
    const Booking *booking = calendar_at(&replay->links[host].out, moment.time);
    if (booking)
        delay(&moment, booking->until, booking->task);
    return moment;
}

/* The place that could start to send the file first, and delays the moment until then. With `wait`, that may
 * be a host to which it is still on its way. The head is spared where a host will do. */
static uint32_t source_of(const Replay *replay, uint32_t index, bool wait, Moment *moment)
{
    const Model *model = replay->model;
    const Copies *copies = model->via_head ? NULL : replay->copies[index];
    uint32_t best = model->via_head ? model->host_count : origin_of(replay, &model->files[index]);
    Moment soonest = first_gap(replay, best, *moment);
    for (uint32_t i = 0; copies && i < MIN(copies->count, SOURCES_LOOKED_AT) &&
                         (soonest.time > moment->time || best == model->host_count);
         i++) {
        uint32_t host = copies->hosts[copies->count - 1 - i];
        if (copies->arrivals[host] > (wait ? soonest.time : moment->time))
            continue;
        Moment there = *moment;
        delay(&there, copies->arrivals[host], replay->links[host].last_in);
        there = first_gap(replay, host, there);
        if (there.time < soonest.time || (there.time == soonest.time && best == model->host_count)) {
            best = host;
            soonest = there;
        }
        replay->planning->work++;
    }
    *moment = soonest;
    return best;
}

typedef struct {
    Moment ready;   /* its inputs exist */
    double there;   /* those that the host has or is getting anyway have come */
    double bytes;   /* of the rest */
    uint32_t heavy; /* the largest of them */
} Needs;

static Needs needs_of(const Replay *replay, uint32_t task, uint32_t host)
{
    const Model *model = replay->model;
    Needs needs = { { 0, NONE }, .heavy = NONE };
    FOR_EACH_INPUT (input, model, task) {
        const Datum *file = &model->files[input->file];
        delay(&needs.ready, file->maker == NONE ? file->ready : replay->made[file->maker], file->maker);
        double held = held_from(replay, input->file, host);
        if (held < INFINITY) {
            needs.there = MAX(needs.there, held);
            continue;
        }
        needs.bytes += file->size;
        if (needs.heavy == NONE || file->size > model->files[needs.heavy].size)
            needs.heavy = input->file;
    }
    return needs;
}

/* Takes the links for the task's inputs from that moment on, and returns when they have come. */
static Moment fetch_inputs(Replay *replay, uint32_t task, uint32_t host, Moment fetch)
{
    const Model *model = replay->model;
    Link *link = &replay->links[host];
    Moment arrival = fetch;
    link->in = MAX(link->in, fetch.time);
    FOR_EACH_INPUT (input, model, task) {
        if (held_from(replay, input->file, host) < INFINITY)
            continue;
        double size = model->files[input->file].size;
        Moment start = fetch;
        uint32_t source = source_of(replay, input->file, false, &start);
        double sent = calendar_book(&replay->links[source].out, replay->planning, start.time,
                                    size * model->hosts[source].slowness, task);
        link->in += size * model->hosts[host].slowness;
        delay(&arrival, sent, start.cause == task ? fetch.cause : start.cause);
        delay(&arrival, link->in, fetch.cause);
        Copies *copies = replay->copies[input->file];
        if (copies) {
            copies->hosts[copies->count++] = host;
            copies->arrivals[host] = MAX(sent, link->in) + 4 * model->hosts[host].latency;
        }
    }
    link->last_in = task;
    return (Moment){ arrival.time + 2 * model->hosts[host].latency, arrival.cause };
}

/* When the task is handed to its node: soon enough to hide its transfers, once the links are free. */
static Moment time_fetch(const Replay *replay, const Needs *needs, uint32_t lane, double time, bool *paced)
{
    const Model *model = replay->model;
    const Track *track = &replay->tracks[lane];
    uint32_t host = model->lanes[lane].host;
    double transfer = needs->bytes * MAX(model->hosts[host].slowness, model->mean_slowness);
    Moment fetch = needs->ready;
    delay(&fetch, MAX(track->open, track->free - LEAD * transfer), track->last);
    if (needs->heavy == NONE)
        return fetch;
    double unhindered = fetch.time;
    delay(&fetch, replay->links[host].in, replay->links[host].last_in);
    source_of(replay, needs->heavy, true, &fetch);
    *paced = fetch.time > unhindered + SLIGHT * time;
    return fetch;
}

void replay_play(Replay *replay, uint32_t task, uint32_t lane)
{
    const Model *model = replay->model;
    uint32_t host = model->lanes[lane].host;
    Track *track = &replay->tracks[lane];
    Placement *placed = &replay->placed[task];
    Needs needs = needs_of(replay, task, host);
    double time = model_time(model, task, host);
    *placed = (Placement){ lane };
    Moment start = time_fetch(replay, &needs, lane, time, &placed->paced);
    placed->fetch = start.time;
    if (needs.heavy != NONE)
        start = fetch_inputs(replay, task, host, start);
    start.time = MAX(start.time + model->commit + 2 * model->hosts[host].latency, needs.there);
    delay(&start, track->free, track->last);
    placed->start = start.time;
    placed->finish = start.time + time;
    *track = (Track){ placed->finish, placed->start, task };
    replay->cause[task] = start.cause;
    double returned =
        placed->finish + model_transfer(model, host, model->host_count, model->tasks[task].result);
    replay->made[task] = model->via_head ? returned : placed->finish;
    replay->finishes += placed->finish;
    if (returned > replay->makespan) {
        replay->makespan = returned;
        replay->last = task;
    }
    replay->planning->work += 4 + 3 * model->tasks[task].input_count;
}

uint32_t replay_freest_lane(const Replay *replay, uint32_t host)
{
    uint32_t lane = replay->model->hosts[host].first_lane;
    for (uint32_t other = lane + 1, end = lane + replay->model->hosts[host].lane_count; other < end; other++)
        lane = replay->tracks[other].free < replay->tracks[lane].free ? other : lane;
    return lane;
}

uint32_t replay_best_lane(Replay *replay, uint32_t task)
{
    const Model *model = replay->model;
    uint32_t best = 0;
    double least = INFINITY;
    for (uint32_t host = 0; host < model->host_count; host++) {
        uint32_t lane = replay_freest_lane(replay, host);
        double time = replay_time(model, task, host);
        if (replay->tracks[lane].free + time >= least)
            continue;
        Needs needs = needs_of(replay, task, host);
        bool paced;
        double there = time_fetch(replay, &needs, lane, time, &paced).time +
                       needs.bytes * MAX(model->hosts[host].slowness, model->mean_slowness);
        double finish = MAX(MAX(there, needs.there), replay->tracks[lane].free) + time;
        if (finish < least) {
            least = finish;
            best = lane;
        }
        replay->planning->work += 2 + model->tasks[task].input_count;
    }
    replay->planning->work += model->lane_count;
    return best;
}
