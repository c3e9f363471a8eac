"""Test whether a walk is the best one through its lines, and count the walks that tie: its automorphisms."""

from wickery.wick.walk import AUTOMORPHISMS, DEPTH, FRESH, NEVER, STEPS, Walk

BEATEN, OUT_OF_STEPS = -1, -2


def compare_columns(w: Walk, level: int, dart: int) -> int:
    """Positive if `dart` has a fuller column in the rival walk than `level` has in this one."""
    bits, types = w.turn_bits, w.types
    mask = (1 << bits) - 1
    own, rival, turn = level * w.ports, (dart >> bits) * w.ports, (dart & mask) * types
    other = w.parent[level] if w.parent[level] >= 0 else level
    while other <= level:
        image = w.image[other] if other < level else dart
        t = 0
        while t < types:
            turned = w.flip[(image & mask) * types + w.flip[turn + t]]
            excess = (
                w.matrix[(rival + (image >> bits)) * types + turned] - w.matrix[(own + other) * types + t]
            )
            if excess:
                return excess
            t += 1
        other += 1
    return 0


def key_of(w: Walk, component: int, dart: int) -> int:
    """The key of a component's dart that is the least of its orbit."""
    host = w.latest[component]
    if host < 0:
        return FRESH + w.kind[component] * w.darts + dart
    return (w.entry[host] - w.start[host]) * w.darts + dart


def stabiliser_of(w: Walk, component: int) -> int:
    host = w.latest[component]
    return w.whole_group[component] if host < 0 else w.after[w.place[host]]


def open_level(w: Walk, level: int, depth: int) -> bool:
    """List the rival's choices at `level`. Returns whether later levels may add to them."""
    bits = w.turn_bits
    if w.parent[level] >= 0:
        parent = w.image[w.parent[level]] >> bits
        w.cursor[level] = parent * w.ports << bits
        w.stop[level] = parent * w.ports + w.degree[parent] << bits
        return w.open[parent] > 0
    first, growing = w.start[level], True
    if w.host[level] >= 0:
        growing = w.untouched[w.component[w.port[w.image[w.host[level]] >> bits]]] > 0
    w.cursor[level] = w.ports * w.ports + first << bits
    w.stop[level] = w.ports * w.ports + depth + 1 << bits
    return growing


def earlier_twin(w: Walk, level: int, choice: int) -> int:
    """A lower level that a known automorphism maps `choice` to while it fixes the rival so far, or -1."""
    bits = w.turn_bits
    for number in range(w.status[AUTOMORPHISMS]):
        row = number * w.ports
        twin = w.automorphisms[row + choice] >> bits
        if twin < choice:
            other = level - 1
            while other >= w.start[level]:
                fixed = w.image[other] >> bits
                if w.automorphisms[row + fixed] != fixed << bits:
                    break
                other -= 1
            if other < w.start[level]:
                return twin
    return -1


def retreat(w: Walk, level: int, target: int) -> None:
    """Take back the rival's levels below `level`, down to `target`."""
    while level > target:
        level -= 1
        choice = w.image[level] >> w.turn_bits
        w.taken[choice] = 0
        w.latest[w.component[w.port[choice]]] = w.host[level]
        w.image[level] = level << w.turn_bits
        w.frame[level] = 0


def forks(w: Walk, fork: int, depth: int) -> int:
    """How many choices at `fork` start a walk that ties with this one, unless one beats it."""
    bits = w.turn_bits
    mask = (1 << bits) - 1
    level, count, steps = fork, 0, w.status[STEPS]
    growing = open_level(w, fork, depth)
    while True:
        cursor = w.cursor[level]
        if cursor == w.stop[level]:
            if level == fork:
                break
            retreat(w, level, level - 1)
            level -= 1
            continue
        steps -= 1
        if steps < 0:
            count = OUT_OF_STEPS
            break
        w.cursor[level] = cursor + 1
        choice, turn = w.links[cursor >> bits], cursor & mask
        if choice < fork or w.taken[choice]:
            continue
        if level == fork and turn == 0:
            w.ties[choice] = choice == fork
            if choice == fork:
                count += 1
                continue

        port = w.port[choice]
        component = w.component[port]
        frame = 0 if w.latest[component] < 0 else w.frame[w.latest[component]]
        place = (
            stabiliser_of(w, component) + w.frames[frame + (port - w.first_port[component] << bits) + turn]
        )
        if w.least[place] < 0:
            continue
        verdict = w.key[level] - key_of(w, component, w.least[place])
        if verdict == 0:
            verdict = compare_columns(w, level, choice << bits | turn)
        if verdict < 0:
            continue
        if verdict > 0:
            count = BEATEN
            break

        twin = earlier_twin(w, level, choice)
        if twin >= 0:
            if level == fork:
                count += w.ties[twin] - w.ties[choice]
                w.ties[choice] = w.ties[twin]
            continue
        w.image[level], w.frame[level] = choice << bits | turn, frame
        w.taken[choice], w.latest[component] = 1, level
        if w.mover[place] >= 0:
            w.frame[level] = (level + 1) * w.darts
            for dart in range(w.first_port[component + 1] - w.first_port[component] << bits):
                w.frames[w.frame[level] + dart] = w.movers[w.mover[place] + w.frames[frame + dart]]
        level += 1
        if level <= depth:
            growing |= open_level(w, level, depth)
            continue

        # A tie to the end is an automorphism, and one is enough for this choice at the fork.
        if w.status[AUTOMORPHISMS] < 2 * w.ports:
            for other in range(w.start[depth], depth + 1):
                w.automorphisms[w.status[AUTOMORPHISMS] * w.ports + other] = w.image[other]
            w.status[AUTOMORPHISMS] += 1
        w.ties[w.image[fork] >> bits] += 1
        count += 1
        retreat(w, level, fork)
        level = fork
    retreat(w, level, fork)
    w.status[STEPS] = steps
    w.settled[fork] = depth if count == 1 and not growing else NEVER
    return count


def follows_previous_piece(w: Walk, depth: int) -> bool:
    """The pieces of a diagram come best first."""
    start = w.start[depth]
    tied = start > 0 if depth == start else w.repeat[depth - 1] > 0
    w.repeat[depth] = 0
    if not tied:
        return True
    shift = start - w.start[start - 1]
    verdict = w.key[depth - shift] - w.key[depth]
    if verdict == 0:
        for level in range(start, depth):
            w.image[level - shift] = level << w.turn_bits
        verdict = compare_columns(w, depth - shift, depth << w.turn_bits)
        for level in range(start - shift, depth - shift):
            w.image[level] = level << w.turn_bits
    if verdict == 0:
        w.repeat[depth] = max(w.repeat[start - 1], 1) + 1
    return verdict <= 0


def is_forced(w: Walk, level: int) -> bool:
    """Whether it must touch the next port of a component, and no symmetry is left that moves that port."""
    host = w.host[level]
    return w.parent[level] < 0 and host >= 0 and w.after[w.place[level]] == w.after[w.place[host]]


def test_walk(w: Walk) -> int:
    """Positive if no walk through the last piece beats this one. Its automorphisms are then in `orbit`."""
    depth = w.status[DEPTH]
    if not follows_previous_piece(w, depth):
        return BEATEN
    w.status[AUTOMORPHISMS] = 0
    fork, count = depth + 1, 1
    while fork > w.start[depth] and count > 0:
        fork -= 1
        w.latest[w.component[w.port[fork]]] = w.host[fork]
        if is_forced(w, fork):
            w.orbit[fork] = 1
        elif w.settled[fork] >= depth:
            count = forks(w, fork, depth)
            w.orbit[fork] = count
    for level in range(fork, depth + 1):
        w.latest[w.component[w.port[level]]] = level
    return count
