"""p_center.py FILE P: the usual way to a p-center in SciPy. All shortest paths, then bisection over set covers."""

import sys

import numpy
from scipy import optimize, sparse

links = numpy.loadtxt(sys.argv[1], delimiter=",", dtype=int)
lengths = numpy.zeros((links[:, :2].max(),) * 2)
for a, b, length in links:
    lengths[a - 1, b - 1] = lengths[b - 1, a - 1] = length
far = sparse.csgraph.shortest_path(sparse.csr_matrix(lengths))
radii, ones = numpy.unique(far), numpy.ones(len(far))
low, high = 0, len(radii) - 1
while low < high:
    middle = (low + high) // 2
    covered = optimize.LinearConstraint(sparse.csr_matrix(far <= radii[middle], dtype=float), lb=1)
    fewest = optimize.milp(ones, constraints=covered, integrality=ones, bounds=optimize.Bounds(0, 1)).fun
    low, high = (low, middle) if round(fewest) <= int(sys.argv[2]) else (middle + 1, high)
print(radii[low])
