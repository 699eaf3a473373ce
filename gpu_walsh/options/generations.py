"""G generations are the first 50·(G + 1) evaluations, whatever an algorithm's population."""

GENERATION = 50


def evaluations_of(generations: int) -> int:
    return GENERATION * (generations + 1)


def generations_of(evaluations: int) -> int | None:
    return None if evaluations % GENERATION else evaluations // GENERATION - 1
