/* A graph's files. Each stays on the node that made or fetched it, and is lost with that node. A transfer
 * from a node that has failed stalls until the head notices. */
#include "sim/state.h"

/* A file on its way to a node, or to the head. */
typedef struct {
    Sim *sim;
    uint32_t file;
    SimMachine *source, *target; /* NULL for the head */
    GQueue waiting;              /* attempts */
    SimTimer latency;
    SimShipment shipment;
    GList in_source;
} Fetch;

static NsNodeId place_of(const SimMachine *machine)
{
    return machine ? machine->id : NS_HEAD;
}

static void *key_of(uint32_t file)
{
    return GUINT_TO_POINTER(file);
}

/* Its files, each with its Fetch until it has come. */
static GHashTable *files_of(SimMachine *machine)
{
    if (!machine->files)
        machine->files = g_hash_table_new(NULL, NULL);
    return machine->files;
}

static void halt(Fetch *fetch)
{
    sim_timer_stop(&fetch->sim->clock, &fetch->latency);
    sim_shipment_stop(&fetch->shipment);
}

static void detach(Fetch *fetch)
{
    halt(fetch);
    if (fetch->source)
        g_queue_unlink(&fetch->source->serving, &fetch->in_source);
    fetch->source = NULL;
}

static bool is_idle(const Fetch *fetch)
{
    return !fetch->source && !fetch->latency.entry.place && !sim_shipment_is_under_way(&fetch->shipment);
}

static void on_arrived(void *data)
{
    g_autofree Fetch *fetch = data;
    SimMachine *target = fetch->target;
    detach(fetch);
    sim_graph_hear_file(fetch->sim, fetch->file, place_of(target));
    if (!target)
        return;
    g_hash_table_insert(target->files, key_of(fetch->file), NULL);
    bool complete = false;
    for (SimAttempt *attempt; (attempt = g_queue_pop_head(&fetch->waiting));)
        complete |= !--attempt->missing;
    if (complete)
        sim_attempt_fill_slots(target);
}

static void on_connected(void *data)
{
    Fetch *fetch = data;
    uint64_t bytes = fetch->sim->scenario->job.graph->files[fetch->file].size;
    if (bytes)
        sim_shipment_start(
            &fetch->shipment, fetch->sim->network,
            (SimOrder){ place_of(fetch->source), place_of(fetch->target), (double)bytes, on_arrived, fetch });
    else
        on_arrived(fetch);
}

static void begin(Fetch *fetch, NsNodeId source)
{
    Sim *sim = fetch->sim;
    fetch->source = source == NS_HEAD ? NULL : &sim->machines[source - 1];
    if (fetch->source)
        g_queue_push_tail_link(&fetch->source->serving, &fetch->in_source);
    if (!fetch->source || fetch->source->up)
        sim_timer_set(&sim->clock, &fetch->latency,
                      sim->clock.now + sim_network_latency(sim->network, source, place_of(fetch->target)),
                      on_connected, fetch);
}

static Fetch *fetch_new(Sim *sim, uint32_t file, SimMachine *target)
{
    Fetch *fetch = g_new(Fetch, 1);
    *fetch = (Fetch){ sim, file, .target = target, .in_source.data = fetch };
    return fetch;
}

/* The attempts that wait for a file that is nowhere are handed back. */
static void seek(Fetch *fetch)
{
    NsNodeId source = sim_graph_source(fetch->sim, fetch->file, fetch->target->id);
    if (source != NS_NOWHERE) {
        g_assert(source != fetch->target->id);
        begin(fetch, source);
        return;
    }
    for (const GList *each = fetch->waiting.head; each; each = each->next)
        sim_attempt_give_up(each->data);
}

void sim_files_gather(SimAttempt *attempt)
{
    SimMachine *machine = attempt->machine;
    for (uint32_t i = 0; i < attempt->step->input_count; i++) {
        uint32_t file = attempt->step->inputs[i];
        void *known = NULL;
        if (g_hash_table_lookup_extended(files_of(machine), key_of(file), NULL, &known) && !known)
            continue;
        Fetch *fetch = known ? known : fetch_new(machine->sim, file, machine);

        g_hash_table_insert(machine->files, key_of(file), fetch);
        g_queue_push_tail(&fetch->waiting, attempt);
        attempt->missing++;
        if (is_idle(fetch))
            seek(fetch);
    }
}

void sim_files_forgo(SimAttempt *attempt)
{
    for (uint32_t i = 0; attempt->missing && i < attempt->step->input_count; i++) {
        Fetch *fetch = g_hash_table_lookup(attempt->machine->files, key_of(attempt->step->inputs[i]));
        if (!fetch || !g_queue_remove(&fetch->waiting, attempt))
            continue;
        attempt->missing--;
        if (fetch->waiting.length)
            continue;
        g_hash_table_remove(attempt->machine->files, key_of(fetch->file));
        detach(fetch);
        g_free(fetch);
    }
}

void sim_files_keep(SimMachine *machine, uint32_t file)
{
    Fetch *fetch = g_hash_table_lookup(files_of(machine), key_of(file));
    if (fetch) {
        detach(fetch); /* it was made here a second time, while it was on its way */
        sim_timer_set(&machine->sim->clock, &fetch->latency, machine->sim->clock.now, on_arrived, fetch);
    } else {
        g_hash_table_insert(machine->files, key_of(file), NULL);
    }
}

void sim_files_save(SimMachine *machine, uint32_t file)
{
    begin(fetch_new(machine->sim, file, NULL), machine->id);
}

void sim_files_lose(SimMachine *machine)
{
    g_clear_pointer(&machine->files, g_hash_table_unref);
    for (const GList *each = machine->serving.head; each; each = each->next)
        halt(each->data);
}

void sim_files_redirect(SimMachine *machine)
{
    for (Fetch *fetch; (fetch = g_queue_peek_head(&machine->serving));) {
        detach(fetch);
        if (fetch->target)
            seek(fetch);
        else
            g_free(fetch);
    }
}
