# The memory that a daemon makes for its ranks to share.
load common

# `ask` returns the reply, and the descriptor that came with it or None. `held` counts the daemon's.
PRELUDE='import glob, os, socket
rank, wire = int(os.environ["PMI_RANK"]), socket.socket(fileno=int(os.environ["PMI_FD"]))
def tell(request):
    wire.sendall(f"cmd={request}\n".encode())
def ask(request):
    tell(request)
    line, fds = b"", []
    while not line.endswith(b"\n"):
        byte, more, *_ = socket.recv_fds(wire, 1, 1)
        line, fds = (line + byte).removeprefix(b"cmd=pando_awaited\n"), fds + more
    return line.decode().strip(), fds[0] if fds else None
def held(label):
    def has_label(path):
        try:
            return label in os.readlink(path)
        except FileNotFoundError:
            return False
    return sum(map(has_label, glob.glob(f"/proc/{os.getppid()}/fd/*")))
'

@test "ranks that give the same key share memory, and the daemon then forgets it" {
    launch -host a:4,b:2 python3 -c "$PRELUDE"'
request = f"pando_memory key={rank % 4 // 2} size={5 << 30} count=2"
_, fd = ask(request)
os.pwrite(fd, bytes([rank + 1]), rank % 2)
ask("barrier_in")
assert not held("pando-window")
ask("barrier_in")
_, again = ask(request)
print(rank, os.fstat(fd).st_size >> 30, *os.pread(fd, 3, 0), *os.pread(again, 1, 0))'
    printed '0 5 1 2 0 0' '1 5 1 2 0 0' '2 5 3 4 0 0' '3 5 3 4 0 0' '4 5 5 6 0 0' '5 5 5 6 0 0'
}

@test "memory that cannot be had is refused to every rank, and the job goes on" {
    capture bash -c 'ulimit -f 1024; exec pando run -n 2 python3 -c "$0"' "$PRELUDE"'
print(*ask("pando_memory key=a size=2000000 count=2"))'
    local refusal='cmd=pando_memory rc=1 message=cannot make 2000000 bytes of shared memory: File too large; check ulimit -f None'
    printed "$refusal" "$refusal"
}

@test "ranks that disagree on their memory, or count more ranks than the host has, fail the job" {
    launch -host a:2 bash -c '. "$WIRE"; ask "cmd=pando_memory key=a size=1$PMI_RANK count=2"; sleep 600'
    failed 1 'rank . on a made a bad PMI request: pando_memory: it wants 1. bytes for 2 ranks, where another rank wanted 1. for 2'
    launch -host a,b bash -c '. "$WIRE"; ask "cmd=pando_memory key=a size=1 count=2"'
    failed 1 'rank . on . made a bad PMI request: pando_memory: .*count'
}

@test "a rank that begins again gets a fresh segment, and posts and asks afresh" {
    launch -host a:2,b python3 -c "$PRELUDE"'
for epoch in range(3):
    _, fd = ask("pando_attach size=1")
    assert os.pread(fd, 1, rank % 2) == b"\0"
    os.pwrite(fd, bytes([epoch + 1]), rank % 2)
    tell(f"pando_post key=k value={epoch}")
    assert ask(f"pando_ask rank={(rank + 1) % 3} key=k")[0].endswith(f"value={epoch}")
    ask("barrier_in")
    assert set(os.pread(fd, 2, 0)) == {epoch + 1}
    tell("pando_detach")
print(held("pando-channel"))'
    printed 1 1 1
}
