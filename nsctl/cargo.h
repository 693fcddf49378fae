/* What a sandboxed job ships: its program, its --in paths, and the arguments that name files or folders under
 * the submit folder. */
#pragma once

#include "common/job.h"
#include "nsctl/program.h"

typedef struct {
    char *pattern; /* with placeholders */
    bool declared; /* by --in, so it must exist; an argument need not be a path at all */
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

/* Adds to `paths` what a word stands for. One that is `declared` must exist, and may be a wildcard pattern.
 */
bool ns_cargo_resolve(const NsCargo *cargo, const char *word, bool declared, GPtrArray *paths,
                      GError **error);

/* Whether the path, or a folder above it, is among those that all units get. */
bool ns_cargo_covers(const NsCargo *cargo, const char *path);

/* The keys of one of its sets, sorted. They stay the set's. */
GPtrArray *ns_cargo_list(GHashTable *set);
