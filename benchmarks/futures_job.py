"""The 100-item job on mpi4py.futures, in one chunk for each worker. Prints seconds per job."""

import statistics
import time

from mpi4py.futures import MPIPoolExecutor


def square(x: int) -> int:
    return x * x


if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        items = list(range(1, 101))
        times = []
        for _ in range(11):
            start = time.perf_counter()
            for _ in range(100):
                sum(pool.map(square, items, chunksize=100 // pool.num_workers))
            times.append((time.perf_counter() - start) / 100)
        print(statistics.median(times))
