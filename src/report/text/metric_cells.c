// The values of events and metrics, as cells of a table.
#include "report/text/metric_cells.h"

#include <math.h>
#include <string.h>

static Quantity level_name(double value) {
    int level = value > 10 ? 10 : value > 0 ? (int)value : 0;
    const char *word = !level       ? "Idle"
                       : level < 4  ? "Low"
                       : level < 7  ? "Mid"
                       : level < 10 ? "High"
                                    : "Max";
    return number_printf("%s (%d)", word, level);
}

// For a share of nothing. Scripts expect a number from nvprof, and no branch has split a warp.
static double stand_in_value(const TextStyle *style, const Metric *metric) {
    return !style->nvprof                                   ? UNKNOWN(double)
           : strcmp(metric->name, "branch_efficiency") == 0 ? 100
                                                            : 0;
}

void cell_metric(Table *table, const Metric *metric, double value) {
    if (!isfinite(value)) value = stand_in_value(table->style, metric);
    if (!is_known(value)) return cell_empty(table);
    switch (metric->unit) {
    case UNIT_LEVEL: return cell_text(table, level_name(value).text);
    case UNIT_PERCENT: return cell_percent(table, value);
    case UNIT_THROUGHPUT: return cell_scaled(table, SCALE_RATE, value);
    case UNIT_RATIO: return cell_real(table, value, 6);
    default: return cell_real(table, floor(value), 0);
    }
}

void add_metric_columns(Column **columns, const Selection *selection) {
    enum { LEAST_WIDTH = 12 };
    arreach(item, selection->items) {
        const Metric *metric = &item->metric;
        int width = (int)strlen(metric->name) + 2;
        arrput(*columns,
               ((Column){metric->name, .width = width > LEAST_WIDTH ? width : LEAST_WIDTH,
                         .unit = metric->unit == UNIT_PERCENT ? "%" : NULL, .optional = true}));
    }
}

void cells_of_sample(Table *table, const Selection *selection, const Sample *sample) {
    arreach(item, selection->items) {
        double value;
        if (sample && selection_value(selection, item, sample, &value, NULL))
            cell_metric(table, &item->metric, value);
        else
            cell_empty(table);
    }
}
