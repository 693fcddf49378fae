/* WfCommons' WfFormat 1.5: tasks and files are in the specification, and run times in the execution. */
#include "common/json.h"
#include "common/quote.h"
#include "nsctl/dag/format.h"

typedef struct {
    NsDag *dag;
    GHashTable *files, *runs; /* json_objects, by id */
    GError **error;
} Reader;

static json_object *member(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

static const char *text_at(json_object *list, size_t index)
{
    const char *text = json_object_get_string(json_object_array_get_idx(list, index));
    return text ? text : "null";
}

static GHashTable *index_by_id(json_object *list)
{
    GHashTable *items = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < ns_json_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        g_hash_table_insert(items, (char *)ns_json_text(item, "id"), item);
    }
    return items;
}

static bool look_up(const Reader *reader, GHashTable *items, const char *id, const char *key, double *number)
{
    const char *text = json_object_get_string(member(g_hash_table_lookup(items, id), key));
    g_autofree char *quoted = ns_quote(id);
    g_autofree char *what = g_strdup_printf("%s of %s", key, quoted);
    return dag_number(reader->dag, 0, what, text, number, reader->error);
}

static bool read_files(const Reader *reader, uint32_t task, json_object *list, bool makes)
{
    for (size_t i = 0; i < ns_json_length(list); i++) {
        double size;
        if (!look_up(reader, reader->files, text_at(list, i), "sizeInBytes", &size))
            return false;
        dag_use(reader->dag, task, text_at(list, i), size, makes);
    }
    return true;
}

static bool check_lists(const Reader *reader, json_object *item, size_t index)
{
    static const char *const keys[] = { "parents", "children", "inputFiles", "outputFiles" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (member(item, keys[i]) && !json_object_is_type(member(item, keys[i]), json_type_array))
            return dag_fail(reader->dag, 0, reader->error, "%s of task %zu is not a list", keys[i],
                            index + 1);
    return true;
}

static bool read_task(const Reader *reader, json_object *item)
{
    NsDag *dag = reader->dag;
    uint32_t task = dag_task(dag, ns_json_text(item, "id"), 0);
    json_object *parents = member(item, "parents");
    json_object *children = member(item, "children");
    double seconds;
    for (size_t i = 0; i < ns_json_length(parents); i++)
        dag_order(dag, dag_task(dag, text_at(parents, i), 0), task);
    for (size_t i = 0; i < ns_json_length(children); i++)
        dag_order(dag, task, dag_task(dag, text_at(children, i), 0));
    return look_up(reader, reader->runs, dag_name(dag, task), "runtimeInSeconds", &seconds) &&
           dag_define(dag, task, 0, seconds * NS_DAG_SPEED, 1, reader->error) &&
           read_files(reader, task, member(item, "inputFiles"), false) &&
           read_files(reader, task, member(item, "outputFiles"), true);
}

static json_object *parse(const NsDag *dag, const GString *text, GError **error)
{
    json_tokener *tokener = json_tokener_new();
    json_object *root = json_tokener_parse_ex(tokener, text->str, (int)text->len + 1);
    size_t line = 1;
    for (size_t i = 0; !root && i < MIN(json_tokener_get_parse_end(tokener), text->len); i++)
        line += text->str[i] == '\n';
    if (!root)
        dag_fail(dag, line, error, "this is not valid JSON: %s",
                 json_tokener_error_desc(json_tokener_get_error(tokener)));
    json_tokener_free(tokener);
    return root;
}

bool dag_read_wfformat(NsDag *dag, const GString *text, GError **error)
{
    g_autoptr(json_object) root = parse(dag, text, error);
    json_object *workflow = member(root, "workflow");
    json_object *specification = member(workflow, "specification");
    json_object *tasks = member(specification, "tasks");
    g_autoptr(GHashTable) files = index_by_id(member(specification, "files"));
    g_autoptr(GHashTable) runs = index_by_id(member(member(workflow, "execution"), "tasks"));
    Reader reader = { dag, files, runs, error };
    if (!tasks)
        return root &&
               dag_fail(dag, 0, error, "there is no workflow.specification.tasks, as in WfFormat 1.5");
    for (size_t i = 0; i < ns_json_length(tasks); i++) { /* so that they keep their order */
        const char *id = ns_json_text(json_object_array_get_idx(tasks, i), "id");
        if (!*id)
            return dag_fail(dag, 0, error, "task %zu has no id", i + 1);
        dag_task(dag, id, 0);
    }
    for (size_t i = 0; i < ns_json_length(tasks); i++)
        if (!check_lists(&reader, json_object_array_get_idx(tasks, i), i) ||
            !read_task(&reader, json_object_array_get_idx(tasks, i)))
            return false;
    return true;
}
