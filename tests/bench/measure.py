"""Timing a command beside its peer, and printing the result."""

import os
import shutil
import time
from statistics import median

from harness.tools import environment, run


def seconds(command, env):
    """The wall time of a whole process, with its output thrown away."""
    words = [str(word) for word in command]
    discard = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    program = shutil.which(words[0])
    start = time.perf_counter()
    status = os.waitpid(os.posix_spawn(program, words, env, file_actions=discard), 0)[1]
    assert status == 0, words[:4]
    return time.perf_counter() - start


def peak_mib(command):
    """GNU time's child is small when it starts, where one of Python's would inherit its peak."""
    return int(run("/usr/bin/time", "-f", "%M", *command).stderr.split()[-1]) / 1024


def report(work, ours, peer, ratio, goal):
    verdict = "" if goal is None else f"   goal {goal:<5} {'met' if ratio <= goal else 'MISSED'}"
    print(f"{work:<44}{ours:>12}{peer:>12}{ratio:>8.3f} x{verdict}", flush=True)


def compare(work, ours, peer, goal, pairs=41, env=None):
    """The two take turns, and swap places each time. The ratio is the median of the pairs'."""
    env = environment(env)
    times = []
    for pair in range(-2, pairs):
        order = 1 if pair % 2 else -1
        times.append([seconds(command, env) for command in (ours, peer)[::order]][::order])
    times = times[2:]
    report(work, *(f"{median(each) * 1000:.1f} ms" for each in zip(*times)),
           median(a / b for a, b in times), goal)
