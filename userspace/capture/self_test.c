#include "capture/self_test.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/handle.h"
#include "capture/program.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define PROOF_PAGES 3
#define PROOF_BYTE 123

/* The address whose answer is known is in a mapping of our own program, made for the purpose. */
bool query_enrol(struct capture *capture, GError **error)
{
    const size_t page = getpagesize();
    const size_t offset = PROOF_PAGES * page;
    auto_close int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (self < 0 || fstat(self, &status))
        return fail(error, "cannot read /proc/self/exe: %s; mount /proc", g_strerror(errno));
    char *memory = mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, (off_t)offset);
    const int result = program_run(PROGRAM(capture, enrol), (uintptr_t)memory + PROOF_BYTE,
                                   offset + PROOF_BYTE, status.st_size);
    munmap(memory, page);
    return result >= 0 || fail(error, "cannot run a BPF program: %s", g_strerror(-result));
}

bool capture_finds_files(const struct capture *capture, GError **error)
{
    return capture->state->mappings_work ||
           fail(error, "samples will have no user frames: this kernel keeps its memory maps in a "
                       "form that aggprof does not know; upgrade aggprof");
}

static bool query_verify(int program, const void *mapped, const struct sampled_file *sampled)
{
    return program_run(program, (uintptr_t)mapped, sampled->id, sampled->file.inode) == 1;
}

struct file_matcher capture_file_matcher(const struct capture *capture)
{
    return (struct file_matcher){PROGRAM(capture, verify), query_verify};
}
