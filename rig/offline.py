"""Usage: python -m rig.offline COMMAND... Runs it with loopback as its only network.

That takes a network namespace. Where the system gives none, the command runs as it is.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

NEW_USER, NEW_NET = 0x10000000, 0x40000000
SET_INTERFACE_FLAGS, UP_AND_RUNNING = 0x8914, 0x41


def leave_network() -> bool:
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None).unshare(NEW_NET | (NEW_USER if user else 0)) != 0:
        return False
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))
    return True


def can_leave_network() -> bool:
    """Try in a child: some systems grant the namespace and then refuse to set it up."""
    if sys.platform != "linux":
        return False
    if (child := os.fork()) == 0:
        status = 1
        try:
            status = 0 if leave_network() else 1
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


if __name__ == "__main__":
    if can_leave_network():
        leave_network()
    os.execvp(sys.argv[1], sys.argv[1:])
