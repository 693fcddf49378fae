#include "common/files.h"
#include "common/transfer.h"
#include "tests/unit/tape.h"
#include "tests/unit/test.h"

#include <fcntl.h>

static NsBytes sample(size_t size, uint32_t variety)
{
    uint8_t *data = g_malloc(size + 1);
    for (size_t i = 0; i < size; i++)
        data[i] = (uint8_t)test_below(variety);
    return (NsBytes){ (const uint8_t *)test_keep((char *)data), size };
}

/* As a new connection sends it. */
static GByteArray *record(NsBytes data)
{
    GByteArray *tape = g_byte_array_new();
    g_autoptr(NsChannel) channel = tape_channel(tape);
    g_autoptr(NsPacker) packer = ns_packer_new();
    NsTransfer transfer = { packer };
    ck_assert(ns_transfer_send_bytes(&transfer, channel, data, NULL) && ns_channel_flush(channel, NULL));
    ck_assert_uint_eq(transfer.moved, data.size);
    return tape;
}

/* Into the file "received". Returns the error's message, or "". */
static const char *play(GByteArray *tape, NsTransfer *transfer, uint64_t offset, uint64_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(NsChannel) channel = tape_channel(tape);
    g_auto(NsFd) fd = open(test_path("received"), O_WRONLY | O_CREAT, 0600);
    bool received = ns_transfer_receive(transfer, channel, (NsExtent){ fd, offset, size }, &error);
    ck_assert(received == !error);
    return received ? "" : test_keep(g_strdup(error->message));
}

TEST(data_of_any_size_arrives_whole_and_is_hashed_on_the_way)
{
    const size_t sizes[] = { 0, 1, 511, 512, NS_CHUNK - 1, NS_CHUNK, NS_CHUNK + 1, (4U << 20) + 1 };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(sizes); i++) {
        NsBytes data = sample(sizes[i / 2], i % 2 ? 256 : 2);
        g_autoptr(GByteArray) tape = record(data);
        g_autoptr(NsHasher) hasher = ns_hasher_new();
        ck_assert_str_eq(play(tape, &(NsTransfer){ .hasher = hasher }, 0, data.size), "");
        NsDigest sent = ns_digest_of(data);
        NsDigest hashed = ns_hasher_digest(hasher);
        ck_assert(ns_digest_equal(&sent, &hashed));
        ck_assert_int_eq(memcmp(test_read("received"), data.data, data.size), 0);
    }
}

TEST(what_shrinks_travels_compressed_and_noise_as_it_is)
{
    g_autoptr(GByteArray) dull = record(sample(10000, 2));
    g_autoptr(GByteArray) noise = record(sample(10000, 256));
    ck_assert_uint_lt(dull->len, 3000);
    ck_assert_uint_eq(noise->len, 8 + 10000);
}

TEST(a_part_of_a_file_goes_to_its_place_and_a_short_file_is_an_error)
{
    test_write("sent", "abcdefgh");
    test_write("received", "ABC");
    g_auto(NsFd) fd = open(test_path("sent"), O_RDONLY);
    g_autoptr(GError) error = NULL;
    g_autoptr(GByteArray) tape = g_byte_array_new();
    g_autoptr(NsChannel) channel = tape_channel(tape);
    ck_assert(ns_transfer_send(&(NsTransfer){ 0 }, channel, (NsExtent){ fd, 3, 4 }, NULL));
    ck_assert(ns_channel_flush(channel, NULL));
    ck_assert_str_eq(play(tape, &(NsTransfer){ 0 }, 3, 4), "");
    ck_assert_str_eq(test_read("received"), "ABCdefg");
    ck_assert(!ns_transfer_send(&(NsTransfer){ 0 }, channel, (NsExtent){ fd, 3, 6 }, &error));
    ck_assert_int_eq(error->code, NS_ERROR_FAILED);
}

TEST(a_cut_leaves_only_whole_chunks)
{
    g_autoptr(GByteArray) tape = record(sample(NS_CHUNK + 100, 256));
    NsTransfer transfer = { 0 };
    g_byte_array_set_size(tape, tape->len - 1);
    ck_assert_str_eq(play(tape, &transfer, 0, NS_CHUNK + 100), "the connection was closed");
    ck_assert_uint_eq(transfer.moved, NS_CHUNK);
}

TEST(a_cancelled_transfer_takes_nothing)
{
    g_autoptr(GByteArray) tape = record(BYTES("data"));
    ck_assert_str_ne(play(tape, &(NsTransfer){ .cancelled = &(int){ 1 } }, 0, 4), "");
    ck_assert_str_eq(test_read("received"), "");
}

TEST(a_chunk_that_lies_about_its_sizes_is_refused)
{
    const struct {
        uint32_t size, on_wire; /* 0 on the wire stands for the truth */
        uint64_t expected;
    } lies[] = {
        { 0, 0, 1000 },
        { 999, 0, 1000 },
        { 1001, 0, 2000 },
        { 1000, 0, 999 },
        { 1000, 5, 1000 },
        { 1000, 1001, 1000 },
        { NS_CHUNK + 1, NS_CHUNK + 1, UINT32_MAX },
        { UINT32_MAX, UINT32_MAX, 1000 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lies); i++) {
        g_autoptr(GByteArray) tape = record(sample(1000, 2));
        uint32_t header[] = { GUINT32_TO_LE(lies[i].size), GUINT32_TO_LE(lies[i].on_wire) };
        memcpy(tape->data, header, lies[i].on_wire ? 8 : 4);
        ck_assert_str_eq(play(tape, &(NsTransfer){ 0 }, 0, lies[i].expected), "received a malformed chunk");
        ck_assert_str_eq(test_read("received"), "");
    }
}
