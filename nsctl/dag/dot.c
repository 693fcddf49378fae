/* Graphviz DOT, as SimGrid and DAGGEN use it: a node's `size` is flop, and an edge's is bytes. `root` and
 * `end` stand for the head, if they have no work and nothing comes before the first or after the second. */
#include "common/quote.h"
#include "common/text.h"
#include "nsctl/dag/format.h"

#include <math.h>

#define DEEPEST 64 /* subgraphs within each other */

enum {
    END = 0,
    WORD = 256,
    QUOTED,
    ARROW,
    UNCLOSED
}; /* any other token is its character */

typedef struct {
    char *name;
    size_t line;
    double size; /* NaN until stated */
    bool has_parent, has_child;
    uint32_t task;
} Node;

typedef struct {
    Node *from, *to;
    double size;
} Edge;

/* The sizes of what states none. */
typedef struct {
    double node, edge;
} Defaults;

typedef struct {
    const char *at;
    GString *text; /* of the token */
    size_t line;
    int token;
    NsDag *dag;
    GError **error;
    GHashTable *by_name;
    GPtrArray *nodes;
    GArray *edges;
    GPtrArray *named; /* each mention of a node */
    unsigned depth;
} Parser;

static void move_to(Parser *parser, const char *end)
{
    for (; parser->at < end; parser->at++)
        parser->line += *parser->at == '\n' || (*parser->at == '\r' && parser->at[1] != '\n');
}

static void skip_blanks(Parser *parser)
{
    for (const char *end;; move_to(parser, end)) {
        const char *at = parser->at;
        if (g_ascii_isspace(*at))
            end = at + 1;
        else if (*at == '#' || (*at == '/' && at[1] == '/'))
            ns_line_length(at, &end);
        else if (*at == '/' && at[1] == '*' && (end = strstr(at + 2, "*/")))
            end += 2;
        else
            return;
    }
}

/* A string in quotes, or HTML in angle brackets. */
static int scan_quoted(Parser *parser)
{
    bool html = *parser->at == '<';
    const char *end = parser->at + 1;
    for (int open = 1; *end && (open += html ? (*end == '<') - (*end == '>') : -(*end == '"')); end++) {
        end += !html && *end == '\\' && (end[1] == '"' || end[1] == '\\');
        g_string_append_c(parser->text, *end);
    }
    if (!*end)
        return UNCLOSED;
    move_to(parser, end + 1);
    return QUOTED;
}

/* An exponent's sign is taken in too, though DOT wants quotes around it. */
static bool continues_word(const Parser *parser)
{
    char next = *parser->at;
    if (next == '-' || next == '+')
        return g_ascii_isdigit(parser->at[1]) || parser->at[1] == '.';
    return g_ascii_isalnum(next) || next == '_' || next == '.' || (guchar)next >= 128;
}

static void scan(Parser *parser)
{
    skip_blanks(parser);
    g_string_truncate(parser->text, 0);
    if (*parser->at == '"' || *parser->at == '<') {
        parser->token = scan_quoted(parser);
    } else if (continues_word(parser)) {
        for (parser->token = WORD; continues_word(parser); parser->at++)
            g_string_append_c(parser->text, *parser->at);
    } else {
        parser->token = g_str_has_prefix(parser->at, "->") ? ARROW : *parser->at;
        g_string_append_len(parser->text, parser->at, parser->token == ARROW ? 2 : parser->token != END);
        parser->at += parser->text->len;
    }
}

static bool take(Parser *parser, int token)
{
    bool found = parser->token == token;
    if (found)
        scan(parser);
    return found;
}

static bool take_keyword(Parser *parser, const char *keyword)
{
    return !g_ascii_strcasecmp(parser->text->str, keyword) && take(parser, WORD);
}

static bool is_name(const Parser *parser)
{
    return parser->token == WORD || parser->token == QUOTED;
}

static bool skip_name(Parser *parser)
{
    return is_name(parser) && take(parser, parser->token);
}

static bool expected(const Parser *parser, const char *what)
{
    g_autofree char *found = parser->token == END        ? g_strdup("the end of the file")
                             : parser->token == UNCLOSED ? g_strdup("a quote that is not closed")
                                                         : ns_quote(parser->text->str);
    return dag_fail(parser->dag, parser->line, parser->error, "expected %s, but found %s", what, found);
}

static bool read_attribute(Parser *parser, double *size)
{
    bool is_size = !g_ascii_strcasecmp(parser->text->str, "size");
    if (!skip_name(parser))
        return expected(parser, "an attribute or ']'");
    if (!take(parser, '='))
        return expected(parser, "'='");
    if (!is_name(parser))
        return expected(parser, "a value");
    if (is_size && size &&
        !dag_number(parser->dag, parser->line, "size", parser->text->str, size, parser->error))
        return false;
    scan(parser);
    if (!take(parser, ','))
        take(parser, ';');
    return true;
}

/* Sets *size if they state one. A graph's own size is that of its picture, so it passes NULL. */
static bool read_attributes(Parser *parser, double *size)
{
    while (take(parser, '['))
        while (!take(parser, ']'))
            if (!read_attribute(parser, size))
                return false;
    return true;
}

static bool is_assignment(const Parser *parser)
{
    Parser ahead = *parser;
    skip_blanks(&ahead);
    return is_name(parser) && *ahead.at == '=';
}

static bool read_node(Parser *parser, Defaults defaults)
{
    if (!is_name(parser))
        return expected(parser, "a node or '}'");
    Node *node = g_hash_table_lookup(parser->by_name, parser->text->str);
    if (!node) {
        node = g_new(Node, 1);
        *node = (Node){ g_strdup(parser->text->str), parser->line, defaults.node };
        g_ptr_array_add(parser->nodes, node);
        g_hash_table_insert(parser->by_name, node->name, node);
    }
    g_ptr_array_add(parser->named, node);
    scan(parser);
    while (take(parser, ':'))
        skip_name(parser);
    return true;
}

static void join(Parser *parser, guint from, guint to)
{
    for (guint i = from; i < to; i++)
        for (guint j = to; j < parser->named->len; j++) {
            Edge edge = { g_ptr_array_index(parser->named, i), g_ptr_array_index(parser->named, j) };
            edge.from->has_child = edge.to->has_parent = true;
            g_array_append_val(parser->edges, edge);
        }
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than DEEPEST */
static bool read_block(Parser *parser, Defaults defaults);

static bool read_operand(Parser *parser, Defaults defaults)
{
    if (take_keyword(parser, "subgraph"))
        skip_name(parser);
    return parser->token == '{' ? read_block(parser, defaults) : read_node(parser, defaults);
}

/* A node, a subgraph, or edges between such. */
static bool read_chain(Parser *parser, Defaults defaults)
{
    g_autoptr(GArray) joined = g_array_new(FALSE, FALSE, sizeof(guint));
    guint from = parser->named->len;
    if (!read_operand(parser, defaults))
        return false;
    if (g_str_has_prefix(parser->at, "-") && parser->token == '-')
        return dag_fail(parser->dag, parser->line, parser->error,
                        "an edge needs a direction: write -> in a digraph");
    if (parser->token != ARROW)
        return parser->named->len != from + 1 ||
               read_attributes(parser, &((Node *)g_ptr_array_index(parser->named, from))->size);
    for (guint to; take(parser, ARROW); from = to) {
        to = parser->named->len;
        if (!read_operand(parser, defaults))
            return false;
        guint edge = parser->edges->len;
        for (join(parser, from, to); edge < parser->edges->len; edge++)
            g_array_append_val(joined, edge);
    }
    bool read = read_attributes(parser, &defaults.edge);
    for (guint i = 0; i < joined->len; i++)
        g_array_index(parser->edges, Edge, g_array_index(joined, guint, i)).size = defaults.edge;
    return read;
}

static bool read_statement(Parser *parser, Defaults *defaults)
{
    if (take_keyword(parser, "node"))
        return read_attributes(parser, &defaults->node);
    if (take_keyword(parser, "edge"))
        return read_attributes(parser, &defaults->edge);
    if (take_keyword(parser, "graph"))
        return read_attributes(parser, NULL);
    if (is_assignment(parser))
        return read_attribute(parser, NULL);
    return take(parser, ';') || read_chain(parser, *defaults);
}

static bool read_block(Parser *parser, Defaults defaults)
{
    if (++parser->depth > DEEPEST)
        return dag_fail(parser->dag, parser->line, parser->error, "subgraphs nest more than %d deep",
                        DEEPEST);
    if (!take(parser, '{'))
        return expected(parser, "'{'");
    while (!take(parser, '}'))
        if (!read_statement(parser, &defaults))
            return false;
    parser->depth--;
    return true;
}
/* NOLINTEND(misc-no-recursion) */

static bool is_head(const Node *node)
{
    return !(node->size > 0) && ((!node->has_parent && !g_ascii_strcasecmp(node->name, "root")) ||
                                 (!node->has_child && !g_ascii_strcasecmp(node->name, "end")));
}

static bool hand_over(const Parser *parser)
{
    for (guint i = 0; i < parser->nodes->len; i++) {
        Node *node = g_ptr_array_index(parser->nodes, i);
        if (is_head(node))
            continue;
        node->task = dag_task(parser->dag, node->name, node->line);
        if (!isnan(node->size) &&
            !dag_define(parser->dag, node->task, node->line, node->size, 1, parser->error))
            return false;
    }
    for (guint i = 0; i < parser->edges->len; i++) {
        const Edge *edge = &g_array_index(parser->edges, Edge, i);
        char file[16];
        g_snprintf(file, sizeof file, "%u", i);
        if (edge->from == edge->to)
            dag_order(parser->dag, edge->from->task, edge->to->task);
        if (!is_head(edge->from))
            dag_use(parser->dag, edge->from->task, file, edge->size, true);
        if (!is_head(edge->to))
            dag_use(parser->dag, edge->to->task, file, edge->size, false);
    }
    return true;
}

static bool read_opening(Parser *parser)
{
    scan(parser);
    take_keyword(parser, "strict");
    if (!take_keyword(parser, "digraph") && !take_keyword(parser, "graph"))
        return false;
    skip_name(parser);
    return true;
}

bool dag_is_dot(const GString *text)
{
    g_autoptr(GString) token = g_string_new(NULL);
    Parser parser = { text->str, token };
    return read_opening(&parser) && parser.token == '{';
}

static void free_node(void *node)
{
    g_free(((Node *)node)->name);
    g_free(node);
}

bool dag_read_dot(NsDag *dag, const GString *text, GError **error)
{
    g_autoptr(GString) token = g_string_new(NULL);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(free_node);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    Parser parser = { text->str, token, 1, END, dag, error, by_name, nodes, edges, named };
    return read_opening(&parser) && read_block(&parser, (Defaults){ NAN, 0 }) &&
           (parser.token == END || expected(&parser, "the end of the file")) && hand_over(&parser);
}
