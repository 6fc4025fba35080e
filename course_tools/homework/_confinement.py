"""Shut this process in, for good, before it runs a student's code."""

import ctypes
import errno
import os
import site
import sys
import sysconfig
from pathlib import Path

from ._paths import CHECKOUT

_NOBODY = 65534
_MAX_FILE_BYTES = 200_000_000

# What the numerical libraries and Matplotlib load, and where they count the processors.
_SYSTEM = """/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/share/zoneinfo
/etc/ld.so.cache /etc/localtime /etc/mime.types /dev/urandom /proc/self /proc/cpuinfo /proc/meminfo
/proc/stat /sys/devices/system/cpu /sys/fs/cgroup"""

# Landlock guards the contents of files. These system calls are all else that Python needs. None
# of them opens a connection, starts a program, or acts on another process.
_CALLS = """read readv pread64 write writev pwrite64 lseek sendfile fsync ftruncate flock
open openat close dup dup2 dup3 pipe pipe2 stat lstat fstat newfstatat statx fstatfs
access faccessat faccessat2 readlink readlinkat getdents64
getcwd chdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 umask
brk mmap munmap mremap mprotect madvise futex rseq set_robust_list sched_yield sched_getaffinity
poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait pause alarm setitimer
rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall exit exit_group
clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday times getrusage getrandom
uname sysinfo getpid getppid gettid getuid geteuid getgid getegid"""


def confine(how: str, folder: Path) -> None:
    """Call this before any thread starts, since one that is already running would stay free.

    "sandbox" leaves only `folder` and the Python installation. "account" is for root in a
    container that has no sandbox: it becomes a user who owns only `folder`. "none" does nothing.
    """
    if how == "none":
        return
    if sys.platform == "win32":
        raise OSError("Windows has no sandbox that the course can use.")
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (_MAX_FILE_BYTES, _MAX_FILE_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if how == "account":
        os.chown(folder, _NOBODY, _NOBODY)
        os.setgroups([])
        os.setgid(_NOBODY)
        os.setuid(_NOBODY)
    elif sys.platform == "darwin":
        _seatbelt(folder)
    else:
        _landlock_and_seccomp(folder)


def _readable() -> list[Path]:
    """Not all of `sys.prefix` or `sys.path`: the course's private folders may lie in those."""
    python = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    libraries = [f"{sys.prefix}/lib", f"{sys.base_prefix}/lib", *_SYSTEM.split()]
    course = [f"{CHECKOUT}/course_utils", f"{CHECKOUT}/course_tools"]
    return [Path(path).resolve() for path in python + libraries + course if os.path.exists(path)]


def _landlock_and_seccomp(folder: Path) -> None:
    import pyseccomp as seccomp
    from py_landlock import AccessFs as Access
    from py_landlock import Landlock

    files = Landlock()  # it refuses a kernel before 6.2, which would let files be truncated
    for path in _readable():
        files.add_path_rule(path, access=Access.READ_FILE | Access.READ_DIR * path.is_dir())
    files.add_path_rule(os.devnull, access=Access.READ_FILE | Access.WRITE_FILE | Access.TRUNCATE)
    files.allow_read_write(folder).add_path_rule(folder, access=Access.REFER).apply()

    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    for name in _CALLS.split():
        calls.add_rule(seccomp.ALLOW, name)
    thread = 0x10000  # CLONE_THREAD
    calls.add_rule(seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, thread, thread))
    calls.add_rule(seccomp.ALLOW, "tgkill", seccomp.Arg(0, seccomp.EQ, os.getpid()))
    calls.add_rule(seccomp.ALLOW, "prlimit64", seccomp.Arg(2, seccomp.EQ, 0))  # to read a limit
    for command in *range(8), 1030:  # flags, locks and copies, but not F_SETOWN, which signals
        calls.add_rule(seccomp.ALLOW, "fcntl", seccomp.Arg(1, seccomp.EQ, command))
    calls.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    calls.add_rule(seccomp.ERRNO(errno.EACCES), "socket")
    for name in "chmod", "fchmod", "fchmodat", "utimensat", "listxattr":
        calls.add_rule(seccomp.ERRNO(0), name)  # they do nothing, so that copying a file works
    calls.load()


def _seatbelt(folder: Path) -> None:
    """The sandbox of macOS, as `sandbox-exec` applies it."""
    readable = " ".join(f'(subpath "{path}")' for path in _readable())
    profile = f"""(version 1) (deny default) (import "system.sb")
        (allow file-read-metadata sysctl-read) (allow signal (target self))
        (allow file-read* file-map-executable {readable} (subpath "/opt/homebrew/Cellar"))
        (allow file-read* file-write* (subpath "{folder}")) (deny network*)"""
    reason = ctypes.c_char_p()
    if ctypes.CDLL(None).sandbox_init(profile.encode(), ctypes.c_uint64(0), ctypes.byref(reason)):
        raise OSError(f"macOS refused the sandbox: {reason.value!r}")
