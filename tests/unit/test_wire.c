#include "common/wire.h"
#include "tests/unit/test.h"

/* Texts and bytes point into this, so that a decoded message can be made to point at the same place. */
static const char word[sizeof(NsDigest)] = "word";

#define WORDS \
    { \
        word, sizeof word \
    }
#define DATA \
    { \
        (const uint8_t *)word, sizeof word \
    }
#define DIGEST DATA
#define NUMBER \
    { \
        (const uint8_t *)word, sizeof(uint64_t) \
    }
#define LABEL \
    { \
        -5, 6, word \
    }

/* One of each type, with no field left zero. Being static, they have zeroed padding. */
static const NsMessage samples[] = {
    { NS_MSG_REFUSAL, .refusal = { NS_ERROR_NO_HEAD, word } },
    { NS_MSG_DONE },
    { NS_MSG_DATA, .data = DATA },
    { NS_MSG_ENROL, .enrol = { 1, word, word } },
    { NS_MSG_ENROLLED, .enrolled = { word, word } },
    { NS_MSG_HELLO,
      .hello = { 1, 2, 3, word, 4, 5.5, DATA, word, DATA, word, DATA, 6, DATA, DATA, true, word } },
    { NS_MSG_WELCOME, .welcome = { 1, word, 2.5 } },
    { NS_MSG_BEAT, .beat = { 1.5, 0.25, 3, 4, word } },
    { NS_MSG_LEAVE },
    { NS_MSG_FAREWELL, .farewell = { 1, DATA } },
    { NS_MSG_STEP, .step = { 1, 2, word, DATA, DATA } },
    { NS_MSG_FORGET, .id = 2 },
    { NS_MSG_ASSIGN, .assign = { 1, 2, { 3, 4, WORDS }, 5.5, DATA, true, DATA, true } },
    { NS_MSG_KILL, .id = UINT64_MAX },
    { NS_MSG_UPLOADING, .id = 4 },
    { NS_MSG_RESULT,
      .result = { 1,
                  NS_OUTCOME_LOST,
                  3,
                  4.5,
                  word,
                  { { 5, true, DATA, 1 }, { 6, true, DATA, 2 }, { 7, true, DATA, 3 }, { 8, true, DATA, 4 } },
                  { 1, 2, 3, 4, 5 },
                  DATA } },
    { NS_MSG_STORED, .id = 5 },
    { NS_MSG_UPLOAD, .upload = { 2, NS_STDERR, 3, 4, true } },
    { NS_MSG_OFFSET, .id = 6 },
    { NS_MSG_GREETING, .greeting = { 2, true } },
    { NS_MSG_SUBMIT, .submit = { 1, DATA, DATA } },
    { NS_MSG_SUBMITTED, .id = 7 },
    { NS_MSG_QUERY, .query = { word, word, 1 } },
    { NS_MSG_FOLLOW, .follow = { 1, { 2, 3, 4 }, { true, true }, true, true, true, 4 } },
    { NS_MSG_PIECE, .piece = { { 2, 3, 4 }, LABEL, NS_STDERR, DATA, true } },
    { NS_MSG_FAILURE, .failure = { { 1, 2, 3 }, { -1, 2, word, true }, word, word } },
    { NS_MSG_PROGRESS, .progress = { { 1, 2, 3 }, true, 3, 4, 5, 6, -1, word } },
    { NS_MSG_OFFER, .offer = { DIGEST, NUMBER } },
    { NS_MSG_RETURN, .returned = { 1, LABEL, 2, word } },
    { NS_MSG_FETCH, .fetch = { 1, DIGEST, NUMBER, NUMBER, true, 2 } },
    { NS_MSG_RESUME, .resume = { 1, 2, 3 } },
    { NS_MSG_BLOB, .blob = { 1, 2 } },
    { NS_MSG_CACHE, .cache = { 1, true } },
    { NS_MSG_RECALL, .id = 8 },
    { NS_MSG_CHECKPOINT },
    { NS_MSG_HISTORY },
    { NS_MSG_PLAN, .plan = { DATA, DATA, 2.5 } },
    { NS_MSG_GRANT, .grant = { 1, NS_GRANT_RELAY, word, word, 2, DIGEST, NUMBER } },
    { NS_MSG_GRANTED, .granted = { 1, 2 } },
    { NS_MSG_REFERRAL, .referral = { 1, 2, word, word, NUMBER } },
    { NS_MSG_PRESENT, .id = 9 },
    { NS_MSG_SURVEY, .survey = { 1, NS_WAY_PUSH, 2.5, { 3, .address = word, .key = word } } },
    { NS_MSG_FINDING, .finding = { 1, true, 2.5, 3.5 } },
    { NS_MSG_PROBE, .probe = { 1, DATA } },
    { NS_MSG_SAVE, .save = { 1, word, DIGEST } },
    { NS_MSG_WITHDRAW, .id = 10 },
};

static GByteArray *frame_of(const NsMessage *message)
{
    GByteArray *frame = g_byte_array_new();
    ns_wire_put(frame, message);
    return frame;
}

static bool is_taken(NsMessage message)
{
    g_autoptr(GByteArray) frame = frame_of(&message);
    return ns_wire_take(ns_bytes_of_array(frame), &message);
}

/* Compares without the table of fields, which is what is under test: each machine word is either the
 * sample's own, or points at a copy of the sample's text. */
static void expect_same(const NsMessage *read, const NsMessage *sample)
{
    for (size_t at = 0; at < sizeof *read; at += sizeof(char *)) {
        const char *found;
        const char *wanted;
        memcpy(&found, (const char *)read + at, sizeof found);
        memcpy(&wanted, (const char *)sample + at, sizeof wanted);
        EXPECT(wanted == word ? found && g_str_equal(found, word) : found == wanted,
               "message %u differs at byte %zu", sample->type, at);
    }
}

TEST(every_field_of_every_message_comes_back)
{
    ck_assert_uint_eq(G_N_ELEMENTS(samples), NS_MSG_TYPES - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(GByteArray) frame = frame_of(&samples[i]);
        NsMessage read;
        memset(&read, 0, sizeof read);
        ck_assert_uint_eq(samples[i].type, i + 1);
        ck_assert_uint_eq(ns_wire_frame_size(frame->data), frame->len);
        ck_assert(ns_wire_take(ns_bytes_of_array(frame), &read));
        expect_same(&read, &samples[i]);
    }
}

TEST(frames_are_appended_as_a_length_a_type_and_fields)
{
    g_autoptr(GByteArray) frames = frame_of(&(NsMessage){ NS_MSG_DONE });
    ns_wire_put(frames, &(NsMessage){ NS_MSG_KILL, .id = 300 });
    ck_assert_uint_eq(frames->len, 12);
    ck_assert_mem_eq(frames->data, "\x01\0\0\0\x02\x03\0\0\0\x0e\xac\x02", 12);
}

TEST(a_newer_peers_extra_fields_are_skipped)
{
    NsMessage read;
    ck_assert(ns_wire_take(BYTES("\x05\0\0\0\x0e\x07new"), &read));
    ck_assert_uint_eq(read.id, 7);
}

TEST(unknown_types_and_numbers_out_of_range_are_refused)
{
    NsMessage read;
    ck_assert(!ns_wire_take(BYTES("\0\0\0\0"), &read));
    ck_assert(!ns_wire_take(BYTES("\x01\0\0\0\0"), &read));
    ck_assert(!ns_wire_take((NsBytes){ (const uint8_t[]){ 1, 0, 0, 0, NS_MSG_TYPES }, 5 }, &read));
    ck_assert(!is_taken((NsMessage){ NS_MSG_REFUSAL, .refusal.code = 0 }));
    ck_assert(!is_taken((NsMessage){ NS_MSG_RESULT, .result.outcome = NS_OUTCOMES }));
    ck_assert(!is_taken((NsMessage){ NS_MSG_RESULT, .result.elapsed = -1 }));
    ck_assert(!is_taken((NsMessage){ NS_MSG_UPLOAD, .upload.stream = NS_PARTS }));
    ck_assert(!is_taken((NsMessage){ NS_MSG_PIECE, .piece.stream = NS_STREAMS }));
}

TEST(a_huge_length_is_seen_to_pass_the_limit_without_wrapping)
{
    ck_assert_uint_gt(ns_wire_frame_size((const uint8_t *)"\xff\xff\xff\xff"), NS_MAX_FRAME);
}

/* The copy is exact in size, so that a sanitizer sees any read past its end. Writing what was taken reads
 * all of it. */
static bool take_and_put_again(const uint8_t *data, size_t size)
{
    g_autofree uint8_t *copy = g_memdup2(data, size);
    NsMessage read;
    if (!ns_wire_take((NsBytes){ copy, size }, &read))
        return false;
    EXPECT(is_taken(read), "a message of type %u is taken, but cannot be passed on", read.type);
    return true;
}

TEST(cut_and_damaged_frames_are_refused_or_are_sound)
{
    unsigned outcomes[2] = { 0 };
    for (unsigned round = 0; round < 20000; round++) {
        g_autoptr(GByteArray) frame = frame_of(&samples[round % G_N_ELEMENTS(samples)]);
        outcomes[take_and_put_again(frame->data, test_below(frame->len))]++;
        for (uint32_t left = 1 + test_below(test_below(2) ? 3 : 100); left; left--)
            frame->data[test_below(frame->len)] = (uint8_t)test_below(test_below(2) ? 32 : 256);
        outcomes[take_and_put_again(frame->data, frame->len)]++;
    }
    ck_assert(outcomes[false] && outcomes[true]);
}

TEST(a_protocol_mismatch_says_which_side_to_upgrade)
{
    g_autoptr(GError) older = NULL;
    g_autoptr(GError) newer = NULL;
    ck_assert(ns_wire_check_protocol(NS_PROTOCOL, "the agent", "the head", NULL));
    ck_assert(!ns_wire_check_protocol(NS_PROTOCOL - 1, "the agent", "the head", &older));
    ck_assert(g_str_has_suffix(older->message, "upgrade the agent"));
    ck_assert(!ns_wire_check_protocol(NS_PROTOCOL + 1, "the agent", "the head", &newer));
    ck_assert(g_str_has_suffix(newer->message, "upgrade the head"));
}

TEST(an_error_crosses_the_wire_with_its_code)
{
    g_autoptr(GError) sent = g_error_new_literal(NS_ERROR, NS_ERROR_USAGE, "100%s wrong");
    GError *received = NULL;
    NsMessage message = ns_wire_refusal(sent);
    ck_assert(!ns_wire_fail(&message.refusal, &received));
    EXPECT_REFUSAL(received, "100%s wrong");
}
