#include "logger/columns.h"

#include "common/csv.h"

/* The usual names, in lower case and with only their letters and digits. The first wins over the others. */
static const char *const usual[NS_COLUMNS][12] = {
    [NS_COLUMN_NODE] = { "node", "nodename", "nodeid", "host", "hostname", "machine", "server", "instance" },
    [NS_COLUMN_TIME] = { "time", "timestamp", "datetime", "date", "eventtime", "ts" },
    [NS_COLUMN_STATE] = { "state", "status", "event", "eventtype" },
    [NS_COLUMN_START] = { "start", "starttime", "timestart", "started", "begin", "from", "downat",
                          "outagestart" },
    [NS_COLUMN_END] = { "end", "endtime", "timeend", "ended", "stop", "to", "upat", "outageend" },
    [NS_COLUMN_DURATION] = { "duration", "downtime" },
    [NS_COLUMN_CAUSE] = { "cause", "reason" },
    [NS_COLUMN_SITE] = { "site" },
};

static bool is_called(const char *column, const char *name)
{
    for (; *column; column++) {
        bool counts = g_ascii_isalnum(*column) || (*column & 0x80);
        if (counts && g_ascii_tolower(*column) != *name++)
            return false;
    }
    return !*name;
}

static bool find_named(const GPtrArray *header, NsLogColumn column, const char *names, NsPlace *place,
                       GError **error)
{
    bool whole = ns_column_find(header, names, place->at) > 0;
    g_auto(GStrv) parts = g_strsplit(names, ",", whole ? 1 : NS_MOST_PARTS);
    for (char **part = parts; *part; part++) {
        size_t count = ns_column_find(header, *part, &place->at[place->count++]);
        if (count == 1)
            continue;
        g_autofree char *list = ns_column_list(header);
        return ns_fail(error, NS_ERROR_USAGE, "--%s-column: %s column is named '%s'; they are: %s",
                       usual[column][0], count ? "more than one" : "no", *part, list);
    }
    return true;
}

static bool find_usual(const GPtrArray *header, NsLogColumn column, NsPlace *place, GError **error)
{
    for (const char *const *name = usual[column]; *name && !place->plain; name++)
        for (guint index = 0; index < header->len; index++) {
            if (!is_called(header->pdata[index], *name))
                continue;
            if (place->count++)
                return ns_fail(error, NS_ERROR_USAGE,
                               "the %s could be in the column '%s' or '%s'; choose with --%s-column",
                               usual[column][0], (char *)header->pdata[place->at[0]],
                               (char *)header->pdata[index], usual[column][0]);
            place->at[0] = index;
            place->plain = name == usual[column];
        }
    return true;
}

static bool find(const NsImportOptions *options, const GPtrArray *header, NsLogColumn column, NsPlace *place,
                 GError **error)
{
    *place = (NsPlace){ 0 };
    return options->columns[column] ? find_named(header, column, options->columns[column], place, error)
                                    : find_usual(header, column, place, error);
}

unsigned ns_columns_score(const NsImportOptions *options, const GPtrArray *header)
{
    unsigned score = 0;
    for (NsLogColumn column = 0; column < NS_COLUMNS; column++) {
        NsPlace place;
        bool found = find(options, header, column, &place, NULL);
        score += place.count && (found || !options->columns[column]);
    }
    return score;
}

static bool has(const NsImportOptions *options, const GPtrArray *header, NsLogColumn column)
{
    NsPlace place;
    find(options, header, column, &place, NULL);
    return place.count > 0;
}

bool ns_columns_choose(const NsLog *log, const GPtrArray *header, NsPlace *places, GError **error)
{
    const NsImportOptions *options = log->options;
    bool ends = has(options, header, NS_COLUMN_END) && !options->columns[NS_COLUMN_DURATION];
    bool spells = !options->columns[NS_COLUMN_TIME] && has(options, header, NS_COLUMN_START) &&
                  (ends || has(options, header, NS_COLUMN_DURATION));
    const bool unwanted[NS_COLUMNS] = { [NS_COLUMN_TIME] = spells,
                                        [NS_COLUMN_START] = !spells,
                                        [NS_COLUMN_END] = !spells || !ends,
                                        [NS_COLUMN_DURATION] = !spells || ends };
    for (NsLogColumn column = 0; column < NS_COLUMNS; column++) {
        places[column] = (NsPlace){ 0 };
        if (!unwanted[column] && !find(options, header, column, &places[column], error))
            return ns_log_locate(log, error);
    }
    bool named = places[NS_COLUMN_NODE].count || options->node_name;
    bool dated = spells || (places[NS_COLUMN_TIME].count && places[NS_COLUMN_STATE].count);
    if (named && dated)
        return true;
    g_autofree char *list = ns_column_list(header);
    return ns_log_fail(
        log, error, "this is not node,time,state or node,start,end; %s%s%s. The columns are: %s",
        named ? "" : "give --node-column (or --node-name, for one machine)", named || dated ? "" : ", and ",
        dated ? ""
              : "give --time-column and --state-column for events, or --start-column and --end-column for "
                "outages",
        list);
}
