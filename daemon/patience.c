#include "daemon/patience.h"

#include <math.h>

#define MARGIN 2.5
#define FADING 0.999 /* a beat: a long silence counts half after 12 minutes */

bool ns_patience_lasts(NsPatience *patience, unsigned silence)
{
    if (!silence) {
        patience->longest = fmax(patience->longest * FADING, patience->present);
        patience->present = 0;
        return true;
    }
    patience->present = silence + 1;
    return silence < fmin(fmax(MARGIN * patience->longest, NS_LEAST_PATIENCE), NS_MOST_PATIENCE);
}

void ns_patience_return(NsPatience *patience, double absence, bool same_run)
{
    double silence = patience->present + absence;
    if (same_run && patience->present >= NS_LEAST_PATIENCE && silence < NS_MOST_PATIENCE)
        patience->longest = fmax(patience->longest, silence);
    patience->present = 0;
}
