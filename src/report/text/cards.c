// Names the modelled card, and sets the cards of a list side by side.
#include "report/text/cards.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "report/cards.h"

enum { TIME_WIDTH = 10 };

void print_modelled_card(const Sheet *sheet) {
    const ModelledCard *card = card_of_run(sheet->profile);
    if (!card) return;
    char schedule[40] = "";
    if (is_known(sheet->profile->schedule))
        snprintf(schedule, sizeof schedule, "; schedule %lld", (long long)sheet->profile->schedule);
    sheet_heading(sheet, "Modelled card: %s (%s); times are estimated%s",
                  profile_string(sheet->profile, card->name), card_label(sheet->profile, card),
                  schedule);
    Error text;
    if (card_caveat(card, &text)) sheet_heading(sheet, "%s", text.message);
}

typedef struct {
    const Sheet *sheet;
    const CardColumn *columns;
} CardTimes;

static Total sum_of_card(const CardColumn *column) {
    double time = column->card->failure ? UNKNOWN(double) : 0, calls = 0;
    arreach(kernel, column->kernels) {
        if (kernel->calls) time += as_double(kernel->time);
        calls += as_double(kernel->calls);
    }
    return (Total){.calls = calls < 1e18 ? (int64_t)calls : UNKNOWN(int64_t),
                   .time = calls > 0 && time < 1e18 ? (Time)time : UNKNOWN(Time)};
}

static void put_card_times(Table *table, const void *data) {
    const CardTimes *all = data;
    ptrdiff_t rows = arrlen(all->columns->kernels);
    for (ptrdiff_t row = 0; row < rows; row++) {
        if (all->sheet->style->brief && row == BRIEF_ROWS) {
            sheet_more_rows(table, rows - row);
            break;
        }
        cell_integer(table, all->columns->kernels[row].calls);
        arreach(column, all->columns)
            cell_scaled(table, SCALE_TIME, as_double(column->kernels[row].time));
        cell_text(table, sheet_kernel_name(all->sheet, all->columns->kernels[row].name));
    }
    if (rows < 2 || all->sheet->style->csv) return;
    cell_integer(table, sum_of_card(all->columns).calls);
    arreach(column, all->columns)
        cell_scaled(table, SCALE_TIME, as_double(sum_of_card(column).time));
    cell_text(table, "[all kernels]");
}

// A paragraph, or a heading in the forms that have none.
static void tell_of_card(const Sheet *sheet, const char *label, const char *text) {
    bool has_remarks = !sheet->style->nvprof && !sheet->style->csv;
    (has_remarks ? sheet_remark : sheet_heading)(sheet, "%s: %s%s", label, text,
                                                 text_ends_with(text, ".") ? "" : ".");
}

// Of the first kernel, if any, that was not launched as often as on the first card.
static bool launches_differ(const Sheet *sheet, const CardColumn *first, const CardColumn *other,
                            Error *text) {
    for (ptrdiff_t row = 0; row < arrlen(first->kernels); row++) {
        const Total *ours = &other->kernels[row], *theirs = &first->kernels[row];
        if (ours->calls == theirs->calls) continue;
        error_set(text, "the program did other work: %lld launch%s of %s(), not %lld",
                  (long long)ours->calls, ours->calls == 1 ? "" : "es",
                  profile_kernel_short_name(sheet->profile, ours->name), (long long)theirs->calls);
        return true;
    }
    return false;
}

static void print_card_remarks(const Sheet *sheet, const CardColumn *columns) {
    Error text;
    char unmeasured[sizeof text.message] = "";
    arreach(column, columns) {
        const char *label = card_label(sheet->profile, column->card);
        if (column->card->failure)
            tell_of_card(sheet, label, profile_string(sheet->profile, column->card->failure));
        else if (launches_differ(sheet, columns, column, &text))
            tell_of_card(sheet, label, text.message);
        size_t used = strlen(unmeasured);
        if (!column->card->measured)
            snprintf(unmeasured + used, sizeof unmeasured - used, "%s%s", used ? ", " : "", label);
        else if (card_caveat(column->card, &text))
            tell_of_card(sheet, label, text.message);
    }
    if (*unmeasured) tell_of_card(sheet, "Not measured on a card, so less accurate", unmeasured);
}

void print_card_times(const Sheet *sheet) {
    CardColumn *cards = card_columns_of(sheet->profile);
    if (!cards) return;
    Column *columns = NULL;
    arrput(columns, ((Column){"Calls", .width = 10}));
    arreach(card, cards) {
        const char *label = card_label(sheet->profile, card->card);
        int width = (int)strlen(label) + 2;
        arrput(columns, ((Column){label, .width = width > TIME_WIDTH ? width : TIME_WIDTH}));
    }
    arrput(columns, ((Column){.title = "Name"}));
    if (!sheet->style->csv) fputc('\n', sheet->stream);
    sheet_heading(sheet, "Time in kernels on each card, estimated:");
    table_print(&(Table){.stream = sheet->stream,
                         .style = sheet->style,
                         .columns = columns,
                         .column_count = arrlenu(columns)},
                put_card_times, &(CardTimes){sheet, cards});
    print_card_remarks(sheet, cards);
    arrfree(columns);
    card_columns_free(cards);
}
