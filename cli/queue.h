// A bounded queue of frames between threads.
#ifndef CLI_QUEUE_H
#define CLI_QUEUE_H

#include <pthread.h>

#include "clip.h"

typedef struct Parcel {
    Frame frame;
    int status; // Of reading the frame.
    UnfleckError error;
    bool filling; // The frame has its place in the queue, but cannot leave it yet.
    struct Parcel *next;
} Parcel;

typedef struct Queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Parcel *head, *tail;
    int count, capacity;
    bool closed;
} Queue;

void parcel_free(Parcel *parcel);

void queue_init(Queue *queue, int capacity);
// Frees the parcels left in it.
void queue_destroy(Queue *queue);

// Waits for room. Gives false, and takes nothing, once the queue is closed.
bool queue_put(Queue *queue, Parcel *parcel);
void queue_mark_filled(Queue *queue, Parcel *parcel);
// Waits for a parcel. Gives NULL once the queue is closed and empty.
Parcel *queue_take(Queue *queue);
void queue_close(Queue *queue);

#endif
