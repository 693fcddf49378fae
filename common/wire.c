#include "common/wire.h"

#define F(member) NS_FIELD(NsMessage, member)
#define PART(part) \
    F(result.parts[part].size), F(result.parts[part].spooled), F(result.parts[part].data), \
        F(result.parts[part].files)

static const NsField no_fields[] = { { NS_FIELD_END, 0 } };
static const NsField id_only[] = { F(id), { NS_FIELD_END, 0 } };

static const NsField *const fields[NS_MSG_TYPES] = {
    [NS_MSG_REFUSAL] = NS_FIELDS(F(refusal.code), F(refusal.text)),
    [NS_MSG_DONE] = no_fields,
    [NS_MSG_DATA] = NS_FIELDS(F(data)),
    [NS_MSG_ENROL] = NS_FIELDS(F(enrol.protocol), F(enrol.secret), F(enrol.name)),
    [NS_MSG_ENROLLED] = NS_FIELDS(F(enrolled.certificate), F(enrolled.authority)),
    [NS_MSG_HELLO] = NS_FIELDS(F(hello.protocol), F(hello.incarnation), F(hello.ended), F(hello.boot),
                               F(hello.cpus), F(hello.sent), F(hello.attempts), F(hello.architecture),
                               F(hello.cached), F(hello.site), F(hello.journal), F(hello.journal_mark),
                               F(hello.machine), F(hello.address), F(hello.serves), F(hello.complaint)),
    [NS_MSG_WELCOME] = NS_FIELDS(F(welcome.protocol), F(welcome.name), F(welcome.sent)),
    [NS_MSG_BEAT] =
        NS_FIELDS(F(beat.sent), F(beat.round_trip), F(beat.bandwidth), F(beat.hazard), F(beat.complaint)),
    [NS_MSG_LEAVE] = no_fields,
    [NS_MSG_FAREWELL] = NS_FIELDS(F(farewell.incarnation), F(farewell.held)),
    [NS_MSG_STEP] = NS_FIELDS(F(step.id), F(step.job), F(step.user), F(step.job_spec), F(step.step_spec)),
    [NS_MSG_FORGET] = id_only,
    [NS_MSG_ASSIGN] =
        NS_FIELDS(F(assign.attempt), F(assign.step), F(assign.subtask.first), F(assign.subtask.count),
                  F(assign.subtask.values), F(assign.patience), F(assign.inputs), F(assign.first_of_many),
                  F(assign.files), F(assign.files_apart)),
    [NS_MSG_KILL] = id_only,
    [NS_MSG_UPLOADING] = id_only,
    [NS_MSG_RESULT] =
        NS_FIELDS(F(result.attempt), F(result.outcome), F(result.status), F(result.elapsed),
                  F(result.message), PART(NS_STDOUT), PART(NS_STDERR), PART(NS_FILES), PART(NS_CHECKPOINT),
                  F(result.traffic.setup_time), F(result.traffic.send_time), F(result.traffic.return_time),
                  F(result.traffic.sent), F(result.traffic.returned), F(result.made)),
    [NS_MSG_STORED] = id_only,
    [NS_MSG_UPLOAD] =
        NS_FIELDS(F(upload.attempt), F(upload.stream), F(upload.size), F(upload.serial), F(upload.direct)),
    [NS_MSG_OFFSET] = id_only,
    [NS_MSG_GREETING] = NS_FIELDS(F(greeting.protocol), F(greeting.remote)),
    [NS_MSG_SUBMIT] = NS_FIELDS(F(submit.key), F(submit.job_spec), F(submit.step_spec)),
    [NS_MSG_SUBMITTED] = id_only,
    [NS_MSG_QUERY] = NS_FIELDS(F(query.verb), F(query.job), F(query.number)),
    [NS_MSG_FOLLOW] = NS_FIELDS(F(follow.job), F(follow.from.unit), F(follow.from.offset),
                                F(follow.streams[NS_STDOUT]), F(follow.streams[NS_STDERR]), F(follow.to_end),
                                F(follow.files), F(follow.again), F(follow.last_return), F(follow.from.step)),
    [NS_MSG_PIECE] =
        NS_FIELDS(F(piece.next.unit), F(piece.next.offset), F(piece.label.first), F(piece.label.last),
                  F(piece.label.text), F(piece.stream), F(piece.data), F(piece.ends), F(piece.next.step)),
    [NS_MSG_FAILURE] = NS_FIELDS(F(failure.next.unit), F(failure.next.offset), F(failure.label.first),
                                 F(failure.label.last), F(failure.label.text), F(failure.node),
                                 F(failure.message), F(failure.next.step), F(failure.label.is_step)),
    [NS_MSG_PROGRESS] =
        NS_FIELDS(F(progress.next.unit), F(progress.next.offset), F(progress.final), F(progress.units),
                  F(progress.done), F(progress.failed), F(progress.running), F(progress.remaining),
                  F(progress.note), F(progress.next.step)),
    [NS_MSG_OFFER] = NS_FIELDS(F(offer.digests), F(offer.sizes)),
    [NS_MSG_RETURN] = NS_FIELDS(F(returned.id), F(returned.label.first), F(returned.label.last),
                                F(returned.label.text), F(returned.size), F(returned.folder)),
    [NS_MSG_FETCH] = NS_FIELDS(F(fetch.step), F(fetch.digests), F(fetch.offsets), F(fetch.times),
                               F(fetch.common), F(fetch.failed)),
    [NS_MSG_RESUME] = NS_FIELDS(F(resume.attempt), F(resume.version), F(resume.offset)),
    [NS_MSG_BLOB] = NS_FIELDS(F(blob.size), F(blob.version)),
    [NS_MSG_CACHE] = NS_FIELDS(F(cache.key), F(cache.present)),
    [NS_MSG_RECALL] = id_only,
    [NS_MSG_CHECKPOINT] = no_fields,
    [NS_MSG_SAVE] = NS_FIELDS(F(save.job), F(save.user), F(save.digest)),
    [NS_MSG_WITHDRAW] = id_only,
    [NS_MSG_HISTORY] = no_fields,
    [NS_MSG_PLAN] = NS_FIELDS(F(plan.job_spec), F(plan.step_spec), F(plan.unit_time)),
    [NS_MSG_GRANT] = NS_FIELDS(F(grant.id), F(grant.kind), F(grant.peer), F(grant.user), F(grant.step),
                               F(grant.digests), F(grant.sizes)),
    [NS_MSG_GRANTED] = NS_FIELDS(F(granted.id), F(granted.port)),
    [NS_MSG_REFERRAL] = NS_FIELDS(F(referral.grant), F(referral.node), F(referral.address), F(referral.key),
                                  F(referral.sizes)),
    [NS_MSG_PRESENT] = id_only,
    [NS_MSG_SURVEY] = NS_FIELDS(F(survey.id), F(survey.way), F(survey.patience), F(survey.target.grant),
                                F(survey.target.address), F(survey.target.key)),
    [NS_MSG_FINDING] =
        NS_FIELDS(F(finding.id), F(finding.reached), F(finding.round_trip), F(finding.bandwidth)),
    [NS_MSG_PROBE] = NS_FIELDS(F(probe.wanted), F(probe.filling)),
};

const char *ns_part_name(NsStream part)
{
    static const char *const names[NS_PARTS] = { "stdout", "stderr", "files", "checkpoint" };
    return names[part];
}

void ns_wire_put(GByteArray *out, const NsMessage *message)
{
    guint start = out->len;
    const uint8_t header[NS_FRAME_HEADER + 1] = { [NS_FRAME_HEADER] = (uint8_t)message->type };
    g_byte_array_append(out, header, sizeof header);
    ns_encode(out, fields[message->type], message);
    uint32_t length = GUINT32_TO_LE(out->len - start - NS_FRAME_HEADER);
    memcpy(out->data + start, &length, sizeof length);
}

size_t ns_wire_frame_size(const uint8_t *header)
{
    uint32_t length;
    memcpy(&length, header, sizeof length);
    return MIN(GUINT32_FROM_LE(length), NS_MAX_FRAME) + NS_FRAME_HEADER;
}

static bool is_duration(double seconds)
{
    return seconds >= 0 && seconds < 1e10;
}

static bool is_one_each(NsBytes digests, NsBytes numbers)
{
    return digests.size == ns_numbers_count(numbers) * sizeof(NsDigest);
}

static bool is_in_range(const NsMessage *message)
{
    switch (message->type) {
    case NS_MSG_REFUSAL:
        return message->refusal.code >= NS_ERROR_FAILED && message->refusal.code <= NS_ERROR_NO_HEAD;
    case NS_MSG_RESULT:
        return message->result.outcome < NS_OUTCOMES && is_duration(message->result.elapsed) &&
               is_duration(message->result.traffic.setup_time) &&
               is_duration(message->result.traffic.send_time) &&
               is_duration(message->result.traffic.return_time);
    case NS_MSG_UPLOAD:

        return message->upload.stream < NS_PARTS;
    case NS_MSG_OFFER:
        return is_one_each(message->offer.digests, message->offer.sizes);
    case NS_MSG_FETCH:
        return is_one_each(message->fetch.digests, message->fetch.offsets) &&
               is_one_each(message->fetch.digests, message->fetch.times);
    case NS_MSG_GRANT:
        return message->grant.kind < NS_GRANT_KINDS &&
               is_one_each(message->grant.digests, message->grant.sizes);
    case NS_MSG_GRANTED:
        return message->granted.port <= UINT16_MAX;
    case NS_MSG_SURVEY:
        return message->survey.way < NS_WAYS && is_duration(message->survey.patience);
    case NS_MSG_FINDING:
        return is_duration(message->finding.round_trip) && message->finding.bandwidth >= 0;
    case NS_MSG_SAVE:
        return message->save.digest.size == sizeof(NsDigest);
    case NS_MSG_PIECE:
        return message->piece.stream < NS_STREAMS;
    default:
        return true;
    }
}

bool ns_wire_take(NsBytes frame, NsMessage *message)
{
    if (frame.size <= NS_FRAME_HEADER)
        return false;
    uint8_t type = frame.data[NS_FRAME_HEADER];
    if (type >= NS_MSG_TYPES || !fields[type])
        return false;
    message->type = type;
    NsBytes body = { frame.data + NS_FRAME_HEADER + 1, frame.size - NS_FRAME_HEADER - 1 };
    return ns_decode(body, fields[type], message) && is_in_range(message);
}

bool ns_wire_check_protocol(uint32_t protocol, const char *peer, const char *self, GError **error)
{
    return protocol == NS_PROTOCOL ||
           ns_fail(error, NS_ERROR_FAILED, "%s speaks protocol %u and %s speaks %u; upgrade %s", peer,
                   protocol, self, NS_PROTOCOL, protocol < NS_PROTOCOL ? peer : self);
}

NsMessage ns_wire_refusal(const GError *error)
{
    NsErrorCode code = error->domain == NS_ERROR ? (NsErrorCode)error->code : NS_ERROR_FAILED;
    return (NsMessage){ NS_MSG_REFUSAL, .refusal = { code, error->message } };
}

bool ns_wire_fail(const NsRefusal *refusal, GError **error)
{
    return ns_fail(error, refusal->code, "%s", refusal->text);
}
