/* Forecasts against what happened. */
#include "analyzer/report/document.h"

#define AT(member) offsetof(Band, member)

typedef struct {
    const char *name;
    NsCalibration calibration;
} Band;

static const NsField score_fields[] = {
    { "forecasts", NULL, NS_AS_COUNT, offsetof(NsScore, all.forecasts) },
    { "forecast", NULL, NS_AS_SHARE, offsetof(NsScore, all.forecast) },
    { "happened", NULL, NS_AS_SHARE, offsetof(NsScore, all.happened) },
    { "brier", NULL, NS_AS_NUMBER, offsetof(NsScore, brier) },
    { "exponential_brier", NULL, NS_AS_NUMBER, offsetof(NsScore, exponential_brier) },
    { NULL },
};

static const NsField band_fields[] = {
    { "band", "Chance given", NS_AS_WORDS, AT(name) },
    { "forecasts", "Forecasts", NS_AS_COUNT, AT(calibration.forecasts) },
    { "forecast", "Their mean", NS_AS_SHARE, AT(calibration.forecast) },
    { "happened", "Stayed up", NS_AS_SHARE, AT(calibration.happened) },
    { NULL },
};

static void introduce(NsTable *table, const NsScore *score, double horizon)
{
    if (!score->all.forecasts) {
        ns_table_say(table, "The history is too short to check a forecast of %s; try a shorter `--horizon`.",
                     ns_phrase_duration(horizon).text);
        return;
    }
    ns_table_say(table,
                 "Over the second half of the history, %s of staying up for %s gave %s on average, each from "
                 "its own past alone, and %s stayed up.",
                 ns_phrase_count(score->all.forecasts, "forecast").text, ns_phrase_duration(horizon).text,
                 ns_phrase_share(score->all.forecast).text, ns_phrase_share(score->all.happened).text);
    ns_table_say(table, "The Brier score (lower is better) is %s, against %s from each node's MTBF.",
                 ns_phrase_number(score->brier).text, ns_phrase_number(score->exponential_brier).text);
}

void ns_page_forecast(NsDocument *document)
{
    NsScore *score = &document->score;
    NsTable *table = ns_document_add(
        document, &(NsTable){ "forecast", "Forecast against what happened", score_fields, .single = true });
    g_ptr_array_add(table->rows, score);
    introduce(table, score, document->report->horizon);

    NsTable *bands = ns_document_add(document, &(NsTable){ "calibration", NULL, band_fields });
    for (int i = 0; i < NS_CALIBRATION_BINS; i++) {
        const int width = 100 / NS_CALIBRATION_BINS;
        Band band = { ns_table_words(bands, "%d to %d%%", width * i, width * (i + 1)), score->bins[i] };
        if (band.calibration.forecasts)
            ns_table_add(bands, &band, sizeof band);
    }
    ns_table_show(bands, NULL, NS_CALIBRATION_BINS);
}
