#include "analyzer/forecast.h"

#include <float.h>
#include <math.h>

typedef struct {
    bool up, failed;
    double start, end, uptime, failures;
} Node;

struct NsForecaster {
    GArray *nodes;
    double base, up, failures; /* the pool's uptime is base + up * now */
};

NsForecaster *ns_forecaster_new(void)
{
    NsForecaster *forecaster = g_new0(NsForecaster, 1);
    forecaster->nodes = g_array_new(FALSE, TRUE, sizeof(Node));
    return forecaster;
}

void ns_forecaster_free(NsForecaster *forecaster)
{
    g_array_unref(forecaster->nodes);
    g_free(forecaster);
}

static Node *node_at(NsForecaster *forecaster, uint32_t index)
{
    if (index >= forecaster->nodes->len)
        g_array_set_size(forecaster->nodes, index + 1);
    return &g_array_index(forecaster->nodes, Node, index);
}

static void count_end(NsForecaster *forecaster, Node *node, int sign)
{
    node->up = sign < 0;
    node->uptime += sign * (node->end - node->start);
    node->failures += sign * node->failed;
    forecaster->failures += sign * node->failed;
    forecaster->base += sign * node->end;
    forecaster->up -= sign;
}

void ns_forecaster_record(NsForecaster *forecaster, uint32_t node, NsEvent event)
{
    Node *state = node_at(forecaster, node);
    NsSpellKind kind = ns_cause_kind(event.cause);
    if (state->up == (kind == NS_SPELL_UP))
        return;
    if (state->up) {
        state->end = event.time;
        state->failed = kind == NS_SPELL_FAILED || kind == NS_SPELL_OFF;
        count_end(forecaster, state, 1);
        return;
    }
    state->up = true;
    state->start = event.time;
    forecaster->base -= event.time;
    forecaster->up++;
}

void ns_forecaster_retract(NsForecaster *forecaster, uint32_t node)
{
    Node *state = node_at(forecaster, node);
    if (!state->up && state->end > state->start)
        count_end(forecaster, state, -1);
}

double ns_forecaster_survival(NsForecaster *forecaster, uint32_t node, double now, double horizon)
{
    double chance = exp(-horizon * ns_forecaster_hazard(forecaster, node, now, horizon));
    return CLAMP(chance, DBL_MIN, 1 - DBL_EPSILON);
}

double ns_forecaster_hazard(NsForecaster *forecaster, uint32_t node, double now, double horizon)
{
    const Node *state = node_at(forecaster, node);
    double mtbf = fmax(forecaster->base + forecaster->up * now, 1e-6) / (forecaster->failures + 0.1);
    return (state->failures + 1) / (state->uptime + (state->up ? fmax(now - state->start, 0) : 0) + mtbf);
}
