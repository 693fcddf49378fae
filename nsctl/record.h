/* The head's record of its nodes' timelines, from nsctl's side. */
#pragma once

#include "logger/history.h"
#include "nsctl/client.h"

NsHistory *ns_record_fetch(NsClient *client, GError **error);

/* The answer counts `nodes`, those `changed`, and the `events` taken and `left_out`. */
json_object *ns_record_import(NsClient *client, const NsHistory *log, bool dry_run, GError **error);
