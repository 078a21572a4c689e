"""One reply for each request, in order."""

import sys
from collections.abc import Iterable
from typing import BinaryIO

from opsx_host.session import Plugin
from opsx_host.wire._codec import WireError, decode, encode, hello


def serve(plugin: Plugin, requests: Iterable[bytes], replies: BinaryIO) -> None:
    """Answer until the requests end. What goes to stderr ends up in omp's log."""

    def reply(line: bytes) -> None:
        replies.write(line)
        replies.flush()

    reply(hello())
    for line in requests:
        try:
            request = decode(line)
        except WireError as error:
            print(error, file=sys.stderr)
            if error.id is not None:
                reply(encode(error.id, []))
        else:
            reply(encode(request.id, plugin.handle(request.session, request.event)))
