// Gets the records that are still being gathered into the spool. All of these need the lock.
#pragma once

// Writes a ClockRead for each call, of any thread, after which the program has read a clock.
void saving_gather_clock_reads(void);
// Writes all that is being gathered, but does not flush the spool.
void saving_gather_records(void);
// Also the defects that are only judged when the process may be ending.
void saving_gather_last_records(void);
// The program has waited for work, which should now outlast even a SIGKILL.
void saving_after_wait(void);
