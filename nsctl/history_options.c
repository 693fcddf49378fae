#include "nsctl/history_options.h"

#include "logger/import.h"

static NsImportOptions options;

const GOptionEntry ns_history_options[] = {
    NS_OPTION_TEXT("until", &options.until, "TIME", "The end of observation (default: the log's last time)"),
    NS_OPTION_TEXT("observed-from", &options.observed_from, "TIME", "The start of observation of every node"),
    NS_OPTION_TEXT("from", &options.from, "FORMAT",
                   "csv, json, fta, avt, wtmp, last, journalctl or slurm (default: by content)"),
    NS_OPTION_TEXT("node-column", &options.columns[NS_COLUMN_NODE], "NAME,...",
                   "The columns that together name the node"),
    NS_OPTION_TEXT("time-column", &options.columns[NS_COLUMN_TIME], "NAME",
                   "The column with an event's time"),
    NS_OPTION_TEXT("state-column", &options.columns[NS_COLUMN_STATE], "NAME",
                   "The column that says up or down"),
    NS_OPTION_TEXT("start-column", &options.columns[NS_COLUMN_START], "NAME",
                   "The column with an outage's start"),
    NS_OPTION_TEXT("end-column", &options.columns[NS_COLUMN_END], "NAME", "The column with an outage's end"),
    NS_OPTION_TEXT("duration-column", &options.columns[NS_COLUMN_DURATION], "NAME",
                   "The column with an outage's length"),
    NS_OPTION_TEXT("cause-column", &options.columns[NS_COLUMN_CAUSE], "NAME",
                   "The column with the cause, such as crash or drained"),
    NS_OPTION_TEXT("site-column", &options.columns[NS_COLUMN_SITE], "NAME",
                   "The column with the node's site"),
    NS_OPTION_TEXT("up-states", &options.up_states, "WORD,...", "More states that mean up"),
    NS_OPTION_TEXT("down-states", &options.down_states, "WORD,...", "More states that mean down"),
    NS_OPTION_TEXT("time-unit", &options.time_unit, "UNIT",
                   "Of times that are numbers: ns, us, ms, s, min, h or d (default: s)"),
    NS_OPTION_TEXT("duration-unit", &options.duration_unit, "UNIT", "Of lengths that are numbers"),
    NS_OPTION_TEXT("time-origin", &options.time_origin, "TIME",
                   "What such times count from (default: 1970-01-01)"),
    NS_OPTION_TEXT("date-order", &options.date_order, "ORDER",
                   "dmy, mdy or ymd, for dates such as 01/02/2024"),
    NS_OPTION_TEXT("time-zone", &options.time_zone, "ZONE",
                   "Of times that name none, such as Europe/Berlin, +02:00 or local"),
    NS_OPTION_TEXT("node-name", &options.node_name, "NAME", "The node that a log of one machine is about"),
    NS_OPTION_TEXT("nodes", &options.nodes, "NAME,...",
                   "Nodes that were up throughout, unless the log says otherwise"),
    NS_OPTION_TEXT("nodes-file", &options.nodes_file, "FILE", "The same, one a line"),
    NS_OPTION_TEXT("node-count", &options.node_count, "N",
                   "How many nodes there are in all; those not named never failed"),
    G_OPTION_ENTRY_NULL,
};

NsHistory *ns_history_read(const char *path, GError **error)
{
    return ns_import(path, &options, error);
}

const char *ns_history_option_given(void)
{
    const GOptionEntry *option = ns_history_options;
    while (option->long_name && !*(char **)option->arg_data)
        option++;
    return option->long_name;
}
