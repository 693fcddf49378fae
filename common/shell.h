/* Builds a shell command from the user's code and from values that must stay text.
 *
 * A value never becomes part of the code. It is assigned to a variable first, and the code refers to the
 * variable, so no value can run as a command however the code quotes it. */
#pragma once

#include "common/bytes.h"

typedef struct NsShell NsShell;

NsShell *ns_shell_new(void);
void ns_shell_free(NsShell *shell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsShell, ns_shell_free)

void ns_shell_add_code(NsShell *shell, const char *code, size_t length);
void ns_shell_add_value(NsShell *shell, const char *value);

/* Appends the shell and its arguments to `words`, as NsTexts. False if a value stands where the shell would
 * not expand it: in a here-document with a quoted delimiter. */
bool ns_shell_finish(const NsShell *shell, GString *words);
