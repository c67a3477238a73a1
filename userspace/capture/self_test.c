#include "capture/self_test.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/handle.h"
#include "capture/program.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define TEST_PAGES 3
#define TEST_BYTE 123

/* The address whose answer is known is in a mapping of our own program, made for the purpose. */
bool self_test_run(struct capture *capture, GError **error)
{
    const size_t page = getpagesize();
    const size_t offset = TEST_PAGES * page;
    auto_close int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (self < 0 || fstat(self, &status))
        return fail(error, "cannot read /proc/self/exe: %s; mount /proc", g_strerror(errno));
    char *memory = mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, (off_t)offset);
    const int result = program_run(PROGRAM(capture, setup), (uintptr_t)memory + TEST_BYTE,
                                   offset + TEST_BYTE, status.st_size);
    munmap(memory, page);
    return result >= 0 || fail(error, "cannot run a BPF program: %s", g_strerror(-result));
}

bool self_test_match_file(int program, const void *mapped, const struct sampled_file *sampled)
{
    return program_run(program, (uintptr_t)mapped, sampled->id, sampled->file.inode) == 1;
}
