// Samples the stacks of API calls, so that findings can name the user's function and line.
#pragma once

#include "machine/cupti.h"

// `driver_too` is false when the driver's launches are counted.
void call_sites_start(CUpti_SubscriberHandle subscriber, bool driver_too);
// Watches again the functions that were left alone for being called so often.
void call_sites_wake(void);
void call_sites_on_runtime_call(CUpti_CallbackId id, const CUpti_CallbackData *call);
