"""The compiler for unchanged axelrod Players. No strategy is named or rewritten here.

`translator/` turns a Player's own source into LLVM code that calls `runtime/`, which gives Python's values and
operations their meaning. `image.py` copies the Player's attributes, and `guest.py` runs the result in the simulator.
Whatever the runtime cannot do just as Python would makes the lane fail, and that match is replayed in Python.
"""
