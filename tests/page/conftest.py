from fixtures import peers, start  # noqa: F401
