#include "common/shell.h"

/* What the code has opened and not closed is kept as a stack of these, and of the quote characters. */
#define PARENTHESIS '('
#define ARITHMETIC '+'
#define COMMENT '#'
#define CASE 'c' /* its patterns close parentheses that were never opened */
#define HERE_DOCUMENT '<'

struct NsShell {
    GString *assignments, *code;
    GString *open;
    GString *delimiter; /* of a here-document that is announced or open */
    size_t scanned;
    unsigned values;
    bool literal; /* that here-document's delimiter is quoted, so nothing in it is expanded */
    bool misplaced;
};

NsShell *ns_shell_new(void)
{
    NsShell *shell = g_new0(NsShell, 1);
    shell->assignments = g_string_new(NULL);
    shell->code = g_string_new(NULL);
    shell->open = g_string_new(NULL);
    shell->delimiter = g_string_new(NULL);
    return shell;
}

void ns_shell_free(NsShell *shell)
{
    g_string_free(shell->assignments, TRUE);
    g_string_free(shell->code, TRUE);
    g_string_free(shell->open, TRUE);
    g_string_free(shell->delimiter, TRUE);
    g_free(shell);
}

static char innermost(const NsShell *shell)
{
    return shell->open->str[MAX(shell->open->len, 1) - 1];
}

/* These two return how many characters they were told to pass. */
static size_t push(NsShell *shell, char context, size_t length)
{
    g_string_append_c(shell->open, context);
    return length;
}

static size_t pop(NsShell *shell, size_t length)
{
    g_string_truncate(shell->open, shell->open->len - 1);
    return length;
}

static size_t scan_delimiter(NsShell *shell, const char *at)
{
    size_t length = 2 + strspn(at + 2, "- \t");
    g_string_truncate(shell->delimiter, 0);
    for (; at[length] && !strchr(" \t\n;|&<>()", at[length]); length++)
        if (!strchr("'\"\\", at[length]))
            g_string_append_c(shell->delimiter, at[length]);
    shell->literal = strcspn(at, "'\"\\") < length;
    return length;
}

static size_t scan_here_document(NsShell *shell, const char *at)
{
    if (*at != '\n')
        return 1;
    const char *line = at + 1 + strspn(at + 1, "\t");
    if (!g_str_has_prefix(line, shell->delimiter->str) || line[shell->delimiter->len] != '\n')
        return 1;
    size_t length = (size_t)(line - at) + shell->delimiter->len;
    g_string_truncate(shell->delimiter, 0);
    return pop(shell, length);
}

static bool is_keyword(const NsShell *shell, const char *at, const char *word)
{
    if (!g_str_has_prefix(at, word) || !strchr(" \t\n;)&|", at[strlen(word)]) ||
        (at > shell->code->str && !strchr(" \t\n;(&|", at[-1])))
        return false;
    while (at > shell->code->str && strchr(" \t", at[-1]))
        at--;
    g_autofree char *before = g_strndup(MAX(at - 4, shell->code->str), (gsize)MIN(at - shell->code->str, 4));
    return !*before || strchr("\n;(){&|`", at[-1]) || g_str_has_suffix(before, "do") ||
           g_str_has_suffix(before, "then") || g_str_has_suffix(before, "else");
}

static size_t scan_command(NsShell *shell, const char *at)
{
    if (*at == '\'' || *at == '"' || *at == '(')
        return push(shell, *at, 1);
    if (*at == ')' && innermost(shell) == PARENTHESIS)
        return pop(shell, 1);
    if (is_keyword(shell, at, "case"))
        return push(shell, CASE, 1);
    if (innermost(shell) == CASE && is_keyword(shell, at, "esac"))
        return pop(shell, 1);
    if (*at == '#' && (at == shell->code->str || strchr(" \t\n;|&(", at[-1])))
        return push(shell, COMMENT, 1);
    if (g_str_has_prefix(at, "<<") && !strchr(shell->open->str, ARITHMETIC))
        return scan_delimiter(shell, at);
    if (*at == '\n' && shell->delimiter->len)
        return push(shell, HERE_DOCUMENT, 0);
    return 1;
}

/* Follows one token of the code and returns its length. */
static size_t scan(NsShell *shell, const char *at)
{
    char context = innermost(shell);
    if (context == '\'')
        return *at == '\'' ? pop(shell, 1) : 1;
    if (context == COMMENT)
        return *at == '\n' ? pop(shell, 0) : 1;
    if (context == HERE_DOCUMENT && shell->literal)
        return scan_here_document(shell, at);
    if (*at == '\\' && at[1])
        return 2;
    if (g_str_has_prefix(at, "$(("))
        return push(shell, ARITHMETIC, 3);
    if (g_str_has_prefix(at, "$("))
        return push(shell, PARENTHESIS, 2);
    if (*at == '`')
        return context == '`' ? pop(shell, 1) : push(shell, '`', 1);
    if (context == ARITHMETIC && g_str_has_prefix(at, "))"))
        return pop(shell, 2);
    if (context == '"')
        return *at == '"' ? pop(shell, 1) : 1;
    return context == HERE_DOCUMENT ? scan_here_document(shell, at) : scan_command(shell, at);
}

void ns_shell_add_code(NsShell *shell, const char *code, size_t length)
{
    g_string_append_len(shell->code, code, (gssize)length);
}

void ns_shell_add_value(NsShell *shell, const char *value)
{
    while (shell->scanned < shell->code->len)
        shell->scanned += scan(shell, shell->code->str + shell->scanned);
    char context = innermost(shell);
    shell->misplaced |= context == HERE_DOCUMENT && shell->literal;
    const char *quote = "\"";
    if (context == '"' || context == HERE_DOCUMENT || strchr(shell->open->str, ARITHMETIC))
        quote = "";
    const char *outer = context == '\'' ? "'" : "";
    g_autofree char *quoted = g_shell_quote(value);
    g_string_append_printf(shell->assignments, "ns_%u=%s; ", ++shell->values, quoted);
    g_string_append_printf(shell->code, "%s%s${ns_%u}%s%s", outer, quote, shell->values, quote, outer);
    shell->scanned = shell->code->len;
}

bool ns_shell_finish(const NsShell *shell, GString *words)
{
    ns_texts_add(words, "/bin/sh");
    ns_texts_add(words, "-c");
    g_string_append(words, shell->assignments->str);
    ns_texts_add(words, shell->code->str);
    return !shell->misplaced;
}
