/* The inputs that a command names, but its rule does not list. Under make it would find them in the folder;
 * in a sandbox, a pipe would go on without them and give a wrong result. */
#include "common/files.h"
#include "common/flow/rules.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_SCRIPT (1U << 20) /* bytes */

/* What a word stands for. */
typedef struct {
    enum {
        NOTHING,
        A_FILE,
        A_FOLDER,
        A_PATTERN
    } kind;
    GPtrArray *within; /* Mention, once it is known: a pattern's matches, or what a script names */
    const Draft *followed;
    char path[];
} Mention;

typedef struct {
    Drafts *drafts;
    const char *home;    /* of a script: its folder. NULL in a command. */
    GPtrArray *mentions; /* what has been found */
    GString *word;
} Scan;

typedef struct {
    Drafts *drafts;
    Draft *draft;
    GPtrArray *listed;   /* the paths of its rule's inputs and outputs, or NULL until they are needed */
    GHashTable *folders; /* above those */
} Follower;

static void free_mention(void *data)
{
    Mention *mention = data;
    g_clear_pointer(&mention->within, g_ptr_array_unref);
    g_free(mention);
}

static void add_folders_above(GHashTable *folders, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        g_hash_table_add(folders, g_strndup(path, (gsize)(slash - path)));
}

static void prepare(Drafts *drafts)
{
    drafts->mentions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_mention);
    drafts->filled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < drafts->made; i++) {
        const Known *known = g_ptr_array_index(drafts->known, i);
        if (!known->phony)
            add_folders_above(drafts->filled, known->path);
    }
}

static void classify(Drafts *drafts, Mention *mention)
{
    bool is_here = inputs_are_here(drafts);
    const char *path = mention->path;
    struct stat status;
    if (g_hash_table_contains(drafts->filled, path))
        mention->kind = A_FOLDER;
    else if (drafts_is_made(drafts, path) || (!is_here && inputs_find_source(drafts, path)))
        mention->kind = A_FILE;
    else if (is_here && stat(path, &status) == 0)
        mention->kind = S_ISREG(status.st_mode) ? A_FILE : S_ISDIR(status.st_mode) ? A_FOLDER : NOTHING;
    else if (strpbrk(path, "*?[") && path[strspn(path, "*?[]")]) /* a lone star is more often arithmetic */
        mention->kind = A_PATTERN;
}

static Mention *look_up(Drafts *drafts, const char *path)
{
    Mention *mention = g_hash_table_lookup(drafts->mentions, path);
    if (mention)
        return mention;
    mention = g_malloc0(sizeof *mention + strlen(path) + 1);
    memcpy(mention->path, path, strlen(path) + 1);
    g_hash_table_insert(drafts->mentions, mention->path, mention);
    classify(drafts, mention);
    return mention;
}

/* From text to mentions */

typedef enum {
    AS_FILE = 1U << A_FILE,
    AS_FOLDER = 1U << A_FOLDER,
    AS_PATTERN = 1U << A_PATTERN,
} Readings;

static void try_path(Scan *scan, const char *path, Readings readings)
{
    g_autofree char *inside = ns_path_is_inside(path) ? NULL : ns_path_within(NULL, path);
    Mention *mention = ns_path_is_inside(inside ? inside : path) && strlen(path) < PATH_MAX
                           ? look_up(scan->drafts, inside ? inside : path)
                           : NULL;
    if (mention && readings & 1U << mention->kind)
        g_ptr_array_add(scan->mentions, mention);
}

/* Of a path that is built at run time, its fixed end may lie beside the script, as in "$here/tool", or its
 * fixed start may be a folder, as in "data/$name". */
static void try_word(Scan *scan, Readings readings)
{
    char *word = scan->word->str;
    const char *slash = strchr(word, '/');
    if (scan->home && !slash) /* a script has many words that only happen to be the names of folders */
        readings &= ~(unsigned)AS_FOLDER;
    try_path(scan, word, readings);
    if (slash && strchr("$/", *word)) {
        g_autofree char *beside = g_strconcat(scan->home ? scan->home : ".", slash, NULL);
        try_path(scan, beside, AS_FILE);
    }
    char *varying = strpbrk(word, "${");
    char *end = varying ? memrchr(word, '/', (size_t)(varying - word)) : NULL;
    if (end) {
        *end = '\0';
        try_path(scan, word, AS_FOLDER);
    }
}

static const char *take_word(const char *at, GString *word)
{
    for (g_string_truncate(word, 0); *at && !strchr(WORD_BREAKS, *at); at++) {
        at += *at == '\\' && at[1] && at[1] != '\n';
        g_string_append_c(word, *at);
    }
    return at;
}

/* Outside code, a word is text, as it is in quotes. */
static void scan_text(Scan *scan, const char *text, bool is_code, bool is_program)
{
    const char *quote_end = NULL;
    for (const char *at = text; *at;) {
        if (!strchr(WORD_BREAKS, *at)) {
            bool is_quoted = !is_code || (quote_end && at < quote_end);
            at = take_word(at, scan->word);
            try_word(scan, AS_FILE | (is_program ? 0 : AS_FOLDER) | (is_quoted ? 0 : AS_PATTERN));
            is_program = false;
            continue;
        }
        if (strchr("\"'", *at) && (!quote_end || at > quote_end)) {
            size_t length = strcspn(at + 1, *at == '"' ? "\"\n" : "'\n");
            quote_end = at + 1 + length;
            g_string_append_len(g_string_truncate(scan->word, 0), at + 1, (gssize)length);
            if (strpbrk(scan->word->str, WORD_BREAKS))
                try_word(scan, AS_FILE | AS_FOLDER);
        }
        is_program |= strchr("\n|;&(`", *at) && !(quote_end && at < quote_end);
        at++;
    }
}

static char *read_script(const char *path)
{
    char start[2];
    struct stat status;
    char *text = NULL;
    g_auto(NsFd) fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && read(fd, start, sizeof start) == sizeof start && memcmp(start, "#!", sizeof start) == 0 &&
        fstat(fd, &status) == 0 && status.st_size <= LARGEST_SCRIPT)
        g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static void scan_script(Drafts *drafts, Mention *script)
{
    bool is_here = inputs_are_here(drafts) && !drafts_is_made(drafts, script->path);
    g_autofree char *text = is_here ? read_script(script->path) : NULL;
    if (!text)
        return;
    g_autofree char *home = g_path_get_dirname(script->path);
    g_autoptr(GString) word = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    for (char **line = lines; *line; line++)
        if (*g_strchug(*line) != '#')
            scan_text(&(Scan){ drafts, home, script->within, word }, *line, true, true);
}

static void match(Drafts *drafts, Mention *pattern)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    inputs_match(drafts, pattern->path, NS_NO_STEP, paths);
    for (guint i = 0; i < paths->len; i++)
        try_path(&(Scan){ drafts, .mentions = pattern->within }, g_ptr_array_index(paths, i),
                 AS_FILE | AS_FOLDER);
}

/* From mentions to inputs */

static void clear_follower(Follower *follower)
{
    g_clear_pointer(&follower->listed, g_ptr_array_unref);
    g_clear_pointer(&follower->folders, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Follower, clear_follower)

static void list_paths(Follower *follower)
{
    const Draft *draft = follower->draft;
    follower->listed = g_ptr_array_new();
    follower->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < draft->made + draft->listed; i++) {
        const Known *known = i < draft->made
                                 ? g_ptr_array_index(follower->drafts->known, draft->first_made + i)
                                 : g_array_index(draft->needs, Need, i - draft->made).known;
        g_ptr_array_add(follower->listed, (char *)known->path);
        add_folders_above(follower->folders, known->path);
    }
}

/* A rule that lists some files of a folder or a pattern has said which of them it means. */
static bool is_narrowed(Follower *follower, const Mention *mention)
{
    if (!follower->listed)
        list_paths(follower);
    for (guint i = 0; mention->kind == A_PATTERN && i < follower->listed->len; i++)
        if (fnmatch(mention->path, g_ptr_array_index(follower->listed, i), FNM_PATHNAME | FNM_LEADING_DIR) ==
            0)
            return true;
    return g_hash_table_contains(follower->folders, mention->path);
}

/* Adds those that it leads to. */
static void follow(Follower *follower, Mention *mention, GPtrArray *mentions)
{
    if (mention->followed == follower->draft)
        return;
    mention->followed = follower->draft;
    if (mention->kind != A_FILE && is_narrowed(follower, mention))
        return;
    if (mention->kind != A_PATTERN)
        inputs_imply(follower->drafts, follower->draft, mention->path);
    if (mention->kind != A_FOLDER && !mention->within) {
        mention->within = g_ptr_array_new();
        (mention->kind == A_FILE ? scan_script : match)(follower->drafts, mention);
    }
    if (mention->within)
        g_ptr_array_extend(mentions, mention->within, NULL, NULL);
}

void mentions_add(Drafts *drafts, Draft *draft, NsTexts words)
{
    g_autoptr(GPtrArray) mentions = g_ptr_array_new();
    g_autoptr(GString) scratch = g_string_new(NULL);
    Scan scan = { drafts, NULL, mentions, scratch };
    const char *before = NULL;
    if (!drafts->mentions)
        prepare(drafts);
    NS_FOR_EACH_TEXT (word, words) {
        bool is_code = before && g_str_equal(before, "-c");
        if (!is_code && strpbrk(word, WORD_BREAKS))
            try_path(&scan, word, AS_FILE | AS_FOLDER);
        scan_text(&scan, word, is_code, is_code || !before);
        before = word;
    }
    g_auto(Follower) follower = { drafts, draft };
    inputs_close(drafts, draft);
    for (guint i = 0; i < mentions->len; i++)
        follow(&follower, g_ptr_array_index(mentions, i), mentions);
}
