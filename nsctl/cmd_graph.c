#include "common/flow/workflow.h"
#include "common/quote.h"
#include "nsctl/command.h"
#include "nsctl/draft.h"

#include <stdio.h>
#include <unistd.h>

#define NAMED 4 /* files of a list, in text */

static char *file_option, *format;

static const GOptionEntry options[] = {
    { "file", 'f', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &file_option, NULL, NULL },
    NS_OPTION_TEXT("format", &format, "dot|text", "Graphviz or plain text (default: text on a terminal)"),
    G_OPTION_ENTRY_NULL,
};

static char *show(const char *name)
{
    return ns_is_printable(name) ? g_strdup(name) : ns_quote(name);
}

/* Graphviz reads escapes and entities in a label. */
static void print_node(char kind, uint32_t index, const char *label, const char *looks)
{
    g_autofree char *shown = show(label);
    printf("  %c%u [label=\"", kind, index);
    for (const char *at = shown; *at; at++) {
        if (strchr("\"\\", *at))
            putchar('\\');
        putchar(*at);
        if (*at == '&')
            fputs("amp;", stdout);
    }
    printf("\"%s];\n", looks);
}

/* All the files of a range's output are drawn as one, which has the number of the first. */
static uint32_t drawn_as(const NsWorkflow *workflow, uint32_t index)
{
    uint64_t unit = ns_workflow_file(workflow, index)->unit;
    return unit == NS_ALL_UNITS ? index : index - (uint32_t)unit;
}

static void print_step(const NsWorkflow *workflow, uint32_t index, uint32_t *read_by)
{
    const NsFlowStep *step = ns_workflow_step(workflow, index);
    const char *code = step->spec.command.data;
    g_autofree const char **words = ns_texts_vector(step->spec.command);
    g_autofree char *joined =
        g_strjoinv(" ", (char **)words + (g_str_equal(code, "/bin/sh") && words[1] && words[2] ? 2 : 0));
    g_autofree char *valid = g_utf8_make_valid(g_strdelimit(joined, "\n\t", ' '), -1);
    g_autofree char *start = g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), 40));
    g_autofree char *label = g_strconcat(start, strlen(start) < strlen(valid) ? "..." : "", NULL);
    print_node('s', index, label, step->spec.units > 1 ? ", shape=box3d" : ", shape=box");
    for (uint32_t i = 0; i < step->reads; i++) {
        uint32_t file = drawn_as(workflow, ns_workflow_input(workflow, step, i)->file);
        if (!read_by[file] && ns_workflow_file(workflow, file)->maker == NS_NO_STEP)
            print_node('f', file, ns_workflow_file(workflow, file)->path, ", style=filled");
        if (read_by[file] != index + 1)
            printf("  f%u -> s%u;\n", file, index);
        read_by[file] = index + 1;
    }
    uint32_t file = step->first_file;
    NS_FOR_EACH_TEXT (output, step->spec.outputs) {
        const NsFlowFile *made = ns_workflow_file(workflow, file);
        print_node('f', file, output,
                   made->final                  ? ", peripheries=2"
                   : made->type == NS_TYPE_NONE ? ", style=dashed"
                                                : "");
        printf("  s%u -> f%u;\n", index, file);
        file += made->unit == NS_ALL_UNITS ? 1 : (uint32_t)step->spec.units;
    }
}

static void print_dot(const NsWorkflow *workflow)
{
    g_autofree uint32_t *read_by = g_new0(uint32_t, workflow->files->len + 1);
    puts("digraph workflow {");
    for (guint i = 0; i < workflow->steps->len; i++)
        print_step(workflow, i, read_by);
    puts("}");
}

static void print_inputs(const NsWorkflow *workflow, const NsFlowStep *step)
{
    for (uint32_t i = 0; i < MIN(step->reads, NAMED); i++) {
        g_autofree char *shown =
            ns_quote(ns_workflow_file(workflow, ns_workflow_input(workflow, step, i)->file)->path);
        printf("%s %s", i ? "" : " <-", shown);
    }
    if (step->reads > NAMED)
        printf(" and %s more", ns_count_text(step->reads - NAMED).text);
    putchar('\n');
}

/* A step's stage is one more than the latest of those that it reads from. */
static void print_stages(const NsWorkflow *workflow)
{
    g_autofree uint32_t *stage_of = g_new0(uint32_t, workflow->steps->len);
    g_autoptr(GPtrArray) stages = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < workflow->steps->len; i++) {
        NsFlowStep *step = ns_workflow_step(workflow, i);
        for (uint32_t at = 0; at < step->reads; at++) {
            uint32_t maker = ns_workflow_file(workflow, ns_workflow_input(workflow, step, at)->file)->maker;
            stage_of[i] = maker == NS_NO_STEP ? stage_of[i] : MAX(stage_of[i], stage_of[maker] + 1);
        }
        if (stage_of[i] == stages->len)
            g_ptr_array_add(stages, g_ptr_array_new());
        g_ptr_array_add(g_ptr_array_index(stages, stage_of[i]), step);
    }
    for (guint stage = 0; stage < stages->len; stage++) {
        const GPtrArray *steps = g_ptr_array_index(stages, stage);
        printf("stage %u\n", stage + 1);
        for (guint i = 0; i < steps->len; i++) {
            const NsFlowStep *step = g_ptr_array_index(steps, i);
            g_autofree char *outputs = step->files ? ns_quote_all(step->spec.outputs) : g_strdup(step->name);
            printf("  %s %s", i + 1 < steps->len ? "|-" : "`-", outputs);
            print_inputs(workflow, step);
        }
    }
}

static bool run(const NsCall *call, GError **error)
{
    const char *path = file_option ? file_option : call->arguments[0];
    if (!path)
        return ns_fail(error, NS_ERROR_USAGE, "usage: nsctl graph [OPTION...] FILE [TARGET...]");
    if (format && !g_str_equal(format, "dot") && !g_str_equal(format, "text"))
        return ns_fail(error, NS_ERROR_USAGE,
                       "--format: '%s' is neither dot nor text; `dot -Tsvg` makes a picture of the first",
                       format);
    g_autoptr(NsWorkflow) workflow =
        ns_workflow_read(path, &(NsFlowOptions){ NS_SOURCES_HERE, call->arguments + !file_option }, error);
    if (!workflow)
        return false;
    if (call->json)
        ns_workflow_print(workflow, true);
    else if (format ? g_str_equal(format, "text") : isatty(STDOUT_FILENO))
        print_stages(workflow);
    else
        print_dot(workflow);
    return true;
}

const NsCommand ns_command_graph = {
    .name = "graph",
    .summary = "Draw the steps and files of a workflow; needs no pool",
    .examples = "  nsctl graph count.flow\n"
                "  nsctl graph count.flow | dot -Tsvg > count.svg\n",
    .takes = NS_TAKES_WORKFLOW,
    .options = { options },
    .run = run,
};
