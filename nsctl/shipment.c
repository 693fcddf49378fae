#include "nsctl/shipment.h"

#include "common/quantity.h"
#include "common/units.h"
#include "nsctl/snapshot.h"

struct NsShipment {
    GByteArray *inputs, *heavy, *unit_inputs;
};

typedef struct {
    const NsCargo *cargo;
    const NsStepSpec *step;
    NsCourier *courier;
    GHashTable *bundles; /* a unit's path -> NsBundle, since units may share one */
    bool counts_binaries;
    const char *of_program, *of_binaries; /* architectures */
    bool mixed;
} Packing;

static void on_binary(void *data, const char *path, const char *architecture)
{
    Packing *packing = data;
    if (g_strcmp0(path, packing->cargo->program.path) == 0)
        packing->of_program = architecture;
    if (!packing->counts_binaries)
        return;
    packing->mixed |= packing->of_binaries && !g_str_equal(packing->of_binaries, architecture);
    packing->of_binaries = architecture;
}

static bool is_covered_from_above(const NsCargo *cargo, const char *path)
{
    const char *slash = strrchr(path, '/');
    g_autofree char *above = g_strndup(path, slash ? (gsize)(slash - path) : 0);
    return *path && ns_cargo_covers(cargo, above);
}

static bool pack_common(Packing *packing, NsShipment *shipment, GError **error)
{
    const NsCargo *cargo = packing->cargo;
    const NsProgram *program = &cargo->program;
    g_autoptr(NsSnapshot) snapshot = ns_snapshot_new(packing->courier, on_binary, packing);
    g_autoptr(GPtrArray) paths = ns_cargo_list(cargo->paths);
    g_autoptr(GPtrArray) folders = ns_cargo_list(cargo->folders);
    bool program_apart = program->source && (g_str_has_prefix(program->path, NS_SHIPPED_PROGRAMS) ||
                                             !ns_cargo_covers(cargo, program->path));
    if (program_apart && !ns_snapshot_add(snapshot, program->source, program->path, error))
        return false;
    for (guint i = 0; i < folders->len; i++)
        if (!ns_cargo_covers(cargo, g_ptr_array_index(folders, i)))
            ns_snapshot_add_empty_folder(snapshot, g_ptr_array_index(folders, i));
    for (guint i = 0; i < paths->len; i++) {
        const char *path = g_ptr_array_index(paths, i);
        if (!is_covered_from_above(cargo, path) &&
            !ns_snapshot_add(snapshot, *path ? path : ".", path, error))
            return false;
    }
    NsBundle bundle;
    if (!ns_snapshot_finish(snapshot, &bundle, shipment->heavy, error))
        return false;
    if (bundle.size)
        ns_bundles_add(shipment->inputs, &bundle);
    return true;
}

static bool pack_word(Packing *packing, const char *word, NsWordKind kind, NsBundle *bundle, GError **error)
{
    const NsBundle *known = g_hash_table_lookup(packing->bundles, word);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    *bundle = known ? *known : (NsBundle){ 0 };
    if (known || !ns_cargo_resolve(packing->cargo, word, kind, paths, error))
        return known != NULL;
    /* A word that names nothing yet may be where an output is to go. */
    g_autofree char *folder = paths->len ? NULL : ns_cargo_folder_of(packing->cargo, word);
    if (!paths->len && (!folder || g_hash_table_contains(packing->cargo->folders, folder) ||
                        ns_cargo_covers(packing->cargo, folder)))
        return true;
    g_autoptr(NsSnapshot) snapshot = ns_snapshot_new(packing->courier, on_binary, packing);
    if (folder)
        ns_snapshot_add_empty_folder(snapshot, folder);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = g_ptr_array_index(paths, i);
        if (!ns_cargo_covers(packing->cargo, path) &&
            !ns_snapshot_add(snapshot, *path ? path : ".", path, error))
            return false;
    }
    if (!ns_snapshot_finish(snapshot, bundle, NULL, error))
        return false;
    g_hash_table_insert(packing->bundles, g_strdup(word), g_memdup2(bundle, sizeof *bundle));
    return true;
}

/* Leaves the column empty if no unit has anything in it. */
static bool pack_column(Packing *packing, const NsUnits *units, const NsUnitPath *path, GByteArray *column,
                        GError **error)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) word = g_string_new(NULL);
    for (uint64_t unit = 0; unit < packing->step->units; unit++) {
        NsBundle bundle;
        ns_units_values(units, unit, values);
        ns_command_expand_path(packing->step, &(NsSubtask){ unit, 1, ns_texts_of(values) }, path->pattern,
                               false, word);
        if (!pack_word(packing, word->str, path->kind, &bundle, error))
            return false;
        while (bundle.size && ns_bundles_count(ns_bytes_of_array(column)) < unit)
            ns_bundles_add(column, &(NsBundle){ 0 });
        if (bundle.size || column->len)
            ns_bundles_add(column, &bundle);
    }
    return true;
}

static bool pack_units(Packing *packing, const NsUnits *units, GPtrArray *columns, GError **error)
{
    const NsStepSpec *step = packing->step;
    for (guint i = 0; i < packing->cargo->unit_paths->len; i++) {
        const NsUnitPath *path = &g_array_index(packing->cargo->unit_paths, NsUnitPath, i);
        bool too_many = step->units > NS_MAX_UNIT_BUNDLES;
        g_autoptr(GByteArray) column = g_byte_array_new();
        if (too_many && path->kind != NS_WORD_DECLARED) {
            ns_say("with this many units, %s is not looked at for files to ship", path->pattern);
            continue;
        }
        if (!too_many && !pack_column(packing, units, path, column, error))
            return false;
        if (column->len)
            g_ptr_array_add(columns, g_steal_pointer(&column));
        if (too_many || columns->len * step->units > NS_MAX_UNIT_BUNDLES)
            return ns_fail(error, NS_ERROR_USAGE,
                           "the units have more than %s inputs of their own; split them between jobs",
                           ns_count_text(NS_MAX_UNIT_BUNDLES).text);
    }
    return true;
}

NsShipment *ns_shipment_send(const NsCargo *cargo, NsStepSpec *step, GBytes *table, NsChannel *channel,
                             GError **error)
{
    g_autoptr(NsShipment) shipment = g_new(NsShipment, 1);
    *shipment = (NsShipment){ g_byte_array_new(), g_byte_array_new(), g_byte_array_new() };
    g_autoptr(NsCourier) courier = ns_courier_new(channel);
    g_autoptr(GHashTable) bundles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    g_autoptr(NsUnits) units = ns_units_new(step, table, error);
    Packing packing = { cargo, step, courier, bundles, .counts_binaries = true };
    if (!units || !pack_common(&packing, shipment, error))
        return NULL;
    packing.counts_binaries = cargo->program_varies; /* otherwise a unit's own binaries are its data */
    if (!pack_units(&packing, units, columns, error) || !ns_courier_flush(courier, error))
        return NULL;
    for (uint64_t unit = 0; columns->len && unit < step->units; unit++)
        for (guint i = 0; i < columns->len; i++)
            g_byte_array_append(shipment->unit_inputs,
                                ((GByteArray *)g_ptr_array_index(columns, i))->data + unit * NS_BUNDLE_SIZE,
                                NS_BUNDLE_SIZE);
    step->inputs = ns_bytes_of_array(shipment->inputs);
    step->heavy = ns_bytes_of_array(shipment->heavy);
    step->unit_inputs = ns_bytes_of_array(shipment->unit_inputs);
    step->unit_width = columns->len;
    /* Whoever ships binaries for several architectures has a script that chooses. */
    if (!step->architecture)
        step->architecture = packing.of_program ? packing.of_program
                             : packing.mixed    ? NULL
                                                : packing.of_binaries;
    return g_steal_pointer(&shipment);
}

void ns_shipment_free(NsShipment *shipment)
{
    g_byte_array_unref(shipment->inputs);
    g_byte_array_unref(shipment->heavy);
    g_byte_array_unref(shipment->unit_inputs);
    g_free(shipment);
}
