"""What stands between the methods and their users: names, masks, pairs, outliers and memory.

None of it changes what a method means, so a student need not read it.
"""
