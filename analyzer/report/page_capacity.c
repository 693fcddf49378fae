/* Where the cores' time went, against the period before. */
#include "analyzer/report/document.h"
#include "analyzer/report/svg.h"

#include <math.h>

enum {
    USEFUL,
    RUNNING,
    LOST,
    COPIED,
    STAGING,
    IDLE,
    UP, /* stands for those above where the work is unknown */
    DOWN,
    ANNOUNCED,
    UNOBSERVED, /* no part of the whole */
    USES
};

static const char *const names[USES] = { "useful", "running", "lost", "copied",    "staging",
                                         "idle",   "up",      "down", "announced", "unobserved" };
static const char *const colours[USES] = { NS_GREEN, NS_PALE_GREEN, NS_PALE_RED, NS_PURPLE, NS_BLUE,
                                           NS_GREY,  NS_GREEN,      NS_RED,      NS_AMBER,  NULL };

typedef struct {
    const char *name, *colour;
    double time[2], share[2]; /* in the period, and in the one before */
    double change;
} Use;

#define AT(member) offsetof(Use, member)

static const NsField fields[] = {
    { "use", "Use", NS_AS_WORDS, AT(name) },
    { "core_time", "Time", NS_AS_CORE_TIME, AT(time[0]) },
    { "share", "Share", NS_AS_SHARE, AT(share[0]) },
    { "core_time_before", "Time before", NS_AS_CORE_TIME, AT(time[1]) },
    { "share_before", "Share before", NS_AS_SHARE, AT(share[1]) },
    { "change", "Change", NS_AS_CHANGE, AT(change) },
    { NULL },
};

/* Returns the core-seconds that were observed. */
static double add_up(const NsDocument *document, double since, double until, const NsReportWork *work,
                     double times[USES])
{
    for (guint i = 0; i < document->pool.members->len; i++) {
        const NsRecord *node = g_ptr_array_index(document->pool.members, i);
        NsSpellTally tally = ns_core_times(node->timeline, since, until);
        NsReportWork did = work ? work[i] : (NsReportWork){ 0 };
        double busy = did.useful + did.running + did.lost + did.copied + did.staging;
        times[USEFUL] += did.useful;
        times[RUNNING] += did.running;
        times[LOST] += did.lost;
        times[COPIED] += did.copied;
        times[STAGING] += did.staging;
        times[IDLE] += fmax(tally.uptime - busy, 0);
        times[UP] += fmax(tally.uptime, busy);
        times[DOWN] += tally.downtime;
        times[ANNOUNCED] += tally.announced;
        times[UNOBSERVED] += tally.unobserved;
    }
    return times[UP] + times[DOWN] + times[ANNOUNCED];
}

static void draw(GString *html, const NsDocument *document, const NsTable *table)
{
    const char *legend_colours[USES];
    const char *labels[USES];
    guint count = 0;
    const Use *first = g_ptr_array_index(table->rows, 0);
    int bars = isfinite(first->share[0]) ? 1 + isfinite(first->share[1]) : 0;
    if (!bars)
        return;
    ns_svg_open(html, 32 * bars, "Shares of the capacity");
    for (int bar = 0; bar < bars; bar++) {
        NsPlot plot = { 90, 32 * bar + 3, NS_SVG_WIDTH - 90, 26 };
        ns_svg_text(html, 0, plot.top + 13, "start", bar ? "Before" : "This period");
        double filled = 0;
        for (count = 0; count < table->rows->len; count++) {
            const Use *use = g_ptr_array_index(table->rows, count);
            if (!use->colour || !isfinite(use->share[bar]))
                break;
            ns_markup(html,
                      "<rect x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%.0f\" fill=\"%s\">"
                      "<title>%s: %s</title></rect>\n",
                      ns_plot_x(&plot, filled), plot.top, plot.width * use->share[bar], plot.height,
                      use->colour, use->name, ns_phrase_share(use->share[bar]).text);
            filled += use->share[bar];
            legend_colours[count] = use->colour;
            labels[count] = use->name;
        }
    }
    ns_svg_close(html);
    ns_svg_legend(html, legend_colours, labels, count);
}

void ns_page_capacity(NsDocument *document)
{
    const NsReport *report = document->report;
    NsTable *table = ns_document_add(document, &(NsTable){ "capacity", "Capacity", fields, .chart = draw });
    double times[2][USES] = { 0 };
    double whole = add_up(document, document->after, document->until, report->work, times[0]);
    double before = 0;
    if (document->first < document->since && !report->work == !report->work_before)
        before = add_up(document, 2 * document->since - document->until, document->since, report->work_before,
                        times[1]);
    for (int i = report->work ? USEFUL : UP; i < USES; i++) {
        if ((i == UP && report->work) || ((i > DOWN || i == RUNNING) && times[0][i] + times[1][i] == 0))
            continue;
        Use use = { names[i], colours[i], { times[0][i], before > 0 ? times[1][i] : NAN }, { NAN, NAN } };
        if (i != UNOBSERVED) {
            use.share[0] = use.time[0] / whole;
            use.share[1] = use.time[1] / before;
        }
        use.change = use.share[0] - use.share[1];
        ns_table_add(table, &use, sizeof use);
    }
    ns_table_say(table, "The nodes were observed for %s%s.", ns_phrase_core_time(whole).text,
                 before > 0 ? ns_table_words(table, ", against %s in the period before",
                                             ns_phrase_core_time(before).text)
                            : "");
    if (times[0][ANNOUNCED] + times[1][ANNOUNCED] > 0)
        ns_table_say(table, "Down is after a failure; announced is after a shutdown, a stop or a drain.");
    ns_table_show(table, NULL, USES);
}
