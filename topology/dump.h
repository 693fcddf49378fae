/* What nsctl-graph prints: a series of records, as texts that each end with a NUL.
 *
 * A record is its kind, then names and values of attributes in turn, then an empty text. Vertices come before
 * edges. An edge has the numbers of its two vertices, from 0, right after its kind. */
#pragma once

#define NS_GRAPH_PROGRAM "nsctl-graph"

#define NS_DUMP_VERTEX "vertex"
#define NS_DUMP_EDGE "edge"
#define NS_DUMP_ARC "arc" /* an edge of a directed graph */
