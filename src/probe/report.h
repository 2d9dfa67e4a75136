/* The reports that only the probe's main loop sends. probe.h has the rest. */
#ifndef GPUVET_PROBE_REPORT_H
#define GPUVET_PROBE_REPORT_H

#include "probe/probe.h"

/* To be called before any report. False if memory has run out. */
bool gv_prepare_reports(struct probe *probe);

/* Begins a listing (no target) or work on one device, with no failure yet. */
void gv_begin(struct probe *probe, struct target *target);
/* How that work went. */
struct outcome gv_finish(struct probe *probe);

void gv_report_outcome(struct probe *probe, struct outcome outcome);
void gv_report_done(struct probe *probe);

#endif
