/* Every message between the programs, and its frame.
 *
 * A frame is a 32-bit little-endian length, then a type byte and the fields (see codec.h). Message types
 * and fields are added at the end only. NS_PROTOCOL rises when an older peer could not cope. Each side
 * states it in its first message. docs/architecture.md shows the conversations. */
#pragma once

#include "common/command.h"
#include "common/outcome.h"

#define NS_PROTOCOL 1
#define NS_FRAME_HEADER 4
#define NS_MAX_FRAME (4U << 20)
#define NS_MAX_CPUS 4096
#define NS_MAX_RECALLED 2000         /* events in each list of a greeting */
#define NS_MAX_COMPLAINT 200         /* bytes */
#define NS_CHUNK (256U << 10)        /* bytes of bulk data in one message */
#define NS_INLINE_OUTPUT (32U << 10) /* up to this, output travels inside the result */
#define NS_BEAT_PERIOD 1             /* seconds */
#define NS_SILENT_BEATS 10           /* beats missed before a link counts as dead */
#define NS_PEER_TIMEOUT 3            /* seconds for which another node may be silent */
#define NS_RESULT_DELAY 0.01         /* seconds for which an agent with work queued gathers results */

/* What an attempt leaves behind. The first NS_STREAMS are what it printed. */
typedef enum {
    NS_STDOUT,
    NS_STDERR,
    NS_STREAMS,
    NS_FILES = NS_STREAMS, /* an archive (see bundle.h) */
    NS_CHECKPOINT,
    NS_PARTS
} NsStream;

const char *ns_part_name(NsStream part);

/* Any request may be answered by this. */
typedef struct {
    NsErrorCode code;
    const char *text;
} NsRefusal;

typedef struct {
    uint32_t protocol;
    const char *secret, *name;
} NsEnrol;

typedef struct {
    const char *certificate, *authority; /* PEM */
} NsEnrolled;

/* An incarnation is one run of an agent's process. */
typedef struct {
    uint32_t protocol;
    uint64_t incarnation;
    uint64_t ended; /* an earlier incarnation of which nothing runs any more, or 0 */
    const char *boot;
    uint32_t cpus;
    double sent;      /* as in a beat */
    NsBytes attempts; /* numbers: all that the agent holds, in any state */
    const char *architecture;
    NsBytes cached; /* numbers: the keys of heavy blobs in its cache */
    const char *site;
    NsBytes journal;       /* its latest events (see logger/encoding.h), timed from now */
    uint64_t journal_mark; /* of the last of them */
    NsBytes machine;       /* likewise, from the machine's own log */
    NsBytes address;       /* of its end of this link (see ip.h) */
    bool serves;           /* its owner lets it listen for other nodes */
    const char *complaint; /* as in a beat */
} NsHello;

typedef struct {
    uint32_t protocol;
    const char *name;
    double sent; /* as in a beat */
} NsWelcome;

/* From the warden of an agent that has ended. */
typedef struct {
    uint64_t incarnation; /* of which nothing runs any more */
    NsBytes held;         /* numbers: attempts whose results wait in the spool for the agent's next run */
} NsFarewell;

/* The head echoes it, which renews the node's leases as of `sent`. */
typedef struct {
    double sent;           /* on the agent's boot clock */
    double round_trip;     /* of the beat before */
    double bandwidth;      /* bytes a second in recent transfers, or 0 */
    double hazard;         /* in the echo: the node's failures a second */
    const char *complaint; /* why its health check fails; empty if it passes */
} NsBeat;

/* Sent on each link before the step's first assignment. */
typedef struct {
    uint64_t id, job;
    const char *user;
    NsBytes job_spec, step_spec;
} NsStepNotice;

typedef struct {
    uint64_t attempt, step;
    NsSubtask subtask;
    double patience;    /* seconds after which to return it if it has not started */
    NsBytes inputs;     /* the bundles of its own units */
    bool first_of_many; /* no try has failed, and another can follow */
    NsBytes files;      /* portions (see flow/portion.h): what a step of a workflow reads */
    bool files_apart;   /* those are too many, and are fetched as a checkpoint is */
} NsAssignment;

typedef struct {
    uint64_t size;  /* of all that there was */
    bool spooled;   /* it is in a file, which is uploaded before the result is sent */
    NsBytes data;   /* otherwise: all of it, or the end of what is not kept */
    uint64_t files; /* in an archive */
} NsPart;

/* What moving an attempt's data took, in seconds and bytes. */
typedef struct {
    double setup_time; /* the step's common inputs, which only a node's first attempt waits for */
    double send_time, return_time;
    uint64_t sent, returned;
} NsTraffic;

typedef struct {
    uint64_t attempt;
    NsOutcome outcome;
    uint32_t status; /* as from wait(2) */
    double elapsed;
    const char *message; /* the cause, unless it succeeded */
    NsPart parts[NS_PARTS];
    NsTraffic traffic;
    NsBytes made; /* portions: the outputs of a step of a workflow, whose NS_FILES is then their pack */
} NsResult;

/* Answered by NS_MSG_OFFSET. The rest follows as a transfer (see transfer.h), answered by NS_MSG_DONE. */
typedef struct {
    uint64_t attempt;
    NsStream stream;
    uint64_t size;
    uint64_t serial; /* of a checkpoint among its attempt's, from 1 */
    bool direct;     /* if not, the answer may be NS_MSG_REFERRAL, to a server that passes it on */
} NsUpload;

/* Each blob is answered in turn by NS_MSG_BLOB, and a transfer of it from the offset on. The head may answer
 * for a run of them with NS_MSG_REFERRAL instead. */
typedef struct {
    uint64_t step;
    NsBytes digests; /* end to end */
    NsBytes offsets; /* numbers */
    NsBytes times;   /* numbers: for a server's files to have, as in a manifest */
    bool common;     /* other nodes will want the same */
    uint32_t failed; /* the node of the last referral, if that came to nothing; or 0 */
} NsFetch;

typedef enum {
    NS_GRANT_HELD,    /* blobs that are in the cache */
    NS_GRANT_RELAY,   /* blobs of the step, which the node fetches from the head if it lacks them */
    NS_GRANT_RESULTS, /* a way through to the head */
    NS_GRANT_PROBE,
    NS_GRANT_KINDS
} NsGrantKind;

/* Tells a node to take one connection from another. Answered by NS_MSG_GRANTED. */
typedef struct {
    uint64_t id;
    NsGrantKind kind;
    const char *peer; /* the fingerprint of its key */
    const char *user;
    uint64_t step;
    NsBytes digests; /* end to end */
    NsBytes sizes;   /* numbers */
} NsGrant;

typedef struct {
    uint64_t id;
    uint32_t port; /* on which it listens; 0 if the grant is refused, or has ended */
} NsGranted;

/* Tells a node where a grant waits for it. There it sends NS_MSG_PRESENT, and then what it came for. */
typedef struct {
    uint64_t grant;
    uint32_t node;
    const char *address, *key;
    NsBytes sizes; /* numbers: of the blobs that it stands for */
} NsReferral;

/* Which way a probe's bytes go, for the node that dials. */
typedef enum {
    NS_WAY_NONE, /* it only shows that the other can be reached */
    NS_WAY_PULL,
    NS_WAY_PUSH,
    NS_WAYS
} NsWay;

/* Tells a node to probe another, or the head if the target has no address. Answered by NS_MSG_FINDING. */
typedef struct {
    uint64_t id;
    NsWay way;
    double patience; /* seconds for the call to be taken */
    NsReferral target;
} NsSurvey;

typedef struct {
    uint64_t id;
    bool reached;
    double round_trip, bandwidth; /* seconds, and bytes a second */
} NsFinding;

/* A round of a probe (see probe.h). Answered by NS_MSG_DATA. */
typedef struct {
    uint32_t wanted; /* bytes */
    NsBytes filling;
} NsProbe;

/* Asks for what an attempt starts from: its checkpoint, the stdin of a reducer, or its list of files. It is
 * answered in the same way. The transfer starts at `offset` if `version` is still the one at the head, and
 * else at 0. */
typedef struct {
    uint64_t attempt, version, offset;
} NsResume;

typedef struct {
    uint64_t size;
    uint64_t version; /* of a checkpoint; 0 if there is none */
} NsBlobHeader;

/* From the head, it asks a node for a blob that a step made there. The node sends it back on a bulk
 * connection, and after NS_MSG_OFFSET goes on as in an upload. */
typedef struct {
    uint64_t job;
    const char *user;
    NsBytes digest;
} NsSave;

typedef struct {
    uint64_t key; /* of a heavy blob */
    bool present;
} NsCacheNews;

typedef struct {
    uint32_t protocol;
    bool remote; /* the pool may have nodes on other machines */
} NsGreeting;

/* Blobs that a job about to be submitted needs. NS_MSG_DATA answers with a byte for each, which is 1 if the
 * head lacks it. Those follow as transfers. */
typedef struct {
    NsBytes digests; /* end to end */
    NsBytes sizes;   /* numbers */
} NsOffer;

/* The table of values follows as NS_MSG_DATA up to an NS_MSG_DONE, and then so do the units' own bundles and
 * the workflow, which may be empty. */
typedef struct {
    uint64_t key; /* random; sending it again finds the same job */
    NsBytes job_spec, step_spec;
} NsSubmission;

/* Asks how a job would be cut. Its table follows as in a submission, and the answer is as to a query. */
typedef struct {
    NsBytes job_spec, step_spec;
    double unit_time; /* seconds, as the user has stated them; or 0 */
} NsPlanRequest;

/* The bits of a `retry` query's number. */
enum {
    NS_RETRY_FORCE = 1,
    NS_RETRY_FRESH = 2
};

/* Answered by JSON in NS_MSG_DATA, and then NS_MSG_DONE. */
typedef struct {
    const char *verb;
    const char *job; /* an id, a name or "last" */
    uint64_t number; /* the verb's one parameter */
} NsQuery;

/* A place in a job's output: `offset` bytes into what the subtask that starts at `unit` printed. */
typedef struct {
    uint64_t unit, offset;
    uint32_t step; /* among the job's, from 0 */
} NsCursor;

/* Answered by pieces, failures and progress, up to a progress that is final. */
typedef struct {
    uint64_t job;
    NsCursor from;
    bool streams[NS_STREAMS];
    bool to_end;          /* or only what is there now */
    bool files;           /* that have not been fetched */
    bool again;           /* and those that have */
    uint64_t last_return; /* that the client has had */
} NsFollow;

/* A subtask as its user knows it. */
typedef struct {
    int64_t first, last;
    const char *text;
    bool is_step; /* the text starts with the name of one */
} NsLabel;

typedef struct {
    NsCursor next;
    NsLabel label;
    NsStream stream;
    NsBytes data;
    bool ends; /* this stream of this subtask */
} NsPiece;

typedef struct {
    NsCursor next;
    NsLabel label;
    const char *node, *message;
} NsFailure;

/* The files that one subtask made. `size` bytes of archive follow, unframed. */
typedef struct {
    uint64_t id; /* rises in the order in which they were stored */
    NsLabel label;
    uint64_t size;
    const char *folder; /* that the job was submitted from */
} NsReturn;

typedef struct {
    NsCursor next;
    bool final;
    uint64_t units, done, failed;
    uint32_t running;
    double remaining; /* seconds, or negative if unknown */
    const char *note; /* what holds the job up */
} NsProgress;

typedef enum {
    NS_MSG_REFUSAL = 1,
    NS_MSG_DONE,
    NS_MSG_DATA,
    /* Between an agent and the head, and passed on to and from runners. */
    NS_MSG_ENROL,
    NS_MSG_ENROLLED,
    NS_MSG_HELLO,
    NS_MSG_WELCOME,
    NS_MSG_BEAT,
    NS_MSG_LEAVE, /* the agent is stopping on purpose */
    NS_MSG_FAREWELL,
    NS_MSG_STEP,
    NS_MSG_FORGET, /* id: a step */
    NS_MSG_ASSIGN,
    NS_MSG_KILL,      /* id: an attempt */
    NS_MSG_UPLOADING, /* id: an attempt that has left its slot */
    NS_MSG_RESULT,
    NS_MSG_STORED, /* id: an attempt whose result the agent may drop */
    NS_MSG_UPLOAD,
    NS_MSG_OFFSET, /* id: bytes that the head has already */
    /* Between nsctl and the head. */
    NS_MSG_GREETING,
    NS_MSG_SUBMIT,
    NS_MSG_SUBMITTED, /* id: the job */
    NS_MSG_QUERY,
    NS_MSG_FOLLOW,
    NS_MSG_PIECE,
    NS_MSG_FAILURE,
    NS_MSG_PROGRESS,
    /* For sandboxed jobs. */
    NS_MSG_OFFER,
    NS_MSG_RETURN,
    NS_MSG_FETCH,
    NS_MSG_RESUME,
    NS_MSG_BLOB,
    NS_MSG_CACHE,
    NS_MSG_RECALL,     /* id: an attempt to hand back, unless it has started */
    NS_MSG_CHECKPOINT, /* from a runner, which has put a checkpoint into the spool */
    /* From nsctl. The nodes' timelines (see logger/encoding.h) answer it, as data. */
    NS_MSG_HISTORY,
    NS_MSG_PLAN,
    /* For transfers between nodes. */
    NS_MSG_GRANT,
    NS_MSG_GRANTED,
    NS_MSG_REFERRAL,
    NS_MSG_PRESENT, /* id: a grant */
    NS_MSG_SURVEY,
    NS_MSG_FINDING,
    NS_MSG_PROBE,
    /* For workflows. */
    NS_MSG_SAVE,
    NS_MSG_WITHDRAW, /* id: a step whose attempts to hand back, unless they have started */
    NS_MSG_TYPES
} NsMessageType;

typedef struct {
    NsMessageType type;
    union {
        uint64_t id;
        NsBytes data;
        NsRefusal refusal;
        NsEnrol enrol;
        NsEnrolled enrolled;
        NsHello hello;
        NsWelcome welcome;
        NsBeat beat;
        NsFarewell farewell;
        NsStepNotice step;
        NsAssignment assign;
        NsResult result;
        NsUpload upload;
        NsGreeting greeting;
        NsSubmission submit;
        NsPlanRequest plan;
        NsQuery query;
        NsFollow follow;
        NsPiece piece;
        NsFailure failure;
        NsProgress progress;
        NsOffer offer;
        NsReturn returned;
        NsFetch fetch;
        NsResume resume;
        NsBlobHeader blob;
        NsCacheNews cache;
        NsSave save;
        NsGrant grant;
        NsGranted granted;
        NsReferral referral;
        NsSurvey survey;
        NsFinding finding;
        NsProbe probe;
    };
} NsMessage;

/* Appends the message's frame. */
void ns_wire_put(GByteArray *out, const NsMessage *message);

/* The size of the whole frame that starts with these NS_FRAME_HEADER bytes. */
size_t ns_wire_frame_size(const uint8_t *header);

/* Decodes one whole frame into views of it. False if it is malformed or of an unknown type. */
bool ns_wire_take(NsBytes frame, NsMessage *message);

/* Fails, saying which of the two to upgrade, unless the peer speaks our protocol. */
bool ns_wire_check_protocol(uint32_t protocol, const char *peer, const char *self, GError **error);

/* The error as a refusal that borrows its text, and back. The second returns false. */
NsMessage ns_wire_refusal(const GError *error);
bool ns_wire_fail(const NsRefusal *refusal, GError **error);
