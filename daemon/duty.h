/* The queries that take nodes out of service and put them back. */
#pragma once

#include "daemon/clients.h"

NsAnswer ns_answer_drain, ns_answer_resume, ns_answer_revoke;

/* In the place of a job, a query about nodes has their names, a line each, with C's escapes. */
char **ns_query_node_names(const NsQuery *query);
