"""ALS beside the `implicit` library, and its recommendations beside that and faiss."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.stages import Job, Library, Race
from benchmarks.stages.shapes import either, generator
from benchmarks.tables import FLIGHTS
from firesteel.algorithms.als.factors import products
from firesteel.core.arrays import Array
from firesteel.core.threads import one_blas_thread, thread_count

ITEMS, TASTES, TOP, JUDGED = either(20_000, 13_000), 24, 10, 3000

Split = Callable[[int], tuple[pa.Table, pa.Table]]  # so many ratings, and a ninth as many held out


def _split(users: Array, items: Array, ratings: Array, rows: int) -> tuple[pa.Table, pa.Table]:
    table = pa.table({"user": users.astype(np.int32), "item": items.astype(np.int32), "rating": ratings})
    table = table.take(generator(1).permutation(len(table)))
    return table[:rows], table[rows : rows + rows // 9]


@cache
def shoppers(rows: int) -> tuple[pa.Table, pa.Table]:
    """About 20 distinct items a user. Fame follows Zipf's law, and most items suit one of two tastes."""
    random, count, drawn = generator(), max(rows // 20, 2), rows * 3 // 2
    activity, fame = random.lognormal(0, 1, count), 1 / np.arange(50, ITEMS + 50)
    users = random.choice(count, drawn, p=activity / activity.sum())
    items = random.choice(ITEMS, drawn, p=fame / fame.sum())
    tastes = random.integers(TASTES, size=(count, 2))[users, random.integers(2, size=drawn)]
    items = np.where(random.random(drawn) < 0.8, items // TASTES * TASTES + tastes, items) % ITEMS
    users, items = np.divmod(np.unique(users * ITEMS + items), ITEMS)
    liking = (random.normal(size=(count, 3))[users] * random.normal(size=(ITEMS, 3))[items]).sum(axis=1)
    stars = np.clip(np.round(3.5 + 0.6 * liking + random.normal(0, 0.5, len(users))), 1, 5)
    return _split(users, random.permutation(ITEMS)[items], stars, rows)


@cache
def routes(rows: int) -> tuple[pa.Table, pa.Table]:
    """How often each aeroplane flew to each destination."""
    flights = pq.read_table(FLIGHTS, columns=["tail", "dest"]).drop_null()
    tails, places = (np.unique(each.to_numpy(), return_inverse=True)[1] for each in flights.columns)
    pairs, counts = np.unique(np.column_stack([tails, places]), axis=0, return_counts=True)
    return _split(*pairs.T, counts.astype(float), rows)


def _matrix(table: pa.Table, shape: Any = None) -> Any:
    from scipy.sparse import csr_matrix

    users, items, ratings = (column.to_numpy() for column in table.columns)
    return csr_matrix((ratings.astype(np.float32), (users, items)), shape)


def _vectors(model: Any) -> list[Array]:
    """A row for every id from 0 up, as `implicit` has them."""
    made = []
    for factors in (model.userFactors.toArrow(), model.itemFactors.toArrow()):
        ids, values = factors["id"].to_numpy(), factors["features"].combine_chunks().flatten().to_numpy()
        made.append(np.zeros((ids.max() + 1, model.rank), np.float32))
        made[-1][ids] = values.reshape(len(ids), -1)
    return made


def _recall(split: Split, rows: int, users: Array, items: Array) -> str:
    """The share of held-out ratings that are among a user's ten best unrated items."""
    tables = split(rows)
    shape = [1 + max(table[name].to_numpy().max() for table in tables) for name in ("user", "item")]
    count = min(JUDGED, len(users))
    seen, held = (_matrix(table, shape)[:count, : len(items)] for table in tables)
    scores = users[:count] @ items.T
    scores[seen.nonzero()] = -np.inf
    best = np.argpartition(scores, -TOP)[:, -TOP:]
    return f"recall@{TOP} {(held[np.arange(count)[:, None], best] > 0).sum() / held.nnz:.4f}"


def _quality(split: Split, table: pa.Table, penalised: bool, users: Array, items: Array) -> str:
    """`implicit` does not scale its penalty by counts, so the objectives are alike only without one."""
    recall = _recall(split, len(table), users, items)
    if penalised:
        return recall
    user, item, rating = (column.to_numpy() for column in table.columns)
    rated, users, items = products(users, user, items, item), users.astype(float), items.astype(float)
    loss = ((users.T @ users) * (items.T @ items)).sum() + ((1 + rating) * (1 - rated) ** 2 - rated**2).sum()
    return f"objective {loss / len(table):.4f}, {recall}"


def _peer(rank: int, penalty: float = 0) -> Any:
    from implicit.cpu.als import AlternatingLeastSquares

    with one_blas_thread():
        return AlternatingLeastSquares(
            rank, penalty, iterations=10, num_threads=thread_count(), random_state=0
        )


def implicit_fit(split: Split, rank: int, penalty: float, table: pa.Table) -> Job:
    """By conjugate gradients in float32. The ids serve as row numbers, which spares it numbering them."""

    def job() -> Callable[[], str]:
        confidences = _matrix(table)
        confidences.data += 1
        with one_blas_thread():
            (model := _peer(rank, penalty)).fit(confidences, show_progress=False)
        return lambda: _quality(split, table, penalty > 0, model.user_factors, model.item_factors)

    return job


def _implicit_race(
    name: str, split: Split, rows: int, rank: int, ours: float = 0, theirs: float = 0, **more: Any
) -> Race:
    """`ours` and `theirs` are penalties."""
    return Race(
        name,
        lambda rows: split(rows)[0],
        rows,
        lambda ml: ml.ALS(implicitPrefs=True, rank=rank, regParam=ours, seed=0),
        {"implicit": partial(implicit_fit, split, rank, theirs)},
        quality=lambda model, table: _quality(split, table, ours > 0, *_vectors(model)),
        fit_only=True,
        **more,
    )


def _spark_recall(model: Any, frame: Any) -> str:
    made = []
    for factors in (model.userFactors.where(f"id < {JUDGED}"), model.itemFactors):
        ids, vectors = zip(*factors.collect())
        made.append(np.zeros((max(ids) + 1, model.rank), np.float32))
        made[-1][list(ids)] = vectors
    return _recall(shoppers, frame.count(), *made)


def _held_out_error(model: Any, table: pa.Table) -> str:
    scored = model.transform(shoppers(len(table))[1])
    errors = scored["prediction"].to_numpy() - scored["rating"].to_numpy()
    return f"held-out RMSE {np.sqrt(np.nanmean(errors**2)):.4f}"


def _explicit_race(name: str, **settings: Any) -> Race:
    return Race(
        name,
        lambda rows: shoppers(rows)[0],
        1_800_000,
        lambda ml: ml.ALS(seed=0, **settings),
        quality=_held_out_error,
        spark_rows=1_800_000,  # No Python peer has these modes.
        fit_only=True,
    )


@cache
def _fitted(rows: int) -> Any:
    return Library("firesteel").ALS(implicitPrefs=True, rank=32, seed=0).fit(shoppers(rows)[0])


def _recommend(frame: Any) -> Any:
    return (
        _fitted(frame.count() if hasattr(frame, "toArrow") else len(frame))
        .recommendForAllUsers(TOP)
        .toArrow()
    )


def _mean_score(scores: Array) -> str:
    return f"mean score {scores[scores.any(axis=1)].mean(dtype=float):.5f}"


def _our_scores(made: pa.Table, _: pa.Table) -> str:
    return _mean_score(
        made["recommendations"].combine_chunks().flatten().field("rating").to_numpy().reshape(-1, TOP)
    )


def implicit_recommend(table: pa.Table) -> Job:
    model = _peer(32)
    model.user_factors, model.item_factors = _vectors(_fitted(len(table)))
    users = np.arange(len(model.user_factors))
    return lambda: partial(
        _mean_score, model.recommend(users, None, TOP, filter_already_liked_items=False)[1]
    )


def faiss_search(table: pa.Table) -> Job:
    import faiss

    users, items = _vectors(_fitted(len(table)))
    return lambda: partial(_mean_score, faiss.knn(users, items, TOP, faiss.METRIC_INNER_PRODUCT)[0])


RACES = [
    _implicit_race("ALS", shoppers, 1_800_000, 32, spark_rows=3_000_000, spark_quality=_spark_recall),
    _implicit_race("ALS-rank-100", shoppers, 300_000, 100),
    _implicit_race("ALS-flights", routes, 39_000, 16, 0.1, 10),  # the best of a small grid, for each
    _explicit_race("ALS-explicit"),
    _explicit_race("ALS-nonnegative", nonnegative=True),
    Race(
        "ALS-recommend",
        lambda rows: shoppers(rows)[0],
        600_000,
        lambda ml: _recommend,
        {"implicit": implicit_recommend, "faiss": faiss_search},
        quality=_our_scores,
    ),
]
