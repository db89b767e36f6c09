"""Runs pysam's samtools for `samtools.Samtools`, in a process of its own; standard input is a socket."""

import json
import os
import socket


def serve() -> None:
    import pysam

    link = socket.socket(fileno=os.dup(0))
    while True:
        request, descriptors, _, _ = socket.recv_fds(link, 1 << 16, 1)
        if not request:
            return
        command, *arguments = json.loads(request)
        try:
            getattr(pysam, command)(*(f"-o/dev/fd/{output}" for output in descriptors), *arguments, catch_stdout=False)
            failure = ""
        except pysam.SamtoolsError as error:
            failure = str(error)
        for output in descriptors:
            os.close(output)
        link.sendall(json.dumps(failure).encode() + b"\n")


if __name__ == "__main__":
    serve()
