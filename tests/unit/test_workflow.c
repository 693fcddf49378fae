/* Workflow files. */
#include "common/flow/workflow.h"
#include "tests/unit/test.h"

#include <unistd.h>

/* A line a step, as "outputs < inputs : words", with ! after a final output; or the error. */
static const char *read_with(const char *text, char *const *arguments)
{
    g_autoptr(GError) error = NULL;
    test_write("in", "");
    ck_assert_int_eq(chdir(test_path("")), 0);
    g_autoptr(NsWorkflow) workflow =
        ns_workflow_parse("f", text, &(NsFlowOptions){ .arguments = arguments }, &error);
    GString *shown = g_string_new(workflow ? NULL : error->message);
    for (guint i = 0; workflow && i < workflow->steps->len; i++) {
        const NsFlowStep *step = ns_workflow_step(workflow, i);
        for (uint32_t made = 0; made < step->files; made++) {
            const NsFlowFile *file = ns_workflow_file(workflow, step->first_file + made);
            g_string_append_printf(shown, "%s%s ", file->path, file->final ? "!" : "");
        }
        g_string_append_c(shown, '<');
        for (uint32_t read = 0; read < step->reads; read++) {
            const NsFlowFile *file =
                ns_workflow_file(workflow, ns_workflow_input(workflow, step, read)->file);
            EXPECT(file->maker == NS_NO_STEP || file->maker < i, "%s is read before it is made", file->path);
            g_string_append_printf(shown, " %s", file->path);
        }
        g_string_append_printf(shown, " : %s\n", test_show(step->spec.command));
    }
    return test_keep(g_string_free(shown, FALSE));
}

#define READS(text, wanted) ck_assert_str_eq(read_with(text, NULL), wanted)
#define REFUSES(text, part) \
    EXPECT(strstr(read_with(text, NULL), part), "'%s' lacks '%s'", read_with(text, NULL), part)

TEST(steps_follow_what_they_read_and_unread_files_are_final)
{
    READS("c: b\n\tcp $< $@\nb: in\n\tsort $^ > $@\n",
          "b < in : [/bin/sh][-c][sort in > b]\nc! < b : [cp][b][c]\n");
}

TEST(both_forms_give_the_same_steps)
{
    ck_assert_str_eq(
        read_with("{\"steps\": [{\"outputs\": \"p{}\", \"inputs\": [\"in\"], \"array\": \"1-2\",\n"
                  "\"command\": [\"cp\", \"in\", \"p{}\"], \"time\": 2, \"size\": {\"p{}\": 10}},\n"
                  "{\"outputs\": [\"all\"], \"inputs\": \"p*\", \"command\": \"cat p* > all\"}]}",
                  NULL),
        read_with("p{}: in\n  .array 1-2\n  .time 2s\n  cp in $@\n\nall: p*\n  cat p* > $@", NULL));
}

TEST(a_makefile_means_what_it_means_to_make)
{
    const char *text =
        "CC = cc\r\nFLAGS := -a \\\r\n  -b # why\r\nFLAGS += -c\r\n.PHONY: all clean\r\n"
        "all: x\r\nx: ; @$(CC) ${FLAGS} -o $@\r\nx: in\r\ny:\r\n\ttouch y\r\nclean:\r\n\trm x\r\n";
    READS(text, "x! < in : [cc][-a][-b][-c][-o][x]\n");
    ck_assert_str_eq(read_with(text, (char *[]){ "y", "CC=c99", "x", NULL }),
                     "y! < : [touch][y]\nx! < in : [c99][-a][-b][-c][-o][x]\n");
}

TEST(json_may_be_fenced_and_have_whole_numbers_with_a_point)
{
    READS("```json\n[{\"outputs\": \"x\", \"retries\": 2.0, \"command\": \"true\"}]\n```\n",
          "x! < : [true]\n");
}

TEST(another_shell_may_be_named)
{
    READS("SHELL := /usr/bin/env bash\nx:\n\ttouch x\n", "x! < : [/usr/bin/env][bash][-c][touch x]\n");
}

TEST(names_stay_text_in_a_command)
{
    g_autoptr(NsWorkflow) workflow =
        ns_workflow_parse("f", "{}.out:\n\t.each 'a b' $$(id)\n\t-false\n\tprintf '[%s]' $@ \"$@\" '{}'\n",
                          &(NsFlowOptions){ 0 }, NULL);
    ck_assert_str_eq((const char *)test_run(ns_workflow_step(workflow, 0)->spec.command).data,
                     "[a b.out][a b.out][a b]");
    ck_assert_str_eq((const char *)test_run(ns_workflow_step(workflow, 1)->spec.command).data,
                     "[$(id).out][$(id).out][$(id)]");
}

TEST(wildcards_and_folders_stand_for_what_is_made_in_unit_order)
{
    test_write("d/10", "stale");
    test_write("d/10.~1~", "older");
    test_write("d/own", "");
    test_write("tool", "");
    READS("d/{unit}:\n\t.range 9-10\n\t./tool {first} {last}\nx: d/*\n\tcat $^\ny: d\n\tls $^\n",
          "d/9 d/10 < tool : [./tool][{first}][{last}]\nx! < d/9 d/10 d/own : [cat][d/9][d/10][d/own]\n"
          "y! < d/9 d/10 d/own : [ls][d]\n");
    READS("d:\n\tmkdir d\nx: d/10\n\tcp $< x\n", "d < : [mkdir][d]\nx! < d : [cp][d/10][x]\n");
}

TEST(what_cannot_run_is_refused_with_its_line)
{
    REFUSES("\na: b\n\ttrue\nb: c\n\ttrue\nc: a\n\ttrue\n",
            "f, line 2: a cycle: a needs b, which needs c, which needs a");
    REFUSES("a: in\n\ttrue\nb: gone\n\ttrue\n", "line 3: the input gone is missing");
    REFUSES("a:\n\ttrue\n./a:\n\ttrue\n", "line 3: a is made by the rule at line 1 too");
    REFUSES("a:\n\t.array 1-2\n\ttrue\n", "line 1: the rule makes a more than once");
    REFUSES("a/b:\n\ttrue\na:\n\ttrue\n", "line 1: a/b lies in a");
    REFUSES("all: b\nb: all\n", "a cycle");
    REFUSES("../a:\n\ttrue\n", "line 1: ../a does not lie inside");
    REFUSES("a:\n\t.range 5\n\ttrue\n", "line 2: .range: '5' is not");
    REFUSES("a{}:\n\t.array 1-999999999999\n\ttrue\n", "at most 1,000,000 steps");
    REFUSES("[{\"command\": \"true\"},\n{\"command\": \"true\", \"imputs\": 1}]",
            "line 2: there is no setting");
    REFUSES("{\"steps\": [\n\n{\"command\" 1}]}", "line 3: this is not valid JSON");
}

TEST(what_only_make_has_is_refused_by_name)
{
    REFUSES("%.o: %.c\n\tcc $<\n", "line 1: a workflow has no pattern rules");
    REFUSES("a: $(wildcard *.c)\n\ttrue\n", "line 1: a workflow has none of make's functions");
    REFUSES("a:\n\ttrue\n\tawk '{print $1}'\n", "line 3: there is no variable '1'");
    REFUSES("include other\n", "line 1: a workflow has no `include`");
    REFUSES("a: | b\n\ttrue\n", "order-only");
    REFUSES("A = $(A)\na:\n\t$(A)\n", "refers to itself");
    REFUSES("a: in\ncp in a\n", "line 2: 'cp in a' is neither a rule");
}

TEST(any_text_is_read_or_refused)
{
    static const char *const pieces[] = { "a",  "b",      "in",     ":",          " ",  "\n", "\n\t", "$",
                                          "(",  ")",      "{",      "}",          "\\", "\"", "=",    "#",
                                          "*",  ".each ", "{unit}", "/",          "[",  "$@", "$<",   ";",
                                          "{}", ",",      ".type",  ".range 1-3", NULL };
    for (unsigned round = 0; round < 3000; round++) {
        const char *text = test_random_text(pieces, 30);
        g_autoptr(GError) error = NULL;
        g_autoptr(NsWorkflow) workflow =
            ns_workflow_parse("f", text, &(NsFlowOptions){ NS_SOURCES_ASSUMED }, &error);
        EXPECT(workflow ? !error : error->code == NS_ERROR_USAGE, "%s", text);
    }
}
