// Why warps do not issue, as PC sampling gives it.
#pragma once

// The name of a LineCount of samples is this, and then the reason: "long_scoreboard", say.
#define STALL_SAMPLES "smsp__pcsamp_warps_issue_stalled_"
