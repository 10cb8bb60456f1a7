"""Usage: page.py FILE EXPRESSION. Opens a page in Chromium and prints the value of a JavaScript expression.

Fails if the page throws, logs an error, opens a dialogue or loads anything but itself.
"""
import json
import os
import pathlib
import subprocess
import sys
import tempfile

# With --remote-debugging-pipe, Chromium reads commands from descriptor 3 and answers on 4. No host name resolves.
CHROMIUM = """exec chromium --headless --no-sandbox --remote-debugging-pipe --disable-background-networking \
    --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$0" 3<&0 4>&1 </dev/null >/dev/null 2>&1"""
FAULTS = {"Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"}


def messages(stream):
    pending = b""
    while chunk := os.read(stream.fileno(), 1 << 16):
        *whole, pending = (pending + chunk).split(b"\0")
        yield from map(json.loads, whole)
    sys.exit("Chromium ended early")


class Browser:
    def __init__(self, process, url):
        self.process, self.url = process, url
        self.incoming = messages(process.stdout)
        self.session = {}

    def wait_for(self, wanted):
        for message in self.incoming:
            method = message.get("method")
            stray = method == "Network.requestWillBeSent" and message["params"]["request"]["url"] != self.url
            if stray or method in FAULTS or "error" in message:
                sys.exit(json.dumps(message))
            if wanted(message):
                return message

    def send(self, method, **parameters):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": parameters, **self.session}).encode())
        self.process.stdin.write(b"\0")

    def call(self, method, **parameters):
        self.send(method, **parameters)
        return self.wait_for(lambda message: "id" in message)["result"]

    def evaluate(self, expression):
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Page.navigate", url=self.url)
        self.wait_for(lambda message: message.get("method") == "Page.loadEventFired")
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            sys.exit(json.dumps(answer))
        return answer["result"].get("value")


def main(path, expression):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium ends when its pipe is closed.
        with subprocess.Popen(["sh", "-c", CHROMIUM, profile], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              bufsize=0) as process:
            print(Browser(process, pathlib.Path(path).resolve().as_uri()).evaluate(expression))


if __name__ == "__main__":
    main(*sys.argv[1:])
