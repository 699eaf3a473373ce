"""Models of which bits belong together, and the mixing that uses them."""

import numpy as np

from gpu_walsh.devices.base import Array
from gpu_walsh.engine.batch import Batch
from gpu_walsh.errors import InputError
from gpu_walsh.genomes import words_for
from gpu_walsh.operators.checks import dense, plain_rows
from gpu_walsh.operators.climbing import improve
from gpu_walsh.operators.population import Population

MAX_MODEL_BITS = 16_384
"""A model holds a number for each pair of bits."""


def logarithms(batch: Batch, most: int) -> Array:
    """log2(c) · 2^30 for counts up to `most`. Kernels look these up, so that both devices round alike."""
    if batch.bits > MAX_MODEL_BITS:
        raise InputError(
            f"Linkage models take up to {MAX_MODEL_BITS:,} bits, not {batch.bits:,}. Use another algorithm."
        )
    return batch.constant(
        ("logarithms", most), lambda: np.rint(np.log2(np.arange(most + 1).clip(1)) * 2**30).astype(np.int64)
    )


def mutual_information(batch: Batch, genomes: Array) -> Array:
    """int32[runs, 2, bits, bits], in 2^-28 bits: each pair's 00 + 11 terms, and its 01 + 10 terms."""
    rows = plain_rows(batch, genomes)
    logs = logarithms(batch, rows)
    edges = batch.xp.empty((batch.runs, 2, batch.bits, batch.bits), np.int32)
    batch.device.launch(
        "linkage", "information", genomes=dense(batch, genomes), logs=logs, edges=edges, chunks=words_for(rows)
    )
    return edges


def mixing_round(batch: Batch, population: Population, edges: Array, two_edge: bool = False) -> Population:
    """Each row in random order receives restricted mixing, and back mixing follows each acceptance."""
    chunks = words_for(plain_rows(batch, population.genomes))
    return improve(
        "mixing", "mixing_round", batch, population, edges=edges, two_edge=int(two_edge), chunks=chunks, bits=batch.bits
    )


def grow_tree(
    batch: Batch, wanted: Array, members: Array, size: Array, clusters: Array, cluster_count: Array, plain: bool
) -> None:
    """Where wanted, write the linkage tree of the first `size` members. `plain` takes mutual information as it is."""
    batch.launch_random(
        "linkage",
        "linkage_tree",
        wanted=wanted,
        size=size,
        members=members,
        logs=logarithms(batch, members.shape[1]),
        clusters=clusters,
        cluster_count=cluster_count,
        plain=int(plain),
        padded=-(-batch.bits // 16) * 16,
        chunks=words_for(members.shape[1]),
        bits=batch.bits,
    )


def gene_pool_mixing(batch: Batch, population: Population, stalls: Array) -> tuple[Population, Array]:
    """One generation of GOMEA, with forced improvement. `stalls` counts each member's generations without a gain."""
    xp, rows = batch.xp, plain_rows(batch, population.genomes)
    clusters, count = xp.empty((batch.runs, 2 * batch.bits, batch.words), np.uint64), xp.empty(batch.runs, np.int64)
    members, later = dense(batch, population.genomes), xp.empty((batch.runs, rows), np.int64)
    grow_tree(batch, batch.running, members, batch.per_run(rows, np.int64), clusters, count, plain=True)
    arguments = {"start_stalls": dense(batch, stalls), "stalls": later, "clusters": clusters, "cluster_count": count}
    return improve("mixing", "gene_pool_mixing", batch, population, **arguments, patience=len(str(rows))), later
