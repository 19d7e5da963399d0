import kernbox as kb


def peak(contacts, recovery):
    """The largest share of people who are ill on one day."""
    well, ill, worst = 0.999, 0.001, 0.0
    for rate in contacts:
        infected = rate * well * ill
        well -= infected
        ill += infected - recovery * ill
        worst = max(worst, ill)
    return worst


@kb.njit
def sensitivity(contacts, recovery):
    return kb.grad(peak)(contacts, recovery)
