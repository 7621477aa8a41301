"""An unsymmetric five-point matrix, and a right-hand side."""
side = 30
size = side * side
stencil = {0: 5, -1: -1.5, 1: -0.5, -side: -1, side: -1}
rows = {row: {row + step: value for step, value in stencil.items() if 1 <= row + step <= size}
        for row in range(1, size + 1)}
print(size, sum(map(len, rows.values())), sep="\n")
for row, entries in rows.items():
    for column, value in entries.items():
        print(row, column, value)
for entries in rows.values():
    print(sum(column * value for column, value in entries.items()))
