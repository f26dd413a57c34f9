// What the software device tells the user about itself.
#pragma once

#include "base/error.h"
#include "record/record.h"

// Written once however often it is given. Needs the lock.
void notice_once(NoticeLevel level, const char *format, ...) PRINTF_LIKE(2);
