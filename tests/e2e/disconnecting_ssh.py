"""A wrapper that runs the `ssh` command in its arguments, and kills it after sending $BYTE_LIMIT bytes.

After each write it appends the total byte count to the file $OFFSET_LOG, from which tests choose their limits.
"""

import os
import subprocess
import sys
import threading
import time

FLUSH_DELAY_SECONDS = 0.01  # lets ssh send its buffered input


def forward_stdin(ssh, byte_limit, log):
    byte_count = 0
    while byte_count < byte_limit and (data := os.read(0, min(1 << 16, byte_limit - byte_count))):
        byte_count += ssh.stdin.write(data)
        print(byte_count, file=log, flush=True)
    if byte_count == byte_limit:
        time.sleep(FLUSH_DELAY_SECONDS)
        ssh.kill()
    ssh.stdin.close()


if __name__ == "__main__":
    with open(os.environ["OFFSET_LOG"], "w") as log:
        ssh = subprocess.Popen(sys.argv[1:], bufsize=0, stdin=subprocess.PIPE)
        threading.Thread(
            target=forward_stdin, args=(ssh, int(os.environ["BYTE_LIMIT"]), log), daemon=True
        ).start()
        os._exit(255 if ssh.wait() < 0 else ssh.returncode)
