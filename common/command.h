/* From a step's command and one subtask to the words that are run. */
#pragma once

#include "common/job.h"

typedef struct {
    uint64_t first, count; /* units, from 0 */
    NsTexts values;        /* of the one unit; a range has none */
} NsSubtask;

/* Replaces the content of `words` with the program and its arguments, as NsTexts. False, for every subtask
 * alike, if the command is shell code that has a placeholder in a here-document with a quoted delimiter. */
bool ns_command_expand(const NsStepSpec *step, const NsSubtask *subtask, GString *words);

/* Whether the word holds a placeholder of the step's kind. */
bool ns_command_word_varies(const NsStepSpec *step, const char *word);

/* The same two for a path, such as one of --in or --out, in which a range also has {unit}: the subtask's
 * first. In a `pattern`, values are escaped so that they match only themselves. */
void ns_command_expand_path(const NsStepSpec *step, const NsSubtask *subtask, const char *path, bool pattern,
                            GString *expanded);
bool ns_command_path_varies(const NsStepSpec *step, const char *path);

/* Whether a path of a range stands for one path a unit. */
bool ns_command_path_has_unit(const NsStepSpec *step, const char *path);

/* Adds to `names` each text in braces that could be the name of a placeholder, as a new string. */
void ns_command_find_braces(const char *word, GPtrArray *names);
