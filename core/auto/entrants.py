"""The routes that `auto` enters in a race."""

import math
from collections.abc import Iterator

from narxis.core.auto.lags import LONGEST_ORDER
from narxis.core.auto.routes import FromFamily, Grown, Prefixes
from narxis.core.auto.scope import Family, Scope


def linear_orders(scope: Scope, rows: int) -> tuple[int, ...]:
    """The orders that the rows can support, or else the lowest."""
    sizes = {len(scope.linear_terms(n)): n for n in (32, 24, 16, 12, 8, 6, 4, 3, 2, 1)}
    most = min(rows / 8, max(20, rows / 20), 150)
    supported = sorted(order for size, order in sizes.items() if 0 < size <= most)
    return tuple(supported) or (sizes[min(filter(None, sizes))],)


def challengers(
    scope: Scope, order: int, long: bool, effort: float, horizon: int | None
) -> Iterator[FromFamily]:
    """The nonlinear routes, given the best linear `order` and whether the record is `long`."""
    most = int(800 * math.sqrt(effort))
    far = LONGEST_ORDER if long else 8
    wide, inputs_only = Family(5, 3, far * long), Family(far, 3, far, shape="input")
    for family in (Family(LONGEST_ORDER, 1), Family(5, 2), wide, inputs_only):
        yield Prefixes(False, horizon, scope, scope.bounded(family), 2 * most)
    for family in (wide, Family(3, 4), inputs_only)[: 2 + long]:
        yield Prefixes(True, horizon, scope, scope.bounded(family), 2 * most)
    grown = [
        (2, Family(6, 2)),
        (2, Family(4, 3, far)),
        (order, Family(max(order, 3), 3, far * long)),
        (2, Family(2, 5, 4)),
        (order, inputs_only),
        (2, Family(3, 3, 4, centred=False)),
        (order, Family(max(order, 3), 1, far * long, shape="hinge")),
        (min(order, 2), Family(2, 2, 4, shape="switch")),
        (min(order, 2), Family(2, 2, 4, shape="root")),
    ]
    if scope.far:
        grown.append((min(order, 2), Family(2, 2, LONGEST_ORDER, shape="far")))
    for start, family in grown:
        if scope.may_shape or not family.transforms:
            whole = family._replace(linear_order=max(family.linear_order, start))
            yield Grown(True, horizon, scope, scope.bounded(whole), most, start)
