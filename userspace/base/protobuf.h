/* Protobuf messages. The parts of one that is being built are all freed with their pool. */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

static inline GPtrArray *pool_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static inline void *pool_take(GPtrArray *pool, size_t count, size_t size)
{
    void *memory = g_malloc0_n(count, size);

    g_ptr_array_add(pool, memory);
    return memory;
}

static inline void *message_new(GPtrArray *pool, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = pool_take(pool, 1, descriptor->sizeof_message);

    protobuf_c_message_init(descriptor, message);
    return message;
}

static inline GBytes *message_pack(const ProtobufCMessage *message)
{
    uint8_t *data = g_malloc(protobuf_c_message_get_packed_size(message));

    return g_bytes_new_take(data, protobuf_c_message_pack(message, data));
}

/* NULL if it is not valid, or would take far more memory than its size. */
void *message_unpack(const ProtobufCMessageDescriptor *descriptor, GBytes *bytes);
void message_free(void *message);

/* Whether neither it nor any message in it has a field that its descriptor lacks. */
bool message_is_known(const ProtobufCMessage *message);
