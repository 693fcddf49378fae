#include "common/job.h"
#include "tests/unit/test.h"

typedef struct {
    uint64_t large;
    const char *text;
    bool flag;
    uint32_t small;
    int64_t offset;
    double real;
    NsTexts texts;
    NsBytes bytes;
} Record;

#define F(member) NS_FIELD(Record, member)
#define ONLY(member) NS_FIELDS(F(member))

static const NsField *const older = NS_FIELDS(F(large), F(text));
static const NsField *const newer =
    NS_FIELDS(F(large), F(text), F(flag), F(small), F(offset), F(real), F(texts), F(bytes));

static Record full_record(void)
{
    return (Record){ UINT64_MAX, "caf\xe9",       true,           UINT32_MAX, INT64_MIN,
                     -1e-300,    TEXTS("a\0\0b"), BYTES("\0\xff") };
}

static NsBytes encode(const NsField *fields, Record record)
{
    GByteArray *out = g_byte_array_new();
    ns_encode(out, fields, &record);
    size_t size = out->len;
    return (NsBytes){ (const uint8_t *)test_keep((char *)g_byte_array_free(out, FALSE)), size };
}

TEST(extreme_values_of_every_type_come_back)
{
    Record read = { 0 };
    ck_assert(ns_decode(encode(newer, full_record()), newer, &read));
    ck_assert_uint_eq(read.large, UINT64_MAX);
    ck_assert_str_eq(read.text, "caf\xe9");
    ck_assert(read.flag);
    ck_assert_uint_eq(read.small, UINT32_MAX);
    ck_assert_int_eq(read.offset, INT64_MIN);
    ck_assert_double_eq(read.real, -1e-300);
    ck_assert_str_eq(test_show(read.texts), "[a][][b]");
    ck_assert_uint_eq(read.bytes.size, 2);
    ck_assert_mem_eq(read.bytes.data, "\0\xff", 2);
}

/* Stored jobs and older peers depend on these very bytes. */
TEST(the_encoding_is_leb128_with_zigzag_and_lengths)
{
    NsBytes bytes = encode(newer, (Record){ 300, "hi", true, 5, -2, 0, TEXTS("z"), BYTES("y") });
    NsBytes wanted = BYTES("\xac\x02\x03hi\0\x01\x05\x03\0\x02z\0\x01y");
    ck_assert_uint_eq(bytes.size, wanted.size);
    ck_assert_mem_eq(bytes.data, wanted.data, wanted.size);
}

TEST(an_older_reader_skips_the_fields_that_it_does_not_know)
{
    Record read = { 0 };
    ck_assert(ns_decode(encode(newer, full_record()), older, &read));
    ck_assert_str_eq(read.text, "caf\xe9");
    ck_assert(!read.flag);
}

TEST(a_newer_reader_takes_missing_fields_as_zero_or_empty)
{
    Record read = full_record();
    ck_assert(ns_decode(encode(older, (Record){ .large = 7 }), newer, &read));
    ck_assert_uint_eq(read.large, 7);
    ck_assert_str_eq(read.text, "");
    ck_assert(!read.flag && !read.small && !read.offset && !read.texts.size && !read.bytes.size);
    ck_assert_double_eq(read.real, 0);
}

TEST(malformed_fields_are_refused)
{
    Record read;
    ck_assert(!ns_decode(BYTES("\x80"), ONLY(large), &read));
    ck_assert(!ns_decode(BYTES("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"), ONLY(large), &read));
    ck_assert(!ns_decode(encode(ONLY(large), (Record){ UINT64_C(1) << 32 }), ONLY(small), &read));
    ck_assert(!ns_decode(encode(ONLY(real), (Record){ .real = NAN }), ONLY(real), &read));
    ck_assert(!ns_decode(encode(ONLY(real), (Record){ .real = INFINITY }), ONLY(real), &read));
    ck_assert(!ns_decode(BYTES("\x02no"), ONLY(text), &read));
    ck_assert(!ns_decode(BYTES("\x02no"), ONLY(texts), &read));
    ck_assert(!ns_decode(BYTES("\x03no"), ONLY(bytes), &read));
}

TEST(a_job_description_comes_back)
{
    NsJobSpec job = {
        "night", { "/work", "boot", 1, 2, ".mark", 3, 4 }, TEXTS("A=1\0B=2"), TEXTS("C=3"), 027
    };
    g_autoptr(GBytes) bytes = ns_job_spec_encode(&job);
    NsJobSpec read = { 0 };
    ck_assert(ns_job_spec_decode(ns_bytes_of(bytes), &read, NULL));
    ck_assert_str_eq(read.name, "night");
    ck_assert_str_eq(read.folder.path, "/work");
    ck_assert_str_eq(read.folder.boot, "boot");
    ck_assert_str_eq(read.folder.mark_file, ".mark");
    ck_assert(read.folder.device == 1 && read.folder.inode == 2);
    ck_assert(read.folder.mark_offset == 3 && read.folder.mark == 4);
    ck_assert_str_eq(test_show(read.environment), "[A=1][B=2]");
    ck_assert_str_eq(test_show(read.settings), "[C=3]");
    ck_assert_uint_eq(read.umask, 027);
}

TEST(a_step_description_comes_back)
{
    NsStepSpec step = {
        NS_STEP_CSV, TEXTS("echo\0{x}"),      .shell = true,         .units = 9,   .origin = -8,
        .block = 7,  .shape = BYTES("shape"), .columns = TEXTS("x"), .retries = 6, .once = true,
        .lease = 5,  .max_output = 4
    };
    g_autoptr(GBytes) bytes = ns_step_spec_encode(&step);
    NsStepSpec read = { 0 };
    ck_assert(ns_step_spec_decode(ns_bytes_of(bytes), &read, NULL));
    ck_assert(read.kind == NS_STEP_CSV && read.shell && read.once);
    ck_assert_str_eq(test_show(read.command), "[echo][{x}]");
    ck_assert_str_eq(test_show(read.columns), "[x]");
    ck_assert(read.units == 9 && read.origin == -8 && read.block == 7 && read.shape.size == 5);
    ck_assert(read.retries == 6 && read.lease == 5 && read.max_output == 4);
}

static bool is_taken(NsStepSpec step)
{
    g_autoptr(GBytes) bytes = ns_step_spec_encode(&step);
    return ns_step_spec_decode(ns_bytes_of(bytes), &step, NULL);
}

TEST(a_step_description_that_is_out_of_bounds_is_refused)
{
    ck_assert(is_taken((NsStepSpec){ NS_STEP_RANGE, TEXTS("true"), .units = NS_MAX_UNITS }));
    ck_assert(!is_taken((NsStepSpec){ NS_STEP_KINDS, TEXTS("true"), .units = 1 }));
    ck_assert(!is_taken((NsStepSpec){ NS_STEP_RANGE, .units = 1 }));
    ck_assert(!is_taken((NsStepSpec){ NS_STEP_RANGE, TEXTS("true"), .units = 0 }));
    ck_assert(!is_taken((NsStepSpec){ NS_STEP_RANGE, TEXTS("true"), .units = NS_MAX_UNITS + 1 }));
    ck_assert(!is_taken((NsStepSpec){ NS_STEP_RANGE, TEXTS("true"), .units = 1, .origin = INT64_MAX }));
    ck_assert(
        !is_taken((NsStepSpec){ NS_STEP_RANGE, TEXTS("true"), .units = 1, .retries = NS_MAX_RETRIES + 1 }));
    ck_assert(!is_taken((NsStepSpec){ NS_STEP_RANGE, TEXTS("true"), .units = 1, .lease = NS_MIN_LEASE / 2 }));
}

TEST(a_job_needs_an_absolute_folder_and_a_name_that_is_not_an_id)
{
    const NsJobSpec jobs[] = {
        { "", { "work" } }, { "42", { "/work" } }, { "last", { "/work" } }, { "a\033[2J", { "/work" } }
    };
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(GBytes) bytes = ns_job_spec_encode(&jobs[i]);
        ck_assert_msg(!ns_job_spec_decode(ns_bytes_of(bytes), &(NsJobSpec){ 0 }, NULL), "job %zu", i);
    }
}
