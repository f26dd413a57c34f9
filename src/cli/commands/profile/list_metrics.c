// --query-metrics and --query-events.
#include "cli/commands/profile/list_metrics.h"

#include "cli/run_news.h"
#include "runner/backends.h"

enum { NAME_WIDTH = 32 };

static Fault print_offers(const BackendOps *backend, const char *devices, bool events,
                          Error *error) {
    printf("Available %s:\n%*s   Description\n", events ? "Events" : "Metrics", NAME_WIDTH, "Name");
    DeviceOffer *offers = NULL;
    OffersStatus status = backend->list_offers(devices, events, &offers, error);
    arreach(offer, offers) {
        printf("Device %d (%s):\n", offer->id, offer->name);
        arreach(metric, offer->metrics)
            printf("%*s:  %s\n\n", NAME_WIDTH, (*metric)->name, (*metric)->meaning);
        arrfree(offer->metrics);
    }
    arrfree(offers);
    if (status == OFFERS_LISTED) return FAULT_NONE;
    return status == OFFERS_NO_DEVICE ? FAULT_NO_DRIVER : FAULT_CANNOT_PROFILE;
}

Fault list_metrics(const Options *options, Error *error) {
    RunListener listener = run_news_listener();
    const BackendOps *backend = backend_choose(options->backend, &listener, error);
    Fault fault = backend ? FAULT_NONE : FAULT_NO_DRIVER;
    if (!fault && options->query_events)
        fault = print_offers(backend, options->devices, true, error);
    if (!fault && options->query_metrics)
        fault = print_offers(backend, options->devices, false, error);
    return fault;
}
