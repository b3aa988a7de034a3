"""The only code that changes state. To follow a feature's life, read in this order:

projects, plan, features   where features come from
build, submit, arrivals    the ways to a round
rounds, render             freezing it, and its diff
evaluate                   its verdict, and what follows from that
decide, flags, drop        what people do with it
feedback                   what the next round is told
merge, revert, landing     moving the target branch
pulls, idle_pulls          or having its host do that
watch                      noticing what was done to it by hand
rubrics, samples           what judges, and what it is tested on
calibrate, lessons         testing it, and adding what people caught

Beneath them, `jobs`, `lease`, `runner` and `reconcile` see that every step gets done, once.
"""
