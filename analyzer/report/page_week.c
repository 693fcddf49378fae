/* When in the week nodes fail. */
#include "analyzer/report/document.h"
#include "analyzer/report/svg.h"
#include "analyzer/week.h"

#include <math.h>

#define DAY 86400
#define UNDATED (365 * DAY) /* a log that starts this early counts from its own start */
#define LEFT 48
#define CELL_WIDTH 43
#define CELL_HEIGHT 26

static const char *const days[] = { "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun" };

typedef struct {
    const char *day;
    uint64_t hour;
    NsExposure exposure;
    double lambda;
} Hour;

#define AT(member) offsetof(Hour, member)

static const NsField fields[] = {
    { "day", NULL, NS_AS_WORDS, AT(day) },
    { "hour", NULL, NS_AS_COUNT, AT(hour) },
    { "failures", NULL, NS_AS_COUNT, AT(exposure.events) },
    { "uptime", NULL, NS_AS_DURATION, AT(exposure.time) },
    { "lambda", NULL, NS_AS_RATE, AT(lambda) },
    { NULL },
};

static bool has_week(const NsDocument *document)
{
    return document->until - document->first >= DAY && document->pool.whole.failures;
}

static void draw_hour(GString *html, const Hour *hour, int y, double most)
{
    g_autofree char *box =
        g_strdup_printf("x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"2\"",
                        LEFT + (int)hour->hour * CELL_WIDTH, y, CELL_WIDTH - 2, CELL_HEIGHT - 2);
    g_string_append_printf(html, "<rect class=\"empty\" %s/><rect %s fill=\"%s\" fill-opacity=\"%.2f\">", box,
                           box, NS_RED, hour->lambda / most);
    ns_markup(html, "<title>%s %02d:00: %s in %s up</title></rect>\n", hour->day, (int)hour->hour,
              ns_phrase_count(hour->exposure.events, "failure").text,
              ns_phrase_duration(hour->exposure.time).text);
}

static void draw(GString *html, const NsDocument *document, const NsTable *table)
{
    double highest = 0;
    for (int i = 0; i < NS_WEEK_HOURS; i++) {
        const Hour *hour = g_ptr_array_index(table->rows, i);
        highest = isfinite(hour->lambda) ? fmax(highest, hour->lambda) : highest;
    }
    if (!has_week(document) || highest == 0)
        return;
    ns_svg_open(html, 8 * CELL_HEIGHT, "Failure rates by the hour of the week");
    for (int i = 0; i < NS_WEEK_HOURS; i++) {
        const Hour *hour = g_ptr_array_index(table->rows, i);
        int y = (i / 24 + 1) * CELL_HEIGHT;
        if (i < 24 && i % 3 == 0) {
            g_autofree char *label = g_strdup_printf("%02d:00", i);
            ns_svg_text(html, LEFT + i * CELL_WIDTH, CELL_HEIGHT / 2.0, "start", label);
        }
        if (hour->hour == 0)
            ns_svg_text(html, 0, y + CELL_HEIGHT / 2.0, "start", hour->day);
        if (isfinite(hour->lambda))
            draw_hour(html, hour, y, highest);
    }
    ns_svg_close(html);
    g_autofree char *most = g_strconcat("a failure rate of ", ns_phrase_rate(highest, highest).text, NULL);
    ns_svg_legend(html, (const char *[]){ "var(--card)", NS_RED }, (const char *[]){ "no failures", most },
                  2);
}

void ns_page_week(NsDocument *document)
{
    NsTable *table = ns_document_add(document, &(NsTable){ "week", "The week", fields, .chart = draw });
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    NsExposure hours[NS_WEEK_HOURS];
    ns_week_count(document->history, zone, hours);
    for (guint i = 0; i < NS_WEEK_HOURS; i++) {
        Hour hour = { days[i / 24], i % 24, hours[i], (double)hours[i].events / hours[i].time };
        ns_table_add(table, &hour, sizeof hour);
    }
    if (!has_week(document))
        return;
    int worst = ns_week_worst(hours);
    if (worst < 0)
        ns_table_say(table, "No hour of the week has more failures than chance explains.");
    else
        ns_table_say(table, "The worst hour starts on %s at %02d:00, with %s: %s times the mean rate.",
                     days[worst / 24], worst % 24, ns_phrase_count(hours[worst].events, "failure").text,
                     ns_phrase_number((double)hours[worst].events / hours[worst].time /
                                      document->pool.estimate.lambda.value)
                         .text);
    if (fabs(document->first) < UNDATED)
        ns_table_say(table, "This log seems to have no dates, so its days and hours may be shifted.");
}
