"""Running counts, means and sums of products of deviations, so that memory does not grow with the sample.

Moments are taken block by block and merged in order. How blocks were grouped into tasks then changes no digit.
"""

from typing import NamedTuple

import numpy as np

from ...core.jit import kernel, summing_kernel


class Moments(NamedTuple):
    count: np.ndarray  # type: ignore[assignment]  # [series]
    mean: np.ndarray  # [series, variable]
    squares: np.ndarray  # [series, variable, variable]


def no_moments(series: int, variables: int) -> Moments:
    return Moments(np.zeros(series), np.zeros((series, variables)), np.zeros((series, variables, variables)))


def of_blocks(values: np.ndarray, variables: int, block: int) -> Moments:
    """Of the first `variables` of [series, variable, sample] values, with each series' blocks one after another."""
    moments = no_moments(len(values) * -(-values.shape[2] // block), variables)
    _fill(values, block, moments)
    return moments


@summing_kernel
def _fill(values: np.ndarray, block: int, moments: Moments) -> None:
    variables = moments.mean.shape[1]
    blocks = -(-values.shape[2] // block)
    for place in range(len(moments.count)):
        series = place // blocks
        start = place % blocks * block
        for one in range(variables):
            first = values[series, one, start : start + block]
            total = 0.0
            for sample in range(len(first)):
                total += first[sample] - first[0]  # so that equal samples have no variance at all
            moments.count[place] = len(first)
            moments.mean[place, one] = first[0] + total / len(first)
            for other in range(one + 1):
                second = values[series, other, start : start + block]
                first_mean = moments.mean[place, one]
                second_mean = moments.mean[place, other]
                products = 0.0
                for sample in range(len(first)):
                    products += (first[sample] - first_mean) * (second[sample] - second_mean)
                moments.squares[place, one, other] = moments.squares[place, other, one] = products


@kernel
def merge(running: Moments, series: np.ndarray, blocks: Moments) -> None:
    """Add each of these series' blocks to its moments in `running`."""
    variables = running.mean.shape[1]
    each = len(blocks.count) // max(len(series), 1)
    for place in range(len(blocks.count)):
        own = series[place // each]
        share = blocks.count[place] / (running.count[own] + blocks.count[place])
        for one in range(variables):
            for other in range(variables):
                shifts = blocks.mean[place, one] - running.mean[own, one]
                shifts *= blocks.mean[place, other] - running.mean[own, other]
                running.squares[own, one, other] += (
                    blocks.squares[place, one, other] + shifts * running.count[own] * share
                )
        for one in range(variables):
            running.mean[own, one] += (blocks.mean[place, one] - running.mean[own, one]) * share
        running.count[own] += blocks.count[place]


def of_worth(shares: Moments, pairs: np.ndarray, worth: np.ndarray) -> Moments:
    """Of what a match of each pair is `worth`, from those of the shares of CC, CD and DC. DD has the rest."""
    above_dd = worth[:, :3] - worth[:, 3:]
    mean = worth[:, 3] + (shares.mean[pairs] * above_dd).sum(axis=1)
    squares = np.einsum("pi,pij,pj->p", above_dd, shares.squares[pairs], above_dd)
    return Moments(shares.count[pairs], mean[:, None], np.maximum(squares, 0)[:, None, None])


@kernel
def weighted_sums(
    shares: np.ndarray, rows: int, row: np.ndarray, pair: np.ndarray, worth: np.ndarray
) -> np.ndarray:
    """[row, match] sums of the given terms, from [pair, outcome, match] shares."""
    sums = np.zeros((rows, shares.shape[2]))
    for term in range(len(row)):
        target = sums[row[term]]
        source = shares[pair[term]]
        cc = worth[term, 0]
        cd = worth[term, 1]
        dc = worth[term, 2]
        dd = worth[term, 3]
        for match in range(len(target)):
            target[match] += (
                cc * source[0, match] + cd * source[1, match] + dc * source[2, match] + dd * source[3, match]
            )
    return sums
