/* From tasks that name files and parents, to steps that are joined by files alone. */
#include "common/quantity.h"
#include "common/quote.h"
#include "nsctl/dag/format.h"
#include "nsctl/lines.h"

#include <math.h>

#define NONE UINT32_MAX
#define LARGEST_FILE 1e18
#define CYCLE_LISTED 10

typedef struct {
    size_t line;
    bool defined;
    GArray *reads, *parents;  /* uint32_t: what it says, as Names and tasks */
    GArray *inputs, *outputs; /* uint32_t: files */
    uint32_t parent_of;       /* the latest task, from 1, that has it as a parent */
    uint32_t feeds;           /* the latest one that reads a file of it */
} Task;

typedef struct {
    uint32_t made;  /* the latest file that is made under this name, or NONE */
    uint32_t given; /* the head's file, or NONE */
    double size;    /* as its first reader says */
} Name;

typedef struct {
    uint32_t maker;    /* or NONE */
    uint32_t namesake; /* the file made under the same name before, or NONE */
    uint32_t reader;   /* the latest, from 1 */
    bool kept;
} Origin;

struct NsDag {
    const char *path;
    NsSimGraph graph;
    GHashTable *task_numbers, *name_numbers; /* from 1 */
    GPtrArray *task_names;
    GArray *tasks, *steps, *names, *files, *origins, *order;
    size_t negatives, negative_line;
};

static GArray *new_numbers(void)
{
    return g_array_new(FALSE, FALSE, sizeof(uint32_t));
}

static uint32_t number_at(const GArray *numbers, guint index)
{
    return g_array_index(numbers, uint32_t, index);
}

static Task *task_at(const NsDag *dag, uint32_t task)
{
    return &g_array_index(dag->tasks, Task, task);
}

static Origin *origin_of(const NsDag *dag, uint32_t file)
{
    return &g_array_index(dag->origins, Origin, file);
}

bool dag_fail(const NsDag *dag, size_t line, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return line ? ns_fail(error, NS_ERROR_USAGE, "%s, line %zu: %s", dag->path, line, cause)
                : ns_fail(error, NS_ERROR_USAGE, "%s: %s", dag->path, cause);
}

bool dag_number(NsDag *dag, size_t line, const char *what, const char *text, double *number, GError **error)
{
    char *end = NULL;
    if (!text)
        return dag_fail(dag, line, error, "%s is missing", what);
    *number = g_ascii_strtod(text, &end);
    if (end == text || end[strspn(end, " ")] || !(fabs(*number) <= NS_MAX_COST)) {
        g_autofree char *quoted = ns_quote(text);
        return dag_fail(dag, line, error, "%s is %s, which is no number up to %g", what, quoted, NS_MAX_COST);
    }
    if (*number < 0 && !dag->negatives++)
        dag->negative_line = line;
    *number = fmax(*number, 0);
    return true;
}

uint32_t dag_task(NsDag *dag, const char *name, size_t line)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(dag->task_numbers, name));
    if (known)
        return known - 1;
    char *kept = g_strdup(name);
    Task task = { line, false, new_numbers(), new_numbers(), new_numbers(), new_numbers() };
    g_array_append_val(dag->tasks, task);
    g_array_set_size(dag->steps, dag->tasks->len);
    g_ptr_array_add(dag->task_names, kept);
    g_hash_table_insert(dag->task_numbers, kept, GUINT_TO_POINTER(dag->tasks->len));
    return dag->tasks->len - 1;
}

const char *dag_name(const NsDag *dag, uint32_t task)
{
    return g_ptr_array_index(dag->task_names, task);
}

static bool blame(const NsDag *dag, uint32_t task, const char *fault, GError **error)
{
    g_autofree char *name = ns_quote(dag_name(dag, task));
    return dag_fail(dag, task_at(dag, task)->line, error, "the task %s %s", name, fault);
}

bool dag_define(NsDag *dag, uint32_t task, size_t line, double work, uint64_t units, GError **error)
{
    task_at(dag, task)->line = line;
    if (task_at(dag, task)->defined)
        return blame(dag, task, "is defined twice", error);
    task_at(dag, task)->defined = true;
    g_array_index(dag->steps, NsGraphStep, task) = (NsGraphStep){ .subtasks = units, .cost = work };
    return true;
}

static uint32_t add_file(NsDag *dag, double size, uint32_t maker, uint32_t namesake)
{
    uint32_t number = dag->files->len;
    NsGraphFile file = { (uint64_t)fmin(size, LARGEST_FILE), maker == NONE, maker != NONE };
    Origin origin = { maker, namesake };
    g_array_append_val(dag->files, file);
    g_array_append_val(dag->origins, origin);
    if (maker != NONE)
        g_array_append_val(task_at(dag, maker)->outputs, number);
    return number;
}

void dag_use(NsDag *dag, uint32_t task, const char *file, double size, bool makes)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(dag->name_numbers, file));
    if (!number) {
        g_array_append_vals(dag->names, &(Name){ NONE, NONE, size }, 1);
        g_hash_table_insert(dag->name_numbers, g_strdup(file), GUINT_TO_POINTER(number = dag->names->len));
    }
    Name *name = &g_array_index(dag->names, Name, --number);
    if (!makes)
        g_array_append_val(task_at(dag, task)->reads, number);
    else if (name->made == NONE || origin_of(dag, name->made)->maker != task)
        name->made = add_file(dag, size, task, name->made);
}

void dag_keep(NsDag *dag, uint32_t task)
{
    const GArray *outputs = task_at(dag, task)->outputs;
    origin_of(dag, number_at(outputs, outputs->len - 1))->kept = true;
}

void dag_order(NsDag *dag, uint32_t parent, uint32_t child)
{
    g_array_append_val(task_at(dag, child)->parents, parent);
}

static void add_input(NsDag *dag, uint32_t task, uint32_t file)
{
    Origin *origin = origin_of(dag, file);
    if (origin->reader != task + 1)
        g_array_append_val(task_at(dag, task)->inputs, file);
    origin->reader = task + 1;
    g_array_index(dag->files, NsGraphFile, file).result = origin->kept;
    if (origin->maker != NONE)
        task_at(dag, origin->maker)->feeds = task + 1;
}

/* Returns whether there was any. */
static bool read_from_makers(NsDag *dag, uint32_t task, const Name *name, bool parents_only)
{
    bool found = false;
    for (uint32_t file = name->made; file != NONE; file = origin_of(dag, file)->namesake) {
        uint32_t maker = origin_of(dag, file)->maker;
        if (parents_only ? task_at(dag, maker)->parent_of == task + 1 : maker != task) {
            add_input(dag, task, file);
            found = true;
        }
    }
    return found;
}

static void find_inputs(NsDag *dag, uint32_t number)
{
    const Task *task = task_at(dag, number);
    for (guint i = 0; i < task->parents->len; i++)
        task_at(dag, number_at(task->parents, i))->parent_of = number + 1;
    for (guint i = 0; i < task->reads->len; i++) {
        Name *name = &g_array_index(dag->names, Name, number_at(task->reads, i));
        if (read_from_makers(dag, number, name, true) || read_from_makers(dag, number, name, false))
            continue;
        if (name->given == NONE)
            name->given = add_file(dag, name->size, NONE, NONE);
        add_input(dag, number, name->given);
    }
    for (guint i = 0; i < task->parents->len; i++)
        if (task_at(dag, number_at(task->parents, i))->feeds != number + 1)
            add_input(dag, number, add_file(dag, 0, number_at(task->parents, i), NONE));
}

typedef struct {
    uint32_t task, next_input;
} Visit;

/* Each task of the trail waits for the next, and the last one for `again`. */
static bool fail_cycle(const NsDag *dag, const GArray *trail, uint32_t again, GError **error)
{
    g_autoptr(GString) fault = g_string_new("waits for itself, by the cycle ");
    uint32_t task = NONE;
    g_string_append(fault, dag_name(dag, again));
    for (guint back = 1; task != again && back <= CYCLE_LISTED; back++) {
        task = g_array_index(trail, Visit, trail->len - back).task;
        g_string_append_printf(fault, " -> %s", dag_name(dag, task));
    }
    return blame(dag, again, task == again ? fault->str : g_string_append(fault, " -> ...")->str, error);
}

static bool sort_tasks(NsDag *dag, GError **error)
{
    enum {
        UNSEEN,
        ON_TRAIL,
        SORTED
    };
    g_autofree uint8_t *marks = g_malloc0(dag->tasks->len);
    g_autoptr(GArray) trail = g_array_new(FALSE, FALSE, sizeof(Visit));
    for (uint32_t first = 0; first < dag->tasks->len; first++) {
        if (marks[first] == UNSEEN)
            g_array_append_vals(trail, &(Visit){ first }, 1);
        while (trail->len) {
            Visit *visit = &g_array_index(trail, Visit, trail->len - 1);
            const GArray *inputs = task_at(dag, visit->task)->inputs;
            marks[visit->task] = visit->next_input < inputs->len ? ON_TRAIL : SORTED;
            if (marks[visit->task] == SORTED) {
                g_array_append_val(dag->order, visit->task);
                g_array_set_size(trail, trail->len - 1);
                continue;
            }
            uint32_t maker = origin_of(dag, number_at(inputs, visit->next_input++))->maker;
            if (maker != NONE && marks[maker] == ON_TRAIL)
                return fail_cycle(dag, trail, maker, error);
            if (maker != NONE && marks[maker] == UNSEEN)
                g_array_append_vals(trail, &(Visit){ maker }, 1);
        }
    }
    return true;
}

static bool finish(NsDag *dag, GError **error)
{
    if (!dag->tasks->len)
        return dag_fail(dag, 0, error, "there is no task");
    for (uint32_t i = 0; i < dag->tasks->len; i++) {
        if (!task_at(dag, i)->defined)
            return blame(dag, i, "is named, but its work is not stated", error);
        find_inputs(dag, i);
    }
    for (uint32_t i = 0; i < dag->tasks->len; i++) {
        NsGraphStep *step = &g_array_index(dag->steps, NsGraphStep, i);
        step->inputs = (const uint32_t *)task_at(dag, i)->inputs->data;
        step->outputs = (const uint32_t *)task_at(dag, i)->outputs->data;
        step->input_count = task_at(dag, i)->inputs->len;
        step->output_count = task_at(dag, i)->outputs->len;
    }
    if (!sort_tasks(dag, error))
        return false;
    dag->graph = (NsSimGraph){ (const NsGraphFile *)dag->files->data,
                               (const NsGraphStep *)dag->steps->data,
                               dag->files->len,
                               dag->steps->len,
                               (const char *const *)dag->task_names->pdata,
                               (const uint32_t *)dag->order->data };
    g_autoptr(GError) note = NULL;
    if (dag->negatives && !dag_fail(dag, dag->negative_line, &note, "numbers below 0 count as 0 (%s in all)",
                                    ns_count_text(dag->negatives).text))
        ns_say("%s", note->message);
    return true;
}

static void clear_task(void *data)
{
    Task *task = data;
    g_array_unref(task->reads);
    g_array_unref(task->parents);
    g_array_unref(task->inputs);
    g_array_unref(task->outputs);
}

static bool read_any(NsDag *dag, const GString *text, GError **error)
{
    char first = text->str[strspn(text->str, " \t\r\n")];
    if (first == '<')
        return dag_read_dax(dag, text, error);
    if ((first == '{' || first == '/') &&
        g_regex_match_simple("\"workflow\"\\s*:\\s*{", text->str, G_REGEX_RAW, 0))
        return dag_read_wfformat(dag, text, error);
    return dag_is_dot(text) ? dag_read_dot(dag, text, error) : dag_read_own(dag, dag->path, text, error);
}

NsDag *ns_dag_read(const char *path, GError **error)
{
    g_autoptr(GString) text = ns_read_text(path, error);
    g_autoptr(NsDag) dag = g_new(NsDag, 1);
    *dag = (NsDag){ path,
                    .task_numbers = g_hash_table_new(g_str_hash, g_str_equal),
                    .name_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                    .task_names = g_ptr_array_new_with_free_func(g_free),
                    .tasks = g_array_new(FALSE, FALSE, sizeof(Task)),
                    .steps = g_array_new(FALSE, TRUE, sizeof(NsGraphStep)),
                    .names = g_array_new(FALSE, FALSE, sizeof(Name)),
                    .files = g_array_new(FALSE, FALSE, sizeof(NsGraphFile)),
                    .origins = g_array_new(FALSE, FALSE, sizeof(Origin)),
                    .order = new_numbers() };
    g_array_set_clear_func(dag->tasks, clear_task);
    return text && read_any(dag, text, error) && finish(dag, error) ? g_steal_pointer(&dag) : NULL;
}

void ns_dag_free(NsDag *dag)
{
    g_hash_table_unref(dag->task_numbers);
    g_hash_table_unref(dag->name_numbers);
    g_ptr_array_unref(dag->task_names);
    g_array_unref(dag->tasks);
    g_array_unref(dag->steps);
    g_array_unref(dag->names);
    g_array_unref(dag->files);
    g_array_unref(dag->origins);
    g_array_unref(dag->order);
    g_free(dag);
}

const NsSimGraph *ns_dag_graph(const NsDag *dag)
{
    return &dag->graph;
}
