/* Puts the frames of a snapshot among the native ones. */
#pragma once

#include "collect/interface/host.h"

struct python_provider;

struct python_provider *python_provider_new(struct collector_host *host);
void python_provider_free(struct python_provider *provider);
void python_provider_forget_rows(struct python_provider *provider, const struct live_rows *live);
struct frame_provider python_frame_provider(struct python_provider *provider);

/* For each module, before its first sample. */
void python_provider_note_module(struct python_provider *provider,
                                 const struct loaded_module *module);
