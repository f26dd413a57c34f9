// Strings that outlive what they name. Needs the lock.
#pragma once

// A copy that lasts as long as the process, and is the same for equal strings. Takes NULL.
const char *lasting_text(const char *text);
