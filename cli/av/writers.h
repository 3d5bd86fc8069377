// The writers that FFmpeg provides. Both set output->writer.
#ifndef CLI_AV_WRITERS_H
#define CLI_AV_WRITERS_H

#include "av/compat.h"
#include "output.h"

int container_writer_open(Output *output, const AVOutputFormat *format, UnfleckError *error);
int picture_writer_open(Output *output, const AVOutputFormat *format, UnfleckError *error);

#endif
