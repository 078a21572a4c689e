"""Moves the test process into a network namespace that has loopback and nothing else."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

_MARK = "OPSX_TEST_NETNS"
_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCGIFFLAGS, _SIOCSIFFLAGS, _IFF_UP = 0x8913, 0x8914, 0x1
_IFREQ = struct.Struct("16sH22x")


class NotIsolated(RuntimeError):
    """The process could reach more than its own loopback."""


def enter() -> None:
    """Isolate this process and all that it starts from now on. Call it before starting threads."""
    if is_isolated():
        return
    if sys.platform != "linux":
        raise NotIsolated("network namespaces need Linux")
    try:
        _unshare()
        with socket.socket() as control:
            fcntl.ioctl(control, _SIOCSIFFLAGS, _IFREQ.pack(b"lo", _flags("lo") | _IFF_UP))
    except OSError as error:
        raise NotIsolated(f"cannot create a network namespace: {error}") from error
    os.environ[_MARK] = _namespace()


def is_isolated() -> bool:
    """Whether this thread is in the namespace that `enter` made, and it is still sealed."""
    return _MARK in os.environ and os.environ[_MARK] == _namespace() and interfaces() == ["lo"]


def require() -> None:
    """Refuse to go on outside the namespace."""
    if not is_isolated():
        raise NotIsolated("omp is only started inside the tests' network namespace")


def interfaces() -> list[str]:
    """The interfaces that are up. Some kernels put idle tunnel devices in every namespace."""
    return [name for _, name in socket.if_nameindex() if _flags(name) & _IFF_UP]


def _unshare() -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    # Root keeps its user namespace, so that it can still run a server as another user.
    if libc.unshare(_CLONE_NEWNET) == 0:
        return
    uid, gid = os.geteuid(), os.getegid()
    if libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
    Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")


def _namespace() -> str:
    return str(Path("/proc/thread-self/ns/net").readlink())


def _flags(interface: str) -> int:
    with socket.socket() as control:
        reply = fcntl.ioctl(control, _SIOCGIFFLAGS, _IFREQ.pack(interface.encode(), 0))
    return int(_IFREQ.unpack(reply)[1])
