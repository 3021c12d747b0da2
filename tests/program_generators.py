"""Generates the source of small Agents and Players from the compilers' allow-lists.

A grammar maps each sort of expression to templates, in which `<sort>` stands for another expression. Classes of
numbers are mixed on purpose, and some programs raise.
"""

import re

COMMON_GRAMMAR = {
    "literal": [
        "0",
        "1",
        "2",
        "3",
        "-1",
        "7",
        "0.0",
        "0.1",
        "0.5",
        "-0.25",
        "2.675",
        "1e-3",
        "0.3",
        "True",
        "1.5",
    ],
    "small": ["0", "1", "2", "3"],
    "compare": ["<", "<=", "==", "!=", ">", ">="],
    "operator": ["+", "-", "*", "+", "-"],
    "variable": ["self.x", "self.y", "u", "v"],
    "int": [
        *["<small>", "self.n", "self.k", "self.limit", "int(<bool>)"],
        *["(<int> <operator> <int>)", "(<int> % <divisor>)", "(<int> // <divisor>)", "-<int>", "abs(<int>)"],
        *[
            "(<int> & <int>)",
            "(<int> | <int>)",
            "(<int> ^ <int>)",
            "(<int> << <small>)",
            "(<int> >> <small>)",
        ],
        *[
            "int(<number>)",
            "round(<number>)",
            "math.floor(<number>)",
            "math.ceil(<number>)",
            "(<int> ** <small>)",
        ],
        *["min(<int>, <int>)", "max(<int>, <int>)", "(<int> if <bool> else <int>)", "(<bool> + <int>)"],
        *["int(np.argmax(<array>))", "np.argmin(<array>)", "self.counts[<index>]", "divmod(<int>, 3)[<bit>]"],
    ],
    "bit": ["0", "1", "-1"],
    "divisor": ["2", "3", "-4", "5", "(self.n + 1)", "(abs(<int>) + 1)", "7", "<int>"],
    "index": ["0", "1", "-1", "self.n % 3", "int(<bool>)", "<int> % 3", "self.n % 3 - 3", "self.k % 3"],
    "number": [
        *["<literal>", "<variable>", "<variable>", "self.rate", "<payoff>", "<int>", "<bool>"],
        *["(<number> <operator> <number>)"] * 4,
        *[
            "(<number> / <divisor>)",
            "(<number> / (1 + abs(<number>)))",
            "(<number> // 0.7)",
            "(<number> % -1.3)",
        ],
        *["(<number> % 2.5)", "-<number>", "abs(<number>)", "float(<number>)", "(<number> ** 2)"],
        *["(abs(<number>) ** 0.5)", "(2 ** -<small>)", "round(<number>, <small>)", "round(<number> / 7, 2)"],
        *[
            "min(<number>, <number>)",
            "max(<number>, <number>, <number>)",
            "(<number> if <bool> else <number>)",
        ],
        *[
            "(<number> or <number>)",
            "(<number> and <number>)",
            "math.sqrt(abs(<number>))",
            "math.fabs(<number>)",
        ],
        *[
            "math.log(1 + abs(<number>))",
            "math.log(<number> + 9, 2)",
            "math.sin(<number>)",
            "math.pow(1.1, <small>)",
        ],
        *["sum(<sequence>)", "sum(<sequence>, <number>)", "max(<sequence>)", "<sequence>[<index>]"],
        *["sum(item * <number> for item in <sequence>)", "sum(1 for item in <sequence> if item > <number>)"],
        *[
            "sum(p * q for p, q in zip(<sequence>, <sequence>))",
            "scale(<number>)",
            "scale(<number>, factor=<number>)",
        ],
        *[
            "self.blend(<number>)",
            "self.level",
            "self.a[<index>]",
            "self.table[<index>, <bit>]",
            "LEVELS[<index>]",
        ],
        *["<array>[<index>]", "np.sum(<array>)", "<array>.max()", "np.min(<array>)", "<array>.mean()"],
        *[
            "self.table.sum()",
            "np.clip(<number>, -1, 2.5)",
            "np.floor(<number> * 1.5)",
            "np.sqrt(abs(<number> * 1.0))",
        ],
    ],
    "bool": [
        *["<defected>", "<defected>", "self.flag"],
        *["(<number> <compare> <number>)"] * 3,
        *[
            "(<int> <compare> <int>)",
            "(not <number>)",
            "(<bool> and <bool>)",
            "(<bool> or <bool>)",
            "bool(<number>)",
        ],
        *[
            "(<number> < <number> <= <number>)",
            "(<move> == <move>)",
            "(<move> != <move>)",
            "(<int> in (0, 2, 5))",
        ],
        *["(<bool> & <bool>)", "(<bool> ^ <bool>)", "(self.last is None)", "(self.n % <period> == 0)"],
        *["any(item > <number> for item in <sequence>)", "all(<sequence>)", "(<sequence> == <sequence>)"],
        *["(self.n > 40)", "(<number> in <sequence>)"],
    ],
    "period": ["2", "5", "37"],
    "array": [
        *["self.a", "self.b", "row"],
        *["(<array> <operator> <array>)", "(<array> * <number>)", "(<number> - <array>)", "(<array> / 3)"],
        *[
            "np.zeros(3)",
            "np.array([<number>, 0.5, <number>])",
            "<array>.copy()",
            "(<array> ** 2)",
            "-<array>",
        ],
        *[
            "np.abs(<array>)",
            "(<array> if <bool> else <array>)",
            "self.table.sum(axis=1)",
            "(self.counts * 0.5)",
        ],
    ],
    "approximate": [
        *[
            "math.exp(min(<number>, 5))",
            "math.tanh(<number>)",
            "np.exp(-abs(<number>) * 1.0)",
            "math.exp(<number>)",
        ],
        *[
            "np.tanh(<array>)[<index>]",
            "np.abs(<array>) @ np.abs(<array>)",
            "np.dot(self.counts, self.counts)",
        ],
    ],
    "statement": [
        *["<variable> = <number>"] * 3,
        *[
            "<variable> <operator>= <number>",
            "self.k = <int> % 1000",
            "self.flag = <bool>",
            "self.last = <move>",
        ],
        *["self.x, self.y = <number>, self.x", "u, v = v, <number>", "late = <number>", "self.y = late"],
        *[
            "self.a[<index>] <operator>= <number>",
            "self.table[<index>, <bit>] = <number>",
            "row[<index>] += <number>",
        ],
        *[
            "self.counts[<index>] += <bool>",
            "self.a <operator>= <array>",
            "self.b = <array> * 0.5",
            "row = <array>",
        ],
        *["self.a, self.b = self.b, self.a", "row = self.a; self.a = np.zeros(3)", "self.b = <array>.copy()"],
        *[
            "self.table[<index>][<bit>] += <number>",
            "self.table *= 0.9",
            "self.window = self.window[1:] + (<number>,)",
        ],
        "self.approximation = <approximate>",
    ],
    "compound": [
        *["if <bool>:\n<block>"] * 2,
        *[
            "if <bool>:\n<block>\nelse:\n<block>",
            "if <bool>:\n<block>\nelif <number>:\n<block>\nelse:\n<block>",
        ],
        "for u in range(<int> % 4):\n<block>",
        "for v in <sequence>:\n<block>\n    if <bool>:\n        break\nelse:\n<block>",
        "for u, v in enumerate(<array>):\n    if <bool>:\n        continue\n<block>",
        "for v in range(<int> % 5, -2, -2):\n<block>",
        "for u in reversed(range(20)):\n    v = v * 0.5 + u\n    if v < <number>:\n        break",
        "count = <int> % 5\nwhile count > 0 and <bool>:\n    count -= 1\n    <variable> += <number>",
        "try:\n    <variable> = <number> / <number>\nexcept ZeroDivisionError:\n<block>",
        "try:\n    <variable> = <sequence>[<int>]\nexcept IndexError:\n<block>",
        "match <int> % 4, <move>:\n    case 0, _:\n        u = <number>\n"
        "    case (1 | 2), _ if <bool>:\n        v = <number>",
        "if <bool> and self.n > 50:\n    raise ValueError(f'stop at {self.n}')",
        "if <bool>:\n    return <result>",
    ],
}

AGENT_GRAMMAR = {
    "payoff": ["round_.payoff", "round_.draw", "self.game.payoff(round_.outcome)", "PAYOFFS[round_.outcome]"],
    "defected": ['(round_.other == "D")', '(round_.own != "C")', '(round_.outcome in ("CD", "DC"))'],
    "move": ["round_.own", "round_.other", "round_.intended", '"C"', "self.last", "round_.outcome[<bit>]"],
    "sequence": [
        *[
            "self.window",
            "LEVELS",
            "(<number>, <number>, <number>)",
            "self.window[::-1]",
            "(*self.window, <number>)",
        ],
        *["[item + <number> for item in self.window]", "tuple(<array>)", "((0.1,) * 10)"],
    ],
    "int": [
        '"CD".index(round_.other)',
        "self.window.count(<number>)",
        "~<int>",
        "(<array> > <number>).sum()",
    ],
    "number": [
        *[
            "np.sign(<number> * 1.0)",
            "self.long.sum()",
            "self.long.std()",
            "np.var(<array>)",
            "np.prod(<array>)",
            "self.table.var(axis=0)[<bit>]",
            "np.count_nonzero(<array>)",
            "Pair(<number>, second=<number>).second",
            "self.long[<int> % 20]",
            "np.float64(<number>)",
        ],
        *["np.round(<number> * 1.1, 1)", "self.table.T[<bit>][<index>]", "(lambda item: item - u)(<number>)"],
        *[
            "PAYOFFS.get(round_.own + round_.other, <number>)",
            "self.long.reshape(4, 5).mean(axis=0)[<index>]",
        ],
    ],
    "bool": [
        "(<int> in range(1, 6, 2))",
        "np.logical_or(<array> > 0, <number>)[<index>]",
        "np.logical_not(<number>)",
        "(<array> <compare> <array>).any()",
        "np.all(<array>)",
        "(self.last in {None, 'C'})",
    ],
    "array": [
        *[
            "self.table[:, <bit>]",
            "self.a[::-1]",
            "np.cumsum(<array>)",
            "np.append(<array>[1:], <number> * 1.0)",
            "np.maximum(<array>, <number>)",
            "np.roll(<array>, 1)",
        ],
        *["np.where(<array> > 0, <array>, <number>)", "np.concatenate((<array>[1:], [<number> * 1.0]))"],
        *["np.full(3, <number>, dtype=float)", "self.long[2:11:3]", "np.outer(<array>, <array>)[<index>]"],
    ],
    "statement": [
        *[
            "self.a[1:] = self.a[:-1]",
            "self.a[:] = <array>",
            "self.a[self.a < <number>] = <number>",
            "for u in range(20): row = row * 0.5 + u",
            "self.long[self.n % 20] = <number>",
            "row.fill(<number>)",
        ],
        *["self.long *= 0.97", "self.counts[<index>] = <number>", "self.table[<index>] = <number>, <number>"],
    ],
    "approximate": ["np.linalg.norm(<array>)", "(np.abs(<array>) @ np.abs(self.table))[<bit>]"],
    "result": ["None"],
    "chance": [
        "self.flag",
        "self.x > self.y",
        "0.5",
        "min(abs(self.level), 1)",
        "self.a[0] >= 0 or 0.25",
        "self.k % 2",
    ],
}

PLAYER_GRAMMAR = {
    "payoff": [
        "opponent.defections",
        "self.cooperations",
        "<draw>",
        "len(self.history)",
        "self.history.defections",
    ],
    "draw": [
        *["self._random.random()", "random.random()", "np.random.rand()", "random.randint(1, 6)"],
        *["self._random.randint(0, 5)", "random.choice(self.items or [0])", "random.uniform(-1, 2)"],
        *["np.random.choice([1, 2, 5])", 'self.match_attributes["game"].RPST()[<small>]'],
    ],
    "defected": ["(opponent.history[-1] == D)", "(self.history[-1] != C)", "(D in opponent.history[-3:])"],
    "move": [
        *["C", "D", "opponent.history[-1]", "self.history[-1]", "self.last", "opponent.history[-1].flip()"],
        *["self.history.coplays[-1]", "self._random.random_choice(0.3)"],
    ],
    "key": ["<move>", "<int> % 4", "(<move>, <move>)", "tuple(opponent.history[-2:])", "<text>", "<bool>"],
    "text": [
        '"a"',
        "str(opponent.history[-1])",
        'f"{<int> % 3}"',
        '"".join(map(str, self.history[-2:]))',
        'f"{<number>:.1f}"',
    ],
    "sequence": [
        *[
            "self.window",
            "LEVELS",
            "self.items",
            "alias",
            "[<number>, <number>, <number>]",
            "self.window[::-1]",
        ],
        *["[item + <number> for item in self.window]", "list(<array>)", "([0.1] * 10)", "sorted(<sequence>)"],
        *[
            "list(self.recent)",
            "(self.items[-3:] + [<number>, 1, 2])",
            "(list(self.seen.values()) + [0, 1, 2])",
        ],
    ],
    "int": [
        *[
            "opponent.history[-5:].count(D)",
            "len(self.seen)",
            "len(self.members)",
            "self.tally[<key>]",
            "len(<text>)",
        ],
        *[
            "self.state_distribution[<move>, <move>]",
            "len(self.views[0])",
            "self.views[1][C, D]",
            "(<bool> + <bool>)",
        ],
        *["sum(a != b for a, b in itertools.pairwise(opponent.history[-6:]))", "len(self.groups[<key>])"],
    ],
    "number": [
        *["self.seen.get(<key>, <number>)", "next((item for item in <sequence> if item > 0), <number>)"],
        *[
            "max(<sequence>, key=abs)",
            "(self.seen[max(self.seen, key=self.seen.get)] if self.seen else 0)",
            "sum(map(abs, <sequence>))",
            "np.mean(<sequence>)",
            "self.ledger.size",
        ],
        *[
            "sum(index * item for index, item in enumerate(filter(None, <sequence>)))",
            "self.ledger.add(<number>)",
        ],
        *["<sequence>[<bool>]", "statistics.mean([<int>, <int>])", "np.max(<sequence>)"],
    ],
    "bool": [
        *[
            "(<key> in self.seen)",
            "(<key> in self.members)",
            "isinstance(<number>, float)",
            "isinstance(<number>, int)",
        ],
        *[
            "(opponent.history[-2:] == [C, D])",
            "(<text> < <text>)",
            "(<int> in range(1, 9, 2))",
            "(self.flag is True)",
        ],
    ],
    "array": ["self.a[0:3]", "np.array(LEVELS[:3])", "np.outer(<array>, <array>)[<index>]"],
    "statement": [
        *["self.items.append(<number>); self.items = self.items[-6:]", "self.items[<index>] = <number>"],
        *["alias = self.items", "alias = <sequence>[:3]", "self.items += [<number>]; del self.items[0]"],
        *["self.items.sort()", "self.items.reverse()", "self.items.insert(<index>, self.items.pop())"],
        *["self.recent.append(<number>)", "self.recent.appendleft(<number>)", "self.seen[<key>] = <number>"],
        *["self.seen.pop(<key>, None)", "self.seen.setdefault(<key>, <number>)", "self.tally[<key>] += 1"],
        *["self.groups[<key>].append(<int>)", "self.members.add(<key>)", "self.seen = dict(self.seen)"],
        *["self.views = self.history.coplays, opponent.state_distribution", "self.ledger.total = <number>"],
        *["pairs = zip(self.window, self.items); u = sum(p * q for p, q in pairs)"],
        *[
            "u, *_, v = <sequence>",
            "self.alias = self.items",
            "self.recent.extend(item + 1 for item in self.window if item + 1 not in self.recent)",
            "self.alias[0] = <number>",
        ],
    ],
    "compound": [
        "for key in self.seen:\n    self.seen[key] *= 0.5\n<block>",
        "for v in self.recent:\n<block>",
        "for v in reversed(self.items):\n<block>",
        "try:\n    u = self.seen[<key>]\nexcept KeyError:\n<block>",
    ],
    "result": ["<move> or C"],
    "choice": [
        "C if self.flag else D",
        "C if u > v else D",
        "D if self.x < self.y else C",
        "C if <bool> else D",
    ],
}

_PREAMBLE = """
import collections, itertools, math, random, statistics
import numpy as np

Pair = collections.namedtuple("Pair", "first second")
LEVELS = (0.5, 2, -1.25, 3.0)
PAYOFFS = {"CC": 3, "CD": 0, "DC": 5.0, "DD": 1}

def scale(number, factor=0.5):
    return number * factor if number > 0 else -factor

class Shared:
    def reset_state(self):
        self.x, self.y, self.n, self.k = <literal>, <literal>, 0, 1
        self.flag, self.last, self.approximation = False, None, 0.0
        self.window, self.result = (<literal>,) * 4, (0, 0)
        self.a, self.b = np.array([0.1, 0.2, -0.3]), np.ones(3)
        self.table, self.counts, self.long = np.full((3, 2), 0.1), np.zeros(3, int), np.arange(20) / 7

    @property
    def level(self):
        return self.x * 0.5 - self.k

    def blend(self, number):
        if self.flag:
            return number
        return 0.5 * (number + self.y)
"""

AGENT_TEMPLATE = (
    _PREAMBLE
    + """
from aspirant.strategies import Agent

class Generated(Shared, Agent):
    rate: float = 0.3
    limit: int = 4

    def start(self, game):
        self.reset_state()
        self.game = game

    def cooperate(self):
        return <chance>

    def learn(self, round_):
        self.n += 1
        u, v, row = <literal>, round_.payoff, self.b
<body>
        self.result = u, v
"""
)

PLAYER_TEMPLATE = (
    _PREAMBLE
    + """
import axelrod
C, D = axelrod.Action.C, axelrod.Action.D

class Ledger:
    def __init__(self):
        self.total, self.size = 0, 0

    def add(self, number):
        self.total = self.total / 2 + number
        self.size += 1
        return self.total

class Generated(Shared, axelrod.Player):
    def __init__(self):
        super().__init__()
        self.reset_state()
        self.rate, self.limit = 0.3, 4
        self.items = self.alias = [1, 2.5, 0]
        self.recent = collections.deque([1, 2, 3], maxlen=4)
        self.seen, self.members, self.ledger = {}, set(), Ledger()
        self.tally, self.groups = collections.Counter(), collections.defaultdict(list)
        self.views = [], collections.Counter()

    def strategy(self, opponent):
        if not self.history:
            return C
        self.n += 1
        u, v, row, alias = <literal>, opponent.cooperations, <row>, self.items
<body>
        self.result = u, v
        return <choice>
"""
)

_NUMPY = re.compile(r"np\.|<array>|self\.(a|b|table|counts)\b|\brow\b|RPST|<approximate>")
_SORT = re.compile(r"<(\w+)>")
_MAX_DEPTH = 3


class ProgramGenerator:
    def __init__(self, random, is_player):
        self.random = random
        own = PLAYER_GRAMMAR if is_player else AGENT_GRAMMAR
        self.grammar = {
            sort: COMMON_GRAMMAR.get(sort, []) + own.get(sort, []) for sort in COMMON_GRAMMAR | own
        }
        # Compile time grows with size, so most programs are small.
        self.is_large = random.random() < 0.1
        self.template = PLAYER_TEMPLATE if is_player else AGENT_TEMPLATE
        # A Player that uses numpy has more guards, so half of the programs leave it out.
        uses_numpy = random.random() < 0.5
        if not uses_numpy:
            self.grammar = {
                sort: [template for template in templates if not _NUMPY.search(template)]
                for sort, templates in self.grammar.items()
            }
        self.grammar["row"] = ["self.b" if uses_numpy else "None"]

    def generate(self):
        body = self._generate_block(
            self.random.randint(2, 4) if self.is_large else self.random.choice([1, 1, 2]), 0
        )
        source = self.template.replace("<body>", _indent(_indent(body)))
        return self._expand(source, _MAX_DEPTH - 1)

    def _generate_block(self, statement_count, nesting):
        statements = []
        for _ in range(statement_count):
            is_compound = nesting < 1 + self.is_large and self.random.random() < 0.35
            template = self.random.choice(self.grammar["compound" if is_compound else "statement"])
            template = re.sub(
                "<block>",
                lambda _: _indent(
                    self._generate_block(self.random.randint(1, 1 + self.is_large), nesting + 1)
                ),
                template,
            )
            statements.append(self._expand(template, self.random.randint(1 - self.is_large, _MAX_DEPTH - 1)))
        return "\n".join(statements)

    def _expand(self, template, depth):
        def choose(match):
            templates = self.grammar[match[1]]
            if depth >= _MAX_DEPTH:
                templates = [
                    each for each in templates if each.count("<") <= 1 and match[0] not in each
                ] or templates
            return self._expand(self.random.choice(templates), depth + 1)

        return _SORT.sub(choose, template)


def _indent(text):
    return "\n".join("    " + line for line in text.splitlines())
