"""The only code that changes state. To follow a feature's life, read in this order:

projects, plan, features   where features come from
build, submit              the two ways to a round
rounds, render             freezing it, and its diff
evaluate                   its verdict, and what follows from that
decide                     what people do with it
merge                      landing it

Beneath them, `jobs`, `lease`, `runner` and `reconcile` see that every step gets done, once.
"""
