#include "unwind/runtimes/memory.h"

__noinline int memory_replay(struct scratch *scratch, __u64 to, __u64 bytes, __u64 address)
{
    struct replay *replay = map_at(replays, 0);

    if (!scratch || !replay || scratch->language.failed)
        return 0;
    scratch->language.failed = replay->wanted;
    if (replay->wanted)
        return 0;
    const __u32 index = scratch->language.reads++;
    struct replayed_read *read = &replay->reads[at_most(index, REPLAYED_READS - 1)];

    if (index < replay->copied && read->address == address && read->bytes == bytes) {
        bpf_probe_read_kernel((char *)scratch + at_most(to, sizeof(*scratch) - LONGEST_READ),
                              at_most(bytes, LONGEST_READ), read->data);
        scratch->language.failed = read->failed;
        return 0;
    }
    scratch->language.failed = true;
    if (index < REPLAYED_READS) {
        replay->copied = index;
        replay->wanted = true;
        read->address = address;
        read->bytes = bytes;
    }
    return 0;
}
