"""Forwards a loopback port to another, late: relay.py FROM_PORT TO_PORT SECONDS_EACH_WAY."""

import asyncio
import contextlib
import sys

HOST = "127.0.0.1"


async def forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
    later = asyncio.get_running_loop().call_later
    with contextlib.suppress(ConnectionError):
        while data := await reader.read(1 << 20):
            later(delay, writer.write, data)
    later(delay, writer.close)


async def serve(port: int, destination: int, delay: float) -> None:
    async def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection(HOST, destination)
        await asyncio.gather(forward(reader, far_writer, delay), forward(far_reader, writer, delay))

    await (await asyncio.start_server(accept, HOST, port)).serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])))
