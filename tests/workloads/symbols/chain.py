# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: chain.py spin|wait|fork|reuse SECONDS
# Known call chains, with two thirds of the time in hot() and the rest under sorted().
import os
import queue
import sys
import threading
import time


class Worker:
    def hot(self, turns):
        total = 0
        for i in range(turns):
            total += i * i % 7 + (i ^ total) % 3 + (i | 5) % 11  # the hot line
        return total


def wärme(item):
    return sum(i for i in range(40)) - item


def shuffle():
    return sorted(range(700), key=wärme)


def outer(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        Worker().hot(20000)
        shuffle()


def doze(seconds):
    time.sleep(seconds)


def consume(items):
    while items.get():
        pass


def produce(items, seconds):
    for _ in range(int(seconds * 50)):
        doze(0.02)
        items.put(True)


def linger():
    threading.Event().wait()


def wait(seconds):
    items = queue.SimpleQueue()
    threading.Thread(target=linger, daemon=True).start()
    threading.Thread(target=consume, args=(items,), daemon=True).start()
    print("ready", flush=True)
    produce(items, seconds)


def fork(seconds):
    if os.fork():
        os.wait()
    else:
        outer(seconds)


def reuse(seconds):
    """Each function is freed before the next is made, which then gets its address."""
    for name in ("first", "other"):
        space = {"time": time}
        exec(f"def {name}(end):\n while time.monotonic() < end: sum(range(999))", space)
        space[name](time.monotonic() + seconds / 2)
        space.clear()


{"spin": outer, "wait": wait, "fork": fork, "reuse": reuse}[sys.argv[1]](float(sys.argv[2]))
