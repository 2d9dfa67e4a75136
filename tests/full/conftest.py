"""These tests run side by side, so those that take minutes must not be the last to start."""

LONGEST = (
    "test_release",
    "test_python_commands",
    "test_slow_commands",
    "test_long_soak",
    "test_other_systems",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.stem not in LONGEST)
