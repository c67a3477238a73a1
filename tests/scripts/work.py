"""work.py JOB SECONDS: the jobs that work.php and work.rb have too. It prints its own clocks."""
import gc
import os
import sys
import threading
import time

if sys.argv[1] in ("callback", "coroutine"):  # they are slow to load under emulation
    import asyncio
    import ctypes


def burn(seconds):
    start = time.thread_time()
    while time.thread_time() - start < seconds:
        for _ in range(2000):
            pass
    return time.thread_time() - start


class Cart:
    def sixty(self, seconds):
        return burn(0.6 * seconds)

    def thirty(self, seconds):
        return burn(0.3 * seconds)

    def ten(self, seconds):
        return burn(0.1 * seconds)


def split(seconds):
    spent = dict(sixty=0, thirty=0, ten=0)
    while sum(spent.values()) < seconds:
        for name in spent:
            spent[name] += getattr(Cart(), name)(0.05)
    return spent


def callback(seconds):
    def compare(first, second):
        burn(seconds)
        return 0
    pair = (ctypes.c_int * 2)()
    ctypes.CDLL(None).qsort(pair, 2, 4, ctypes.CFUNCTYPE(*[ctypes.c_int] * 3)(compare))


def produce(seconds):
    yield burn(seconds)


def delegate(seconds):
    yield from produce(seconds)


def generator(seconds):
    list(delegate(seconds))


async def handle(seconds):
    burn(seconds)


async def serve(seconds):
    await handle(seconds)


def coroutine(seconds):
    asyncio.run(serve(seconds))


def größe(seconds):
    合計(seconds)


def 合計(seconds):
    𠀀(seconds)


def 𠀀(seconds):
    burn(seconds)


def descend(left, seconds):
    descend(left - 1, seconds) if left else burn(seconds)


def deep(seconds):
    descend(150, seconds)


def layers(seconds):
    """Makes a stack of 30 different functions, with five from each made-up file."""
    call = burn
    for index in range(27):
        names = dict(inner=call)
        exec(compile(f"def handle_request_{index}(seconds): inner(seconds)",
                     f"/usr/lib/python3/dist-packages/shop/layer{index // 5}.py", "exec"), names)
        call = names[f"handle_request_{index}"]
    call(seconds)


def first(seconds):
    burn(seconds)


def second(seconds):
    burn(seconds)


def threads(seconds):
    both = [threading.Thread(target=each, args=[seconds]) for each in (first, second)]
    for each in both:
        each.start()
    for each in both:
        each.join()


def nap():
    time.sleep(1e-6)


def often():
    nap()


def seldom():
    nap()


def naps(rounds):
    for _ in range(int(rounds)):
        for each in often, often, often, seldom:
            each()


def regenerate(rounds):
    """Function N calls getppid once, from the file N."""
    for index in range(int(rounds)):
        names = dict(os=os)
        exec(compile(f"def made{index:04}(): os.getppid()", f"file{index:04}", "exec"), names)
        names.pop(f"made{index:04}")()


def collect(seconds):
    kept = [[] for _ in range(100000)]
    while time.process_time() < seconds:
        gc.collect()
    kept.clear()


def sink(left):
    sink(left - 1) if left else await_start()


def stuck(depth):
    sink(int(depth))


def await_start():
    print("ready", flush=True)
    sys.stdin.readline()


if "WAIT" in os.environ:
    await_start()
print(str(globals()[sys.argv[1]](float(sys.argv[2])) or {}).replace("'", '"'))
