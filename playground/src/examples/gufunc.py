import kernbox as kb


@kb.guvectorize("(n),()->(n)")
def smooth(series, weight, out):
    """An exponential moving average along the last axis."""
    level = series[0]
    for i in range(series.size):
        level += weight * (series[i] - level)
        out[i] = level
