"""Types at a command on a terminal. Arguments: the command, then pairs of text to wait for and keys to send."""
import os
import pty
import sys
import termios
import time

child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], sys.argv[1:2])


def is_editing():
    return not termios.tcgetattr(terminal)[3] & termios.ICANON


def is_asleep():
    with open(f"/proc/{child}/stat") as status:
        return status.read().rpartition(")")[2].split()[0] == "S"


for awaited, keys in zip(sys.argv[2::2], sys.argv[3::2]):
    seen = b""
    while awaited.encode() not in seen:
        piece = os.read(terminal, 4096)
        os.write(1, piece)
        seen += piece
    # Keys that arrive before the editor has taken the terminal would be edited by the terminal itself.
    while awaited.endswith("> ") and not is_editing():
        time.sleep(0.01)
    # Ctrl-C must find the editor in its read.
    while is_editing() and not is_asleep():
        time.sleep(0.01)
    os.write(terminal, keys.encode())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
