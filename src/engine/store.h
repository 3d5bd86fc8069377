// The frames' place on the device, and the copies to and from it.
#ifndef UF_ENGINE_STORE_H
#define UF_ENGINE_STORE_H

#include "engine/canvas.h"
#include "engine/plan.h"

// Sets up all but what analysis adds.
void uf_store_open(UfStore *store, const UfPlan *plan, UfDevice *device, int field,
                   int output_slots);
void uf_store_close(UfStore *store);

// `buffer` is the store's frames or guides.
void uf_store_upload(const UfStore *store, UfBuffer *buffer, int slot, const UfCanvas *canvas,
                     int field);
void uf_store_find_bars(UfStore *store, int slot, const UfCanvas *canvas, int field);
void uf_store_download(const UfStore *store, int output_slot, UfCanvas *canvas, int field);

// Writes the planes that are not cleaned to the output.
void uf_store_pass_through(const UfStore *store, int slot, int output_slot);

#endif
