"""One row in microseconds.

An operation's own `run` is called once on stand-ins for arrays (`traced.py`), which record its arithmetic on
a tape (`tape.py`). One kernel, the same for every model, plays the tape for each row (`machine.py`). Each
check that the operation makes becomes a guard, and a row that trips one goes to the block path, which alone
skips rows and words errors. An operation that cannot be traced runs as it is, on a block of one row.
"""
