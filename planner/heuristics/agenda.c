#include "planner/heuristics/agenda.h"

#include "planner/graph/hooks.h"

#define SLICE 1e6           /* of work, in one turn */
#define THOUGHT 0.01        /* of the time that a job has left: the most that auto spends on a plan */
#define MOST_THOUGHT 1.2e8  /* work */
#define SECOND_THOUGHT 0.05 /* of that, for each plan but the first that reaches the end */
#define DRIFT 0.03          /* of a plan's length: so much ahead or behind, auto plans again */
#define NOTICEABLE 0.05     /* seconds */
#define WORTH_AHEAD 0.002   /* of a task's time: a shorter fetch can wait for its slot */

Agenda *agenda_new(NsPlanner *planner, NsPolicyId policy, const AgendaOwner *methods, void *owner)
{
    Agenda *agenda = g_new(Agenda, 1);
    *agenda = (Agenda){ planner, policy, methods, owner, .first_makespan = NAN };
    return agenda;
}

static void stop_thinking(Agenda *agenda)
{
    if (g_steal_pointer(&agenda->in_thinking.data))
        g_queue_unlink(&agenda->planner->thinking, &agenda->in_thinking);
    g_clear_pointer(&agenda->planning, planning_free);
    g_clear_pointer(&agenda->model, model_free);
}

void agenda_abandon(Agenda *agenda)
{
    stop_thinking(agenda);
    g_clear_pointer(&agenda->queues, g_hash_table_unref);
    g_clear_pointer(&agenda->entries, g_free);
    agenda->count = agenda->left = agenda->first_left = 0;
}

void agenda_free(Agenda *agenda)
{
    agenda_abandon(agenda);
    g_free(agenda);
}

void ns_planner_seed(NsPlanner *planner, uint64_t seed)
{
    planner->seed = seed;
}

bool ns_planner_is_thinking(const NsPlanner *planner)
{
    return planner->thinking.length;
}

/* Making a plan */

/* By task: the latest finish that leaves its descendants the times that they are planned to take. */
static double *latest_finishes(const Planning *planning, double makespan)
{
    const Model *model = planning->model;
    double *latest = g_new(double, model->task_count);
    for (uint32_t task = model->task_count; task--;) {
        latest[task] = makespan;
        for (uint32_t i = 0; i < model->tasks[task].child_count; i++) {
            uint32_t child = model->children[model->tasks[task].first_child + i];
            const Placement *placed = &planning->placed[child];
            latest[task] = fmin(latest[task], latest[child] - (placed->finish - placed->start));
        }
    }
    return latest;
}

static void add_entry(Agenda *agenda, uint32_t task, double needed_by, double now)
{
    const Model *model = agenda->model;
    const Placement *placed = &agenda->planning->placed[task];
    uint32_t host = model->lanes[placed->lane].host;
    Entry *entry = &agenda->entries[agenda->count++];
    *entry = (Entry){ model->tasks[task].item, planner_node(agenda->planner, model->hosts[host].id),
                      now + placed->fetch,     now + placed->start,
                      now + placed->finish,    model_time(model, task, host),
                      now + needed_by,         .paced = placed->paced,
                      .in_queue.data = entry };
    FOR_EACH_INPUT (input, model, task)
        entry->bytes += model->files[input->file].size;
    GQueue *queue = g_hash_table_lookup(agenda->queues, entry->node);
    if (!queue) {
        g_hash_table_insert(agenda->queues, entry->node, queue = g_new0(GQueue, 1));
        dispatch_reconsider_node(agenda->planner, entry->node);
    }
    g_queue_push_tail_link(queue, &entry->in_queue);
}

/* All queues follow one order in which parents come first, so none can wait for another in a ring. */
static void adopt(Agenda *agenda, double now)
{
    Planning *planning = agenda->planning;
    uint32_t count = planning->count;
    double makespan = planning_makespan(planning);
    g_autofree double *latest = latest_finishes(planning, makespan);
    g_autofree double *starts = g_new(double, count);
    for (uint32_t task = 0; task < count; task++)
        starts[task] = planning->placed[task].start;
    planning_sort(planning->order, count, starts);
    agenda->entries = g_new(Entry, count);
    agenda->queues = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (uint32_t i = 0; i < count; i++)
        add_entry(agenda, planning->order[i], latest[planning->order[i]], now);
    agenda->left = count;
    agenda->tolerance = fmax(DRIFT * makespan, NOTICEABLE);
    agenda->calm_until =
        now + fmax(planning->work * SECOND_THOUGHT / WORK_A_SECOND / THOUGHT, agenda->tolerance);
    agenda->first_makespan = agenda->plans++ ? agenda->first_makespan : makespan;
    agenda->adopted_in = agenda->planner->turns;
    stop_thinking(agenda);
    dispatch_wake_parked(agenda->planner);
    agenda->methods->adopted(agenda);
}

static void think(Agenda *agenda, double now)
{
    NsPlanner *planner = agenda->planner;
    double before = agenda->planning->work;
    bool finished = planning_run(agenda->planning, SLICE - planner->thought);
    planner->thought += agenda->planning->work - before;
    if (finished)
        adopt(agenda, now);
}

void agenda_think(NsPlanner *planner, double now)
{
    planner->thought = 0;
    while (planner->thinking.length && planner->thought < SLICE) {
        g_queue_push_tail_link(&planner->thinking, g_queue_pop_head_link(&planner->thinking));
        think(planner->thinking.tail->data, now);
    }
}

/* 0 if even the drafts would take too long. Times that were given may be in any unit. */
static double budget_of(const Agenda *agenda, const Model *model)
{
    double affordable =
        model->tasks[0].times ? INFINITY : THOUGHT * model_least_makespan(model) * WORK_A_SECOND;
    double drafts = 4.0 * (model->task_count + model->input_count) * model->lane_count;
    if (drafts > affordable || (drafts > MOST_THOUGHT && !model->tasks[0].times))
        return 0;
    return fmin(affordable, MOST_THOUGHT);
}

static void plan(Agenda *agenda, double now)
{
    NsPlanner *planner = agenda->planner;
    g_autoptr(Model) model = model_new();
    agenda->upset = agenda->lacking = agenda->partial = false;
    agenda->pool = planner->pool_changes;
    bool wanted =
        agenda->methods->describe(agenda, model, now) && model->task_list->len && model->lane_list->len;
    if (agenda->entries)
        dispatch_wake_parked(planner);
    agenda_abandon(agenda);
    if (!wanted)
        return;
    model_seal(model);
    planner->thought += 20.0 * (model->task_count + model->input_count + model->lane_count);
    double budget = agenda->policy == NS_POLICY_AUTO ? budget_of(agenda, model) : INFINITY;
    if (budget == 0) {
        agenda->skips = MAX(model->task_count / 4, planner->serving);
        return;
    }
    agenda->model = g_steal_pointer(&model);
    agenda->planning = planning_new(agenda->model, agenda->policy, planner->seed + planner->plans++, budget);
    agenda->planning->effort = agenda->partial || agenda->has_searched ? SECOND_THOUGHT : 1;
    agenda->has_searched |= !agenda->partial;
    agenda->in_thinking.data = agenda;
    g_queue_push_tail_link(&planner->thinking, &agenda->in_thinking);
    think(agenda, now);
}

/* Following it */

static void take(Agenda *agenda, Entry *entry)
{
    g_queue_unlink(g_hash_table_lookup(agenda->queues, entry->node), &entry->in_queue);
    entry->in_queue.data = NULL;
    agenda->left--;
    while (agenda->first_left < agenda->count && !agenda->entries[agenda->first_left].in_queue.data)
        agenda->first_left++;
}

/* A plan that took several turns is followed for one, whatever happened meanwhile, so that the job gets on.
 */
static bool is_new(const Agenda *agenda)
{
    return agenda->left && agenda->adopted_in == agenda->planner->turns;
}

static bool is_due(const Agenda *agenda, double now)
{
    if (!agenda->left || agenda->upset)
        return true;
    if (agenda->partial ? agenda->left <= agenda->count / 2 : agenda->lacking)
        return true;
    if (agenda->policy != NS_POLICY_AUTO)
        return agenda->pool != agenda->planner->pool_changes;
    bool late = now > agenda->entries[agenda->first_left].start + agenda->tolerance;
    return now >= agenda->calm_until &&
           (late || agenda->early || agenda->pool != agenda->planner->pool_changes);
}

/* auto plans at once only for the loss of a node that it counted on. */
static void note_losses(Agenda *agenda)
{
    if (!agenda->queues || agenda->losses == agenda->planner->pool_changes)
        return;
    agenda->losses = agenda->planner->pool_changes;
    GHashTableIter each;
    void *node;
    void *queue;
    g_hash_table_iter_init(&each, agenda->queues);
    while (g_hash_table_iter_next(&each, &node, &queue))
        agenda->upset |= !((Node *)node)->serving && ((GQueue *)queue)->length;
}

bool agenda_review(Agenda *agenda, double now)
{
    if (agenda->skips) {
        agenda->skips--;
        return false;
    }
    note_losses(agenda);
    if (!agenda->planning && !is_new(agenda) && is_due(agenda, now)) {
        agenda->early = false;
        agenda->losses = 0;
        plan(agenda, now);
    }
    return agenda->planning || agenda->entries;
}

/* The first of the node's next tasks, one for each slot, that is ready. */
static Entry *next_for(Agenda *agenda, Node *node, Step **step, NsSpan *span)
{
    const GQueue *queue = agenda->queues ? g_hash_table_lookup(agenda->queues, node) : NULL;
    uint32_t waiting = 0;
    for (GList *each = queue ? queue->head : NULL;
         each && (!waiting || waiting + node->busy < node->slots);) {
        Entry *entry = each->data;
        each = each->next;
        ItemState state = agenda->methods->check(agenda, entry->item, node, step, span);
        if (state == ITEM_READY)
            return entry;
        if (state == ITEM_GONE)
            take(agenda, entry);
        else
            waiting++;
    }
    return NULL;
}

bool agenda_wants(Agenda *agenda, const Node *node)
{
    const GQueue *queue = agenda->queues ? g_hash_table_lookup(agenda->queues, node) : NULL;
    const Entry *entry = queue && queue->head ? queue->head->data : NULL;
    Step *step;
    NsSpan span;
    return entry && (!entry->paced || agenda->planner->now >= entry->fetch) &&
           agenda->methods->check(agenda, entry->item, NULL, &step, &span) == ITEM_READY;
}

/* auto sends a task ahead so that its inputs travel while the one before it runs, but only behind a task of a
 * plan that is on time. */
static bool may_go_ahead(const Agenda *agenda, const Entry *entry, const Step *step, double now)
{
    const Node *node = entry->node;
    const Attempt *last = node->attempts.tail->data;
    return agenda->policy == NS_POLICY_AUTO && copy_is_allowed(step) && !node->stalled &&
           node->busy < 2 * node->slots && last->length > 0 &&
           now < last->started + last->length + agenda->tolerance &&
           entry->start - entry->fetch > WORTH_AHEAD * entry->length;
}

static void hand_out(Agenda *agenda, Entry *entry, Step *step, NsSpan span, double now)
{
    Node *node = entry->node;
    bool ahead = node->busy >= node->slots;
    double bytes = step->agenda == agenda ? entry->bytes : graph_missing(step->vertex, node);
    double fetching = bytes * hosts_slowness(agenda->planner, node);
    take(agenda, entry);
    agenda->early |= now < entry->fetch - agenda->tolerance;
    if (step->agenda == agenda)
        hosts_book(agenda->planner, NULL, node, entry->bytes, now);
    else
        step->needed_by = entry->needed_by;
    dispatch_assign(step, node, span, NULL, 0, now);
    Attempt *attempt = node->attempts.tail->data;
    recall_drop(attempt);
    attempt->started = ahead ? fmax(now, entry->start) : now + fetching;
    attempt->length = entry->length;
}

Answer agenda_offer(Agenda *agenda, Node *node, double now)
{
    NsPlanner *planner = agenda->planner;
    Step *step;
    NsSpan span;

    Entry *entry = next_for(agenda, node, &step, &span);
    bool full = node->busy >= node->slots;

    if (!entry && agenda->entries && is_due(agenda, now))
        dispatch_ask_again(planner, node, now);
    if (!full && agenda->entries && agenda->policy == NS_POLICY_AUTO)
        dispatch_ask_again(planner, node, now + agenda->tolerance);
    if (!entry)
        return OFFER_DECLINED;
    if (full && !may_go_ahead(agenda, entry, step, now))
        return OFFER_RESERVED;
    double due = full || entry->paced ? entry->fetch : now;
    if (entry->paced && now >= due && agenda->methods->link_free)
        due = agenda->methods->link_free(agenda, entry, now);
    if (now < due) {
        dispatch_ask_again(planner, node, due);
        return full ? OFFER_RESERVED : OFFER_DECLINED;
    }
    hand_out(agenda, entry, step, span, now);
    return OFFER_TAKEN;
}
