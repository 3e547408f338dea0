"""The kernel that plays a tape. Every value is a float64 register, and a truth is 0 or 1."""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

(ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, AT_MOST, EQUAL, UNEQUAL, GREATEST, LEAST) = range(10)
(CHOOSE, EXP, LOG, FLOOR, NARROW, FINITE, CLEAR, ADD_ROW, EXPECT) = range(10, 19)


@kernel(_nrt=False, nogil=False)  # Waiting to get the GIL back would take far longer than this does.
def play(code: Array, tables: Array, registers: Array) -> bool:
    """A line of code has an instruction, its target, three operands and a count. True if a guard trips."""
    for line in range(len(code)):
        kind, target = code[line, 0], code[line, 1]
        a, b = registers[code[line, 2]], registers[code[line, 3]]
        if kind == ADD:
            registers[target] = a + b
        elif kind == SUBTRACT:
            registers[target] = a - b
        elif kind == MULTIPLY:
            registers[target] = a * b
        elif kind == DIVIDE:
            registers[target] = a / b
        elif kind == LESS:
            registers[target] = a < b
        elif kind == AT_MOST:
            registers[target] = a <= b
        elif kind == EQUAL:
            registers[target] = a == b
        elif kind == UNEQUAL:
            registers[target] = a != b
        elif kind == GREATEST:
            registers[target] = a if (a > b) | (a != a) else b
        elif kind == LEAST:
            registers[target] = a if (a < b) | (a != a) else b
        elif kind == CHOOSE:
            registers[target] = b if a else registers[code[line, 4]]
        elif kind == EXP:
            registers[target] = np.exp(a)
        elif kind == LOG:
            registers[target] = np.log(a)
        elif kind == FLOOR:
            registers[target] = np.floor(a)
        elif kind == NARROW:
            registers[target] = np.float32(a)
        elif kind == FINITE:
            registers[target] = a - a == 0
        elif kind == CLEAR:
            registers[target] = 0.0
        elif kind == ADD_ROW:  # `a` times row `b` of the table that starts at the third operand
            count = np.uint64(code[line, 5])
            start = np.uint64(code[line, 4]) + np.uint64(b) * count
            for place in range(count):
                registers[target + place] += a * tables[start + place]
        elif a != b:  # EXPECT
            return True
    return False
