/* The input that all units need. A node gets it from its server, which passes it on as it comes in.
 *
 * When a server is missed, the planner names its heir, and the group goes on from where it was. A node that
 * returns joins its old group. */
#include "sim/state.h"

bool sim_common_is_there(const SimMachine *machine)
{
    return !machine->sim->work.job->common || machine->common.step == machine->sim->step;
}

static void join(SimMachine *member, SimMachine *server)
{
    SimCommon *common = &member->common;
    if (common->server)
        g_queue_unlink(&common->server->common.group, &common->in_group);
    common->server = server;
    common->in_group.data = member;
    if (server)
        g_queue_push_tail_link(&server->common.group, &common->in_group);
}

static void follow_plan(SimMachine *machine)
{
    const Sim *sim = machine->sim;
    uint32_t source = sim->servers.plan.source[machine->truth->vertex];
    join(machine, source == NS_NO_VERTEX ? NULL : sim->servers.machines[source]);
}

static bool serves(const SimMachine *machine)
{
    const GArray *servers = machine->sim->servers.plan.servers;
    for (guint i = 0; i < servers->len; i++)
        if (g_array_index(servers, uint32_t, i) == machine->truth->vertex)
            return true;
    return false;
}

static void mend(SimMachine *lost)
{
    const NsSimScenario *scenario = lost->sim->scenario;
    SimServers *servers = &lost->sim->servers;
    uint32_t heir = ns_placement_mend(&servers->plan, scenario->network,
                                      (NsDemand){ (double)scenario->job.common }, lost->truth->vertex);
    lost->common.stand_in = heir == NS_NO_VERTEX ? lost->common.server : servers->machines[heir];
    follow_plan(lost);
    while (lost->common.group.head)
        follow_plan(lost->common.group.head->data);
}

void sim_common_set_up(Sim *sim)
{
    const NsSimScenario *scenario = sim->scenario;
    if (!scenario->placement)
        return;
    guint vertices = scenario->network->vertices->len;
    sim->servers = (SimServers){ { g_array_copy(scenario->placement->servers),
                                   g_memdup2(scenario->placement->source, vertices * sizeof(uint32_t)) },
                                 g_new0(SimMachine *, vertices) };
    for (uint32_t i = 0; i < scenario->node_count; i++)
        sim->servers.machines[scenario->nodes[i].vertex] = &sim->machines[i];
    for (uint32_t i = 0; i < scenario->node_count; i++)
        follow_plan(&sim->machines[i]);
    for (uint32_t i = 0; i < scenario->node_count; i++)
        if (!sim_life_is_up(&sim->machines[i].life))
            mend(&sim->machines[i]);
}

void sim_common_tear_down(Sim *sim)
{
    g_clear_pointer(&sim->servers.plan.servers, g_array_unref);
    g_free(sim->servers.plan.source);
    g_free(sim->servers.machines);
}

void sim_common_rejoin(SimMachine *machine)
{
    const Sim *sim = machine->sim;
    uint32_t *sources = sim->servers.plan.source;
    if (!sources || sources[machine->truth->vertex] != NS_NO_VERTEX)
        return;
    SimMachine *server = machine->common.stand_in;
    while (server && !serves(server))
        server = server->common.stand_in;
    sources[machine->truth->vertex] = server ? server->truth->vertex : sim->scenario->network->head;
    follow_plan(machine);
}

static void on_arrived(void *data)
{
    SimMachine *machine = data;
    Sim *sim = machine->sim;
    machine->common.step = sim->step;
    machine->common.wanted = false;
    machine->common.took = sim->clock.now - machine->common.began;
    sim->result.distributed = sim_age(sim);
    sim_machine_measure(machine, sim->work.job->common, machine->common.took);
    sim_head_hear_supplied(machine, NULL);
    sim_attempt_fill_slots(machine);
}

void sim_common_fetch(SimMachine *machine) /* NOLINT(misc-no-recursion): as deep as servers are chained */
{
    SimCommon *common = &machine->common;
    if (sim_common_is_there(machine) || sim_shipment_is_under_way(&common->shipment))
        return;
    common->left = common->wanted ? common->left : (double)machine->sim->work.job->common;
    common->began = common->wanted ? common->began : machine->sim->clock.now;
    common->wanted = true;

    SimMachine *server = common->server;
    if (server && server->up)
        sim_common_fetch(server);
    if (server &&
        !(server->up && (sim_common_is_there(server) || sim_shipment_is_under_way(&server->common.shipment))))
        return;
    SimOrder order = { server ? server->id : NS_HEAD, machine->id, common->left, on_arrived, machine };
    sim_shipment_stream(&common->shipment, machine->sim->network, order,
                        server ? &server->common.shipment : NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void stall_group(const SimMachine *server)
{
    for (const GList *each = server->common.group.head; each; each = each->next) {
        SimMachine *member = each->data;
        if (sim_shipment_is_under_way(&member->common.shipment)) {
            member->common.left = sim_shipment_stop(&member->common.shipment);
            stall_group(member);
        }
    }
}

void sim_common_drop(SimMachine *machine)
{
    sim_shipment_stop(&machine->common.shipment);
    machine->common.wanted = false;
    stall_group(machine);
}

void sim_common_resume(SimMachine *server)
{
    if (!server->sim->servers.machines)
        return;
    g_autoptr(GPtrArray) below = g_ptr_array_new();
    g_ptr_array_add(below, server);
    for (guint i = 0; i < below->len; i++)
        for (const GList *each = ((SimMachine *)below->pdata[i])->common.group.head; each; each = each->next)
            g_ptr_array_add(below, each->data);
    mend(server);
    for (guint i = 1; i < below->len; i++)
        if (((SimMachine *)below->pdata[i])->common.wanted)
            sim_common_fetch(below->pdata[i]);
}
