#include "outputs.h"

#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char printed[] = "-.csv";

static swm_status find_output(const swm_plan *plan, const char *word, int *index,
                              swm_error *error) {
    const size_t length = name_length(word);
    char names[512] = "";
    for (*index = 0; *index < swm_plan_output_count(plan); ++*index) {
        const char *name = swm_plan_output(plan, *index)->name;
        if (strlen(name) == length && strncmp(name, word, length) == 0) return SWM_OK;
        APPEND(names, "%s%s", *index ? ", " : "", name);
    }
    if (!*names)
        return bad_call(error,
                        "-o %s names an output, but the pipeline has no branches; write "
                        "./%s if that is the file's name",
                        word, word);
    return bad_call(error, "no output is named %.*s; the outputs are %s", (int)length, word, names);
}

/* A file given with no name takes the outputs that no other does. */
static swm_status assign_paths(const swm_plan *plan, const word_list *words, const char **paths,
                               swm_error *error) {
    const char *rest = words->count ? NULL : printed;
    for (int i = 0; i < words->count; i++) {
        const char *word = words->words[i], **path = &rest;
        int index;
        if (name_length(word)) {
            TRY(find_output(plan, word, &index, error));
            path = &paths[index];
        }
        if (!*file_of(word)) return bad_call(error, "-o %s lacks the file", word);
        if (*path)
            return bad_call(error,
                            "%s and %s are given for the same output; for two files, end "
                            "the pipeline in { a: ..., b: ... } and write -o a=FILE -o b=FILE",
                            *path, file_of(word));
        *path = file_of(word);
    }
    bool rest_used = false;
    for (int i = 0; i < swm_plan_output_count(plan); i++) {
        const char *name = swm_plan_output(plan, i)->name;
        if (paths[i]) continue;
        if (!rest) return bad_call(error, "the output %s has no file; add -o %s=FILE", name, name);
        paths[i] = rest;
        rest_used = true;
    }
    if (rest && !rest_used) return bad_call(error, "no output is left for %s", rest);
    return SWM_OK;
}

static bool leads_to(const char *path, const swm_file_facts *file) {
    swm_file_facts other;
    const bool exists =
        is_standard_stream(path) ? swm_examine(SWM_STDIN, &other) : swm_examine_path(path, &other);
    return exists && swm_is_same_file(&other, file);
}

static swm_status check_replaceable(const destination *to, const arguments *call,
                                    const series *input, swm_error *error) {
    if (!to->exists || to->found.kind != SWM_ORDINARY_FILE) return SWM_OK;
    bool is_input = swm_is_same_file(&input->readers[0]->about.companion, &to->found);
    for (int i = 0; i < input->count; i++) is_input |= leads_to(input->paths[i], &to->found);
    for (int i = 0; i < call->arrays.count; i++)
        is_input |= leads_to(file_of(call->arrays.words[i]), &to->found);
    if (is_input) return bad_call(error, "it is also an input; write to another file");
    if (!to->is_stream && !call->force)
        return bad_call(error, "it exists already; add --force to replace it");
    return SWM_OK;
}

/* Whichever of the pair is named, the values' file is the output's own. */
static swm_status choose_pair(outputs *all, int index, const char *path, const arguments *call,
                              swm_error *error) {
    destination *to = &all->files[index], *companion = &all->companions[index];
    char **names = all->pair_names[index];
    if (to->is_stream) return bad_call(error, "SigMF is two files, so it cannot go to a stream");
    names[0] = sigmf_path(path, "data");
    names[1] = names[0] ? sigmf_path(path, "meta") : NULL;
    if (!names[1]) return no_memory(error);
    TRY(find_destination(companion, 2 * MOST_OUTPUTS + index, names[1], error));
    close_destination(to);
    TRY(find_destination(to, index, names[0], error));
    const bool names_values = strcmp(path, names[0]) == 0;
    const destination *named = names_values ? to : companion,
                      *other = names_values ? companion : to;
    TRY(check_replaceable(named, call, all->input, error));
    return blame(other->name, check_replaceable(other, call, all->input, error), error);
}

static swm_status choose_file(outputs *all, const char *path, const arguments *call,
                              swm_error *error) {
    const int index = all->count++;
    destination *to = &all->files[index];
    writer *out = &all->writers[index];
    TRY(find_destination(to, index, path, error));
    TRY(format_for_writing(path, &out->format, error));
    if (!to->path && swm_is_terminal(SWM_STDOUT)) {
        all->to_terminal = true;
        if (out->format == raw_format) out->format = csv_format;
    }
    if (out->format->traits & WRITES_A_PAIR) return choose_pair(all, index, path, call, error);
    return check_replaceable(to, call, all->input, error);
}

/* How many outputs go where output `index` does, and which is the first. */
static int count_sharers(const outputs *all, int index, int *first) {
    int count = 0;
    for (int i = all->count - 1; i >= 0; i--) {
        if (!same_destination(&all->files[i], &all->files[index])) continue;
        *first = i;
        count++;
    }
    return count;
}

static bool has_other_formats(const outputs *all, int index) {
    for (int i = 0; i < all->count; i++)
        if (same_destination(&all->files[i], &all->files[index]) &&
            all->writers[i].format != all->writers[index].format)
            return true;
    return false;
}

static swm_status write_heading(const writer *out, int fd, bool is_first, swm_error *error) {
    const char *name = out->output->name;
    const char *parts[] = {is_first ? "" : "\n", *name ? "# " : "", name, *name ? "\n" : ""};
    for (size_t i = 0; i < COUNT(parts); i++)
        TRY(write_all(fd, parts[i], (int64_t)strlen(parts[i]), error));
    return SWM_OK;
}

/* Makes the outputs that share a CSV file its columns, if they all fit together. */
static void join_columns(outputs *all, int first) {
    writer *columns[MOST_OUTPUTS];
    int count = 0;
    if (all->writers[first].format != csv_format || all->files[first].is_stream) return;
    for (int i = first; i < all->count; i++) {
        if (!same_destination(&all->files[i], &all->files[first])) continue;
        if (!are_columns(&all->writers[first], &all->writers[i])) return;
        columns[count++] = &all->writers[i];
    }
    for (int i = 0; i < count; i++) {
        columns[i]->is_column = true;
        columns[i]->next_column = i + 1 < count ? columns[i + 1] : NULL;
    }
}

/* Outputs share an HDF5 file, or a CSV as its columns. On a stream, each follows the one before,
 * unless they take turns. */
static swm_status open_file(outputs *all, int index, swm_error *error) {
    writer *out = &all->writers[index];
    destination *to = &all->files[index];
    const unsigned traits = out->format->traits;
    int first = index;
    const bool shared = count_sharers(all, index, &first) > 1;
    if (shared && first == index) join_columns(all, first);
    const bool holds_several = traits & HOLDS_SEVERAL || out->is_column;
    out->takes_turns = out->options.every > 0 && to->is_stream && out->format == csv_format &&
                       !has_other_formats(all, index);
    if (shared && (holds_several || out->takes_turns) && first != index) {
        to = &all->files[first];
    } else if (shared && !holds_several && !to->is_stream) {
        return bad_call(
            error,
            "it cannot hold several outputs%s; give each its own, as in -o "
            "%s=FILE, or write one .h5 file",
            out->format == csv_format ? ", unless each is one column along the same axis" : "",
            out->output->name);
    } else {
        const bool uncounted = all->live || out->output->shape.records == SWM_UNKNOWN;
        const bool seeks = traits & WRITES_BY_SEEKING || (traits & COUNTS_FIRST && uncounted);
        TRY(open_destination(to, seeks || first != index, error));
        if (shared && out->format == csv_format && !out->is_column && !out->takes_turns)
            TRY(write_heading(out, to->fd, first == index, error));
    }
    if (traits & WRITES_A_PAIR) {
        TRY(open_destination(&all->companions[index], false, error));
        out->companion_fd = all->companions[index].fd;
    }
    all->file_of[index] = to;
    out->fd = out->is_column && first != index ? -1 : to->fd;
    out->path = to->draft;
    return SWM_OK;
}

static swm_status check_options(const outputs *all, const write_options *options,
                                swm_error *error) {
    bool has_picture = false, has_text = false;
    for (const writer *out = all->writers; out < all->writers + all->count; out++) {
        has_picture |= (out->format->traits & IS_PICTURE) != 0;
        has_text |= out->format == csv_format;
    }
    if (options->labels && !has_text)
        return bad_call(error, "--labels applies to CSV, and no output is that");
    if (!has_picture && (options->range.is_given || options->logarithmic || options->size.width))
        return bad_call(error, "--range, --log and --size apply to pictures; add -o FILE.png");
    return SWM_OK;
}

swm_status open_outputs(outputs *all, const job *work, const arguments *call, swm_error *error) {
    const char *paths[MOST_OUTPUTS] = {0};
    *all = (outputs){.force = call->force, .input = &work->input, .live = work->input.live};
    TRY(assign_paths(work->plan, &call->outputs, paths, error));
    for (int i = 0; i < MOST_OUTPUTS && paths[i]; i++) {
        all->writers[i] = (writer){.output = swm_plan_output(work->plan, i),
                                   .pipeline = work->pipeline,
                                   .source = &work->input.readers[0]->about,
                                   .input_name = input_name(call->operands.words[1]),
                                   .options = call->writing};
        TRY(blame(paths[i], choose_file(all, paths[i], call, error), error));
    }
    TRY(check_options(all, &call->writing, error));
    for (int i = 0; i < all->count; i++) {
        writer *out = &all->writers[i];
        out->name = all->files[i].name;
        TRY(blame(out->name, open_file(all, i, error), error));
        TRY(writer_open(out, error));
    }
    return SWM_OK;
}

swm_status outlast(outputs *all, swm_status status, const swm_error *error) {
    if (status == SWM_OK || !all->live) return status;
    if (all->failure.status == SWM_OK)
        all->failure = *error;
    else if (strcmp(all->failure.message, error->message) != 0)
        say("%s", error->message);
    return SWM_OK;
}

static swm_status abandon_on_failure(outputs *all, destination *to, swm_status status,
                                     const swm_error *error) {
    to->abandoned |= status != SWM_OK;
    return outlast(all, status, error);
}

/* Its heading and titles come again whenever another output has printed since, or a snapshot. */
static swm_status take_turn(outputs *all, int index, swm_error *error) {
    writer *out = &all->writers[index];
    destination *to = all->file_of[index];
    if (!out->takes_turns || to->speaker == index + 1) return SWM_OK;
    TRY(blame(out->name, write_heading(out, to->fd, to->speaker == 0, error), error));
    to->speaker = index + 1;
    return blame(out->name, out->write_titles(out, error), error);
}

swm_status print_snapshot(outputs *all, int index, const swm_buffer *snapshot, swm_error *error) {
    TRY(write_output(all, index, snapshot->data, snapshot->records, error));
    all->writers[index].records = 0;
    all->file_of[index]->speaker = -1;
    return SWM_OK;
}

swm_status write_output(outputs *all, int index, const void *records, int64_t count,
                        swm_error *error) {
    destination *to = all->file_of[index];
    if (to->abandoned) return SWM_OK;
    swm_status status = take_turn(all, index, error);
    if (status == SWM_OK) status = writer_write(&all->writers[index], records, count, error);
    return abandon_on_failure(all, to, status, error);
}

static bool holds_results(const outputs *all, const destination *to) {
    for (int i = 0; i < all->count; i++)
        if (all->file_of[i] == to && !all->writers[i].withdrawn) return true;
    return false;
}

/* NULL unless the file is one of a pair. */
static destination *companion_of(outputs *all, const destination *to) {
    return all->pair_names[to - all->files][1] ? &all->companions[to - all->files] : NULL;
}

static swm_status complete_file(outputs *all, destination *to, swm_error *error) {
    destination *companion = companion_of(all, to);
    TRY(blame(to->name, complete_destination(to, error), error));
    return companion ? blame(companion->name, complete_destination(companion, error), error)
                     : SWM_OK;
}

static swm_status complete_files(outputs *all, swm_error *error) {
    destination *end = all->files + all->count;
    for (int i = 0; i < all->count; i++) /* an empty table still has its titles */
        if (all->writers[i].takes_turns && all->writers[i].records == 0 &&
            !all->writers[i].withdrawn)
            TRY(write_output(all, i, NULL, 0, error));
    for (destination *to = all->files; to < end; to++) to->abandoned |= !holds_results(all, to);
    for (int i = 0; i < all->count; i++)
        if (!all->file_of[i]->abandoned)
            TRY(abandon_on_failure(all, all->file_of[i], writer_finish(&all->writers[i], error),
                                   error));
    for (destination *to = all->files; to < end; to++)
        if (!to->abandoned) TRY(abandon_on_failure(all, to, complete_file(all, to, error), error));
    return SWM_OK;
}

/* After a failure the new files go again, but one that may have replaced an older file stays,
 * whole. The results of a live input all stay, if need be under the draft's name. */
static swm_status rename_files(outputs *all, swm_error *error) {
    destination *due[2 * MOST_OUTPUTS];
    int count = 0;
    for (destination *to = all->files; to < all->files + all->count; to++) {
        if (!to->abandoned) due[count++] = to;
        if (!to->abandoned && companion_of(all, to)) due[count++] = companion_of(all, to);
    }
    for (int i = 0; i < count; i++) {
        destination *to = due[i];
        if (publish_destination(to, all->force, error) == SWM_OK) continue;
        if (all->live) {
            APPEND(error->message, "; the results are in %s", to->draft);
            forget_draft(to);
        }
        for (int earlier = 0; earlier < i && !all->live; earlier++)
            if (!due[earlier]->exists) swm_remove(due[earlier]->path);
        TRY(outlast(all, blame(to->name, error->status, error), error));
    }
    return SWM_OK;
}

swm_status publish_outputs(outputs *all, swm_error *error) {
    TRY(complete_files(all, error));
    hold_signals(true);
    const swm_status status = rename_files(all, error);
    hold_signals(false);
    TRY(status);
    for (const writer *out = all->writers; out < all->writers + all->count; out++)
        if (*out->note) note_on_file(out->name, out->note);
    return SWM_OK;
}

void close_outputs(outputs *all) {
    for (int i = 0; i < all->count; i++) writer_close(&all->writers[i]);
    for (int i = 0; i < all->count; i++) {
        close_destination(&all->files[i]);
        if (all->pair_names[i][1]) close_destination(&all->companions[i]);
        free(all->pair_names[i][0]);
        free(all->pair_names[i][1]);
    }
}
