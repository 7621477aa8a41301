"""One end of a console's greeting: console.py call|serve SOCKET VERSION."""
import socket
import struct
import sys

HELLO = 2
role, path, version = sys.argv[1:]
hello = struct.pack(">I", 3) + bytes([HELLO, 0, int(version)])
end = socket.socket(socket.AF_UNIX)
end.settimeout(60)

if role == "serve":
    end.bind(path)
    end.listen()
    print("listening", flush=True)
    caller = end.accept()[0]
    caller.recv(100)
    caller.sendall(hello)
else:
    end.connect(path)
    try:
        end.sendall(hello)
        reply = end.makefile("rb").read()
    except ConnectionError:
        reply = b""
    print(f"version {reply[6]}, then closed" if reply else "closed")
