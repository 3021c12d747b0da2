"""From a Player's source to LLVM code. Each class here builds on the one before:

    Emitter → Meanings → Expressions → Statements → Iterables → Calls

Every call is inlined, so what is known here, such as which function a name stands for, costs nothing later.
"""
