/* Tables and lists: a job's values, and the files of `nsctl sim` and `nsctl place`. */
#include "tests/fuzz/fuzz.h"

#include "common/cost.h"
#include "nsctl/figures.h"
#include "nsctl/lines.h"
#include "nsctl/sheet.h"
#include "topology/topology.h"

#include <math.h>

static void read_sheet(const char *path, const char *text)
{
    static const char command[] = "run\0{node}\0{speed}";
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) table = g_string_new(NULL);
    NsSheet sheet = { columns, table, .cost_name = "speed" };
    GError *error = NULL;
    if (!fuzz_verdict(ns_sheet_read(path, text, (NsTexts){ command, sizeof command }, &sheet, &error),
                      &error))
        return;
    NsStepSpec spec = { NS_STEP_CSV, .units = sheet.rows, .columns = ns_texts_of(columns),
                        .cost_column = sheet.cost_column };
    g_assert(ns_texts_count(ns_texts_of(table)) == sheet.rows * ns_texts_count(spec.columns));
    g_autofree double *costs = ns_costs_read(&spec, ns_texts_of(table), NULL);
    for (uint64_t i = 0; costs && i < sheet.rows; i++)
        g_assert(costs[i] > 0 && isfinite(costs[i]));
}

static void read_figures(const char *path)
{
    static const NsFigureColumn columns[] = { { "speed" },
                                              { "bandwidth" },
                                              { "cpus", .missing = 1, .most = 64 } };
    g_auto(NsFigures) figures = { 0 };
    g_auto(NsFigures) matrix = { 0 };
    GError *error = NULL;
    fuzz_verdict(ns_figures_read(path, columns, G_N_ELEMENTS(columns), &figures, &error), &error);
    fuzz_verdict(ns_figures_read_matrix(path, &matrix, &error), &error);
}

void fuzz_table(NsBytes input)
{
    const char *path = fuzz_file(input);
    GError *error = NULL;
    g_autoptr(GString) text = ns_read_text(path, &error);
    if (!fuzz_verdict(text, &error))
        return;
    read_sheet(path, text->str);
    read_figures(path);
    g_autoptr(NsTopology) topology = ns_topology_read(path, &error);
    fuzz_verdict(topology, &error);
    uint64_t count = 0;
    if (fuzz_verdict(ns_split_lines(path, text, &count, &error), &error))
        g_assert(ns_texts_count(ns_texts_of(text)) == count);
}
