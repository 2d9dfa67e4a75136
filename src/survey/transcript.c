#include "survey/transcript.h"

#include "model/message.h"
#include "model/shapes.h"
#include "survey/sighting.h"

#include <string.h>

enum {
    FIRST_LINE_BYTES = 1024,
    MAX_LINE_BYTES = 512 * 1024,
    MAX_HEARD_BYTES = 32 * 1024 * 1024,
    MAX_LIBRARIES = 2048,
    MAX_ROWS = 64,
    MAX_ROW_BYTES = 2048,
    MAX_PARTIAL_LINE_BYTES = 256, /* of the output's first line, which is dropped if it is cut */
};

static void note_library(struct transcript *transcript, const char *path)
{
    if (gv_empty(path) || strlen(path) > MAX_PATH_BYTES) return;
    if (transcript->loaded.count >= MAX_LIBRARIES || gv_list_has(transcript->loaded, path)) return;
    APPEND(transcript->arena, transcript->loaded, gv_copy(transcript->arena, path));
}

static bool take_stage(struct transcript *transcript, const struct report *report)
{
    if (report->position < -1 || report->position >= (int)transcript->trial.sightings.count)
        return false;
    if (transcript->stages && report->position == transcript->position &&
        report->outcome.stage == transcript->stage &&
        gv_same(report->outcome.check, transcript->check))
        return true;
    transcript->stages++;
    transcript->position = report->position;
    transcript->stage = report->outcome.stage;
    transcript->check = gv_clip(transcript->arena, report->outcome.check, MAX_NAME_BYTES);
    return true;
}

static bool take_sighting(struct transcript *transcript, const struct report *report)
{
    struct trial *trial = &transcript->trial;
    if (!report->sighting || report->position < 0) return false;
    size_t position = (size_t)report->position;
    if (position > trial->sightings.count || position >= MAX_SIGHTINGS) return false;
    struct sighting sighting = *report->sighting;
    gv_tidy_sighting(transcript->arena, &sighting);
    if (!sighting.api) return false;
    if (position < trial->sightings.count)
        trial->sightings.at[position] = sighting;
    else
        APPEND(transcript->arena, trial->sightings, sighting);
    return true;
}

static text_list clip_texts(struct arena *arena, text_list texts)
{
    text_list clipped = {0};
    for (size_t i = 0; i < texts.count && i < MAX_ROWS; i++)
        APPEND(arena, clipped, gv_text_or(gv_clip(arena, texts.at[i], MAX_ROW_BYTES), ""));
    return clipped;
}

static struct answers clip_answers(struct arena *arena, struct answers answers)
{
    answers.rows = clip_texts(arena, answers.rows);
    answers.found = clip_texts(arena, answers.found);
    load_list loads = {0};
    EACH (const struct load, load, answers.loads)
        APPEND(arena, loads,
               (struct load){gv_clip(arena, load->pci, MAX_NAME_BYTES), load->percent});
    answers.loads = loads;
    return answers;
}

static bool take_report(struct transcript *transcript, const struct report *report)
{
    struct trial *trial = &transcript->trial;
    switch (report->type) {
    case REPORT_STAGE: return take_stage(transcript, report);
    case REPORT_SIGHTING: return take_sighting(transcript, report);
    case REPORT_OUTCOME:
        trial->outcome = gv_clip_outcome(transcript->arena, report->outcome);
        trial->ggml_version = gv_clip(transcript->arena, report->ggml_version, MAX_NAME_BYTES);
        trial->score = report->score;
        trial->answers = clip_answers(transcript->arena, report->answers);
        return transcript->has_outcome = true;
    case REPORT_DONE: return transcript->done = true;
    }
    return false;
}

/* A driver that wrote to the channel by mistake leaves its bytes in front of the next report. */
static size_t last_report_start(const char *line, size_t size)
{
    static const char opening[] = "{\"type\":";
    for (size_t end = size; end >= sizeof opening; end--) {
        size_t start = end - (sizeof opening - 1);
        if (line[start] == '{' && memcmp(line + start, opening, sizeof opening - 1) == 0)
            return start;
    }
    return 0;
}

static void hear_report(struct transcript *transcript, const char *line, size_t size)
{
    if (transcript->done || !size || line[size - 1] != '}') return;
    struct arena scratch = {0};
    struct report report = {0};
    size_t start = last_report_start(line, size);
    if (!gv_decode(&scratch, &gv_report_shape, line + start, size - start, &report) &&
        take_report(transcript, &report)) {
        transcript->reports++;
        EACH (const char *, path, report.loaded) note_library(transcript, *path);
    }
    transcript->arena->failed |= scratch.failed;
    gv_arena_free(&scratch);
}

static void hear_library(struct transcript *transcript, const char *line, size_t size)
{
    if (strlen(line) == size) note_library(transcript, line);
}

static void extend(struct arena *arena, struct partial_line *line, const char *bytes, size_t size)
{
    if (size > MAX_LINE_BYTES - line->size) line->overlong = true;
    if (line->overlong) return;
    if (line->size + size >= line->room) {
        size_t room = 2 * (line->size + size) + FIRST_LINE_BYTES;
        char *larger = gv_alloc(arena, room, 1);
        line->overlong = !larger;
        if (!larger) return;
        if (line->size) memcpy(larger, line->bytes, line->size);
        line->bytes = larger;
        line->room = room;
    }
    memcpy(line->bytes + line->size, bytes, size);
    line->size += size;
    line->bytes[line->size] = '\0';
}

static void hear_lines(struct transcript *transcript, struct partial_line *line, const char *bytes,
                       size_t size, void (*hear)(struct transcript *, const char *, size_t))
{
    transcript->overflowed |= size > MAX_HEARD_BYTES - transcript->heard_bytes;
    if (transcript->overflowed) return;
    transcript->heard_bytes += size;
    while (size) {
        const char *newline = memchr(bytes, '\n', size);
        size_t part = newline ? (size_t)(newline - bytes) : size;
        extend(transcript->arena, line, bytes, part);
        if (!newline) return;
        if (!line->overlong) hear(transcript, line->bytes, line->size);
        line->size = 0;
        line->overlong = false;
        bytes += part + 1;
        size -= part + 1;
    }
}

static void hear_output(struct transcript *transcript, const char *bytes, size_t size)
{
    size_t added = size < OUTPUT_TAIL_BYTES ? size : OUTPUT_TAIL_BYTES;
    size_t kept = OUTPUT_TAIL_BYTES - added;
    if (kept > transcript->tail_size) kept = transcript->tail_size;
    transcript->tail_is_cut |= added < size || kept < transcript->tail_size;
    memmove(transcript->tail, transcript->tail + transcript->tail_size - kept, kept);
    memcpy(transcript->tail + kept, bytes + size - added, added);
    transcript->tail_size = kept + added;
}

void gv_transcript_feed(struct transcript *transcript, enum child_stream stream, const char *bytes,
                        size_t size)
{
    if (!size) return;
    switch (stream) {
    case STREAM_REPORTS:
        hear_lines(transcript, &transcript->report_line, bytes, size, hear_report);
        break;
    case STREAM_LOADED:
        hear_lines(transcript, &transcript->loaded_line, bytes, size, hear_library);
        break;
    case STREAM_OUTPUT: hear_output(transcript, bytes, size); break;
    }
}

struct sighting *gv_transcript_current(const struct transcript *transcript)
{
    if (!transcript->stages || transcript->position < 0) return NULL;
    return &transcript->trial.sightings.at[transcript->position];
}

static const char *last_words(struct transcript *transcript)
{
    char *start = transcript->tail, *end = start + transcript->tail_size;
    for (char *c = start; c < end; c++)
        if (!*c) *c = ' ';
    if (transcript->tail_is_cut) {
        /* Half a word is of no use, and half a name would escape a record's redaction. */
        char *gap = memchr(start, '\n', MAX_PARTIAL_LINE_BYTES);
        if (!gap) gap = memchr(start, ' ', MAX_PARTIAL_LINE_BYTES);
        if (gap) start = gap + 1;
    }
    const char *text = gv_copy_bytes(transcript->arena, start, (size_t)(end - start));
    return gv_text_or(gv_trim(transcript->arena, text), NULL);
}

/* Mostly the system's linker, saying why the probe could not start. */
static const char *with_last_line(struct arena *arena, const char *text, const char *output)
{
    if (!output) return text;
    const char *newline = strrchr(output, '\n');
    return gv_format(arena, "%s: %s", text,
                     gv_clip(arena, newline ? newline + 1 : output, MAX_NAME_BYTES));
}

static void blame_device(struct sighting *sighting, struct outcome death)
{
    enum status known = sighting->outcome.status;
    if (known != STATUS_UNTESTED && known != STATUS_OK) return;
    sighting->outcome = death;
    if (gv_starts(death.check, CHECK_PINNED)) sighting->pinned = death.status;
    if (gv_starts(death.check, CHECK_HOST_BUFFERS)) sighting->host_compute = death.status;
}

static void blame(struct transcript *transcript, enum status ending, const char *how)
{
    struct trial *trial = &transcript->trial;
    struct outcome death = {ending == STATUS_OK ? STATUS_CRASHED : ending, transcript->stage,
                            transcript->check, ending == STATUS_OK ? "exit status 0" : how};
    struct sighting *current = gv_transcript_current(transcript);
    if (current) {
        blame_device(current, death);
        if (!transcript->has_outcome) trial->outcome.status = STATUS_OK;
    } else if (trial->outcome.status != STATUS_BUSY && !gv_fatal(trial->outcome.status)) {
        trial->outcome = death;
    }
}

void gv_transcript_end(struct transcript *transcript, enum status ending, const char *how)
{
    struct arena *arena = transcript->arena;
    struct trial *trial = &transcript->trial;
    trial->output = last_words(transcript);
    if (transcript->done) {
        if (ending != STATUS_OK) trial->teardown = how;
        if (!transcript->has_outcome) trial->outcome.detail = "the probe gave no result";
    } else if (transcript->stages) {
        blame(transcript, ending, how);
    } else {
        /* No driver code has run, so no driver is to blame. */
        const char *text = gv_format(arena, "the probe did not start (%s)",
                                     ending == STATUS_OK ? "exit status 0" : how);
        trial->outcome = (struct outcome){.detail = with_last_line(arena, text, trial->output)};
    }
}
