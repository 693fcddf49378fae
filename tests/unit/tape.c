#include "tests/unit/tape.h"

#include "tests/unit/test.h"

static ssize_t read_tape(void *context, void *data, size_t size)
{
    GByteArray *tape = context;
    if (!tape->len)
        return 0;
    guint count = 1 + test_below(MIN(size, tape->len));
    memcpy(data, tape->data, count);
    g_byte_array_remove_range(tape, 0, count);
    return count;
}

static ssize_t write_tape(void *tape, const void *data, size_t size)
{
    g_byte_array_append(tape, data, (guint)size);
    return (ssize_t)size;
}

static void leave_tape(void *tape)
{
}

NsChannel *tape_channel(GByteArray *tape)
{
    static const NsTransport transport = { read_tape, write_tape, leave_tape };
    return ns_channel_new_on(&transport, tape);
}
