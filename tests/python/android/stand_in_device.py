"""Stands for adb or ssh, by its first argument. Its device is a folder, with qemu for a CPU."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

HOME = Path(os.environ["DEVICE_FOLDER"])
TEMPORARY = HOME / "it's tmp"


def shell(script):
    script = script.replace("./dabnn ", os.environ["DEVICE_PROGRAM"] + " ")
    settings = {"TMPDIR": str(TEMPORARY), "PATH": f"{HOME}/bin:{os.environ['PATH']}"}
    # As on a real device, Ctrl-C here doesn't reach it.
    command = ["sh", "-c", script]
    return subprocess.run(command, env=os.environ | settings, start_new_session=True).returncode


def adb(arguments):
    if arguments == ["devices"]:
        print("List of devices attached\n" + os.environ["DEVICE_LIST"])
        return 0
    flag, serial, verb, *rest = arguments
    assert (flag, serial) == ("-s", "phone1")
    if verb == "push":
        shutil.copyfile(rest[0], rest[1].replace("/data/local/tmp", str(TEMPORARY)))
    else:
        shell(" ".join(rest).replace("/data/local/tmp", shlex.quote(str(TEMPORARY))))
    return 0  # as before Android 7


def ssh(arguments):
    if arguments[0] != "pi":
        print("ssh: Could not resolve hostname", file=sys.stderr)
        return 255
    print("Welcome!", flush=True)
    return shell(" ".join(arguments[1:]))


sys.exit({"adb": adb, "ssh": ssh}[sys.argv[1]](sys.argv[2:]))
