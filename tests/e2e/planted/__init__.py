"""Generates Objective-C programs in which the function with the counting bug is known.

A seed gives one program: an `Item` that lives through some turns of a run loop and then loses its
owners one by one. The program stops at the checkpoints "start" and "report". At its end it notes
by how much the count was wrong, which shows that the bug is real and that the noise is balanced.

| Module | Job |
|---|---|
| `source` | Names, functions and classes of one program |
| `noise` | Statements that leave the count as it was |
| `holdings` | Ways to own the item from one function until another |
| `bugs` | The bugs, each with its guilty function |
| `story` | Puts them in order, and links many programs into one executable |
"""
