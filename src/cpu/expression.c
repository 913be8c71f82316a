/* A value that is the same along an axis is kept as a tile of one row or one column, so that work
 * on it is done once. */
#include "cpu/expression.h"

#include "math/formulas.h"
#include "system/memory.h"

#include <string.h>

/* A vector is repeated up to this length, so that one call of a loop does many short rows. */
enum { REPEATED_VALUES = 1024 };
/* Up to this length, a tone along samples is made once for all records. */
enum { LONGEST_KEPT_TONE = 1 << 18 };

/* ---- Preparing ---- */

/* Values are numbered from 0, which is what enters. Gives -1 for a number or a vector. */
static int value_number(swm_operand operand) {
    return operand.kind == SWM_OPERAND_OP      ? operand.op + 1
           : operand.kind == SWM_OPERAND_ENTRY ? 0
                                               : -1;
}

/* A bit for each value that the ops from `first` on need, the result included. */
static u64 needed_from(swm_expression expression, int first) {
    u64 needed = UINT64_C(1) << expression.count;
    for (const swm_op *op = expression.ops + first; op < expression.ops + expression.count; op++)
        for (int i = 0; i < SWM_OPERANDS; i++)
            if (value_number(op->operands[i]) >= 0)
                needed |= UINT64_C(1) << value_number(op->operands[i]);
    return needed;
}

/* The same for those that exist as op `index` begins. */
static u64 held_at(swm_expression expression, int index) {
    return (index ? needed_from(expression, index) : 1) & ((UINT64_C(2) << index) - 1);
}

int swm_expression_buffers(swm_expression expression) {
    enum { WHILE_LOADING = 3 };
    int most = 0;
    for (int i = 0; i < expression.count; i++) {
        const swm_op *op = &expression.ops[i];
        const int held = __builtin_popcountll(held_at(expression, i));
        if (held > 1 || op->kind != SWM_OP_FORMULA || value_number(op->operands[0]) < 0)
            most = (int)swm_max(most, held + WHILE_LOADING);
    }
    return most;
}

/* Of the indices from `first` on, by way of their `phases`. */
static void make_tones(const swm_cpu_op *own, void *out, i64 *phases, i64 first, int64_t step,
                       int64_t count) {
    const swm_operand *numbers = own->op->operands;
    const i64 high = numbers[0].number.i64, low = numbers[1].number.i64;
    const bool is_double = own->op->type == SWM_CF64;
    first += numbers[2].number.i64;
    for (int64_t i = 0; i < count; i++)
        phases[i] = swm_phase_at(first + i * step, high, low, is_double);
    own->loop(out, phases, count, phases, phases, 1);
}

static bool keep_tone(swm_cpu_op *own, int64_t samples) {
    enum { AT_ONCE = 256 };
    const int64_t size = swm_size_of(own->op->type);
    own->tones = swm_allocate(swm_padded(swm_round_up(samples, AT_ONCE) * size));
    i64 phases[AT_ONCE];
    for (int64_t first = 0; own->tones && first < samples; first += AT_ONCE)
        make_tones(own, own->tones + first * size, phases, first, 1, AT_ONCE);
    return own->tones;
}

/* Positions that rise about as fast as the samples do keep one shift for a while. Such a run is
 * quicker to copy whole. False if memory ran out. */
static bool find_runs(swm_cpu_op *own, swm_type encoding, int64_t samples) {
    enum { SHORTEST_USUAL_RUN = 3 };
    const i64 *by = own->op->operands[0].vector;
    int64_t count = 1;
    for (int64_t i = 1; i < samples; i++) count += by[i] != by[i - 1];
    if (count * SHORTEST_USUAL_RUN > samples || encoding == SWM_I12P) return true;
    u8 *runs = own->runs = swm_allocate(samples);
    for (int64_t i = samples - 1; runs && i >= 0; i--)
        runs[i] = i + 1 < samples && by[i] == by[i + 1]
                      ? (u8)swm_min(runs[i + 1] + 1, SWM_CACHE_LINE / swm_size_of(encoding))
                      : 1;
    return runs;
}

bool swm_prepare_expression(swm_kernel *kernel, swm_expression expression, int64_t samples,
                            swm_cpu_expression *prepared) {
    *prepared = (swm_cpu_expression){kernel->ops + kernel->op_count, expression.count, samples,
                                     swm_max(REPEATED_VALUES / samples, 1)};
    for (int i = 0; i < expression.count; i++) {
        const swm_op *op = &expression.ops[i];
        swm_cpu_op *own = &kernel->ops[kernel->op_count++];
        own->op = op;
        const swm_formula *formula =
            op->kind != SWM_OP_TONE
                ? op->formula
                : swm_formula_find(op->type == SWM_CF32 ? "tone_f32" : "tone_f64", SWM_I64);
        own->loop = formula ? kernel->loops.pointwise->formulas[formula->index] : NULL;
        if (op->kind == SWM_OP_TONE && op->axis == SWM_SAMPLES && kernel->pass->rows != 1 &&
            samples <= LONGEST_KEPT_TONE && !keep_tone(own, samples))
            return false;
        if (op->kind == SWM_OP_LOAD && op->axis == SWM_SAMPLES &&
            op->operands[0].kind == SWM_OPERAND_VECTOR &&
            !find_runs(own, kernel->pass->inputs[op->index].encoding, samples))
            return false;
        own->spent = (held_at(expression, i) | UINT64_C(2) << i) & ~held_at(expression, i + 1);
        own->takes_one_tile = value_number(op->operands[0]) >= 0;
        for (int k = 0; k < SWM_OPERANDS; k++) {
            const swm_operand *operand = &op->operands[k];
            own->takes_one_tile &= k == 0 || !operand->kind || operand->kind == SWM_OPERAND_NUMBER;
            if (operand->kind == SWM_OPERAND_NUMBER)
                memcpy(&own->numbers[k], &operand->number, sizeof operand->number);
            if (operand->kind != SWM_OPERAND_VECTOR) continue;
            own->vectors[k] = swm_padded_copy(operand->vector, samples * swm_size_of(operand->type),
                                              prepared->repeats);
            if (!own->vectors[k]) return false;
        }
    }
    return true;
}

/* ---- Operands ---- */

typedef struct frame {
    swm_worker *worker;
    const swm_cpu_expression *expression;
    swm_area area;
    swm_tile values[SWM_PASS_OPS + 1];
} frame;

/* A number or a vector becomes a tile of one row, in `room`. */
static swm_tile *operand_of(frame *f, const swm_cpu_op *own, int index, swm_tile *room) {
    const swm_operand *operand = &own->op->operands[index];
    *room = (swm_tile){(const char *)&own->numbers[index], 0, 1, 1, operand->type, NULL};
    if (own->vectors[index]) {
        room->data = own->vectors[index] + f->area.column * swm_size_of(operand->type);
        room->columns = f->area.columns;
    }
    return value_number(*operand) < 0 ? room : &f->values[value_number(*operand)];
}

/* ---- Formulas ---- */

/* Makes an operand fit a loop that takes it as an array. Gives the rows that one call can do. */
static int64_t lay_out(frame *f, swm_tile *operand, bool is_vector, int64_t rows, int64_t columns) {
    if (is_vector) return columns == f->expression->samples ? f->expression->repeats : 1;
    const bool is_short = columns < SWM_SHORT_ROW;
    if (operand->columns < columns || (is_short && operand->rows < rows))
        swm_broadcast_tile(f->worker, operand, rows, columns);
    if (is_short) swm_make_dense(f->worker, operand);
    return operand->rows == rows && swm_is_dense(operand) ? rows : 1;
}

/* The usual case, in which `a` and `b` are numbers if anything, needs no laying out. */
static swm_tile apply_to_one(frame *f, const swm_cpu_op *own) {
    swm_tile *x = &f->values[value_number(own->op->operands[0])];
    if (x->columns < SWM_SHORT_ROW) swm_make_dense(f->worker, x);
    const swm_map map = {own->loop,    own->op->type,   .parts = 1,
                         .varying = 1, .rows = x->rows, .together = swm_is_dense(x) ? x->rows : 1};
    return swm_map_tiles(f->worker, &map, x, &(swm_tile){.data = (const char *)&own->numbers[1]},
                         &(swm_tile){.data = (const char *)&own->numbers[2]});
}

static swm_tile apply_formula(frame *f, const swm_cpu_op *own) {
    if (own->takes_one_tile) return apply_to_one(f, own);
    swm_tile rooms[SWM_OPERANDS], *operands[SWM_OPERANDS];
    swm_map map = {own->loop, own->op->type, .parts = 1, .varying = 1, .rows = 1};
    int64_t columns = 1;
    for (int i = 0; i < SWM_OPERANDS; i++) {
        operands[i] = operand_of(f, own, i, &rooms[i]);
        map.rows = swm_max(map.rows, operands[i]->rows);
        columns = swm_max(columns, operands[i]->columns);
    }
    /* A long row takes its own value of a column as a number. */
    for (int i = 1; i < SWM_OPERANDS; i++)
        if (operands[i]->columns > 1 || (operands[i]->rows > 1 && columns < SWM_SHORT_ROW))
            map.varying = i + 1;
    map.together = map.rows;
    for (int i = 0; i < SWM_OPERANDS; i++) {
        if (i < map.varying)
            map.together =
                swm_min(map.together, lay_out(f, operands[i], own->vectors[i], map.rows, columns));
        else if (operands[i]->rows > 1)
            map.together = 1;
    }
    const swm_tile result = swm_map_tiles(f->worker, &map, operands[0], operands[1], operands[2]);
    for (int i = 0; i < SWM_OPERANDS; i++) swm_free_buffer(f->worker, rooms[i].buffer);
    return result;
}

/* One row of it, or one column. */
static swm_tile tone(frame *f, const swm_cpu_op *own) {
    const swm_job *job = f->worker->job;
    const swm_type type = own->op->type;
    if (own->tones)
        return (swm_tile){own->tones + f->area.column * swm_size_of(type),
                          f->area.columns * swm_size_of(type),
                          1,
                          f->area.columns,
                          type,
                          NULL};
    const bool is_down = own->op->axis == SWM_RECORDS;
    const int64_t count = is_down ? f->area.rows : f->area.columns,
                  step = is_down ? job->row_step : 1;
    const i64 first = is_down
                          ? job->origin + f->area.row * step + f->worker->batch * job->batch_step
                          : f->area.column;
    i64 *phases = (i64 *)swm_take_buffer(f->worker);
    const swm_tile tones = swm_new_tile(f->worker, is_down ? count : 1, is_down ? 1 : count, type);
    make_tones(own, tones.buffer, phases, first, step, count);
    swm_free_buffer(f->worker, (char *)phases);
    return tones;
}

/* ---- Loads ---- */

static swm_tile load(frame *f, const swm_cpu_op *own) {
    swm_tile room, tile;
    if (own->op->operands[0].kind == SWM_OPERAND_NONE)
        swm_load_tile(f->worker, own->op->index, f->area, &tile);
    else
        swm_look_up_tile(f->worker, own->op->index, f->area,
                         (swm_shifts){own->op->axis, operand_of(f, own, 0, &room),
                                      own->runs ? own->runs + f->area.column : NULL},
                         &tile);
    return tile;
}

static void blank_row(char *values, int64_t size, int64_t columns, swm_range inside) {
    const int64_t first = swm_clamp(inside.first, 0, columns),
                  stop = swm_clamp(inside.stop, first, columns);
    memset(values, 0, (size_t)(first * size));
    memset(values + stop * size, 0, (size_t)((columns - stop) * size));
}

static void blank_outside(swm_tile *tile, int axis, swm_range inside,
                          const swm_tile *displacement) {
    const int64_t size = swm_size_of(tile->type);
    for (int64_t row = 0; row < tile->rows; row++) {
        char *values = tile->buffer + row * tile->pitch;
        const i64 *by = (const i64 *)swm_row_of(displacement, row);
        if (axis == SWM_SAMPLES) {
            blank_row(values, size, tile->columns,
                      (swm_range){inside.first + *by, inside.stop + *by});
            continue;
        }
        const int64_t together = displacement->columns > 1 ? 1 : tile->columns;
        for (int64_t column = 0; column < tile->columns; column += together)
            if (row < inside.first + by[column] || row >= inside.stop + by[column])
                memset(values + column * size, 0, (size_t)(together * size));
    }
}

static swm_tile blank(frame *f, const swm_cpu_op *own) {
    const swm_op *op = own->op;
    const swm_area area = f->area;
    swm_tile room, *value = &f->values[value_number(op->operands[1])];
    const swm_tile *displacement = operand_of(f, own, 0, &room);
    /* Where the axis lies, counted from the area's corner. */
    const swm_range reach = swm_shifted_range(f->worker, op->index, op->axis, area);
    const swm_range inside = {-reach.first,
                              swm_input_length(f->worker, op->index, op->axis) - reach.first};
    const bool is_displaced = op->operands[0].kind != SWM_OPERAND_NONE;
    const bool is_inside = inside.first <= 0 && inside.stop >= swm_range_length(reach);
    swm_tile tile = *value;
    if (!is_displaced && is_inside &&
        (!value->buffer || own->spent >> value_number(op->operands[1]) & 1)) {
        value->buffer = NULL;
        return tile;
    }
    tile.buffer = NULL;
    swm_broadcast_tile(f->worker, &tile, area.rows, area.columns);
    blank_outside(&tile, op->axis, inside, displacement);
    return tile;
}

/* ---- Whole expressions ---- */

void swm_evaluate_tile(swm_worker *worker, const swm_cpu_expression *expression, swm_area area,
                       swm_tile *tile) {
    if (expression->count == 0) return;
    frame f;
    f.worker = worker;
    f.expression = expression;
    f.area = area;
    f.values[0] = *tile;
    for (int i = 0; i < expression->count; i++) {
        const swm_cpu_op *own = &expression->ops[i];
        f.values[i + 1] = own->op->formula               ? apply_formula(&f, own)
                          : own->op->kind == SWM_OP_TONE ? tone(&f, own)
                          : own->op->kind == SWM_OP_LOAD ? load(&f, own)
                                                         : blank(&f, own);
        for (u64 spent = own->spent; spent; spent &= spent - 1)
            swm_free_buffer(worker, f.values[__builtin_ctzll(spent)].buffer);
    }
    *tile = f.values[expression->count];
    if (tile->rows < area.rows || tile->columns < area.columns)
        swm_broadcast_tile(worker, tile, area.rows, area.columns);
}

void swm_read_tile(swm_worker *worker, swm_area area, swm_tile *tile) {
    *tile = (swm_tile){0};
    if (worker->pass->reads_main) swm_read_input(worker, 0, area, tile);
    swm_evaluate_tile(worker, &worker->kernel->levels[0], area, tile);
}
