/* auto's plan. It draws up several drafts, judges each by replay, and improves the best by local search until
 * its budget is spent. A draft is a list of the tasks, parents first, and a lane for each. */
#include "planner/heuristics/balance.h"
#include "planner/heuristics/replay.h"

#define TRIES_A_TASK 60       /* changes to a graph's plan: more gain little */
#define BALANCE_A_CHOICE 8000 /* work for each pair of a task and a lane, where their times are unrelated */
#define BALANCE_A_TASK 2000   /* and else for each task */
#define EARLINESS \
    0.3                 /* the weight of the mean finish beside the makespan, which many changes leave alone \
                         */
#define TOLERANCE 0.004 /* of the score: how much worse a change may be at first */
#define NEARBY 24       /* places in the list */

typedef struct {
    uint32_t *list, *lanes;
    double score;     /* seconds; the lower, the better */
    double earliness; /* the part of it that is for the mean finish */
} Draft;

typedef struct {
    Replay *replay;
    Draft best, current, trial;
    size_t stage;
    Planning *helper; /* a published heuristic at work, or NULL */
    Balance *balance;
    double *keys;     /* by task, for sorting */
    uint32_t *places; /* of each task in the current list */
    uint32_t *chain;  /* the tasks that make the current draft as long as it is */
    uint32_t chain_length;
    uint32_t played;
    double began, until; /* the work at which the local search does so, and ends */
} Search;

static void next_stage(Planning *planning);

static uint32_t draw(Planning *planning, uint32_t limit)
{
    return (uint32_t)((uint64_t)g_rand_int(planning->random) * limit >> 32);
}

static void copy_draft(const Model *model, Draft *to, const Draft *from)
{
    memcpy(to->list, from->list, model->task_count * sizeof *to->list);
    memcpy(to->lanes, from->lanes, model->task_count * sizeof *to->lanes);
    to->score = from->score;
    to->earliness = from->earliness;
}

static void score(Search *search, Draft *draft)
{
    const Replay *replay = search->replay;
    draft->earliness = replay->model->is_bag ? 0 : EARLINESS * replay->finishes / replay->model->task_count;
    draft->score = replay->makespan + replay_risk(replay) + draft->earliness;
    if (draft != &search->best && !(draft->score >= search->best.score))
        copy_draft(replay->model, &search->best, draft);
}

/* It gives up, with an infinite score, once the makespan is past `hopeless`. */
static void judge(Search *search, Draft *draft, double hopeless)
{
    Replay *replay = search->replay;
    replay_reset(replay);
    draft->score = INFINITY;
    for (uint32_t i = 0; i < replay->model->task_count; i++) {
        replay_play(replay, draft->list[i], draft->lanes[draft->list[i]]);
        if (replay->makespan > hopeless)
            return;
    }
    score(search, draft);
}

/* Drafts */

/* Gives the next task of the trial's list the lane on which it ends first. */
static void play_greedily(Planning *planning)
{
    Search *search = planning->state;
    if (!search->played)
        replay_reset(search->replay);
    uint32_t task = search->trial.list[search->played++];
    search->trial.lanes[task] = replay_best_lane(search->replay, task);
    replay_play(search->replay, task, search->trial.lanes[task]);
    if (search->played < planning->model->task_count)
        return;
    search->played = 0;
    score(search, &search->trial);
    planning->advance = next_stage;
}

/* Lists the tasks by their keys, but none before its parents. */
static void list_by_keys(Planning *planning)
{
    const Model *model = planning->model;
    Search *search = planning->state;
    for (uint32_t task = 0; task < model->task_count; task++) {
        search->trial.list[task] = task;
        FOR_EACH_INPUT (input, model, task)
            if (model->files[input->file].maker != NONE)
                search->keys[task] = MAX(search->keys[task], search->keys[model->files[input->file].maker]);
    }
    planning_sort(search->trial.list, model->task_count, search->keys);
    planning->work += 30.0 * model->task_count;
}

/* A heuristic's plan is judged as it is. Then its order is tried with lanes that heed links and failures. */
static void run_helper(Planning *planning)
{
    Search *search = planning->state;
    Planning *helper = search->helper;
    planning->work -= helper->work;
    helper->advance(helper);
    planning->work += helper->work;
    if (helper->advance)
        return;
    for (uint32_t task = 0; task < planning->model->task_count; task++) {
        search->keys[task] = helper->placed[task].start;
        search->trial.lanes[task] = helper->placed[task].lane;
    }
    g_clear_pointer(&search->helper, planning_free);
    list_by_keys(planning);
    judge(search, &search->trial, INFINITY);
    planning->advance = play_greedily;
}

static void consult(Planning *planning, NsPolicyId policy)
{
    ((Search *)planning->state)->helper = planning_new(planning->model, policy, 0, 0);
    planning->advance = run_helper;
}

static void draft_heft(Planning *planning)
{
    if (!planning->model->is_bag)
        consult(planning, NS_POLICY_HEFT);
}

static void draft_peft(Planning *planning)
{
    if (!planning->model->is_bag && 4 * planning->work < planning->budget)
        consult(planning, NS_POLICY_PEFT);
}

static void draft_lookahead(Planning *planning)
{
    if (!planning->model->is_bag &&
        list_lookahead_work(planning->model) < planning->budget * planning->effort)
        consult(planning, NS_POLICY_LOOKAHEAD);
}

static void draft_min_min(Planning *planning)
{
    if (planning->model->is_bag && planning->model->tasks[0].times)
        consult(planning, NS_POLICY_MIN_MIN);
}

static void draft_longest_first(Planning *planning)
{
    Search *search = planning->state;
    if (!planning->model->is_bag)
        return;
    for (uint32_t task = 0; task < planning->model->task_count; task++)
        search->keys[task] = -model_mean_time(planning->model, task);
    planning->work += (double)planning->model->task_count * planning->model->host_count;
    list_by_keys(planning);
    planning->advance = play_greedily;
}

/* Where inputs take a while, short tasks get the lanes going, and others let them end together. This follows
 * the draft that has the longest first. */
static void draft_short_at_both_ends(Planning *planning)
{
    const Model *model = planning->model;
    Search *search = planning->state;
    if (!model->is_bag || !model->input_count)
        return;
    for (uint32_t i = 0; i < model->task_count; i++)
        search->keys[search->trial.list[i]] = i % 2 ? -(double)i : i;
    list_by_keys(planning);
    planning->advance = play_greedily;
}

/* What is left of the plan before. A task that has no host in it goes where it ends first. */
static void draft_as_before(Planning *planning)
{
    const Model *model = planning->model;
    Search *search = planning->state;
    bool any = false;
    for (uint32_t task = 0; task < model->task_count; task++) {
        search->keys[task] = model->tasks[task].last_start;
        any |= model->tasks[task].last_host != NONE;
    }
    if (!any)
        return;
    list_by_keys(planning);
    replay_reset(search->replay);
    for (uint32_t i = 0; i < model->task_count; i++) {
        uint32_t task = search->trial.list[i];
        uint32_t host = model->tasks[task].last_host;
        search->trial.lanes[task] =
            host == NONE ? replay_best_lane(search->replay, task) : replay_freest_lane(search->replay, host);
        replay_play(search->replay, task, search->trial.lanes[task]);
    }
    score(search, &search->trial);
}

/* Bags */

/* Each lane keeps the order of the best list, and the lanes take turns as their tasks are due. */
static void run_balance(Planning *planning)
{
    const Model *model = planning->model;
    Search *search = planning->state;
    if (balance_advance(search->balance))
        return;
    double *ends = SCRATCH(planning, double, model->lane_count);
    for (uint32_t i = 0; i < model->task_count; i++) {
        uint32_t task = search->best.list[i];
        const Lane *lane = &model->lanes[search->trial.lanes[task]];
        search->keys[task] = lane->free + ends[search->trial.lanes[task]];
        ends[search->trial.lanes[task]] += replay_time(model, task, lane->host);
    }
    list_by_keys(planning);
    judge(search, &search->trial, INFINITY);
    planning->advance = next_stage;
}

/* Equal tasks are best placed greedily. */
static void improve_bag(Planning *planning)
{
    const Model *model = planning->model;
    Search *search = planning->state;
    double work = 0;
    for (uint32_t task = 1; model->is_bag && task < model->task_count; task++)
        work += model->tasks[task].times ? BALANCE_A_CHOICE * (double)model->lane_count
                : model->tasks[task].cost != model->tasks[0].cost ? BALANCE_A_TASK
                                                                  : 0;
    if (work == 0)
        return;
    copy_draft(model, &search->trial, &search->best);
    search->balance = balance_new(planning, search->trial.lanes,
                                  CLAMP(planning->budget - planning->work, 0, work) * planning->effort);
    planning->advance = run_balance;
}

/* Graphs */

/* The replay must be that of the trial. */
static void accept_trial(Planning *planning)
{
    const Model *model = planning->model;
    Search *search = planning->state;
    copy_draft(model, &search->current, &search->trial);
    for (uint32_t i = 0; i < model->task_count; i++)
        search->places[search->current.list[i]] = i;
    search->chain_length = 0;
    for (uint32_t task = search->replay->last; task != NONE && search->chain_length < model->task_count;
         task = search->replay->cause[task])
        search->chain[search->chain_length++] = task;
}

/* Moves the task to another place between its last parent and its first child. */
static void shift(Planning *planning, uint32_t task)
{
    const Model *model = planning->model;
    Search *search = planning->state;
    uint32_t from = search->places[task];
    uint32_t first = 0;
    uint32_t end = model->task_count;
    FOR_EACH_INPUT (input, model, task)
        if (model->files[input->file].maker != NONE)
            first = MAX(first, search->places[model->files[input->file].maker] + 1);
    for (uint32_t i = 0; i < model->tasks[task].child_count; i++)
        end = MIN(end, search->places[model->children[model->tasks[task].first_child + i]]);
    uint32_t to = first + draw(planning, end - first);
    uint32_t *list = search->trial.list;
    if (to < from)
        memmove(list + to + 1, list + to, (from - to) * sizeof *list);
    else
        memmove(list + from, list + from + 1, (to - from) * sizeof *list);
    list[to] = task;
}

/* Two lanes exchange all their tasks from a place in the list on. */
static void cross(Planning *planning, uint32_t place, uint32_t a, uint32_t b)
{
    Draft *trial = &((Search *)planning->state)->trial;
    for (; place < planning->model->task_count; place++) {
        uint32_t *lane = &trial->lanes[trial->list[place]];
        *lane = *lane == a ? b : *lane == b ? a : *lane;
    }
}

static void change_trial(Planning *planning)
{
    const Model *model = planning->model;
    Search *search = planning->state;
    uint32_t *lanes = search->trial.lanes;
    uint32_t task = draw(planning, 4) ? search->chain[draw(planning, search->chain_length)]
                                      : draw(planning, model->task_count);
    uint32_t first = search->places[task] - MIN(search->places[task], NEARBY);
    uint32_t near = search->trial.list[first + draw(planning, MIN(2 * NEARBY, model->task_count - first))];
    uint32_t lane = draw(planning, 2) ? lanes[near] : draw(planning, model->lane_count);
    uint32_t kind = draw(planning, 8);
    if (kind < 2) {
        lane = lanes[near];
        lanes[near] = lanes[task];
    }
    if (kind == 2)
        cross(planning, search->places[task], lanes[task], lane);
    else if (kind < 6)
        lanes[task] = lane;
    if (kind >= 5)
        shift(planning, task);
}

/* Threshold accepting: Dueck and Scheuer, 1990. */
static void try_change(Planning *planning)
{
    Search *search = planning->state;
    double left = (search->until - planning->work) / (search->until - search->began);
    if (!(left > 0)) {
        planning->advance = next_stage;
        return;
    }
    double limit = search->current.score * (1 + TOLERANCE * left * left * g_rand_double(planning->random));
    copy_draft(planning->model, &search->trial, &search->current);
    change_trial(planning);
    judge(search, &search->trial, limit - 0.9 * search->current.earliness);
    if (search->trial.score <= limit)
        accept_trial(planning);
}

static void improve_graph(Planning *planning)
{
    Search *search = planning->state;
    if (planning->model->is_bag)
        return;
    copy_draft(planning->model, &search->trial, &search->best);
    search->began = planning->work;
    judge(search, &search->trial, INFINITY);
    accept_trial(planning);
    double useful = (planning->work - search->began) * TRIES_A_TASK * planning->model->task_count;
    search->until = planning->work + fmin(planning->budget - planning->work, useful) * planning->effort;
    if (search->until > planning->work)
        planning->advance = try_change;
}

static void finish(Planning *planning)
{
    Search *search = planning->state;
    planning->count = planning->model->task_count;
    judge(search, &search->best, INFINITY);
    planning->placed = search->replay->placed;
    planning->order = search->best.list;
    planning->advance = NULL;
}

static void next_stage(Planning *planning)
{
    static void (*const stages[])(Planning *) = {
        draft_as_before, draft_longest_first, draft_short_at_both_ends,
        draft_min_min,   draft_heft,          draft_peft,
        draft_lookahead, improve_bag,         improve_graph,
        finish,
    };
    stages[((Search *)planning->state)->stage++](planning);
}

static Draft new_draft(Planning *planning)
{
    return (Draft){ SCRATCH(planning, uint32_t, planning->model->task_count),
                    SCRATCH(planning, uint32_t, planning->model->task_count), NAN };
}

void search_begin(Planning *planning)
{
    uint32_t count = planning->model->task_count;
    Search *search = planning->state = SCRATCH(planning, Search, 1);
    *search = (Search){ replay_new(planning),
                        new_draft(planning),
                        new_draft(planning),
                        new_draft(planning),
                        .keys = SCRATCH(planning, double, count),
                        .places = SCRATCH(planning, uint32_t, count),
                        .chain = SCRATCH(planning, uint32_t, count) };
    planning->advance = next_stage;
}

void search_end(Planning *planning)
{
    if (planning->state)
        g_clear_pointer(&((Search *)planning->state)->helper, planning_free);
}
