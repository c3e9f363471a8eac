"""Orderly generation: extend a walk port by port, and keep it only while no rival beats it. See walk.py."""

from wickery.wick.rivals import OUT_OF_STEPS, key_of, stabiliser_of, test_walk
from wickery.wick.strands import VANISHES, trace
from wickery.wick.walk import (
    DEPTH,
    FINISHED,
    FORECAST,
    LIMB,
    NEEDS_STABILISER,
    PAUSED,
    RECORDS,
    RETEST,
    STEPS,
    TICKET,
    Walk,
)


def lines_before(w: Walk, level: int) -> int:
    return w.top[level - 1] if level else 0


def change_line(w: Walk, level: int, line: int, change: int) -> None:
    """Draw the last line of a column, or with `change` -1 rub it out."""
    other, t = w.line_to[line], w.line_type[line]
    w.top[level] += change
    w.open[level] -= change
    w.open[other] -= change
    w.matrix[(level * w.ports + other) * w.types + t] += change
    if other != level or w.flip[t] != t:
        w.matrix[(other * w.ports + level) * w.types + w.flip[t]] += change
    if other != level and (line == lines_before(w, level) or w.line_to[line - 1] != other):
        w.links[level * w.ports + w.degree[level]] = other
        w.links[other * w.ports + w.degree[other]] = level
        w.degree[level] += change
        w.degree[other] += change


def fill(w: Walk, level: int, other: int, t: int) -> None:
    """Draw as many lines as fit, to `other` with type `t` and on from there."""
    row = w.sort[w.port[level]] * w.sorts
    while other <= level and w.open[level] > 0:
        if t == w.types or w.open[other] < 1 + (other == level):
            other, t = other + 1, 0
        elif w.joins[(row + w.sort[w.port[other]]) * w.types + t] and (other < level or t <= w.flip[t]):
            line = w.top[level]
            w.line_to[line], w.line_type[line] = other, t
            change_line(w, level, line, 1)
        else:
            t += 1


def next_column(w: Walk, level: int) -> bool:
    """Step through a level's columns from the fullest down. After the last, it has no lines."""
    base, parent = lines_before(w, level), w.parent[level]
    needed = w.fields[level] - w.lines  # or the untouched ports could not take up the open fields
    other, t = parent if parent >= 0 else level, -1
    while True:
        if w.top[level] < 0:
            w.top[level] = base
        elif w.top[level] == base:
            return False
        else:
            line = w.top[level] - 1
            other, t = w.line_to[line], w.line_type[line]
            change_line(w, level, line, -1)
        fill(w, level, other, t + 1)
        if w.top[level] >= needed and (parent < 0 or (w.top[level] > base and w.line_to[base] == parent)):
            return True
        # Having still fewer lines of this type cannot help.
        while w.top[level] > base:
            line = w.top[level] - 1
            if w.line_to[line] * w.types + w.line_type[line] < other * w.types + t:
                break
            change_line(w, level, line, -1)


def may_enter(w: Walk, level: int, port: int) -> bool:
    """Whether `port` is the first of its orbit, and lies in the same average as the level's parent."""
    component = w.component[port]
    host = w.latest[component]
    if host < 0 and component and w.kind[component - 1] == w.kind[component] and w.latest[component - 1] < 0:
        return False
    dart = port - w.first_port[component] << w.turn_bits
    if w.least[stabiliser_of(w, component) + dart] != dart:
        return False
    world = w.average[port] if w.average[port] >= 0 or host < 0 else w.world[host]
    return w.parent[level] < 0 or world < 0 or world == w.world[w.parent[level]]


def next_port(w: Walk, level: int) -> bool:
    """Step through the ports that a level may touch. After the last, it touches none."""
    port, parent = w.port[level], w.parent[level]
    if port >= 0:
        component = w.component[port]
        w.touched[port], w.latest[component] = 0, w.host[level]
        w.untouched[component] += 1
        w.port[level] = -1
        if parent < 0:
            return False
    elif parent < 0 and w.host[level] >= 0:
        port = w.first_port[w.component[w.port[w.host[level]]]]
        port -= 1
    port += 1
    while port < w.ports and (w.touched[port] or not may_enter(w, level, port)):
        port += 1
    if port == w.ports:
        return False

    component = w.component[port]
    host, dart = w.latest[component], port - w.first_port[component] << w.turn_bits
    w.bubble[level] = w.bubble[level - 1] if level else 0
    if parent >= 0:
        w.world[level] = w.world[parent]
    elif w.average[port] >= 0:
        w.world[level] = w.average[port]
    elif host >= 0:
        w.world[level] = w.world[host]
    elif w.bubble[level] < w.bubbles:
        w.bubble[level] += 1
        w.world[level] = w.ports + level
    else:
        return False
    w.port[level], w.host[level], w.entry[level] = port, host, level if host < 0 else w.entry[host]
    w.key[level], w.place[level] = key_of(w, component, dart), stabiliser_of(w, component) + dart
    w.fields[level] = w.capacity[port] + (w.fields[level - 1] if level else 0)
    w.open[level], w.top[level] = w.capacity[port], -1
    w.touched[port], w.latest[component] = 1, level
    w.untouched[component] -= 1
    return True


def cluster_of(w: Walk, owner: int) -> int:
    while w.cluster[owner] != owner:
        owner = w.cluster[owner]
    return owner


def can_connect(w: Walk, depth: int) -> bool:
    """With no field open: whether the arguments of each connected average can still be linked."""
    for port in range(w.ports):
        w.cluster[w.owner[port]], w.unfinished[w.owner[port]] = w.owner[port], 0
    for level in range(depth + 1):
        if w.parent[level] >= 0:
            joined = cluster_of(w, w.owner[w.port[w.parent[level]]])
            w.cluster[cluster_of(w, w.owner[w.port[level]])] = joined
    for port in range(w.ports):
        if not w.touched[port]:
            w.unfinished[cluster_of(w, w.owner[port])] = 1
    for part in range(1, w.parts):
        first, second = cluster_of(w, part - 1), cluster_of(w, part)
        apart = first != second and w.average_of_part[part - 1] == w.average_of_part[part]
        if apart and not (w.unfinished[first] and w.unfinished[second]):
            return False
    return True


def plan_next_level(w: Walk, depth: int) -> bool:
    """Say where the next level's port comes from. Returns False if the walk has no future."""
    start, following = w.start[depth], depth + 1
    w.port[following], w.parent[following], w.host[following], w.start[following] = -1, -1, -1, start
    if w.fields[depth] > 2 * w.top[depth]:
        level = max(w.parent[depth], start)
        while w.open[level] == 0:
            level += 1
        w.parent[following] = level
        return True
    for level in range(start, following):
        if w.untouched[w.component[w.port[level]]]:
            w.host[following] = level
            return True
    w.start[following] = following
    if following == w.ports and w.bubble[depth] < w.bubbles:
        return False
    return w.parts == 0 or can_connect(w, depth)


def multiply(w: Walk, limb: int, factor: int) -> int:
    if w.records[limb] >= LIMB:
        limb += 1
    w.records[limb] *= factor
    return limb


def record(w: Walk) -> None:
    """Write down a finished diagram, with its symmetry factor."""
    power = trace(w)
    if power == VANISHES:
        return
    limb = w.status[RECORDS] * w.width
    weights = limb + w.limbs
    lines = weights + w.weights + 1
    for entry in range(limb, lines):
        w.records[entry] = entry < weights
    w.records[lines - 1] = power
    for level in range(w.ports):
        limb = multiply(w, limb, w.orbit[level])
        if w.start[level + 1] > level and w.repeat[level]:
            limb = multiply(w, limb, w.repeat[level])
        parallel, previous = 0, -1
        for line in range(lines_before(w, level), w.top[level]):
            other, t = w.line_to[line], w.line_type[line]
            code = (w.port[other] * w.ports + w.port[level]) * w.types + w.flip[t]
            parallel, previous = parallel + 1 if code == previous else 1, code
            limb = multiply(w, limb, 2 * parallel if other == level and w.flip[t] == t else parallel)
            w.records[lines + line] = code
            if w.weight[t] >= 0:
                w.records[weights + w.weight[t]] += 1
    w.status[RECORDS] += 1
    if w.sample:
        w.status[FORECAST] += w.stands_for[w.ports - 1]


def is_taken(w: Walk, depth: int) -> bool:
    """Whether a best prefix belongs to this walk's share, or to its sample."""
    if w.sample:
        # Take ever fewer prefixes, and let each stand for those that were passed over before it.
        weight = w.stands_for[depth - 1] if depth else 1
        w.seen[depth] += weight
        w.credit[depth] += weight
        if w.credit[depth] < w.seen[depth] // w.sample:
            return False
        w.stands_for[depth], w.credit[depth] = w.credit[depth], 0
    if depth != w.ports // 2:
        return True
    w.status[TICKET] += 1
    return w.status[TICKET] % w.shares == w.share


def generate(w: Walk) -> int:
    """Go on from where the walk stands, until its steps or its room for records run out."""
    status = w.status
    if w.ports == 0:
        record(w)
        return FINISHED
    while status[DEPTH] >= 0:
        depth = status[DEPTH]
        if status[STEPS] <= 0 or status[RECORDS] == w.room:
            return PAUSED
        status[STEPS] -= 1
        if not status[RETEST]:
            if w.port[depth] >= 0 and w.after[w.place[depth]] < 0:
                return NEEDS_STABILISER
            if w.port[depth] < 0 or not next_column(w, depth):
                status[DEPTH] -= not next_port(w, depth)
                continue
            if not plan_next_level(w, depth):
                continue
        verdict = test_walk(w)
        status[RETEST] = status[RETEST] + 1 if verdict == OUT_OF_STEPS else 0
        if verdict < 0 or not is_taken(w, depth):
            continue
        if depth + 1 == w.ports:
            record(w)
        else:
            status[DEPTH] += 1
    return FINISHED
