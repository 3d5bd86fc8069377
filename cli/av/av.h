// What the rest of the command asks of FFmpeg. absent.c answers in a build without it.
#ifndef CLI_AV_H
#define CLI_AV_H

#include "output.h"

// If the path is a pattern such as %04d.png, opens its first picture as the input's file. If there
// is none, it fails and leaves `error` as it was.
int av_find_sequence(Input *input, UnfleckError *error);

// `start` holds the bytes already taken from a pipe; it is NULL for a file to open by its name.
int av_input_open(Input *input, const char *start, size_t size, UnfleckError *error);

extern const char av_output_advice[];
OutputKind av_output_kind(const char *path);
bool av_output_stores_turn(const char *path);

// Both set output->writer.
int av_writer_open(Output *output, UnfleckError *error);
int av_rgb_y4m_writer_open(Output *output, UnfleckError *error);

// Says what the input has beside its pictures, for an output that holds nothing else.
void av_name_losses(const Output *output);

#endif
