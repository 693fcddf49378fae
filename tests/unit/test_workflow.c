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

/* The inputs of the last step. */
static const char *inputs_of(const char *text)
{
    g_auto(GStrv) steps =
        g_regex_split_simple("^[^<\n]*< ?(.*?) ?: .*$", read_with(text, NULL), G_REGEX_MULTILINE, 0);
    EXPECT(g_strv_length(steps) > 2, "%s", *steps);
    return test_keep(g_strdup(steps[g_strv_length(steps) - 2]));
}

#define GETS(text, wanted) ck_assert_str_eq(inputs_of(text), wanted)

TEST(a_step_gets_the_sources_that_its_command_names)
{
    test_write("data/a.txt", "");
    test_write("data/b.txt", "");
    test_write("my file", "");
    test_write("cat/x", "");
    GETS("o:\n\tcat data/*.txt | wc > o\n", "data/a.txt data/b.txt");
    GETS("o:\n\tfind ./data/ | cat > o\n", "data");
    GETS("o:\n\tcat data/$$NS_FIRST.txt $$PWD/in | wc > o\n", "data in");
    GETS("o:\n\tcat 'my file'|wc > o\n", "my file");
    GETS("o:\n\tcat my\\ file > o\n", "my file");
    GETS("[{\"command\": [\"wc\", \"my file\", \"i*\"]}]", "my file");
    GETS("o:\n\tgrep 'i*' $$((2 * 3)) > o\n", "");
    GETS("o: data/b.txt\n\tcat data/*.txt; ls data\n", "data/b.txt");
    GETS("o: data\n\tcat data/*.txt\n", "data");
}

TEST(a_step_gets_what_its_scripts_name)
{
    test_write("bin/outer", "#!/bin/sh\n# notes\n\"$(dirname $0)/inner\" data | sort\n");
    test_write("bin/inner", "#!/bin/sh\ncat in data/*; bin/outer\n");
    test_write("data/a", "notes");
    test_write("notes", "");
    GETS("o:\n\tbin/outer > o\n", "bin/outer bin/inner in data/a");
}

TEST(a_step_gets_what_it_names_of_what_other_rules_have_made_before)
{
    READS("a:\n\ttouch a b\nb:\n\tcp a b\n", "a! < : [touch][a][b]\nb! < a : [cp][a][b]\n");
    GETS("d/{}:\n\t.array 1-2\n\ttouch $@\no:\n\tcat d/* | wc > o\n", "d/1 d/2");
    GETS("d/{}:\n\t.array 1-2\n\ttouch $@\no:\n\tls d | wc > o\n", "d/1 d/2");
    GETS("d:\n\tmkdir d\no:\n\tcat d/x | wc > o\n", "d");
    GETS("d/1:\n\ttouch $@\nd/2:\n\tmkdir -p d; rm -f d/*; touch $@\n", "");
    GETS("{}:\n\t.array 1-2\n\tsleep 1; touch $@\n", "");
}

TEST(what_a_run_has_returned_does_not_change_the_next)
{
    const char *text = "{.}.s.txt: {}\n\t.each *.txt\n\t.keep\n\tcp $< $@\nsum.txt: *.s.txt\n\tcat $^\n";
    test_write("a.txt", "");
    const char *first = read_with(text, NULL);
    test_write("a.s.txt", "");
    test_write("sum.txt", "");
    READS(text, first);
}

TEST(an_output_of_a_step_that_is_gone_is_not_taken_for_a_source)
{
    test_write("p3", "");
    test_write("c/old.n", "");
    test_write("own.png", "");
    REFUSES("p{}:\n\t.array 1-2\n\ttrue\ns: p*\n\ttrue\n", "line 4: p3 would be an input");
    REFUSES("c/{}.n:\n\t.each a b\n\ttrue\ns: c\n\ttrue\n", "line 4: c/old.n would be an input");
    GETS("p{}:\n\t.array 1-2\n\ttrue\ns: p* p3\n\ttrue\n", "p1 p2 p3");
    GETS("{}.png:\n\t.each a\n\ttrue\ns: *.png\n\ttrue\n", "a.png own.png");
}

TEST(a_name_never_becomes_an_option)
{
    READS("-r:\n\ttouch $@\n", "-r! < : [touch][./-r]\n");
}

TEST(a_wildcard_in_a_made_folder_is_matched_in_the_sandbox)
{
    test_write("a d/1.x", "");
    test_write("a d/2.x", "");
    ck_assert_int_eq(chdir(test_path("")), 0);
    g_autoptr(NsWorkflow) workflow = ns_workflow_parse(
        "f", "'a d':\n\ttrue\no: 'a d/[1-3].*'\n\tprintf '<%s>' $^\n", &(NsFlowOptions){ 0 }, NULL);
    ck_assert_str_eq((const char *)test_run(ns_workflow_step(workflow, 1)->spec.command).data,
                     "<a d/1.x><a d/2.x>");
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
    REFUSES("a: .\n\ttrue\n", "line 1: . is the whole submit folder");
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
