/* What people type on a command line. */
#include "tests/fuzz/fuzz.h"

#include "common/address.h"
#include "common/command.h"
#include "common/cost.h"
#include "common/numbers.h"
#include "common/quantity.h"
#include "common/quote.h"
#include "common/token.h"

#include <math.h>

static void read_quantities(const char *text)
{
    GError *error = NULL;
    uint64_t count;
    double number;
    if (fuzz_verdict(ns_parse_count("count", text, 1, 1000, &count, &error), &error))
        g_assert(count >= 1 && count <= 1000);
    if (fuzz_verdict(ns_parse_duration("duration", text, &number, &error), &error))
        g_assert(isfinite(number) && number >= 0 && *ns_duration_text(number).text);
    if (fuzz_verdict(ns_parse_size("size", text, &count, &error), &error))
        g_assert(*ns_size_text(count).text);
    if (ns_cost_parse(text, ',', &number))
        g_assert(isnan(number) || (number >= 0 && number <= NS_MAX_COST));
}

static void read_units(const char *text)
{
    GError *error = NULL;
    NsStepSpec range = { 0 };
    NsStepSpec array = { 0 };
    g_autoptr(GByteArray) shape = g_byte_array_new();
    if (fuzz_verdict(ns_parse_range(text, &range, &error), &error))
        g_assert(range.units >= 1 && range.units <= NS_MAX_UNITS);
    if (fuzz_verdict(ns_parse_array(text, &array, shape, &error), &error))
        g_assert(array.units >= 1 && array.units <= NS_MAX_UNITS);
}

static void read_command(const char *text)
{
    static const char values[] = "a/b.c'$(x)";
    static const NsStepKind kinds[] = { NS_STEP_RANGE, NS_STEP_LINES, NS_STEP_CSV };
    g_autoptr(GString) words = g_string_new(NULL);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(kinds); i++) {
        NsStepSpec spec = {
            kinds[i / 2], { text, strlen(text) + 1 }, .shell = i % 2, .units = 1, .columns = { "x", 2 }
        };
        NsSubtask subtask = { 0, 1, { values, spec.kind == NS_STEP_RANGE ? 0 : sizeof values } };
        ns_command_expand(&spec, &subtask, words);
        ns_command_expand_path(&spec, &subtask, text, spec.shell, words);
    }
}

void fuzz_words(NsBytes input)
{
    g_autofree char *text = fuzz_text(input);
    GError *error = NULL;
    read_quantities(text);
    read_units(text);
    read_command(text);
    g_autoptr(NsToken) token = ns_token_from_text(text, &error);
    fuzz_verdict(token, &error);
    g_autofree char *host = ns_address_split(text, &(uint16_t){ 0 }, &error);
    fuzz_verdict(host, &error);
    g_autofree char *inside = ns_path_within("/home/user", text);
    g_assert(!inside || !*inside || ns_path_is_inside(inside));
    g_autofree char *quoted = ns_quote(text);
    g_assert(ns_is_printable(quoted));
}
