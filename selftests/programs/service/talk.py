"""Usage: talk.py PORT MESSAGE... Sends each message to a port of this machine, and waits briefly for an answer.

A message may have escapes. In it, ID stands for the longest word of the answers so far.
"""

import contextlib
import socket
import sys
import time

client = socket.create_connection(("127.0.0.1", int(sys.argv[1])), 5)
client.settimeout(0.3)
answers = b"-"
for message in sys.argv[2:]:
    plain = message.encode().decode("unicode_escape").encode("latin-1")
    client.sendall(plain.replace(b"ID", max(answers.split(), key=len)))
    time.sleep(0.05)
    with contextlib.suppress(OSError):
        answers += b" " + client.recv(9999)
