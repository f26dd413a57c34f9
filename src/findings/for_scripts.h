// Adapts the findings of a Python script's run: they name its lines, and fixes are in its stack's
// terms.
#pragma once

#include "findings/rule.h"

void findings_adapt_to_script(Diagnosis *diagnosis);
