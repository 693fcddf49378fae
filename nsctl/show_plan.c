#include "nsctl/show_plan.h"

#include "common/quantity.h"
#include "nsctl/show.h"

#include <stdio.h>

static const NsColumn columns[] = {
    { "NODE", "name", NS_SHOW_TEXT },
    { "STATE", "state", NS_SHOW_TEXT },
    { "SLOTS", "slots", NS_SHOW_COUNT },
    { "SPEED", "speed", NS_SHOW_RATIO },
    { "START-UP", "startup", NS_SHOW_DURATION },
    { "LATENCY", "latency", NS_SHOW_DURATION },
    { "BANDWIDTH", "bandwidth", NS_SHOW_RATE },
    { "STAYS UP", "survival", NS_SHOW_PERCENT },
    { "SHARE", "share", NS_SHOW_PERCENT },
    { "UNITS", "size", NS_SHOW_COUNT },
    { "LASTS", "duration", NS_SHOW_DURATION },
    { "LIMIT", "limit", NS_SHOW_TEXT },
};

static const struct {
    const char *name, *meaning;
} limits[] = {
    { "risk", "a longer subtask would lose more to failures than it saves in start-ups" },
    { "balance", "a longer subtask might keep the other nodes waiting at the end" },
    { "trust", "the node has finished only smaller subtasks so far" },
    { "fixed", "the job itself says what a subtask holds" },
    { "policy", "the job's --policy sizes the subtasks" },
};

static int compare_shares(const void *left, const void *right)
{
    json_object *a = *(json_object *const *)left;
    json_object *b = *(json_object *const *)right;
    double lead = ns_json_real(a, "share") - ns_json_real(b, "share");
    if (lead != 0)
        return lead > 0 ? -1 : 1;
    return strverscmp(ns_json_text(a, "name"), ns_json_text(b, "name"));
}

/* With a NULL text, any value will do. */
static bool any_has(json_object *nodes, const char *key, const char *text)
{
    for (size_t i = 0; i < ns_json_length(nodes); i++) {
        json_object *node = json_object_array_get_idx(nodes, i);
        if (text ? g_str_equal(ns_json_text(node, key), text) : json_object_object_get(node, key) != NULL)
            return true;
    }
    return false;
}

static void show_known_columns(json_object *nodes)
{
    NsColumn known[G_N_ELEMENTS(columns) + 1] = { 0 };
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(columns); i++)
        if (any_has(nodes, columns[i].key, NULL))
            known[count++] = columns[i];
    ns_show_table(nodes, known);
}

static void show_legend(json_object *plan, json_object *nodes)
{
    puts("\nSPEED is a slot's, against the pool's mean.");
    if (any_has(nodes, "survival", NULL))
        printf("STAYS UP is the chance of no outage in the next %s.\n",
               ns_duration_text(ns_json_real(plan, "length")).text);
    if (any_has(nodes, "size", NULL))
        puts("UNITS is the size of a subtask.");
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (any_has(nodes, "limit", limits[i].name))
            printf("LIMIT %s: %s.\n", limits[i].name, limits[i].meaning);
}

void ns_show_plan_nodes(json_object *plan, size_t most)
{
    json_object *nodes = json_object_object_get(plan, "nodes");
    size_t count = ns_json_length(nodes);
    if (!count)
        return;
    json_object_array_sort(nodes, compare_shares);
    g_autoptr(json_object) shown = json_object_new_array();
    double rest = 0;
    for (size_t i = 0; i < count; i++) {
        json_object *node = json_object_array_get_idx(nodes, i);
        if (i < most)
            json_object_array_add(shown, json_object_get(node));
        else
            rest += ns_json_real(node, "share");
    }
    putchar('\n');
    show_known_columns(shown);
    if (count > most)
        printf("and %s more, with %.1f%% of the work; --limit shows more\n", ns_count_text(count - most).text,
               100 * rest);
    show_legend(plan, shown);
}
