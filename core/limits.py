"""The largest sizes accepted. Anything beyond is refused before memory is taken for it.

Each has a row in docs/studies.md.
"""

ROUNDS = 10**8
TRACED_ROUNDS = 10**6
RECORDED_ROUNDS = 100_000  # of curves
PYTHON_MATCH_ROUNDS = 10**6  # axelrod keeps every round of a match
REPETITIONS = 10**9
STRATEGIES = 2_000
MACHINE_STATES = 1_024
AGENT_NUMBERS = 20_000  # in its state
MAGNITUDE = 10**6  # of a payoff or a strategy's parameter
SWEEP_VALUES = 10_001
LIST_ITEMS = 10**6
MAP_CELLS = 10**6
REPLY_CELLS = 20_000  # of a map against all strategies
FINITE_CELLS = 250_000  # of a map in a finite population
TABLE_ROWS = 10**7
WORKERS = 4_096
SEED = 2**63 - 1
PANELS = 200  # combinations of noise and length
FINEST_TOLERANCE = 2e-5  # as a share of the largest payoff less the smallest
SMALLEST_ERROR_RATE = 1e-12

# Populations
POPULATION = 10**6
SELECTION = 1_000  # beyond it, sums of a million log odds lose their decimals
STEPS = 10**12
RUNS = 10**9
RECORDED_SHARES = 10**8  # over all runs, or over all plausible matrices
NODES_IN_ALL_RUNS = 5 * 10**8
FRESH_MATCHES = 10**6  # in one step
FIXATION_PROBABILITIES = 5 * 10**7  # over all plausible matrices
REPLICATOR_TIME = 10**6  # multiplied by the largest payoff less the smallest
SPACES = 64
RANGES = 32  # of one space
MUTANTS = 10**12
SPACE_CELLS = 10_000
SMALLEST_STEP = 1e-6

# Graphs and networks
AGENTS = 10**7
EDGES = 10**8
GROWN_EDGES = 2 * 10**6  # which networkx adds one by one
RANDOM_DEGREE = 1_000
NETWORK_ROUNDS = 10**5
TOPOLOGIES = 20
NETWORK_PANELS = 60  # combinations of topology, noise and length
SWEEP_CELLS = 10**5
FIT_ROUNDS = 10_000
FIT_RATES = 60
