// Has CUPTI hand its buffers in. One thread flushes at a time, so that the last flush waits for
// buffers that another is still handing in.
#pragma once

// Takes the buffers whose records are all complete, with the events that the driver has queued.
void flush_finished_buffers(void);

// Around a flush of the caller's own.
void flush_lock(void);
void flush_unlock(void);
