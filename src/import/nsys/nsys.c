// Puts the times of a Nsight Systems export on the profile's clock.
#include "import/nsys/nsys.h"

#include "import/translate.h"

Time nsys_time(const Nsys *nsys, Row *row, const char *column) {
    Time time = row_integer(row, column, TIME_LIMIT);
    // A time that CUPTI left at 0 lies decades before the session.
    if (time <= -DURATION_LIMIT || time >= TIME_LIMIT - nsys->shift) return UNKNOWN(Time);
    return time < -nsys->shift ? 0 : time + nsys->shift;
}
