/* Pegasus DAX, versions 2 and 3. A job's seconds are in its `runtime`, or in a profile with that key. */
#include "nsctl/dag/format.h"

#include <expat.h>

typedef struct {
    NsDag *dag;
    XML_Parser parser;
    GError *error;
    unsigned depth;
    enum {
        IN_OTHER,
        IN_JOB,
        IN_CHILD
    } within;      /* at depth 2 */
    uint32_t task; /* of that element */
    size_t task_line;
    GString *runtime;
    bool in_runtime;
} Reader;

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (g_str_equal(*attributes, name))
            return attributes[1];
    return NULL;
}

static bool is_element(const char *tag, const char *name)
{
    const char *colon = strrchr(tag, ':');
    return g_str_equal(colon ? colon + 1 : tag, name);
}

static size_t line_of(const Reader *reader)
{
    return XML_GetCurrentLineNumber(reader->parser);
}

static bool find_task(Reader *reader, const char **attributes, const char *key, uint32_t *task)
{
    const char *name = attribute(attributes, key);
    if (!name)
        return dag_fail(reader->dag, line_of(reader), &reader->error, "%s is missing", key);
    *task = dag_task(reader->dag, name, line_of(reader));
    return true;
}

static void open_task(Reader *reader, const char *tag, const char **attributes)
{
    const char *runtime = attribute(attributes, "runtime");
    if (is_element(tag, "job") && find_task(reader, attributes, "id", &reader->task))
        reader->within = IN_JOB;
    if (is_element(tag, "child") && find_task(reader, attributes, "ref", &reader->task))
        reader->within = IN_CHILD;
    reader->task_line = line_of(reader);
    g_string_assign(reader->runtime, runtime ? runtime : "");
}

static void read_use(Reader *reader, const char **attributes)
{
    const char *file = attribute(attributes, attribute(attributes, "file") ? "file" : "name");
    const char *link = attribute(attributes, "link");
    const char *stated = attribute(attributes, "size");
    double size = 0;
    if (!file || !link) {
        dag_fail(reader->dag, line_of(reader), &reader->error, "<uses> needs a file and a link");
        return;
    }
    if (stated && !dag_number(reader->dag, line_of(reader), "size", stated, &size, &reader->error))
        return;
    bool both = !g_ascii_strcasecmp(link, "inout");
    if (both || !g_ascii_strcasecmp(link, "input"))
        dag_use(reader->dag, reader->task, file, size, false);
    if (both || !g_ascii_strcasecmp(link, "output"))
        dag_use(reader->dag, reader->task, file, size, true);
}

static void on_start(void *data, const char *tag, const char **attributes)
{
    Reader *reader = data;
    uint32_t parent = 0;
    if (reader->error)
        return;
    if (++reader->depth == 1 && !is_element(tag, "adag"))
        dag_fail(reader->dag, line_of(reader), &reader->error, "a DAX file starts with <adag>");
    else if (reader->depth == 2)
        open_task(reader, tag, attributes);
    else if (reader->within == IN_JOB && is_element(tag, "uses"))
        read_use(reader, attributes);
    else if (reader->within == IN_JOB && is_element(tag, "profile"))
        reader->in_runtime = !reader->runtime->len && !g_strcmp0(attribute(attributes, "key"), "runtime");
    else if (reader->within == IN_CHILD && is_element(tag, "parent") &&
             find_task(reader, attributes, "ref", &parent))
        dag_order(reader->dag, parent, reader->task);
}

static void on_text(void *data, const char *text, int length)
{
    const Reader *reader = data;
    if (reader->in_runtime)
        g_string_append_len(reader->runtime, text, length);
}

static void on_end(void *data, const char *tag)
{
    Reader *reader = data;
    double seconds;
    reader->in_runtime = false;
    if (reader->error || reader->depth-- != 2)
        return;
    if (reader->within == IN_JOB &&
        dag_number(reader->dag, reader->task_line, "runtime",
                   reader->runtime->len ? g_strstrip(reader->runtime->str) : NULL, &seconds, &reader->error))
        dag_define(reader->dag, reader->task, reader->task_line, seconds * NS_DAG_SPEED, 1, &reader->error);
    reader->within = IN_OTHER;
}

bool dag_read_dax(NsDag *dag, const GString *text, GError **error)
{
    g_autoptr(GString) runtime = g_string_new(NULL);
    /* UTF-16 has been decoded already, whatever the declaration says. */
    const char *encoding = g_utf8_validate_len(text->str, text->len, NULL) ? "UTF-8" : NULL;
    Reader reader = { dag, XML_ParserCreate(encoding), .runtime = runtime };
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    if (XML_Parse(reader.parser, text->str, (int)text->len, true) != XML_STATUS_OK && !reader.error)
        dag_fail(dag, line_of(&reader), &reader.error, "this is not valid XML: %s",
                 XML_ErrorString(XML_GetErrorCode(reader.parser)));
    XML_ParserFree(reader.parser);
    if (reader.error)
        g_propagate_error(error, reader.error);
    return !reader.error;
}
