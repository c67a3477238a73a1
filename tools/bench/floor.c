/* floor OBJECT: attaches the programs of floor.bpf.c, until it is killed. */
#include <bpf/libbpf.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct bpf_object *object = argc == 2 ? bpf_object__open(argv[1]) : NULL;
    struct bpf_program *program;

    if (!object || bpf_object__load(object))
        return 1;
    bpf_object__for_each_program(program, object)
    {
        if (!bpf_program__attach(program))
            return 1;
    }
    return pause();
}
