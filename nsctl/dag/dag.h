/* A workflow to simulate: Pegasus DAX, WfFormat, DOT, or one of ours. The content shows which. */
#pragma once

#include "sim/sim.h"

/* Flop a second of the machine on which a stated run time was taken: SimGrid's figure for DAX files. */
#define NS_DAG_SPEED 4.2e9

typedef struct NsDag NsDag;

NsDag *ns_dag_read(const char *path, GError **error);
void ns_dag_free(NsDag *dag);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsDag, ns_dag_free)

/* It has at least one step, and lives as long as `dag`. */
const NsSimGraph *ns_dag_graph(const NsDag *dag);
