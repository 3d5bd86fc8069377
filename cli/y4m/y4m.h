// YUV4MPEG2.
#ifndef CLI_Y4M_H
#define CLI_Y4M_H

#include "input.h"
#include "output.h"

#define Y4M_MAGIC "YUV4MPEG2"
#define Y4M_FRAME "FRAME"

enum { Y4M_MAX_LINE = 65536 };

// Parses what follows the magic word, without its newline. The clip keeps a pointer to it.
int y4m_parse_header(const char *tags, Clip *clip, UnfleckError *error);

// The whole header line: the clip's own tags, if it has them, at its depth and field order.
// Free it.
char *y4m_format_header(const Clip *clip, UnfleckError *error);

// Whether y4m has a place for the clip's alpha plane.
bool y4m_holds_alpha(const UnfleckFormat *format);

// Reads on from just after the magic word.
int y4m_input_open(Input *input, UnfleckError *error);

int y4m_writer_open(Writer **writer, const Clip *clip, File *file, UnfleckError *error);

// Moves a plane between memory and a stream that has no padding between rows. Gives false as soon
// as `transfer` does, or if memory runs out.
typedef bool Y4mTransfer(void *cookie, void *data, size_t size);
bool y4m_transfer_plane(Plane plane, bool reading, Y4mTransfer *transfer, void *cookie);

#endif
