/* A topology as its file states it. NaN marks what is missing, until ns_topology_complete fills it in. */
#pragma once

#include "topology/topology.h"

typedef enum {
    NS_MEASURE_LATENCY,
    NS_MEASURE_BANDWIDTH,
    NS_MEASURE_AVAILABILITY,
    NS_MEASURE_SPEED,
} NsMeasure;

/* A number, with a unit or without: 5ms, 1 Gbit/s, 99.9%. `unit` stands in for a missing one, and `point` is
 * as for ns_cost_parse. An empty text gives NaN. The error does not name the place. */
bool ns_measure_parse(NsMeasure measure, const char *text, const char *unit, char point, double *value,
                      GError **error);

bool ns_measure_has_unit(NsMeasure measure, const char *unit);

/* The errors of these three do not name the place either. The name must be new and printable. */
bool ns_topology_add_vertex(NsTopology *topology, const char *name, GError **error);
bool ns_topology_add_link(NsTopology *topology, NsNetworkLink link, GError **error);
bool ns_topology_describe(NsTopology *topology, uint32_t vertex, const char *role, double speed,
                          double availability, GError **error);

void ns_topology_assume(NsTopology *topology, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool ns_topology_read_csv(NsTopology *topology, const char *path, const char *text, GError **error);

/* `format` is "graphml" or "gml". Sets *parallel unless the graph is directed. */
bool ns_topology_read_graph(NsTopology *topology, const char *path, const char *format, const GString *text,
                            bool *parallel, GError **error);

/* Of links between the same two vertices the last counts, unless they are `parallel`. */
void ns_topology_complete(NsTopology *topology, bool parallel);
