/* What a sandboxed job ships: its program, its --in paths, and the arguments that name files or folders under
 * the submit folder. */
#pragma once

#include "common/job.h"
#include "nsctl/program.h"

typedef enum {
    NS_WORD_ARGUMENT, /* need not be a path at all */
    NS_WORD_SHELL,    /* the same, and may have wildcards */
    NS_WORD_DECLARED, /* by --in: may have wildcards, and must exist */
} NsWordKind;

typedef struct {
    char *pattern; /* with placeholders */
    NsWordKind kind;
} NsUnitPath;

typedef struct {
    const char *folder;
    NsProgram program;
    bool program_varies;
    GHashTable *paths;   /* that all units need, from the submit folder on; "" is all of it */
    GHashTable *folders; /* that exist here and that outputs seem meant for; they are shipped empty */
    GArray *unit_paths;
} NsCargo;

/* Reads the step's command, columns, outputs and checkpoint. Where the command or the table of values names
 * something by its absolute path, they are changed to name the sandbox's copy. */
NsCargo *ns_cargo_new(const char *folder, const NsStepSpec *step, char *const *inputs, GString *command,
                      GString *table, GError **error);
void ns_cargo_free(NsCargo *cargo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsCargo, ns_cargo_free)

/* Adds to `paths` what a word stands for. */
bool ns_cargo_resolve(const NsCargo *cargo, const char *word, NsWordKind kind, GPtrArray *paths,
                      GError **error);

/* The deepest folder that exists here and that the fixed start of the word leads through, as a new string; or
 * NULL. */
char *ns_cargo_folder_of(const NsCargo *cargo, const char *word);

/* Whether the path, or a folder above it, is among those that all units get. */
bool ns_cargo_covers(const NsCargo *cargo, const char *path);

/* The keys of one of its sets, sorted. They stay the set's. */
GPtrArray *ns_cargo_list(GHashTable *set);
