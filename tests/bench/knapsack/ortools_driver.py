"""Solves a file of "n c" and n pairs "p w" with OR-Tools' divide and conquer, and reports as knapsack.lua --json does."""
import json
import sys
import time

import ortools
from ortools.algorithms import pywrapknapsack_solver

with open(sys.argv[1]) as file:
    numbers = [int(word) for word in file.read().split()]
capacity, profits, weights = numbers[1], numbers[2::2], numbers[3::2]

Solver = pywrapknapsack_solver.KnapsackSolver
solver = Solver(Solver.KNAPSACK_DIVIDE_AND_CONQUER_SOLVER, "benchmark")
started = time.perf_counter()
solver.Init(profits, [weights], [capacity])
value = solver.Solve()
seconds = time.perf_counter() - started
print(json.dumps({"version": ortools.__version__, "results": [{"value": value, "seconds": seconds}]}))
