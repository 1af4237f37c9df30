"""Timing a command beside its peer, and printing the result."""

import os
import shutil
import time
from statistics import median

from harness.tools import environment, run

COLUMNS = "{:<62}{:>11}{:>11}{:>8}{:>6}  {}"


def milliseconds(command, env, statuses=(0,)):
    """The wall time of a whole process, with its output thrown away. `env` is all of its own."""
    words = [str(word) for word in command]
    discard = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    program = shutil.which(words[0])
    start = time.perf_counter()
    status = os.waitpid(os.posix_spawn(program, words, env, file_actions=discard), 0)[1]
    took = time.perf_counter() - start
    assert os.waitstatus_to_exitcode(status) in statuses, words[:4]
    return took * 1000


def peak_mib(command):
    """GNU time's child is small when it starts, where one of Python's would inherit its peak."""
    return int(run("/usr/bin/time", "-f", "%M", *command).stderr.split()[-1]) / 1024


def system_calls(command, env):
    return len(run("strace", "-qq", *command, env=env).stderr.splitlines())


def take_turns(measure, ours, peer, pairs):
    """The two swap places each time, and the first two pairs only warm the caches."""
    return [[measure(each) for each in (ours, peer)[::order]][::order]
            for order in (1 if pair % 2 else -1 for pair in range(2 + pairs))][2:]


def print_heading(row):
    print("\n" + COLUMNS.format(f"[{row}]", "rocload", "beside", "ratio", "runs", "goal"),
          flush=True)


def report_fact(what, value):
    print(COLUMNS.format(what, value, "", "", "", "").rstrip(), flush=True)


def report(work, ours, peer, ratio, goal, runs=""):
    verdict = "" if goal is None else f"{goal:<5} {'met' if ratio <= goal else 'MISSED'}"
    print(COLUMNS.format(work, ours, peer, f"{ratio:.3f}", runs, verdict).rstrip(), flush=True)


def report_pairs(work, times, unit, goal):
    """The ratio is the median of the pairs'."""
    report(work, *(f"{median(each):.1f} {unit}" for each in zip(*times)),
           median(ours / peer for ours, peer in times), goal, len(times))


def report_time(work, times):
    """For work that has no peer. They are in milliseconds."""
    print(COLUMNS.format(work, f"{median(times):.2f} ms", "", "", len(times), "").rstrip(),
          flush=True)


def report_memory(command, limit):
    peak = peak_mib(command)
    report(f"  its memory / {limit} MiB", f"{peak:.1f} MiB", f"{limit} MiB", peak / limit, 1)


def compare(work, ours, peer, goal, pairs=41, env=None):
    env = environment(env)
    report_pairs(work, take_turns(lambda command: milliseconds(command, env), ours, peer, pairs),
                 "ms", goal)
