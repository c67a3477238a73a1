/* Work.java's native method, which calls Java back from within the C library. */
#include <jni.h>
#include <stdlib.h>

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

JNIEXPORT void Java_shop_Work_sort(JNIEnv *java, jclass class, jdouble seconds)
{
    int pair[2] = {0};

    qsort_r(pair, 2, sizeof(*pair), call_back, &(struct call){java, class, seconds});
}
