"""Starts a thread for each way of waiting, named by its function, and then awaits a line."""
import concurrent.futures
import ctypes
import os
import queue
import select
import socket
import subprocess
import sys
import threading
import time

lock = threading.Lock()
kept = []


def connection(family, address):
    server = socket.create_server(address, family=family)
    client = socket.socket(family)
    client.connect(server.getsockname())
    kept.extend([server, client, server.accept()[0]])
    return kept[-3:]


def tcp():
    return connection(socket.AF_INET, ("127.0.0.1", 0))


def unix(name):
    return connection(socket.AF_UNIX, f"\0waits-{os.getpid()}-{name}")


def reply_with_timeout():
    client = tcp()[1]
    client.settimeout(1000)
    client.recv(1)


WAYS = {
    "idle-event": lambda: select.epoll().poll(),
    "idle-connection": lambda: tcp()[0].accept(),
    "idle-request": lambda: tcp()[2].recv(1),
    "idle-unix": lambda: unix("a")[2].recv(1),
    "idle-job": lambda: queue.Queue().get(),
    "idle-timer": lambda: time.sleep(1000),
    "idle-child": lambda: subprocess.Popen("cat", stdin=subprocess.PIPE).wait(),
    "held-mutex": lock.acquire,
    "held-reply": lambda: tcp()[1].recv(1),
    "held-unix": lambda: unix("b")[1].recv(1),
    "held-timeout": reply_with_timeout,
    "held-future": lambda: concurrent.futures.Future().result(),
    "held-sending": lambda: unix("c")[1].sendall(bytes(1 << 22)),
}


def wait(name):
    ctypes.CDLL(None).prctl(15, name.encode())
    WAYS[name]()


def start():
    for name in WAYS:
        threading.Thread(target=wait, args=[name], daemon=True).start()


lock.acquire()
if sys.argv[1] == "before":
    start()
print("ready", flush=True)
sys.stdin.readline()
if sys.argv[1] == "after":
    start()
print("ready", flush=True)
sys.stdin.readline()
os._exit(0)
