/* Gives a job to the planner's graph, answers what that asks, and tells it how the steps end. */
#include "daemon/flow/state.h"

#define SLICE 4096 /* steps in one turn of the loop */

static NsGraphFile outline_file(const NsFlowFile *file)
{
    if (file->maker == NS_NO_STEP)
        return (NsGraphFile){ ns_bundles_at(file->bundle, 0).size, .at_head = true };
    return (NsGraphFile){ file->size, .result = file->final };
}

/* Adds its inputs and then its outputs to `numbers`. */
static NsGraphStep outline_step(const NsFlow *flow, uint32_t place, GArray *numbers)
{
    const NsFlowStep *step = ns_workflow_step(flow->workflow, place);
    bool gated = !flow->open;
    for (uint32_t i = 0; i < step->reads; i++)
        g_array_append_vals(numbers,
                            &(uint32_t){ IN_GRAPH(ns_workflow_input(flow->workflow, step, i)->file) }, 1);
    if (gated)
        g_array_append_vals(numbers, &(uint32_t){ GATE }, 1);
    for (uint32_t i = 0; i < step->files; i++)
        g_array_append_vals(numbers, &(uint32_t){ IN_GRAPH(step->first_file + i) }, 1);
    return (NsGraphStep){ .input_count = step->reads + gated,
                          .output_count = step->files,
                          .subtasks = step->spec.units,
                          .signature = describe_signature(flow, place),
                          .cost = step->spec.cost };
}

void drive_give(NsFlow *flow, uint32_t most)
{
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(NsGraphFile));
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(NsGraphStep));
    g_autoptr(GArray) numbers = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), 1);
    for (; flow->given_steps < flow->places->len && steps->len < most; flow->given_steps++) {
        NsGraphStep step = outline_step(flow, flow->given_steps, numbers);
        g_array_append_val(steps, step);
    }
    for (; flow->given_files < flow->contents->len; flow->given_files++) {
        const NsFlowFile *file = ns_workflow_file(flow->workflow, flow->given_files);
        NsGraphFile outline = outline_file(file);
        if (file->maker != NS_NO_STEP && file->maker >= flow->given_steps)
            break;
        g_array_append_val(files, outline);
    }
    const uint32_t *next = (const uint32_t *)numbers->data;
    for (guint i = 0; i < steps->len; i++) {
        NsGraphStep *step = &g_array_index(steps, NsGraphStep, i);
        step->inputs = next;
        step->outputs = next + step->input_count;
        next = step->outputs + step->output_count;
    }
    bool added = ns_graph_add(flow->graph, (const NsGraphFile *)files->data, files->len,
                              (const NsGraphStep *)steps->data, steps->len, NULL);
    g_assert(added); /* decoding has checked the order of its steps and files */
}

static void report_files(NsFlow *flow, uint32_t place, bool present)
{
    const NsFlowStep *step = ns_workflow_step(flow->workflow, place);
    for (uint32_t i = 0; i < step->files; i++)
        stock_report(flow, step->first_file + i, present);
}

static void report_end(NsFlow *flow, uint32_t place)
{
    const NsStep *step = flow_place(flow, place)->step;
    if (step && step_state(step) == NS_STATE_ACTIVE)
        ns_graph_attach(flow->graph, ns_head_now(flow->live->head), place, step->id);
    else if (step && !step->renewal)
        ns_graph_step_failed(flow->graph, place);
    else if (!step && flow_place(flow, place)->made)
        ns_graph_step_done(flow->graph, place);
}

static void open_gate(NsFlow *flow)
{
    flow->open = true;
    ns_graph_file_at(flow->graph, GATE, NS_HEAD, true);
    for (guint i = 0; i < flow->contents->len; i++) {
        uint32_t maker = ns_workflow_file(flow->workflow, i)->maker;
        if (maker == NS_NO_STEP || flow_place(flow, maker)->made)
            stock_report(flow, i, true);
    }
    for (guint place = 0; place < flow->places->len; place++)
        report_end(flow, place);
    live_mark(flow->live);
}

static void stop_starting(NsFlow *flow)
{
    if (flow->in_starting.data)
        g_queue_unlink(&flow->live->head->jobs->starting, &flow->in_starting);
    flow->in_starting.data = NULL;
}

bool ns_flows_advance(NsHead *head)
{
    NsFlow *flow = g_queue_peek_head(&head->jobs->starting);
    if (!flow)
        return false;
    if (!flow->graph) {
        const NsStepSpec *spec = &flow->job->step_spec;
        flow->graph = ns_graph_new(head->planner, &(NsGraphSpec){ spec->policy, false, spec->fresh, flow });
        ns_graph_add(flow->graph, &(NsGraphFile){ 0 }, 1, NULL, 0, NULL);
    }

    drive_give(flow, SLICE);
    if (flow->given_steps == flow->places->len) {
        stop_starting(flow);
        open_gate(flow);
    }
    return true;
}

void ns_flow_proceed(NsFlow *flow)
{
    if (flow->open) {
        ns_graph_retry(flow->graph);
    } else if (!flow->in_starting.data) {
        flow->in_starting.data = flow;
        g_queue_push_tail_link(&flow->live->head->jobs->starting, &flow->in_starting);
    }
}

bool ns_flow_cancel(NsFlow *flow)
{
    stop_starting(flow);
    if (flow->open && ns_graph_tally(flow->graph).state != NS_STATE_ACTIVE)
        return false;
    if (flow->open)
        ns_graph_cancel(flow->graph);
    return true;
}

void ns_flow_flush(NsFlow *flow)
{
    NsStanding *standing = &flow->live->standing;
    standing->units = flow->units;
    standing->steps.all = flow->places->len;
    if (!flow->open)
        return;
    NsGraphTally tally = ns_graph_tally(flow->graph);
    if (tally.state == NS_STATE_DONE && standing->state != NS_STATE_DONE)
        memory_supersede(flow);
    standing->state = tally.state;
    standing->steps.done = tally.steps[NS_GRAPH_DONE];
    standing->steps.failed = tally.steps[NS_GRAPH_FAILED];
    standing->steps.blocked = tally.steps[NS_GRAPH_BLOCKED];
}

/* A step that has begun may have read either content, so its result is of no use to a later job. */
static void void_keys(NsFlow *flow)
{
    for (const GList *each = flow->live->steps.head; each; each = each->next) {
        NsStep *step = each->data;
        if (flow_place(flow, step->place)->step == step) {
            step->key = (NsDigest){ { 0 } };
            step_mark(step);
        }
    }
}

void drive_conclude(NsFlow *flow, uint32_t place, GPtrArray *made)
{
    flow_place(flow, place)->step = NULL;
    if (flow->open && flow_place(flow, place)->made)
        report_files(flow, place, false);
    if (contents_set(flow, place, made))
        void_keys(flow);

    if (!flow->open)
        return;
    if (flow->given_steps < flow->places->len)
        drive_give(flow, UINT32_MAX);
    report_files(flow, place, true);
    ns_graph_step_done(flow->graph, place);
}

void ns_flow_step_changed(NsFlow *flow, NsStep *step)
{
    NsStepState state = step_state(step);
    if (flow_place(flow, step->place)->step != step || state == NS_STATE_ACTIVE ||
        state == NS_STATE_CANCELLED)
        return;
    if (state == NS_STATE_DONE) {
        drive_conclude(flow, step->place, step->made);
        contents_return(flow, step->place, NULL);
    } else if (flow->open) {
        ns_graph_step_failed(flow->graph, step->place);
    }
}

static void start_step(NsFlow *flow, uint32_t place)
{
    NsLive *live = flow->live;
    bool again = flow_place(flow, place)->made != NULL;
    NsDigest key = memory_key(flow, place);
    if (!again && memory_recall(flow, place, &key))
        return;
    flow->via_head |= again && flow_place(flow, place)->evicted;
    NsStep *step = flow_place(flow, place)->step = step_start(live, place, again);
    step->key = key;
    step->made = made_new();
    live->standing.done -= again ? step->spec.units : 0;
    live->standing.steps.remade += again;
    ns_graph_attach(flow->graph, ns_head_now(live->head), place, step->id);
}

static void answer_ready(NsFlow *flow, uint32_t place)
{
    NsStep *step = flow_place(flow, place)->step;
    if (!step) {
        start_step(flow, place);
        return;
    }
    step_renew(step);
    if (step_state(step) == NS_STATE_ACTIVE)
        ns_graph_attach(flow->graph, ns_head_now(flow->live->head), place, step->id);
}

bool ns_flows_answer(NsHead *head)
{
    unsigned answered = 0;
    for (NsGraphRequest request; answered < SLICE && ns_graph_next_request(head->planner, &request);
         answered++) {
        NsFlow *flow = ns_graph_owner(request.graph);
        const Content *content = request.type == NS_GRAPH_SAVE ? flow_content(flow, request.file - 1) : NULL;
        if (request.type == NS_GRAPH_READY)
            answer_ready(flow, request.step);
        else if (content && content->count && ns_portion_is_on_nodes(content->portions))
            stock_save(flow, contents_blob(flow, ns_digests_at(content->portions->digest, 0)), request.node);
        live_mark(flow->live);
    }
    return answered > 0;
}
