// Reads a thread's values of the main input, through the Head expression. Loads are requested first
// and received later, so that many are in flight at once.
#pragma once

#include "cuda/kernels/tile.cuh"

typedef StoredIn<Input0> Stored;
constexpr int STORED_BYTES = sizeof(Stored);
// A marching resize, or a search for peaks, never comes back to a record, and the next pass gains
// from finding its few results cached.
template <int N> using MainWideLoad = WideLoad<Input0, N, SPARES_CACHE>;

// Whether other samples stand in for those past the ends. Zeros are put there by the operator.
constexpr bool READS_PAST_EDGE = SAMPLE_EDGE != SWM_EDGE_VALID && SAMPLE_EDGE != SWM_EDGE_ZERO;

// A record to read. Indices beyond the axis are allowed, and follow the edge mode.
struct Line {
    i64 index;
    i64 record; // the one that stands in for `index`, counted from the view's first
    const char *start;
    bool is_live;
    int offset;            // the constant in `record`
    bool is_blank = false; // it lies past an edge of zeros
};

// A run of a Line on its way. Runs that are not live give arbitrary values.
template <int N = WIDTH> struct Request {
    Either<LOADING == SWM_LOAD_RUNS, MainWideLoad<N>,
           Run<Either<LOADING == SWM_LOAD_STAGED, Stored, NarrowLoad<Input0>>, N>>
        run = {};
    bool is_at_edge = false;
    Head::Loads<N> sides;
};

// The next tile's runs on their way.
struct Ahead {
    Request<> requests[ROWS][GROUPS];
    bool has_asked = false;
};

struct Source {
    const Place &place;
    const swm_pass_arguments &arguments;
    const swm_input_arguments &input;
    const char *data;
    i64 sample;       // at position 0
    Span live, inner; // the positions worth reading, and those within the record

    OwnColumns own_live, own_inner;

    DEVICE explicit Source(const Place &given, i64 columns_back = 0)
        : place(given), arguments(given.arguments), input(arguments.inputs[0]),
          sample(given.sample() - columns_back) {
        data = plane_start<Input0>(input, place.batch, place.channel);
        inner = span<SLIDES_ACROSS, Sample>(
            sample, 0, RESIZES_BOTH_WAYS ? place.stop_sample : arguments.samples, TILE_COLUMNS);
        live = !READS_PAST_EDGE
                   ? inner
                   : span<false, Sample>(
                         sample, 0, arguments.samples + arguments.column_lag + Variety::SIZE / 2,
                         TILE_COLUMNS);
        if (place.inside.across) inner = live = {0, TILE_COLUMNS};
        own_inner = OwnColumns::of(inner, place.inside.across);
        own_live = OwnColumns::of(live, place.inside.across);
        if (READS_PAST_EDGE) own_live.latest_first = 0;
    }

    DEVICE i64 held() const { return input.stop_record - input.first_record; }

    // For a line that is known to lie in the view if it is wanted. Lines that share `base` and
    // differ in a constant `offset` share the work on their addresses.
    DEVICE Line inner_line(i64 base, int offset, bool wanted) const {
        const i64 record = base - input.first_record;
        const char *start = data + record * input.record_stride;
        return Line{base + offset, record + offset, start + offset * input.record_stride, wanted,
                    offset};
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
        line.is_blank = RECORD_EDGE == SWM_EDGE_ZERO && !is_within(line.index, arguments.records);
        line.is_live = wanted && is_within(line.record, held());
        return line;
    }

    // N lines, STEP apart, of which those less than `count` on are wanted. Edges are rare, and dear
    // to allow for.
    template <int N, int STEP = 1> DEVICE Run<Line, N> lines_from(i64 first, int count) const {
        Run<Line, N> lines;
        if (place.inside.down ||
            (first >= input.first_record && first + (N - 1) * STEP < input.stop_record)) {
            Walker<> starts = {inner_line(first, 0, true).start, STEP * input.record_stride};
            EACH (i, N) {
                lines[i] = inner_line(first, i * STEP, i * STEP < count);
                lines[i].start = starts.next();
            }
        } else {
            EACH (i, N) lines[i] = line(first, i * STEP, i * STEP < count);
        }
        return lines;
    }

    // Whether the thread's first run of `count` lines from `first` keeps away from every edge.
    DEVICE bool are_clear(i64 first, int count) const {
        const int position = column_position(0, 0);
        const bool are_inner = first >= input.first_record && first + count <= input.stop_record &&
                               inner.has(position) && inner.has(position + WIDTH - 1);
        if constexpr (LOADING != SWM_LOAD_RUNS) return are_inner;
        const auto stays_inside = [&](int offset) {
            return MainWideLoad<WIDTH>::stays_inside(input, inner_line(first, offset, true).start +
                                                                (sample + position) * STORED_BYTES);
        };
        return are_inner &&
               (!MainWideLoad<WIDTH>::SHIFTS || (stays_inside(0) && stays_inside(count - 1)));
    }

    DEVICE NarrowLoad<Input0> request_value(const Line &line, i64 at, bool wanted = true) const {
        NarrowLoad<Input0> load;
        load.start(input, line.start, place.channel, at, wanted && line.is_live);
        return load;
    }

    DEVICE bool is_past_edge(i64 index) const {
        return SAMPLE_EDGE != SWM_EDGE_VALID && !is_within(index, arguments.samples);
    }

    DEVICE i64 safe_sample(i64 index) const {
        return edge_index<SAMPLE_EDGE>((Sample)index, arguments.samples);
    }

    // For an expression before the operator along samples.
    DEVICE Spot<SAMPLE_EDGE> spot(i64 row, i64 first, bool has_row, bool has_samples) const {
        return {arguments, place.batch,   place.safe_channel(),
                row,       (Sample)first, (Sample)arguments.samples,
                has_row,   has_samples,   nullptr,
                UNKNOWN,   place.inside};
    }

    DEVICE Spot<SAMPLE_EDGE> spot_of_run(const Line &line, int g) const {
        auto k = spot(line.record + input.first_record, sample + column_position(g, 0),
                      line.is_live, own_live.has(g, 0));
        k.row_offset = line.offset;
        return k;
    }

    template <int N>
    DEVICE Run<Headed, N> through_head(const Run<Stored, N> &stored, const Head::Loads<N> &sides,
                                       const Line &line, const Spot<SAMPLE_EDGE> &k) const {
        Run<Headed, N> x = Head::of(decoded_run<Input0>(stored), sides, k);
        EACH (v, N) x[v] = either(line.is_blank, Headed{}, x[v]);
        return x;
    }

    DEVICE Headed through_head(const Stored &stored, const Line &line, i64 index,
                               int known = UNKNOWN) const {
        auto k = spot(line.record + input.first_record, index, line.is_live, true);
        k.known = known;
        Head::Loads<1> sides;
        sides.start(k);
        return through_head(Run<Stored, 1>{{stored}}, sides, line, k)[0];
    }

    DEVICE Headed value(const Line &line, i64 safe_index) const {
        return through_head(request_value(line, safe_index).finish(), line, safe_index);
    }

    // ---- Staging ----

    i64 staged_from = 0;
    int staged_at = 0;

    DEVICE int staged_pitch() const { return TINY_PITCH ? TINY_PITCH : (int)input.record_stride; }

    // Copies `count` records from index `first` to shared memory, each byte at its own address
    // modulo 16, so that all but the ends go in wide pieces.
    DEVICE void stage(i64 first, int count) {
        if constexpr (LOADING == SWM_LOAD_STAGED) {
            const int pitch = staged_pitch();
            const int record_bytes =
                (int)((arguments.samples - 1) * sample_stride<Input0>(input)) + STORED_BYTES;
            const char *from = inner_line(first, 0, true).start;
            const Span held = place.inside.down
                                  ? Span{0, count}
                                  : span(first, input.first_record, input.stop_record, count);
            staged_from = first;
            staged_at = STAGING_AT + (int)((u64)from % 16);
            sync_block();
            if (held.first < held.stop)
                copy_in(staged_at + held.first * pitch, from + held.first * pitch,
                        (held.stop - 1 - held.first) * pitch + record_bytes);
            if constexpr (RECORD_EDGE != SWM_EDGE_VALID) {
                const Span inside = span(first, 0, arguments.records, count);
                if (!place.inside.down && (inside.first > 0 || inside.stop < count))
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
        return get<Stored, VALUE_UNIT_IN<Input0>>(shared_memory() + staged_at +
                                                  (int)(line.index - staged_from) * staged_pitch() +
                                                  at * (int)sample_stride<Input0>(input));
    }

    // ---- Runs ----

    // With IS_CLEAR, are_clear has vouched for the line.
    template <bool IS_CLEAR = false, int N = WIDTH>
    DEVICE Request<N> request(const Line &line, int g) const {
        Request<N> request;
        request.sides.start(spot_of_run(line, g));
        if constexpr (LOADING == SWM_LOAD_RUNS) {
            const char *at = line.start + (sample + column_position(0, 0)) * STORED_BYTES +
                             g * ACROSS * N * STORED_BYTES;
            if constexpr (IS_CLEAR) {
                request.run.start(at, true);
                return request;
            }
            const bool is_wanted = line.is_live && own_live.has(g, 0);
            // Unless others stand in for it, what lies past the record's end is read and then
            // ignored.
            const bool crosses_edge = READS_PAST_EDGE && !own_inner.has_all_of(g);
            const bool may_overrun = !place.inside.down && (IS_RAGGED || MainWideLoad<N>::SHIFTS);
            request.is_at_edge =
                is_wanted &&
                (crosses_edge || (may_overrun && !MainWideLoad<N>::stays_inside(input, at)));
            request.run.start(at, is_wanted && !request.is_at_edge);
        } else {
            EACH_VALUE (v) {
                const i64 index =
                    (FULL_LOADS > 0 ? 0 : sample) + column_position(0, 0) + (g * ACROSS * N + v);
                const bool is_in_place = !READS_PAST_EDGE || IS_CLEAR || place.inside.across;
                const i64 at = is_in_place ? index : safe_sample(index);
                if constexpr (LOADING == SWM_LOAD_STAGED) {
                    request.run[v] =
                        staged_value(line, g < FULL_LOADS || own_live.has(g, v) ? (int)at : 0);
                } else if (!TRANSFORMS && Input0::SAMPLE_STRIDE && is_in_place) {
                    // A thread's values then lie at constant offsets from one address.
                    Line own = line;
                    own.start = opaque((char *)line.start +
                                       (sample + column_position(0, 0)) * Input0::SAMPLE_STRIDE);
                    request.run[v] =
                        request_value(own, g * ACROSS * N + v, IS_CLEAR || own_live.has(g, v));
                } else {
                    request.run[v] =
                        request_value(line, at, IS_CLEAR || g < FULL_LOADS || own_live.has(g, v));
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
                words = load_at_edge<Input0, N, SAMPLE_EDGE>(line.start, first, arguments.samples);
            stored = same_bytes<Run<Stored, N>>(words);
        } else if constexpr (LOADING == SWM_LOAD_STAGED) {
            stored = request.run;
        } else {
            EACH_VALUE (v) stored[v] = request.run[v].finish();
        }
        return through_head(stored, request.sides, line, spot_of_run(line, g));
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

    // The same for the rows of inner tiles down a strip. Each asks for the next one's, if that is
    // an inner tile too, so that they arrive while it is worked on.
    DEVICE Tile<Headed> read_ahead(i64 first, Ahead &ahead) const {
        const auto lines_of = [&](i64 from) {
            return lines_from<ROWS>(from, place.is_idle() ? 0 : ROWS);
        };
        const auto ask = [&](i64 from) {
            const auto lines = lines_of(from);
            EACH_ROW (r)
                EACH_GROUP (g) ahead.requests[r][g] = request(lines[r], g);
        };
        if (!ahead.has_asked) ask(first);
        const auto lines = lines_of(first);
        Tile<Headed> x;
        EACH_ROW (r)
            EACH_GROUP (g) x[r][g] = receive(ahead.requests[r][g], lines[r], g);
        ahead.has_asked =
            place.row + TILE_ROWS < least(place.stop_row, arguments.tiles.inner.stop_row);
        if (ahead.has_asked) ask(first + TILE_ROWS);
        return x;
    }

    // The tile, if records are the near axis: each of a thread's columns is one run. For a warp to
    // read neighbours, threads load as if they stood ACROSS x DOWN, and then hand the runs over.
    template <int N = ROWS> DEVICE Tile<Headed> read_columns() const {
        typedef Run<u32, N * STORED_BYTES / 4> Words;
        constexpr int PITCH = ACROSS | 1, PLANE = DOWN * PITCH;
        const int down = (int)(threadIdx.x % DOWN), across = (int)(threadIdx.x / DOWN);
        const i64 first = place.row + down * N - input.first_record;
        const char *const corner = data + (sample + across * WIDTH) * input.sample_stride;
        const auto column_of = [&](int g, int v) {
            return corner + (g * ACROSS * WIDTH + v) * input.sample_stride;
        };
        const auto is_wanted = [&](int g, int v) {
            return place.rows.has(down * N) && place.columns.has((g * ACROSS + across) * WIDTH + v);
        };
        const bool is_at_edge = first + N > held() ||
                                (MainWideLoad<N>::SHIFTS && (first < N || first + 2 * N > held()));
        MainWideLoad<N> loads[GROUPS][WIDTH];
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
                put(handed + i * PLANE, load_at_edge<Input0, N, SWM_EDGE_VALID>(
                                            column_of(i / WIDTH, i % WIDTH) + first * STORED_BYTES,
                                            0, (Sample)least<i64>(held() - first, N)));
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
