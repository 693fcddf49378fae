/* A workflow as it is written, before its files are matched. Shared by the files of this folder only. */
#pragma once

#include "common/command.h"
#include "common/flow/workflow.h"

#define WORD_BREAKS " \t\n<>|;&()`='\"" /* what ends the name of a file in shell code */

typedef struct {
    const char *text;
    uint32_t line;
} Line;

/* A type or a size, for one output or for all. */
typedef struct {
    const char *output; /* or NULL */
    uint32_t line;
    bool is_size;
    uint64_t value;
} Remark;

typedef struct {
    uint32_t line;
    NsTexts outputs, inputs;
    GArray *commands; /* Line; NULL if it only names files */
    enum {
        AS_IN_MAKE,
        AS_SHELL, /* a dollar sign is the shell's */
        AS_WORDS
    } form;
    NsStepSpec spec; /* an array has its shape, and a list of values is NS_STEP_LINES */
    NsTexts values;
    bool keep, always;
    GArray *remarks; /* or NULL */
} Rule;

typedef struct {
    const char *path;
    const NsFlowOptions *options;
    NsWorkflow *workflow; /* owns every text */
    GArray *all;          /* Rule */
    GHashTable *variables, *overridden, *phony;
    GPtrArray *goals;
    GHashTable *open; /* by address: the inputs whose wildcards only the shell can match */
} Rules;

/* rules.c */
Rules rules_new(const char *path, const NsFlowOptions *options);
void rules_clear(Rules *rules);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rules, rules_clear)
size_t rules_blank_length(const char *text); /* of the spaces and the lines of remarks that it starts with */
bool rules_take_arguments(Rules *rules, GError **error);
const char *rules_keep(const Rules *rules, const char *text);
NsTexts rules_keep_texts(const Rules *rules, const GString *texts);
Rule *rules_add(Rules *rules, uint32_t line); /* valid until the next */
void rules_add_command(Rules *rules, Rule *rule, const char *text, uint32_t line);
bool rules_set(Rules *rules, Rule *rule, const char *name, NsTexts words, uint32_t line, GError **error);

/* makefile.c and json.c */
bool rules_read_makefile(Rules *rules, const char *text, GError **error);
bool rules_read_json(Rules *rules, const char *text, GError **error);

/* expand.c */

/* One step of a rule. */
typedef struct {
    const Rule *rule;
    NsSubtask subtask;       /* its place and value in an array */
    const char *output;      /* $@ */
    const GPtrArray *inputs; /* $^ */
} Instance;

size_t expand_name_length(const char *text); /* of the variable's name that it starts with */
bool expand_variables(const Rules *rules, const char *text, uint32_t line, GString *out, GError **error);
bool expand_command(const Rules *rules, const Instance *instance, GString *words, GError **error);

/* Where the files come from: drafts.c */

typedef struct {
    const Rule *rule;
    NsSubtask subtask;
    uint32_t first_made, made;
    GPtrArray *more;  /* Line: inputs that rules with no command give it; or NULL */
    GArray *needs;    /* Need, once it has been reached */
    GPtrArray *named; /* the same, as its command knows them */
    uint32_t listed;  /* how many of its needs its rule lists; the rest are implied */
    enum {
        UNSEEN,
        ENTERED,
        PLACED
    } visit;
    bool wanted; /* its inputs are what the user asks for */
} Draft;

typedef struct {
    const char *path;
    uint32_t draft; /* NS_NO_STEP for a source */
    uint64_t unit;
    uint32_t output; /* among those of its rule */
    uint32_t order;
    bool phony, read, wanted;
    bool spelt;    /* some rule lists it by its name */
    uint32_t file; /* in the workflow, once it has been placed */
    uint32_t seen; /* by the latest draft to need it, from 1 */
} Known;

typedef struct {
    Known *known;
    uint64_t unit;
    bool implied; /* by its command */
} Need;

typedef struct {
    Rules *rules;
    GArray *drafts;
    GPtrArray *known;    /* Known: what the drafts make, and then sources */
    GHashTable *by_path; /* Known */
    GHashTable *groups;  /* a name that only stands for others -> GPtrArray of Line */
    GHashTable *mentions,
        *filled;       /* for mentions.c: what words stand for; the folders that rules write into */
    GPtrArray *found;  /* paths here that .each has matched */
    GHashTable *left;  /* those of them that an earlier run has left */
    GPtrArray *sorted; /* Known: what is made, by path */
    uint32_t made;
    uint64_t needs;
} Drafts;

bool drafts_make(Drafts *drafts, Rules *rules, GError **error);
void drafts_clear(Drafts *drafts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Drafts, drafts_clear)
Known *drafts_add_known(Drafts *drafts, const char *path, uint32_t draft);
/* The path as the workflow knows it, or NULL. It is valid until `scratch` changes. */
const char *drafts_path(const Drafts *drafts, const Draft *draft, const char *word, uint64_t unit,
                        GString *scratch, GError **error);
Known *drafts_maker_above(const Drafts *drafts, const char *path); /* of a folder that holds it */

bool drafts_is_made(const Drafts *drafts, const char *path); /* or lies in what is, or is a backup of it */
/* Refuses a source that a wildcard or a folder has brought, if it seems to be an output of a former run. */
bool drafts_check_strays(const Drafts *drafts, const Draft *draft, GError **error);

/* inputs.c */
bool inputs_are_here(const Drafts *drafts); /* and not in a job */
void inputs_match(Drafts *drafts, const char *pattern, uint32_t except, GPtrArray *paths);
bool inputs_resolve(Drafts *drafts, Draft *draft, GError **error);
Known *inputs_find_source(Drafts *drafts, const char *path); /* or, in a job, a folder above it; or NULL */
bool inputs_check_count(const Drafts *drafts, uint32_t line, GError **error);
/* Once the steps that it needs are placed, a draft is closed, and may then be given files that exist. */
void inputs_close(Drafts *drafts, Draft *draft);
void inputs_imply(Drafts *drafts, Draft *draft, const char *path);

/* mentions.c */
void mentions_add(Drafts *drafts, Draft *draft, NsTexts words);

/* build.c */
NsWorkflow *rules_build(Rules *rules, GError **error);
