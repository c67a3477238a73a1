#include "base/protobuf.h"

#include "base/units.h"

/* A few bytes of protobuf can stand for a large empty message. Real files stay far below this. */
#define MEMORY_PER_BYTE 24
#define MEMORY_AT_LEAST MIB
#define MEMORY_AT_MOST (512 * MIB)

static void *budget_take(void *context, size_t size)
{
    size_t *left = context;

    if (size > *left)
        return NULL;
    *left -= size;
    return g_malloc(MAX(size, 1));
}

static void budget_free(G_GNUC_UNUSED void *context, void *memory)
{
    g_free(memory);
}

void *message_unpack(const ProtobufCMessageDescriptor *descriptor, GBytes *bytes)
{
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    size_t budget = MIN(MEMORY_AT_LEAST + MEMORY_PER_BYTE * size, MEMORY_AT_MOST);

    return protobuf_c_message_unpack(
        descriptor, &(ProtobufCAllocator){budget_take, budget_free, &budget}, size, data);
}

void message_free(void *message)
{
    protobuf_c_message_free_unpacked(message,
                                     &(ProtobufCAllocator){budget_take, budget_free, NULL});
}

bool message_is_known(const ProtobufCMessage *message)
{
    if (message && message->n_unknown_fields)
        return false;
    for (unsigned i = 0; message && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;

        if (field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        const void *member = G_STRUCT_MEMBER_P(message, field->offset);
        ProtobufCMessage *const *inner = repeated ? *(void *const *)member : member;
        const size_t count =
            repeated ? G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) : 1;

        for (size_t j = 0; j < count; j++)
            if (!message_is_known(inner[j]))
                return false;
    }
    return true;
}
