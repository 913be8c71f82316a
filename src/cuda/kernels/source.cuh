// Reads a thread's values of the source, through the head chain. Loads are requested first and
// received later, so that many are in flight at once.
#pragma once

#include "cuda/kernels/decode.cuh"

// A record to read. Indices beyond the axis are allowed, and follow the edge mode.
struct Line {
    i64 index;
    i64 record; // the one that stands in for `index`, counted from the view's first
    const char *start;
    bool is_live;
};

// A run of a Line on its way. Runs that are not live give arbitrary values.
template <int N = WIDTH> struct Request {
    Either<LOADING == SWM_LOAD_RUNS, WideLoad<N>,
           Run<Either<LOADING == SWM_LOAD_STAGED, Stored, NarrowLoad>, N>>
        run = {};
    bool is_at_edge = false;
};

struct Source {
    const Place &place;
    const swm_pass_arguments &arguments;
    const char *data;
    i64 sample;       // at position 0
    Span live, inner; // the positions worth reading, and those within the record

    DEVICE explicit Source(const Place &given, i64 columns_back = 0)
        : place(given), arguments(given.arguments), sample(given.sample() - columns_back) {
        data = arguments.data + place.batch * arguments.batch_stride +
               (IS_PACKED ? 0 : place.channel * arguments.channel_stride);
        inner = span<SLIDES_ACROSS>(
            sample, 0, RESIZES_BOTH_WAYS ? place.stop_sample : arguments.samples, TILE_COLUMNS);
        live = SAMPLE_EDGE == SWM_EDGE_VALID
                   ? inner
                   : span<false>(sample, 0,
                                 arguments.samples + arguments.column_lag + Variety::SIZE / 2,
                                 TILE_COLUMNS);
    }

    DEVICE i64 held() const { return arguments.stop_record - arguments.first_record; }

    // For a line that is known to lie in the view if it is wanted. Lines that share `base` and
    // differ in a constant `offset` share the work on their addresses.
    DEVICE Line inner_line(i64 base, int offset, bool wanted) const {
        const i64 record = base - arguments.first_record;
        const char *start = data + record * arguments.record_stride;
        return Line{base + offset, record + offset, start + offset * arguments.record_stride,
                    wanted};
    }

    // The line of one of the thread's rows, where those are the records.
    DEVICE Line row_line(int r) const {
        return inner_line(place.row + row_position(0), row_offset(r), place.has_row(r));
    }

    DEVICE Line line(i64 base, int offset, bool wanted) const {
        Line line =
            RECORD_EDGE == SWM_EDGE_VALID
                ? inner_line(base, offset, true)
                : inner_line(edge_index<RECORD_EDGE>(base + offset, arguments.records), 0, true);
        line.index = base + offset;
        line.is_live = wanted && (u64)line.record < (u64)held();
        return line;
    }

    // Whether the thread's first run of `count` lines from `first` keeps away from every edge.
    DEVICE bool are_clear(i64 first, int count) const {
        const int position = column_position(0, 0);
        const bool are_inner = first >= arguments.first_record &&
                               first + count <= arguments.stop_record && inner.has(position) &&
                               inner.has(position + WIDTH - 1);
        if constexpr (LOADING != SWM_LOAD_RUNS) return are_inner;
        const auto stays_inside = [&](int offset) {
            return WideLoad<WIDTH>::stays_inside(arguments, inner_line(first, offset, true).start +
                                                                (sample + position) * STORED_BYTES);
        };
        return are_inner &&
               (!WideLoad<WIDTH>::SHIFTS || (stays_inside(0) && stays_inside(count - 1)));
    }

    DEVICE NarrowLoad request_value(const Line &line, i64 at, bool wanted = true) const {
        const i64 half_byte = arguments.first_half_byte + place.channel * arguments.channel_stride +
                              at * arguments.sample_stride;
        NarrowLoad load;
        load.is_high = half_byte & 1;
        load.pending.start(line.start + (IS_PACKED ? half_byte >> 1 : at * sample_stride()),
                           wanted && line.is_live);
        return load;
    }

    DEVICE i64 sample_stride() const {
        return SAMPLES_ADJOIN ? STORED_BYTES : arguments.sample_stride;
    }

    DEVICE bool is_past_edge(i64 index) const {
        return SAMPLE_EDGE != SWM_EDGE_VALID && (u64)index >= (u64)arguments.samples;
    }

    DEVICE i64 safe_sample(i64 index) const {
        return edge_index<SAMPLE_EDGE>(index, arguments.samples);
    }

    DEVICE Headed through_head(const Stored &stored, const Line &line, i64 index) const {
        const i64 record = line.is_live ? line.record * arguments.baseline_row_step : 0;
        const i64 baseline =
            (record + place.batch * arguments.baseline_batch_step) * place.channels() +
            place.channel;
        const Headed x =
            head(decoded(stored),
                 Operands{arguments, HEAD_TAKES_SAMPLE ? safe_sample(index) : 0, baseline});
        const bool is_blank =
            RECORD_EDGE == SWM_EDGE_ZERO && (u64)line.index >= (u64)arguments.records;
        return is_blank ? Headed{} : x;
    }

    DEVICE Headed value(const Line &line, i64 safe_index) const {
        return through_head(request_value(line, safe_index).finish(), line, safe_index);
    }

    // ---- Staging ----

    i64 staged_from = 0;
    int staged_at = 0;

    DEVICE int staged_pitch() const {
        return TINY_PITCH ? TINY_PITCH : (int)arguments.record_stride;
    }

    // Copies `count` records from index `first` to shared memory, each byte at its own address
    // modulo 16, so that all but the ends go in wide pieces.
    DEVICE void stage(i64 first, int count) {
        if constexpr (LOADING == SWM_LOAD_STAGED) {
            const int pitch = staged_pitch();
            const int record_bytes =
                (int)((arguments.samples - 1) * sample_stride()) + STORED_BYTES;
            const char *from = inner_line(first, 0, true).start;
            const Span held = span(first, arguments.first_record, arguments.stop_record, count);
            staged_from = first;
            staged_at = STAGING_AT + (int)((u64)from % 16);
            sync_block();
            if (held.first < held.stop)
                copy_in(staged_at + held.first * pitch, from + held.first * pitch,
                        (held.stop - 1 - held.first) * pitch + record_bytes);
            if constexpr (RECORD_EDGE != SWM_EDGE_VALID) {
                const Span inside = span(first, 0, arguments.records, count);
                if (inside.first > 0 || inside.stop < count)
                    stage_edges(inside, count, record_bytes);
            }
            finish_copies();
            sync_block();
        }
    }

    static DEVICE void copy_in(int at, const char *from, int bytes) {
        char *to = shared_memory() + at;
        const int thread = (int)threadIdx.x;
        const int first = least(-at & 15, bytes), stop = first + (bytes - first) / 16 * 16;
        UNROLLED_BY_4 (int i = first + 16 * thread; i < stop; i += 16 * SWM_THREADS)
            start_copy(to + i, from + i);
        const int odd = thread < 16 ? thread : stop + thread - 16;
        if (odd < (thread < 16 ? first : bytes)) to[odd] = load<char>(from + odd);
    }

    DEVICE void stage_edges(Span inside, int count, int record_bytes) const {
        ROLLED (int i = (int)threadIdx.x; i < count; i += SWM_THREADS) {
            if (inside.has(i)) continue;
            const Line edge = line(staged_from + i, 0, true);
            char *to = shared_memory() + staged_at + i * staged_pitch();
            ROLLED (int k = 0; k < record_bytes && edge.is_live; k++)
                to[k] = load<char>(edge.start + k);
        }
    }

    DEVICE Stored staged_value(const Line &line, int at) const {
        return get<Stored, VALUE_UNIT>(shared_memory() + staged_at +
                                       (int)(line.index - staged_from) * staged_pitch() +
                                       at * (int)sample_stride());
    }

    // ---- Runs ----

    // With IS_CLEAR, are_clear has vouched for the line.
    template <bool IS_CLEAR = false, int N = WIDTH>
    DEVICE Request<N> request(const Line &line, int g) const {
        Request<N> request;
        if constexpr (LOADING == SWM_LOAD_RUNS) {
            const int position = column_position(g, 0);
            const char *at = line.start + (sample + column_position(0, 0)) * STORED_BYTES +
                             g * ACROSS * N * STORED_BYTES;
            if constexpr (IS_CLEAR) {
                request.run.start(at, true);
                return request;
            }
            const bool is_wanted = line.is_live && live.has(position);
            // Without an edge mode, what lies past the record's end is read and then ignored.
            const bool crosses_edge = SAMPLE_EDGE != SWM_EDGE_VALID &&
                                      !(inner.has(position) && inner.has(position + WIDTH - 1));
            const bool may_overrun = IS_RAGGED || WideLoad<N>::SHIFTS;
            request.is_at_edge =
                is_wanted &&
                (crosses_edge || (may_overrun && !WideLoad<N>::stays_inside(arguments, at)));
            request.run.start(at, is_wanted && !request.is_at_edge);
        } else {
            EACH_VALUE (v) {
                const int position = column_position(g, v);
                const i64 index =
                    (FULL_GROUPS > 0 ? 0 : sample) + column_position(0, 0) + (g * ACROSS * N + v);
                const i64 at =
                    SAMPLE_EDGE == SWM_EDGE_VALID || IS_CLEAR ? index : safe_sample(index);
                if constexpr (LOADING == SWM_LOAD_STAGED) {
                    request.run[v] =
                        staged_value(line, g < FULL_GROUPS || live.has(position) ? (int)at : 0);
                } else {
                    request.run[v] = request_value(line, at, IS_CLEAR || live.has(position));
                }
            }
        }
        return request;
    }

    template <int N>
    DEVICE Run<Headed, N> receive(const Request<N> &request, const Line &line, int g) const {
        const i64 first = sample + column_position(g, 0);
        Run<Stored, N> stored;
        if constexpr (LOADING == SWM_LOAD_RUNS) {
            typedef Run<u32, N * STORED_BYTES / 4> Words;
            Words words = same_bytes<Words>(request.run.finish());
            if (request.is_at_edge)
                words = load_at_edge<N, SAMPLE_EDGE>(line.start, first, arguments.samples);
            stored = same_bytes<Run<Stored, N>>(words);
        } else if constexpr (LOADING == SWM_LOAD_STAGED) {
            stored = request.run;
        } else {
            EACH_VALUE (v) stored[v] = request.run[v].finish();
        }
        Run<Headed, WIDTH> x;
        EACH_VALUE (v) x[v] = through_head(stored[v], line, first + v);
        return x;
    }

    // The thread's runs of N lines; line_of(i) gives each.
    template <int N, bool IS_CLEAR = false, class LineOf>
    DEVICE Run<Run<Run<Headed, WIDTH>, GROUPS>, N> read(LineOf line_of) const {
        Line lines[N];
        Request<> requests[N][GROUPS];
        Run<Run<Run<Headed, WIDTH>, GROUPS>, N> x;
        EACH (i, N) lines[i] = line_of(i);
        EACH (i, N)
            EACH_GROUP (g) requests[i][g] = request<IS_CLEAR>(lines[i], g);
        EACH (i, N)
            EACH_GROUP (g) x[i][g] = receive(requests[i][g], lines[i], g);
        return x;
    }

    // The tile, if records are the near axis: each of a thread's columns is one run. For a warp to
    // read neighbours, threads load as if they stood ACROSS x DOWN, and then hand the runs over.
    template <int N = ROWS> DEVICE Tile<Headed> read_columns() const {
        typedef Run<u32, N * STORED_BYTES / 4> Words;
        constexpr int PITCH = ACROSS | 1, PLANE = DOWN * PITCH;
        const int down = (int)(threadIdx.x % DOWN), across = (int)(threadIdx.x / DOWN);
        const i64 first = place.row + down * N - arguments.first_record;
        const char *const corner = data + (sample + across * WIDTH) * arguments.sample_stride;
        const auto column_of = [&](int g, int v) {
            return corner + (g * ACROSS * WIDTH + v) * arguments.sample_stride;
        };
        const auto is_wanted = [&](int g, int v) {
            return place.rows.has(down * N) && place.columns.has((g * ACROSS + across) * WIDTH + v);
        };
        const bool is_at_edge =
            first + N > held() || (WideLoad<N>::SHIFTS && (first < N || first + 2 * N > held()));
        WideLoad<N> loads[GROUPS][WIDTH];
        EACH_GROUP (g)
            EACH_VALUE (v)
                loads[g][v].start(column_of(g, v) + first * STORED_BYTES,
                                  is_wanted(g, v) && !is_at_edge);
        Words *const area = exchange_area<Words, GROUPS * WIDTH * PLANE>();
        Words *const handed = area + down * PITCH + across;
        sync_block();
        EACH_GROUP (g)
            EACH_VALUE (v) put(handed + (g * WIDTH + v) * PLANE, loads[g][v].finish());
        ROLLED (int i = 0; is_at_edge && i < GROUPS * WIDTH; i++)
            if (is_wanted(i / WIDTH, i % WIDTH))
                put(handed + i * PLANE, load_at_edge<N, SWM_EDGE_VALID>(
                                            column_of(i / WIDTH, i % WIDTH), first, held()));
        sync_block();
        Tile<Headed> x;
        EACH_GROUP (g)
            EACH_VALUE (v) {
                const auto stored = get<Run<Stored, N>>(area + (g * WIDTH + v) * PLANE +
                                                        thread_down() * PITCH + thread_across());
                EACH_ROW (r)
                    x[r][g][v] =
                        through_head(stored[r], row_line(r), sample + column_position(g, v));
            }
        return x;
    }

    // The tile whose rows are the records.
    template <int N = ROWS> DEVICE Tile<Headed> read_rows() {
        if constexpr (LOADING == SWM_LOAD_COLUMNS) {
            return read_columns<N>();
        } else {
            stage(place.row, TILE_ROWS);
            return read<N>([&](int r) { return row_line(r); });
        }
    }
};
