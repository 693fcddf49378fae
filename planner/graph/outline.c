/* Describes what is left of a graph as a model. Its tasks are the single steps that have not started and that
 * wait only for each other or for steps under way. A step of several subtasks has a plan of its own. */
#include "planner/graph/state.h"

#define LONG 20            /* turnarounds: shorter steps gain more from queues than from a plan */
#define DOUBTFUL 0.04      /* a variance of the logarithms of times: past it, a plan does harm */
#define MOST_INPUTS 32     /* for each task of a window */
#define MOST_LOOKS 8000000 /* inputs times nodes */

typedef struct {
    NsGraph *graph;
    GPtrArray *tasks; /* Vertex, makers first */
    GPtrArray *under_way;
    uint32_t window;
    uint64_t inputs;
    bool full;
} Outline;

static void see(NsGraph *graph, Vertex *vertex)
{
    if (vertex->stamp == graph->stamp)
        return;
    if (vertex->stamp + 1 != graph->stamp || !vertex->planned)
        vertex->planned_node = NULL;
    vertex->stamp = graph->stamp;
    vertex->met = 0;
    vertex->planned = vertex->foreseen = false;
}

static bool is_task(const Vertex *vertex)
{
    const Step *step = vertex->step;
    if (!step)
        return vertex->subtasks == 1 && (vertex->phase == NS_GRAPH_WAITING || vertex->asked);
    return vertex->queue == vertex->graph->singles ||
           (vertex->absent && vertex->subtasks == 1 && step->fresh.units == step->spec->units &&
            !step->refusing);
}

static void add_task(Outline *outline, Vertex *vertex)
{
    outline->full |=
        outline->tasks->len == outline->window ||
        outline->inputs > MIN(MOST_INPUTS * outline->window, MOST_LOOKS / outline->graph->planner->serving);
    if (outline->full)
        return;
    see(outline->graph, vertex);
    vertex->planned = vertex->foreseen = true;
    outline->inputs += vertex->input_count;
    g_ptr_array_add(outline->tasks, vertex);
}

static void add_readers(Outline *outline, const Vertex *maker)
{
    NsGraph *graph = outline->graph;
    for (uint32_t i = 0; i < maker->output_count; i++) {
        const File *file = file_at(graph, output_of(maker, i));
        guint first = outline->tasks->len;
        FOR_EACH_READING (reading, graph, file) {
            if (file->available || outline->full)
                break;
            Vertex *reader = vertex_at(graph, reading->vertex);
            see(graph, reader);
            if (++reader->met == reader->absent && is_task(reader))
                add_task(outline, reader);
        }
        /* Readings are linked newest first. */
        for (guint last = outline->tasks->len; first + 1 < last; first++) {
            void *swapped = outline->tasks->pdata[first];
            outline->tasks->pdata[first] = outline->tasks->pdata[--last];
            outline->tasks->pdata[last] = swapped;
        }
    }
}

static int compare_vertices(const void *left, const void *right)
{
    return vertex_compare(*(Vertex *const *)left, *(Vertex *const *)right);
}

static void add_ready(Outline *outline)
{
    NsGraph *graph = outline->graph;
    g_autoptr(GPtrArray) ready = g_ptr_array_new();
    for (const GList *each = graph->open.head; each; each = each->next) {
        Vertex *vertex = each->data;
        if (!vertex->absent)
            g_ptr_array_add(is_task(vertex) ? ready : outline->under_way, vertex);
    }
    GTreeNode *at = g_tree_node_first(graph->ready);
    for (uint32_t looked = 0; at && looked <= outline->window; looked++, at = g_tree_node_next(at))
        if (is_task(g_tree_node_key(at)))
            g_ptr_array_add(ready, g_tree_node_key(at));
    g_ptr_array_sort(ready, compare_vertices);
    for (guint i = 0; i < ready->len; i++)
        add_task(outline, ready->pdata[i]);
}

static bool takes_ready_only(NsPolicyId policy)
{
    return policy >= NS_POLICY_MIN_MIN && policy <= NS_POLICY_MCT;
}

static void gather(Outline *outline)
{
    add_ready(outline);
    if (takes_ready_only(outline->graph->policy))
        return;
    for (guint i = 0; i < outline->under_way->len; i++) {
        Vertex *vertex = outline->under_way->pdata[i];
        see(outline->graph, vertex);
        vertex->foreseen = true;
        add_readers(outline, vertex);
    }
    for (guint i = 0; i < outline->tasks->len; i++)
        add_readers(outline, outline->tasks->pdata[i]);
}

/* Where and when a step that is under way will have made its files. */
static Datum foresee(const Vertex *maker, const uint32_t *hosts)
{
    Datum datum = { .maker = NONE, .place = hosts[NS_HEAD] };
    const Step *step = maker->step;
    if (!step || step->state != NS_STATE_ACTIVE)
        return datum;
    datum.ready = INFINITY;
    for (const GList *each = step->attempts.head; each && maker->subtasks == 1; each = each->next) {
        const Attempt *attempt = each->data;
        if (hosts[attempt->node->id] != NONE && attempt->foreseen < datum.ready)
            datum = (Datum){ .maker = NONE, .place = hosts[attempt->node->id], .ready = attempt->foreseen };
    }
    if (isinf(datum.ready))
        datum.ready = rank_seconds(maker, NULL) / (double)CLAMP(step->planner->slots, 1, maker->subtasks);
    return datum;
}

static Datum locate(const File *file, const uint32_t *hosts)
{
    uint32_t head = hosts[NS_HEAD];
    Datum datum = { .maker = NONE, .place = head };
    for (guint i = file->holders ? file->holders->len : 0; file->size && i--;) {
        uint32_t host = hosts[g_array_index(file->holders, NsNodeId, i)];
        if (host == NONE)
            continue;
        datum.held = datum.held ? datum.held : g_new0(bool, head);
        datum.held[host] = true;
        datum.place = host;
    }
    return datum;
}

/* The outputs of earlier tasks are in the model already. */
static uint32_t datum_of(NsGraph *graph, Model *model, File *file, const uint32_t *hosts)
{
    if (file->stamp == graph->stamp)
        return file->datum;
    Datum datum = file->available ? locate(file, hosts) : foresee(vertex_at(graph, file->maker), hosts);
    datum.size = (double)file->size;
    file->stamp = graph->stamp;
    return file->datum = model_add_file(model, datum);
}

static void describe_task(Model *model, Vertex *vertex, const uint32_t *hosts, double now)
{
    NsGraph *graph = vertex->graph;
    bool has_times = vertex->timed_nodes == g_hash_table_size(graph->planner->nodes);
    const Node *before = g_steal_pointer(&vertex->planned_node);
    Task task = { vertex->index, rank_seconds(vertex, NULL), has_times ? vertex->times : NULL,
                  .last_host = before ? hosts[before->id] : NONE,
                  .last_start = before ? vertex->planned_start - now : 0 };
    g_autofree uint32_t *inputs = g_new(uint32_t, vertex->input_count);
    for (uint32_t i = 0; i < vertex->input_count; i++)
        inputs[i] = datum_of(graph, model, file_at(graph, input_of(vertex, i)), hosts);
    for (uint32_t i = 0; i < vertex->output_count; i++) {
        File *file = file_at(graph, output_of(vertex, i));
        task.result += file->result || graph->via_head ? (double)file->size : 0;
        if (file->available)
            continue;
        file->stamp = graph->stamp;
        file->datum = model_add_file(model, (Datum){ (double)file->size, model->task_list->len });
    }
    model_add_task(model, task, inputs, vertex->input_count);
}

/* The mean seconds of the tasks, each weighted by itself; 0 if auto should do without a plan. */
static double horizon_of(const Outline *outline)
{
    const NsPlanner *planner = outline->graph->planner;
    double sum = 0;
    double squares = 0;
    double doubts = 0;
    for (guint i = 0; i < outline->tasks->len; i++) {
        double doubt;
        double seconds =
            rank_seconds(outline->tasks->pdata[i], &doubt) * (double)planner->slots / planner->speed;
        sum += seconds;
        squares += seconds * seconds;
        doubts += doubt * seconds;
    }
    bool pays = doubts <= DOUBTFUL * sum && sum > LONG * hosts_turnaround(planner) * outline->tasks->len;
    return pays ? squares / sum : 0;
}

static bool describe(Agenda *agenda, Model *model, double now)
{
    NsGraph *graph = agenda->owner;
    NsPlanner *planner = graph->planner;
    bool chooses = agenda->policy == NS_POLICY_AUTO;
    uint32_t pending = graph->phases[NS_GRAPH_WAITING] + graph->phases[NS_GRAPH_OPEN];
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    g_autoptr(GPtrArray) under_way = g_ptr_array_new();
    Outline outline = { graph, tasks, under_way, hosts_window(planner) };
    graph->stamp++;
    if (!chooses || (!graph->spread && planner->slots > 1))
        gather(&outline);
    double horizon = chooses && tasks->len ? horizon_of(&outline) : 0;
    if (chooses && horizon == 0) {
        agenda->skips = MIN(pending, outline.window) / 2;
        graph->stamp++;
        return false;
    }
    agenda->partial = outline.full;
    model->via_head = graph->via_head;
    g_autofree uint32_t *hosts = hosts_add(model, planner, NULL, horizon, now);
    for (guint i = 0; i < tasks->len; i++)
        describe_task(model, tasks->pdata[i], hosts, now);
    return true;
}

static void adopted(Agenda *agenda)
{
    const NsGraph *graph = agenda->owner;
    for (uint32_t i = 0; i < agenda->count; i++) {
        Vertex *vertex = vertex_at(graph, (uint32_t)agenda->entries[i].item);
        vertex->planned_node = agenda->entries[i].node;
        vertex->planned_start = agenda->entries[i].start;
        if (vertex->queue == graph->ready)
            vertex_ask(vertex);
    }
}

static ItemState check(Agenda *agenda, uint64_t item, Node *node, Step **step, NsSpan *span)
{
    const NsGraph *graph = agenda->owner;
    const Vertex *vertex = vertex_at(graph, (uint32_t)item);
    if (vertex->planned && vertex->queue == graph->singles && node && dispatch_refuses(vertex->step, node))
        return ITEM_GONE;
    if (!vertex->planned)
        return ITEM_GONE;
    if (vertex->queue != graph->singles)
        return ITEM_NOT_YET;
    *step = vertex->step;
    *span = (NsSpan){ .end = vertex->step->spec->units };
    return ITEM_READY;
}

static double link_free(Agenda *agenda, const Entry *entry, double now)
{
    return sources_free_at(vertex_at(agenda->owner, (uint32_t)entry->item), entry->node, now,
                           entry->fetch + 2 * entry->bytes * hosts_slowness(agenda->planner, entry->node));
}

Agenda *outline_agenda(NsGraph *graph)
{
    static const AgendaOwner methods = { describe, adopted, check, link_free };
    bool plans = graph->policy == NS_POLICY_AUTO ||
                 (ns_policies[graph->policy].heuristic && graph->policy != NS_POLICY_OLB);
    return plans ? agenda_new(graph->planner, graph->policy, &methods, graph) : NULL;
}
