/* What was assumed in reading the history. A terminal gets the same on stderr. */
#include "analyzer/report/document.h"

static const NsField fields[] = {
    { "text", "In reading the history", NS_AS_WORDS, 0, NS_FIELD_WIDE },
    { NULL },
};

void ns_page_notes(NsDocument *document)
{
    NsTable *table = ns_document_add(document, &(NsTable){ "notes", "Notes", fields });
    for (guint i = 0; i < document->history->notes->len; i++)
        g_ptr_array_add(table->rows, document->history->notes->pdata + i);
    ns_table_show(table, NULL, G_MAXUINT);
}
