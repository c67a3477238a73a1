/* Work.java's native methods. */
#include <jni.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct call {
    JNIEnv *java;
    jclass class;
    jdouble seconds;
};

static int call_back(const void *first, const void *second, void *context)
{
    const struct call *call = context;
    JNIEnv *java = call->java;

    (*java)->CallStaticVoidMethod(java, call->class,
                                  (*java)->GetStaticMethodID(java, call->class, "compare", "(D)V"),
                                  call->seconds);
    return 0;
}

/* It calls Java back from within the C library. */
JNIEXPORT void Java_shop_Work_sort(JNIEnv *java, jclass class, jdouble seconds)
{
    int pair[2] = {0};

    qsort_r(pair, 2, sizeof(*pair), call_back, &(struct call){java, class, seconds});
}

static int constants_drop(struct dl_phdr_info *file, size_t size, void *nothing)
{
    for (int i = 0; strstr(file->dlpi_name, "libjvm") && i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *each = &file->dlpi_phdr[i];

        if (each->p_type == PT_LOAD && !(each->p_flags & PF_W))
            madvise((void *)(file->dlpi_addr + each->p_vaddr), each->p_memsz, MADV_DONTNEED);
    }
    return 0;
}

/* Leaves the JVM's constants as they are after a start from a cold disk: not in its page tables. */
JNIEXPORT void Java_shop_Work_pageOut(JNIEnv *java, jclass class)
{
    dl_iterate_phdr(constants_drop, NULL);
}
