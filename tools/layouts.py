#!/usr/bin/python3
"""
layouts.py PROGRAM...: prints the line that elf/runtimes/ needs for each python3, php or ruby.
It takes them from the runtime's own headers, and for Ruby, which installs few, from live objects.
"""
import subprocess
import sys
import tempfile
from pathlib import Path


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout.strip()


def evaluate(preamble: str, expressions: list[str], *flags: str) -> str:
    """The values of C expressions, as an initializer."""
    with tempfile.TemporaryDirectory() as work:
        lines = "".join(f'printf("%zu ", (size_t)({each}));\n' for each in expressions)
        Path(work, "a.c").write_text(f"{preamble}\n#include <stddef.h>\n#include <stdio.h>\n"
                                     f"int main(void) {{ {lines} }}")
        output("cc", "-w", *flags, "-o", f"{work}/a", f"{work}/a.c")
        return "{" + ", ".join(output(f"{work}/a").split()) + "}"


def offsets(fields: str) -> list[str]:
    """Of words such as type.field. Others are left as they are."""
    return ["offsetof({}, {})".format(*word.split(".", 1)) if "." in word else word
            for word in fields.split()]


def python_fields(minor: int) -> str:
    """In the order of struct python_layout."""
    if minor >= 13:
        return " ".join(word if word.isdigit() else f"_Py_DebugOffsets.{word}" for word in """
            runtime_state.interpreters_head interpreter_state.next interpreter_state.threads_head
            thread_state.next thread_state.thread_id thread_state.current_frame 0 0
            interpreter_frame.previous interpreter_frame.executable interpreter_frame.owner
            pyobject.ob_type code_object.filename code_object.qualname unicode_object.length
            unicode_object.state unicode_object.asciiobject_size 2""".split())
    frames = ("PyThreadState.frame 0 0 PyFrameObject.f_back PyFrameObject.f_code 0" if minor < 11
              else f"""PyThreadState.cframe _PyCFrame.current_frame _PyCFrame.previous
                  _PyInterpreterFrame.previous _PyInterpreterFrame.f_code
                  _PyInterpreterFrame.{"is_entry" if minor == 11 else "owner"}""")
    return f"""_PyRuntimeState.interpreters.head PyInterpreterState.next
        PyInterpreterState.{"tstate_head" if minor < 11 else "threads.head"} PyThreadState.next
        PyThreadState.thread_id {frames} PyObject.ob_type PyCodeObject.co_filename
        PyCodeObject.{"co_name" if minor < 11 else "co_qualname"} PyASCIIObject.length
        PyASCIIObject.state sizeof(PyASCIIObject) 2"""


def python(program: str) -> str:
    minor, include = output(program, "-c", "import sys, sysconfig; "
                            "print(sys.version_info[1], sysconfig.get_path('include'))").split()
    headers = ["Python.h", "frameobject.h", "pycore_runtime.h", "pycore_interp.h"]
    headers += {11: ["pycore_frame.h"], 12: ["pycore_frame.h"]}.get(int(minor), [])
    layout = evaluate("".join(f"#include <{name}>\n" for name in headers),
                      offsets(python_fields(int(minor))), "-DPy_BUILD_CORE", f"-I{include}",
                      f"-I{include}/internal", f"-I{include}/internal/mimalloc")
    return f"{layout}, /* 3.{minor} */"


def php(program: str) -> str:
    config = Path(program).with_name("php-config")
    major, minor, _ = output(config, "--version").split(".")
    fields = offsets("""
        zend_executor_globals.current_execute_data zend_execute_data.func
        zend_execute_data.This.u1.type_info zend_execute_data.prev_execute_data
        zend_op_array.function_name zend_op_array.scope zend_op_array.filename
        zend_class_entry.name zend_string.len zend_string.val""")
    layout = evaluate("#include <php.h>", fields, "-D_GNU_SOURCE",
                      *output(config, "--includes").split())
    return f"{{{major}, {minor}, {layout}}},"


# Prints the fields of struct ruby_layout, by looking for known values in objects.
RUBY = """
require "fiddle"
MEMORY = File.open("/proc/self/mem")
def words(address, count) = (MEMORY.pread(8 * count, address).unpack("Q*") rescue [0] * count)
def at(object) = Fiddle.dlwrap(object)
def place(object, value) = 8 * (words(at(object), 20).index(at(value)) || 0)
class Cart; end

# A frame has its receiver, and these calls are on the stack one after the other.
def nest(receivers, &block) = receivers.empty? ? yield : receivers[0].nest(receivers[1..], &block)
public :nest
receivers = Array.new(3) { Object.new }
frame = nest(receivers) do
  main = at(Thread.current)
  thread = words(main, 5).map { words(_1, 9) }.find { _1.include?(main) }
  stack, size = thread.map { words(_1, 3) }.find { |low, size, top|
    size.between?(256, 1 << 24) && top.between?(low, low + 8 * size) }
  all = words(stack + 8 * size - 2048, 256)
  8 * (all.rindex(at(receivers[0])) - all.rindex(at(receivers[1])))
end

embedded = Fiddle::Pointer.new(at(Cart.name))[0, 40].index("Cart")
flag = words(at(Cart.singleton_class), 1)[0] & ~words(at(Cart), 1)[0] & 0xf000
path = RUBY_VERSION < "3.3" ? 0 : place(Cart, Cart.name)
attached = path == 0 ? 0 : place(Cart.singleton_class, Cart)
variables = path != 0 ? 0 : RUBY_VERSION < "3.2" ? 24 :
  8 * words(at(Cart), 5).rindex { words(_1, 1) == [at(Cart.name)] }
print "{", RUBY_VERSION.split(".")[0, 2].join(", "), ", {",
  [frame, embedded, flag, path, attached, variables].join(", "), "}},"
"""


def ruby(program: str) -> str:
    return output(program, "-e", RUBY)


def main(*programs: str) -> None:
    for program in programs:
        name = Path(program).name
        print(next(each for each in (python, php, ruby) if name.startswith(each.__name__))(program))


if __name__ == "__main__":
    main(*sys.argv[1:])
