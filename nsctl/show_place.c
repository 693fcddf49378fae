#include "nsctl/show_place.h"

#include "common/quantity.h"
#include "nsctl/show.h"
#include "planner/centre/placement.h"

#include <math.h>
#include <stdio.h>

#define MOST_GAINS 12 /* rows, about */
#define MOST_GROUPS 40
#define NAMES_WIDTH 44

static json_object *member(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

/* Three digits, for a gain of a few percent must show. */
static NsShortText seconds_text(double seconds)
{
    NsShortText text = ns_duration_text(seconds);
    if (seconds >= 1 && seconds < 999.5)
        g_snprintf(text.text, sizeof text.text, "%.3gs", seconds);
    return isfinite(seconds) ? text : (NsShortText){ "-" };
}

static char *some_names(json_object *names)
{
    GString *text = g_string_new(NULL);
    size_t count = ns_json_length(names), shown = 0;
    for (; shown < count; shown++) {
        const char *name = json_object_get_string(json_object_array_get_idx(names, shown));
        if (shown > 0 && text->len + strlen(name) > NAMES_WIDTH)
            break;
        g_string_append_printf(text, "%s%s", shown ? ", " : "", name);
    }
    if (shown < count)
        g_string_append_printf(text, " and %s more", ns_count_text(count - shown).text);
    return g_string_free(text, FALSE);
}

char *ns_place_headline(json_object *answer)
{
    size_t servers = ns_json_length(member(answer, "servers"));
    uint64_t nodes = ns_json_count(answer, "nodes") - ns_json_length(member(answer, "unreached"));
    if (!member(answer, "head"))
        return g_strdup_printf("The flow centre of %s server%s reaches %s node%s at a worst cost of %s.",
                               ns_count_text(servers).text, ns_plural(servers), ns_count_text(nodes).text,
                               ns_plural(nodes), seconds_text(ns_json_real(answer, "worst")).text);
    g_autofree char *with =
        servers ? g_strdup_printf("%s server%s", ns_count_text(servers).text, ns_plural(servers))
                : g_strdup("no server");
    return g_strdup_printf(
        "With %s, %s from %s reaches %s node%s in %s.", with,
        ns_size_text(ns_json_count(answer, "bytes") + ns_json_count(answer, "own_bytes")).text,
        ns_json_text(answer, "head"), ns_count_text(nodes).text, ns_plural(nodes),
        seconds_text(ns_json_real(answer, "time")).text);
}

static void show_busiest(const char *opening, json_object *link)
{
    uint64_t copies = ns_json_count(link, "copies");
    printf("%s the busiest link is %s -> %s: %s cop%s at %s/s, %s.\n", opening, ns_json_text(link, "from"),
           ns_json_text(link, "to"), ns_count_text(copies).text, copies == 1 ? "y" : "ies",
           ns_size_text((uint64_t)ns_json_real(link, "bandwidth")).text,
           seconds_text(ns_json_real(link, "seconds")).text);
}

static void show_reasons(json_object *answer)
{
    bool plan = member(answer, "head"), relayed = ns_json_length(member(answer, "groups")) > 1;
    if (relayed && !json_object_equal(member(answer, "busiest_alone"), member(answer, "busiest")))
        show_busiest("With the head alone", member(answer, "busiest_alone"));
    if (member(answer, "busiest"))
        show_busiest("In this plan", member(answer, "busiest"));
    if (!plan && ns_json_real(answer, "worst") > 0)
        printf("That is the cost to %s. %s\n", ns_json_text(answer, "last"),
               json_object_get_boolean(member(answer, "exact"))
                   ? "No other choice of as many servers does better."
                   : "The search found nothing better, but has not ruled it out.");
    if (member(answer, "margin"))
        printf(plan ? "No further servers were found that cut the last or the typical node's time by %g%%.\n"
                    : "Servers were added while each cut the worst cost by %g%%, up to half of the nodes "
                      "and " G_STRINGIFY(NS_MOST_CHOSEN) " at most.\n--servers sets their number.\n",
               100 * ns_json_real(answer, "margin"));
    g_autofree char *unreached = some_names(member(answer, "unreached"));
    if (*unreached)
        printf("No route leads to %s.\n", unreached);
}

/* A long list keeps its ends, the chosen row with its neighbours, and rows at even ratios between. */
static bool is_worth_a_row(json_object *gains, size_t place, uint64_t chosen, double shown)
{
    size_t count = ns_json_length(gains);
    json_object *gain = json_object_array_get_idx(gains, place);
    uint64_t servers = ns_json_count(gain, "servers");
    double range = ns_json_real(json_object_array_get_idx(gains, count - 1), "seconds") /
                   ns_json_real(json_object_array_get_idx(gains, 0), "seconds");
    return count <= 2 * MOST_GAINS || place == 0 || place + 1 == count ||
           (servers + 1 >= chosen && servers <= chosen + 1) ||
           ns_json_real(gain, "seconds") < shown * pow(range, 1.0 / MOST_GAINS);
}

static void show_gains(json_object *answer)
{
    static const NsColumn of_plan[] = {
        { "SERVERS", "servers", NS_SHOW_COUNT },
        { "LAST NODE", "seconds", NS_SHOW_ID },
        { "GAIN", "gain", NS_SHOW_PERCENT },
        { "TYPICAL NODE", "typical", NS_SHOW_ID },
        { "GAIN", "typical_gain", NS_SHOW_PERCENT },
        { "", "mark", NS_SHOW_TEXT },
        { NULL },
    };
    static const NsColumn of_centre[] = {
        { "SERVERS", "servers", NS_SHOW_COUNT },
        { "WORST", "seconds", NS_SHOW_ID },
        { "GAIN", "gain", NS_SHOW_PERCENT },
        { "", "mark", NS_SHOW_TEXT },
        { NULL },
    };
    json_object *gains = member(answer, "gains");
    g_autoptr(json_object) rows = json_object_new_array();
    uint64_t chosen = ns_json_length(member(answer, "servers"));
    double shown = NAN, typical = NAN;
    for (size_t i = 0; i < ns_json_length(gains); i++) {
        if (!is_worth_a_row(gains, i, chosen, shown))
            continue;
        json_object *gain = json_object_array_get_idx(gains, i), *row = ns_json_add_item(rows);
        double seconds = ns_json_real(gain, "seconds");
        ns_json_set_count(row, "servers", ns_json_count(gain, "servers"));
        ns_json_set_text(row, "seconds", seconds_text(seconds).text);
        ns_json_set_real(row, "gain", 1 - seconds / shown);
        ns_json_set(row, "mark",
                    json_object_new_string(ns_json_count(gain, "servers") == chosen ? "<- chosen" : ""));
        ns_json_set_text(row, "typical", seconds_text(ns_json_real(gain, "typical")).text);
        ns_json_set_real(row, "typical_gain", 1 - ns_json_real(gain, "typical") / typical);
        typical = ns_json_real(gain, "typical");
        shown = seconds;
    }
    if (ns_json_length(rows) > 1) {
        putchar('\n');
        ns_show_table(rows, member(answer, "head") ? of_plan : of_centre);
    }
}

static void show_groups(json_object *answer)
{
    static const NsColumn of_plan[] = {
        { "SERVER", "server", NS_SHOW_TEXT },    { "FETCHES FROM", "source", NS_SHOW_TEXT },
        { "SERVES", "count", NS_SHOW_COUNT },    { "DONE IN", "seconds", NS_SHOW_ID },
        { "GROUP", "names", NS_SHOW_LONG_TEXT }, { NULL },
    };
    static const NsColumn of_centre[] = {
        { "SERVER", "server", NS_SHOW_TEXT },
        { "SERVES", "count", NS_SHOW_COUNT },
        { "WORST", "seconds", NS_SHOW_ID },
        { "GROUP", "names", NS_SHOW_LONG_TEXT },
        { NULL },
    };
    json_object *groups = member(answer, "groups");
    g_autoptr(json_object) rows = json_object_new_array();
    for (size_t i = 0; i < MIN(ns_json_length(groups), MOST_GROUPS); i++) {
        json_object *group = json_object_array_get_idx(groups, i), *row = ns_json_add_item(rows);
        g_autofree char *names = some_names(member(group, "members"));
        ns_json_set_text(row, "server", ns_json_text(group, "server"));
        ns_json_set_text(row, "source",
                         member(group, "source") ? ns_json_text(group, "source") : "(has the data)");
        ns_json_set_count(row, "count", ns_json_length(member(group, "members")));
        ns_json_set_text(row, "seconds", *names ? seconds_text(ns_json_real(group, "seconds")).text : NULL);
        ns_json_set_text(row, "names", names);
    }
    putchar('\n');
    ns_show_table(rows, member(answer, "head") ? of_plan : of_centre);
    if (ns_json_length(groups) > MOST_GROUPS)
        printf("and %s more; --json lists all.\n", ns_count_text(ns_json_length(groups) - MOST_GROUPS).text);
}

void ns_show_place(json_object *answer)
{
    g_autofree char *headline = ns_place_headline(answer);
    puts(headline);
    show_reasons(answer);
    show_gains(answer);
    show_groups(answer);
    json_object *assumed = member(answer, "assumed");
    for (size_t i = 0; i < ns_json_length(assumed); i++)
        printf("%s  %s\n", i ? "" : "\nAssumed:\n",
               json_object_get_string(json_object_array_get_idx(assumed, i)));
}
