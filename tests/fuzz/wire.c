/* Frames, and all that travels inside or behind them. The first byte says which. */
#include "tests/fuzz/fuzz.h"

#include "agent/patterns.h"
#include "common/architecture.h"
#include "common/cost.h"
#include "common/files.h"
#include "common/flow/portion.h"
#include "common/flow/workflow.h"
#include "common/transfer.h"
#include "common/units.h"
#include "logger/encoding.h"

#include <fcntl.h>
#include <unistd.h>

/* What is taken must encode to a frame that is taken too, and that encodes to itself. */
static void take_frame(NsBytes input)
{
    g_autoptr(GByteArray) frame = g_byte_array_new();
    uint32_t size = GUINT32_TO_LE((uint32_t)input.size);
    g_byte_array_append(frame, (const uint8_t *)&size, sizeof size);
    g_byte_array_append(frame, input.data, (guint)input.size);
    g_autofree uint8_t *exact = g_memdup2(frame->data, frame->len);
    NsMessage message;
    if (!ns_wire_take((NsBytes){ exact, frame->len }, &message))
        return;
    g_autoptr(GByteArray) first = g_byte_array_new();
    g_autoptr(GByteArray) second = g_byte_array_new();
    ns_wire_put(first, &message);
    g_assert(ns_wire_take(ns_bytes_of_array(first), &message));
    ns_wire_put(second, &message);
    g_assert_cmpmem(first->data, (int)first->len, second->data, (int)second->len);
}

static void run_unit(const NsStepSpec *spec, const NsUnits *units, uint64_t unit)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    ns_units_values(units, unit, values);
    ns_units_label(units, unit, 1, text);
    NsSubtask subtask = { unit, 1, ns_texts_of(values) };
    ns_command_expand(spec, &subtask, text);
    g_autoptr(NsPatterns) patterns = ns_patterns_new(spec, &subtask);
    ns_patterns_match(patterns, "out/1.png");
}

/* A byte gives the size of the table of values, which comes next. */
static void take_step(NsBytes input)
{
    if (!input.size || input.data[0] >= input.size)
        return;
    g_autoptr(GBytes) table = g_bytes_new(input.data + 1, input.data[0]);
    NsBytes encoded = { input.data + 1 + input.data[0], input.size - 1 - input.data[0] };
    GError *error = NULL;
    NsStepSpec spec;
    if (!fuzz_verdict(ns_step_spec_decode(encoded, &spec, &error), &error))
        return;
    g_autoptr(NsUnits) units = ns_units_new(&spec, table, &error);
    if (!fuzz_verdict(units, &error))
        return;
    run_unit(&spec, units, 0);
    run_unit(&spec, units, spec.units - 1);
    if (spec.cost_column)
        g_free(ns_costs_read(&spec, (NsTexts){ g_bytes_get_data(table, NULL), input.data[0] }, NULL));
}

static void take_job(NsBytes input)
{
    GError *error = NULL;
    NsJobSpec spec;
    if (fuzz_verdict(ns_job_spec_decode(input, &spec, &error), &error))
        g_free(ns_texts_vector(spec.environment));
}

static void take_entries(NsBytes input)
{
    ns_architecture_of(input);
    for (NsEntry entry; ns_entry_take(&input, &entry);) {
        g_autofree char *path = g_strconcat("/", entry.path, "/", NULL);
        g_assert(entry.type >= NS_ENTRY_BLOB || !(strstr(path, "/../") || *entry.path == '/'));
        if (entry.type == NS_ENTRY_LINK)
            ns_link_stays_inside(entry.path, entry.text);
    }
}

static void take_timelines(NsBytes input)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(NsEvent));
    ns_events_take(input, 1e9, events);
    g_autoptr(NsHistory) history = ns_history_decode(input);
    if (history)
        g_bytes_unref(ns_history_encode(history));
}

static void take_transfer(NsBytes input)
{
    g_autoptr(NsChannel) channel = ns_channel_new(open(fuzz_file(input), O_RDONLY));
    g_auto(NsFd) sink = open("/dev/null", O_WRONLY);
    GError *error = NULL;
    fuzz_verdict(ns_transfer_receive(&(NsTransfer){ 0 }, channel, (NsExtent){ sink, 0, 64 }, &error), &error);
}

static void take_workflow(NsBytes input)
{
    g_autoptr(GBytes) encoded = g_bytes_new(input.data, input.size);
    GError *error = NULL;
    g_autoptr(NsWorkflow) workflow = ns_workflow_decode(encoded, &error);
    fuzz_verdict(workflow, &error);
    for (NsPortion portion; ns_portion_take(&input, &portion);) {
    }
}

static void take_typed_file(NsBytes input)
{
    GError *error = NULL;
    for (NsDataType type = NS_TYPE_LINES; type <= NS_TYPE_JSON_LINES; type++)
        fuzz_verdict(ns_data_type_check(type, input, &error), &error);
}

void fuzz_wire(NsBytes input)
{
    static FuzzTarget *const kinds[] = { take_frame,     take_step,     take_job,      take_entries,
                                         take_timelines, take_transfer, take_workflow, take_typed_file };
    if (input.size)
        kinds[input.data[0] % G_N_ELEMENTS(kinds)]((NsBytes){ input.data + 1, input.size - 1 });
}
