#include "tests/unit/stage.h"

#include "tests/unit/test.h"

typedef struct {
    NsAttempt facts;
    bool started;
    double began, end;
    NsOutcome outcome;
} Run;

static void free_part(void *part)
{
    g_array_unref(((Part *)part)->inputs);
    g_free(part);
}

static void begin(Stage *stage)
{
    stage->planner = ns_planner_new(1);
    ns_planner_seed(stage->planner, g_rand_int(test_random()));
    stage->graph = NULL;
    stage->added = 0;
}

Stage *stage_new(const char *policy)
{
    Stage *stage = g_new(Stage, 1);
    *stage = (Stage){ .spec.policy = policy,
                      .now = 1000,
                      .parts = g_ptr_array_new_with_free_func(free_part),
                      .steps = g_hash_table_new(NULL, NULL),
                      .runs = g_array_new(FALSE, FALSE, sizeof(Run)) };
    begin(stage);
    return stage;
}

void stage_free(Stage *stage)
{
    ns_planner_free(stage->planner);
    g_ptr_array_unref(stage->parts);
    g_hash_table_unref(stage->steps);
    g_array_unref(stage->runs);
    g_free(stage);
}

Part *stage_part(const Stage *stage, uint32_t index)
{
    return stage->parts->pdata[index];
}

/* From 1; 0 for a step outside the graph. */
static uint32_t number_of(const Stage *stage, NsStepId id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(stage->steps, GSIZE_TO_POINTER(id)));
}

static void greet(Stage *stage, NsNodeId id)
{
    Actor *node = &stage->nodes[id];
    node->incarnation++;
    ns_planner_node_up(stage->planner, stage->now, id,
                       &(NsArrival){ node->slots, node->incarnation, node->incarnation - 1 });
    ns_planner_node_bandwidth(stage->planner, id, 1e8);
}

static void introduce(Stage *stage, NsNodeId id)
{
    ns_planner_add_node(stage->planner, id, &NS_NO_UPTIME);
    ns_planner_teach(stage->planner, &(NsLesson){ 0, id, -log(stage->nodes[id].speed), 1e-6 });
}

void stage_add_node(Stage *stage, uint32_t slots, double speed)
{
    stage->nodes[++stage->node_count] = (Actor){ slots, speed };
    introduce(stage, stage->node_count);
    stage_set_node(stage, stage->node_count, true);
}

void stage_set_node(Stage *stage, NsNodeId id, bool up)
{
    Actor *node = &stage->nodes[id];
    node->up = up;
    if (up) {
        greet(stage, id);
        return;
    }
    node->running = 0;
    for (guint i = stage->runs->len; i--;)
        if (g_array_index(stage->runs, Run, i).facts.node == id)
            g_array_remove_index(stage->runs, i);
    for (guint i = 0; i < stage->parts->len; i++)
        stage_part(stage, i)->places[id] = false;
    ns_planner_node_down(stage->planner, stage->now, id, true);
    ns_planner_incarnation_ended(stage->planner, id, node->incarnation);
}

Part *stage_add(Stage *stage, double seconds, const char *inputs)
{
    Part *part = g_new(Part, 1);
    *part = (Part){ g_array_new(FALSE, FALSE, sizeof(uint32_t)), seconds, seconds, 1000 };
    for (char *end; *inputs; inputs = end)
        g_array_append_vals(part->inputs, &(uint32_t){ (uint32_t)strtoul(inputs, &end, 10) }, 1);
    g_ptr_array_add(stage->parts, part);
    return part;
}

static void add_new_parts(Stage *stage)
{
    uint32_t count = stage->parts->len - stage->added;
    g_autofree NsGraphFile *files = g_new(NsGraphFile, count);
    g_autofree NsGraphStep *steps = g_new(NsGraphStep, count);
    g_autofree uint32_t *outputs = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const Part *part = stage_part(stage, outputs[i] = stage->added + i);
        files[i] = (NsGraphFile){ part->size, .result = part->result };
        steps[i] = (NsGraphStep){
            (uint32_t *)part->inputs->data, &outputs[i], part->inputs->len, 1, part->units, .cost = part->hint
        };
    }
    if (!stage->graph)
        stage->graph = ns_graph_new(stage->planner, &stage->spec);
    EXPECT(!count || ns_graph_add(stage->graph, files, count, steps, count, NULL), "the graph is refused");
    stage->added += count;
}

static void place_file(Stage *stage, uint32_t file, NsNodeId place)
{
    stage_part(stage, file)->places[place] = true;
    ns_graph_file_at(stage->graph, file, place, true);
}

static void attach(Stage *stage, uint32_t index)
{
    Part *part = stage_part(stage, index);
    part->spec = (NsStepSpec){ part->range ? NS_STEP_RANGE : NS_STEP_ARRAY, .units = MAX(part->units, 1),
                               .retries = 1, .cost = part->hint, .sandbox = stage->sandbox };
    part->id = ++stage->last_step;
    g_hash_table_insert(stage->steps, GSIZE_TO_POINTER(part->id), GUINT_TO_POINTER(index + 1));
    ns_planner_add_step(stage->planner, part->id, &part->spec);
    ns_graph_attach(stage->graph, stage->now, index, part->id);
}

static void answer(Stage *stage, const NsGraphRequest *request)
{
    if (request->type == NS_GRAPH_STATE) {
        stage->state = ns_graph_tally(stage->graph).state;
        return;
    }
    if (request->type == NS_GRAPH_SAVE) {
        EXPECT(stage_part(stage, request->file)->places[request->node], "the node lacks what it is to save");
        place_file(stage, request->file, NS_HEAD);
        return;
    }
    Part *part = stage_part(stage, request->step);
    EXPECT(!part->id, "step %u is asked for while it runs", request->step);
    EXPECT(request->again || !part->done, "step %u is asked for twice", request->step);
    part->failed = false;
    part->done = part->remembered && !request->again && !part->runs;
    if (part->done)
        ns_graph_step_done(stage->graph, request->step);
    else
        attach(stage, request->step);
    part->remembered = false;
}

static void conclude(Stage *stage, NsStepId id)
{
    uint32_t number = number_of(stage, id);
    NsStepState state = ns_planner_tally(stage->planner, id).state;
    Part *part = number ? stage_part(stage, number - 1) : NULL;
    if (!part || part->id != id || state == NS_STATE_ACTIVE)
        return;
    part->id = 0;
    part->failed = state != NS_STATE_DONE && state != NS_STATE_CANCELLED;
    if (part->failed)
        ns_graph_step_failed(stage->graph, number - 1);
    if (state != NS_STATE_DONE)
        return;
    part->done = true;
    part->runs++;
    if (part->units <= 1)
        place_file(stage, number - 1, part->node);
    if (part->units > 1 || stage->spec.via_head)
        place_file(stage, number - 1, NS_HEAD);
    ns_graph_step_done(stage->graph, number - 1);
}

static void cut_short(Stage *stage, NsAttemptId id, bool kill)
{
    for (guint i = 0; i < stage->runs->len; i++) {
        Run *run = &g_array_index(stage->runs, Run, i);
        if (run->facts.id == id && (kill || !run->started)) {
            run->end = stage->now;
            run->outcome = run->started ? NS_OUTCOME_KILLED : NS_OUTCOME_RETURNED;
        }
    }
}

static void check_assignment(const Stage *stage, const NsAttempt *facts)
{
    uint32_t number = number_of(stage, facts->step);
    const GArray *inputs = number ? stage_part(stage, number - 1)->inputs : NULL;
    EXPECT(stage->nodes[facts->node].up, "a node that is down gets work");
    for (guint i = 0; inputs && i < inputs->len; i++)
        EXPECT(memchr(stage_part(stage, g_array_index(inputs, uint32_t, i))->places, true, STAGE_NODES + 1),
               "step %u is assigned without its inputs", number - 1);
}

static void act(Stage *stage)
{
    for (NsAction action; ns_planner_next_action(stage->planner, &action);)
        if (action.type == NS_ACTION_ASSIGN) {
            check_assignment(stage, &action.attempt);
            g_array_append_vals(stage->runs, &(Run){ action.attempt, .end = INFINITY }, 1);
        } else if (action.type == NS_ACTION_KILL || action.type == NS_ACTION_RECALL) {
            cut_short(stage, action.attempt.id, action.type == NS_ACTION_KILL);
        } else if (action.type == NS_ACTION_STEP) {
            conclude(stage, action.step);
        }
}

static void start(Stage *stage, Run *run)
{
    NsNodeId id = run->facts.node;
    uint32_t number = number_of(stage, run->facts.step);
    Part *part = number ? stage_part(stage, number - 1) : NULL;
    for (guint i = 0; part && i < part->inputs->len; i++) {
        uint32_t file = g_array_index(part->inputs, uint32_t, i);
        NsNodeId source = ns_graph_source(stage->graph, stage->now, file, id);
        EXPECT(source != NS_NOWHERE && stage_part(stage, file)->places[source], "a source lacks the file");
        place_file(stage, file, id);
    }
    double units = (double)(run->facts.span.end - run->facts.span.first);
    *run = (Run){ run->facts, true, stage->now,
                  stage->now + units * (part ? part->seconds : 1) / stage->nodes[id].speed,
                  NS_OUTCOME_SUCCEEDED };
    stage->nodes[id].running++;
    if (part && part->only && part->only != id) {
        run->outcome = NS_OUTCOME_NO_FOLDER;
        run->end = stage->now;
    } else if (part && part->fails) {
        part->fails--;
        run->outcome = NS_OUTCOME_FAILED;
    }
}

void stage_turn(Stage *stage)
{
    add_new_parts(stage);
    act(stage);
    for (bool again = true; again;) {
        ns_planner_plan(stage->planner, stage->now);
        act(stage);
        again = ns_planner_deadline(stage->planner) <= stage->now;
        for (NsGraphRequest request; ns_graph_next_request(stage->planner, &request); again = true)
            answer(stage, &request);
    }
    for (guint i = 0; i < stage->runs->len; i++) {
        Run *run = &g_array_index(stage->runs, Run, i);
        if (isinf(run->end) && stage->nodes[run->facts.node].running < stage->nodes[run->facts.node].slots)
            start(stage, run);
    }
}

static void end_run(Stage *stage, guint index)
{
    Run run = g_array_index(stage->runs, Run, index);
    g_array_remove_index(stage->runs, index);
    uint32_t number = number_of(stage, run.facts.step);
    stage->nodes[run.facts.node].running -= run.started;
    stage->others += !number;
    if (number && run.outcome == NS_OUTCOME_SUCCEEDED) {
        Part *part = stage_part(stage, number - 1);
        part->node = run.facts.node;
        part->began = run.began;
        part->ended = run.end;
    }
    ns_planner_attempt_ended(stage->planner, run.facts.node, run.facts.id, run.outcome,
                             run.started ? run.end - run.began : 0);
    act(stage);
}

bool stage_advance(Stage *stage)
{
    double next = ns_planner_deadline(stage->planner);
    for (guint i = 0; i < stage->runs->len; i++)
        next = fmin(next, g_array_index(stage->runs, Run, i).end);
    if (isinf(next))
        return false;
    stage->now = fmax(stage->now, next);
    for (guint i = 0; i < stage->runs->len;)
        if (g_array_index(stage->runs, Run, i).end <= stage->now)
            end_run(stage, i);
        else
            i++;
    stage_turn(stage);
    return true;
}

void stage_finish(Stage *stage)
{
    stage_turn(stage);
    for (uint32_t events = 0; stage->state == NS_STATE_ACTIVE || stage->runs->len; events++)
        EXPECT(events < 1000 * stage->parts->len + 10000 && stage_advance(stage), "the job hangs under %s",
               stage->spec.policy);
}

void stage_restart(Stage *stage)
{
    ns_planner_free(stage->planner);
    g_array_set_size(stage->runs, 0);
    begin(stage);
    stage->state = NS_STATE_ACTIVE;
    ns_planner_expect_nodes(stage->planner, stage->now + 5);
    for (NsNodeId id = 1; id <= stage->node_count; id++)
        introduce(stage, id);
    add_new_parts(stage);
    for (guint i = stage->parts->len; i--;) {
        const Part *part = stage_part(stage, i);
        if (part->places[NS_HEAD])
            place_file(stage, i, NS_HEAD);
        if (part->id)
            attach(stage, i);
        else if (part->failed)
            ns_graph_step_failed(stage->graph, i);
        else if (part->done)
            ns_graph_step_done(stage->graph, i);
    }
    stage_turn(stage);
    for (NsNodeId id = 1; id <= stage->node_count; id++) {
        stage->nodes[id].running = 0;
        if (stage->nodes[id].up)
            greet(stage, id);
        for (guint i = 0; i < stage->parts->len; i++)
            if (stage_part(stage, i)->places[id])
                place_file(stage, i, id);
    }
    stage_turn(stage);
}
