/* vmm SECONDS: runs a KVM guest that spins at a kernel's address, at a program's, and not at all.
 */
#include "work.h"

#include <fcntl.h>
#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define CODE 0x8000
#define HIGH 0xffffffff81000000

static void guest_build(int kvm, int vm, int cpu)
{
    static const unsigned char spin[] = {0x48, 0xff, 0xc9,
                                         0x75, 0xfb, 0xf4}; /* dec rcx; jnz; hlt */
    uint64_t *memory =
        mmap(NULL, 2 << 20, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct kvm_segment code = {
        .limit = ~0U, .selector = 8, .type = 11, .present = 1, .s = 1, .l = 1, .g = 1};
    struct kvm_cpuid2 *features = calloc(1, sizeof(*features) + 256 * sizeof(features->entries[0]));
    struct kvm_sregs special;

    features->nent = 256;
    ioctl(kvm, KVM_GET_SUPPORTED_CPUID, features);
    ioctl(cpu, KVM_SET_CPUID2, features);
    ioctl(vm, KVM_SET_USER_MEMORY_REGION,
          &(struct kvm_userspace_memory_region){0, 0, 0, 2 << 20, (uint64_t)memory});
    /* Page tables that show the same 2 MB at 0 and at HIGH. */
    memory[512 * 1] = memory[512 * 1 + 511] = 0x2003;
    memory[512 * 2] = memory[512 * 2 + 510] = 0x3003;
    memory[512 * 3] = memory[512 * 3 + 8] = 0x83;
    memcpy((char *)memory + CODE, spin, sizeof(spin));
    ioctl(cpu, KVM_GET_SREGS, &special);
    special.cs = code;
    special.cr0 = 0x80000033;
    special.cr3 = 0x1000;
    special.cr4 = 0x20;
    special.efer = 0x500;
    if (ioctl(cpu, KVM_SET_SREGS, &special))
        exit(1);
}

static NOINLINE double run_guest(int cpu, const struct kvm_run *run, uint64_t base, double seconds)
{
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);

    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start < seconds) {
        ioctl(cpu, KVM_SET_REGS,
              &(struct kvm_regs){.rip = base + CODE, .rcx = 10000000, .rflags = 2});
        if (ioctl(cpu, KVM_RUN, 0) || run->exit_reason != KVM_EXIT_HLT)
            exit(1);
    }
    return seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
}

static NOINLINE void in_host(double seconds)
{
    burn(seconds);
}

int main(int argc, char **argv)
{
    const double seconds = number(argc, argv, 1, 1);
    const int kvm = open("/dev/kvm", O_RDWR);
    const int vm = ioctl(kvm, KVM_CREATE_VM, 0);
    const int cpu = ioctl(vm, KVM_CREATE_VCPU, 0);
    const struct kvm_run *run = mmap(NULL, sizeof(*run), PROT_READ, MAP_SHARED, cpu, 0);

    if (run == MAP_FAILED)
        return 1;
    guest_build(kvm, vm, cpu);
    const double kernel = run_guest(cpu, run, HIGH, 2 * seconds);
    const double user = run_guest(cpu, run, 0, seconds);
    in_host(seconds);
    printf("{\"pid\": %d, \"guest-kernel\": %f, \"guest-user\": %f}\n", getpid(), kernel, user);
    return 0;
}
