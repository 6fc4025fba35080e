"""What stands between the methods and their users: names, masks, units, outliers and memory.

None of it changes what a method means, so a student need not read it.
"""
