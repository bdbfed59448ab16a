"""Kills a command at one of its writes, however fast or busy the machine is."""

import ctypes
import fcntl
import os
import select
import signal
import subprocess

# Of inotify: a file is closed after writing, moved in, made, or removed.
WRITES = [0x8, 0x80, 0x100, 0x200]
LIBC = ctypes.CDLL(None, use_errno=True)


def kill_at_a_write(project, rng, *args):
    """Runs the command until it writes in one of a few folders of the warehouse, which `rng` picks.

    The kernel itself sends the signal, from within that write. Returns whether it came to that.
    """
    project.warehouse.mkdir(exist_ok=True)
    folders = sorted(path for path in project.warehouse.glob("**/") if path.is_dir())
    watch = LIBC.inotify_init1(os.O_CLOEXEC)
    assert watch >= 0
    for folder in rng.sample(folders, min(len(folders), 3)):
        assert LIBC.inotify_add_watch(watch, bytes(folder), sum(rng.sample(WRITES, 2))) >= 0
    spared = rng.choice([0, 0, 1, 2])

    def arm(pid):
        fcntl.fcntl(watch, fcntl.F_SETOWN, pid)
        fcntl.fcntl(watch, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(watch, fcntl.F_SETFL, os.O_ASYNC)

    at_once = None if spared else lambda: arm(os.getpid())
    try:
        with project.start(*args, preexec_fn=at_once, stderr=subprocess.DEVNULL) as process:
            end = os.pidfd_open(process.pid)
            for left in reversed(range(spared)):
                if end in select.select([watch, end], [], [])[0]:
                    break
                os.read(watch, 4096)
                if not left:
                    arm(process.pid)
            os.close(end)
            return process.wait() == -signal.SIGKILL
    finally:
        os.close(watch)
